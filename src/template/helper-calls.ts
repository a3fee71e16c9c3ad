import { remember } from '../base/collections.js';
import { argsOf, call, OPAQUE, type Expr } from './expression.js';
import type { Definition } from './library.js';
import type { Contents, Stores } from './stores.js';

/** Past both of these under one action of a template file, helpers are fanning out. */
const MAX_EXPANSIONS = 2000;
const MAX_OF_ONE_HELPER = 100;

interface Expansion {
  output: Expr;
  generation: number;
  /** Set if it read or wrote what is stored. */
  effect?: { dot: Expr; before: Contents; after: Contents };
}

/** Expands each helper once for each argument, and bounds the number of arguments. */
export class HelperCalls {
  private readonly expansions = new Map<Definition, Map<number, Expansion>>();
  private readonly identities = new Map<Expr | string, number>();
  private readonly counts = new Map<Definition, number>();
  private total = 0;

  constructor(
    private readonly stores: Stores,
    private readonly expand: (definition: Definition, dot: Expr) => Expr,
  ) {}

  /** Starts the count anew, for the next action of a template file. */
  resetBound(): void {
    this.counts.clear();
    this.total = 0;
  }

  outputOf(definition: Definition, dot: Expr): Expr {
    const known = this.recall(definition, dot);
    if (known) return known;
    const count = this.counts.get(definition) ?? 0;
    this.counts.set(definition, count + 1);
    if (++this.total <= MAX_EXPANSIONS || count <= MAX_OF_ONE_HELPER) return this.expandAndKeep(definition, dot);
    // One expansion stands for all further arguments. Its text is still found, under conditions that are unknown.
    const general = generalised(dot);
    const kept = this.expansions.get(definition)?.get(this.identify(general))?.output;
    return call('unknown', kept ?? this.expandAndKeep(definition, general), dot);
  }

  private recall(definition: Definition, dot: Expr): Expr | undefined {
    const { stores } = this;
    const known = this.expansions.get(definition)?.get(this.identify(dot));
    if (!known || known.generation !== stores.generation) return undefined;
    if (!known.effect) return this.holdsSlots(dot) ? undefined : known.output;
    if (known.effect.dot !== dot || known.effect.before !== stores.contents) return undefined;
    stores.contents = known.effect.after;
    stores.accesses++;
    return known.output;
  }

  private expandAndKeep(definition: Definition, dot: Expr): Expr {
    const { stores } = this;
    const { accesses, contents: before } = stores;
    const output = this.expand(definition, dot);
    const effect = stores.accesses === accesses ? undefined : { dot, before, after: stores.contents };
    const byArgument = remember(this.expansions, definition, () => new Map<number, Expansion>());
    byArgument.set(this.identify(dot), { output, effect, generation: stores.generation });
    return output;
  }

  private holdsSlots(dot: Expr): boolean {
    return [dot, ...(argsOf(dot, 'dict', 'list') ?? [])].some((map) => map.kind === 'call' && this.stores.hasSlots(map));
  }

  /** Dicts and lists that are written alike get the same number. */
  private identify(expr: Expr): number {
    const numbered = (identity: Expr | string): number => remember(this.identities, identity, () => this.identities.size);
    if (expr.kind === 'constant') return numbered(JSON.stringify([expr.value]));
    if (expr.kind !== 'call' || !argsOf(expr, 'dict', 'list')) return numbered(expr);
    return remember(this.identities, expr, () => numbered(`${expr.name}(${expr.args.map((arg) => this.identify(arg)).join()})`));
  }
}

/** The argument with nothing left but its keys and the root objects in it. */
function generalised(dot: Expr): Expr {
  const kept = (arg: Expr): Expr => (arg.kind === 'builtin' ? arg : OPAQUE);
  const pairs = argsOf(dot, 'dict');
  if (pairs?.every((key, index) => index % 2 || key.kind === 'constant'))
    return call('dict', ...pairs.map((arg, index) => (index % 2 ? kept(arg) : arg)));
  const items = argsOf(dot, 'list');
  return items ? call('list', ...items.map(kept)) : kept(dot);
}
