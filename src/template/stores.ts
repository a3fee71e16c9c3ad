import { remember } from '../base/collections.js';
import { unique } from '../base/text.js';
import { fieldOf, stepOf } from './access.js';
import { argsOf, call, choice, constant, NIL, type Expr } from './expression.js';
import type { ValueKey } from './value-key.js';

/** One key of one map that templates share. */
interface Slot {
  map: Expr;
  step: string | number;
}

/** What each slot holds at some point. It is never changed, so identity tells equal ones. */
export type Contents = ReadonlyMap<Slot, Expr>;

const MAX_SLOTS = 400;

/**
 * What `set` and `merge` have stored in the root object, in the values, or in a dict that a helper was handed.
 * Helpers use these to answer their caller, as in `set . "mode" "ha"`.
 */
export class Stores {
  contents: Contents = new Map();
  /** How often a slot was read or written. A helper that does neither writes the same whatever is stored. */
  accesses = 0;
  /** Rises with each new slot in the root or the values, which a helper may have read before it was one. */
  generation = 0;
  private readonly slots = new Map<Expr, Map<string | number, Slot>>();
  /** A copy has the same formula as its original, so a change to either cannot be told from one to the other. */
  private readonly copied = new Set<Expr>();

  hasSlots(map: Expr): boolean {
    return this.slots.has(map);
  }

  /** `map.step`, as last stored. */
  read(map: Expr, step: string | number): Expr {
    const slot = this.slots.get(map)?.get(step);
    if (slot) this.accesses++;
    return (slot && this.contents.get(slot)) ?? fieldOf(map, step);
  }

  /** The map with all that was stored in it. */
  whole(map: Expr): Expr {
    const steps = [...(this.slots.get(map)?.keys() ?? [])];
    return steps.reduce((rest, step) => call('set', rest, constant(step), this.read(map, step)), map);
  }

  noteCopy(original: Expr): void {
    this.copied.add(original);
    if (original.kind === 'builtin' && !original.path) this.copied.add(original.scope.values.read);
    if (original.kind === 'call') for (const arg of original.args) if (!this.copied.has(arg)) this.noteCopy(arg);
  }

  /** Takes in the effect of a function that changes `map`. Tells whether the slots hold all of that effect. */
  apply(name: string, map: Expr, args: Expr[]): boolean {
    if (this.mayBeCopy(map)) return false;
    const stored = [...(this.slots.get(map)?.keys() ?? [])];
    if (name === 'merge' || name === 'mergeOverwrite') {
      for (const source of args)
        for (const step of unique([...stored, ...keysOfDict(source)])) this.merge(name, map, step, source);
      return false;
    }
    const [key = NIL, value = NIL] = args;
    const step = stepOf(key);
    if (step !== undefined) return this.write(map, step, value);
    for (const other of stored) this.write(map, other, choice(call('eq', key, constant(other)), value, this.read(map, other)));
    return false;
  }

  /** Has `run` call both arms in turn. A slot that either writes is a choice from then on. */
  fork(test: Expr, yes: () => Expr, no: () => Expr, run: (yes: () => Expr, no: () => Expr) => Expr): Expr {
    const before = this.contents;
    let afterYes = before;
    const output = run(yes, () => {
      afterYes = this.contents;
      this.contents = before;
      return no();
    });
    if (afterYes !== this.contents) this.contents = joined(test, afterYes, this.contents);
    return output;
  }

  /** A dict lives no longer than the template file that made it. */
  forgetDicts(): void {
    const shared = [...this.contents].filter(([{ map }]) => map.kind !== 'call');
    if (shared.length < this.contents.size) this.contents = new Map(shared);
  }

  private mayBeCopy(map: Expr): boolean {
    const isBelowCopy = (key: ValueKey | undefined): boolean =>
      Boolean(key && (this.copied.has(key.read) || isBelowCopy(key.parent)));
    return map.kind === 'value' ? isBelowCopy(map.key) : this.copied.has(map);
  }

  private merge(name: string, map: Expr, step: string | number, source: Expr): void {
    const both = [call('dict', constant(step), this.read(map, step)), source];
    this.write(map, step, fieldOf(name === 'merge' ? call(name, ...both) : call('overlay', ...both.reverse()), step));
  }

  private write(map: Expr, step: string | number, value: Expr): boolean {
    // Replacing `.Values` as a whole lays defaults under them, and the templates still read the same keys.
    if (map.kind === 'builtin' && step === 'Values') return false;
    if (this.contents.size > MAX_SLOTS && !this.slots.get(map)?.has(step)) return false;
    const slot = remember(
      remember(this.slots, map, () => new Map<string | number, Slot>()),
      step,
      () => {
        if (map.kind !== 'call') this.generation++;
        return { map, step };
      },
    );
    this.accesses++;
    this.contents = new Map(this.contents).set(slot, value);
    return true;
  }
}

const keysOfDict = (dict: Expr): (string | number)[] =>
  (argsOf(dict, 'dict') ?? []).flatMap((key, index) => (index % 2 ? [] : (stepOf(key) ?? [])));

/** The map that a variable stands for, before the `set` calls that it has been through. */
export function originalOf(map: Expr, depth = 0): Expr {
  if (depth > MAX_SLOTS) return map;
  // An arm that sets nothing leaves the variable as it was, so the other arm tells nothing new.
  if (map.kind === 'choice') return argsOf(map.yes, 'set') || argsOf(map.no, 'set') ? originalOf(map.no, depth + 1) : map;
  const [before] = argsOf(map, 'set') ?? [];
  return before ? originalOf(before, depth + 1) : map;
}

function joined(test: Expr, yes: Contents, no: Contents): Contents {
  const holding = (contents: Contents, slot: Slot): Expr => contents.get(slot) ?? fieldOf(slot.map, slot.step);
  return new Map([...yes.keys(), ...no.keys()].map((slot) => [slot, choice(test, holding(yes, slot), holding(no, slot))]));
}
