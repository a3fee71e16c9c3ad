import { remember } from '../base/collections.js';
import { childOf, getIn, type Json } from '../base/json.js';
import { unique } from '../base/text.js';
import { argsOf, call, choice, constant, NIL, valueAt, type Expr, type ExprOf, type Scope } from './expression.js';
import { EACH } from './value-key.js';

const MAX_DEPTH = 24;
const ABSENT_SUBCHART = call('absentSubchart');
const NIL_POINTER = call('fail', constant('nil pointer evaluating'));
const builtins = new WeakMap<Scope, Map<string, Expr>>();
const fields = new WeakMap<Expr, Map<string | number, Expr>>();

/** A part of a chart's root object; the empty path is the root itself. */
export function builtin(scope: Scope, path: string): Expr {
  const known = remember(builtins, scope, () => new Map<string, Expr>());
  return remember(known, path, (): Expr => ({ kind: 'builtin', scope, path }));
}

/** `from.step`, pushed through dicts, merges and choices until it reaches the values. */
export function fieldOf(from: Expr, step: string | number, depth = 0): Expr {
  if (from.kind === 'value') {
    const { key } = from;
    if (step !== 'global' || !key.isChartRoot) return valueAt(key.child(step));
    // Helm hands the top chart's `global` to every subchart.
    return (key.globals ??= valueAt(key.root.child(step)));
  }
  if (from.kind === 'constant') return constant(childOf(from.value, step));
  const known = remember(fields, from, () => new Map<string | number, Expr>());
  return remember(
    known,
    step,
    () => (depth < MAX_DEPTH ? pushField(from, step, depth + 1) : undefined) ?? call('get', from, constant(step)),
  );
}

/** `index from steps...`. */
export function indexed(from: Expr, steps: Expr[]): Expr {
  return steps.reduce((inner, step) => {
    const known = stepOf(step);
    return known === undefined ? call('get', inner, step) : fieldOf(inner, known);
  }, from);
}

/** The key or index that an expression names outright. */
export function stepOf(expr: Expr): string | number | undefined {
  return expr.kind === 'constant' && (typeof expr.value === 'string' || typeof expr.value === 'number') ? expr.value : undefined;
}

export const presenceOf = (found: Expr): Expr =>
  found.kind === 'constant' ? constant(found.value !== undefined) : call('present', found);

function pushField(from: Expr, step: string | number, depth: number): Expr | undefined {
  if (from.kind === 'builtin') return builtinField(from, String(step));
  if (from.kind === 'choice') return choice(from.test, fieldOf(from.yes, step, depth), fieldOf(from.no, step, depth));
  if (from.kind !== 'call') return undefined;
  const [first = NIL, second = NIL, third = NIL] = from.args;
  const named = (): boolean => from.args.slice(1).some((key) => key.kind === 'constant' && key.value === step);
  switch (from.name) {
    case 'dict': {
      const index = from.args.findLastIndex((key, at) => at % 2 === 0 && key.kind === 'constant' && key.value === step);
      if (index >= 0) return from.args[index + 1];
      return from.args.every((key, at) => at % 2 || key.kind === 'constant') ? NIL : undefined;
    }
    case 'list':
      return typeof step === 'number' ? from.args[step] : undefined;
    case 'set':
      if (second.kind !== 'constant') return choice(call('eq', second, constant(step)), third, fieldOf(first, step, depth));
      return second.value === step ? third : fieldOf(first, step, depth);
    case 'omit':
      return named() ? NIL : fieldOf(first, step, depth);
    case 'pick':
      if (named()) return fieldOf(first, step, depth);
      return from.args.slice(1).every(({ kind }) => kind === 'constant') ? NIL : undefined;
    case 'required':
      return fieldOf(second, step, depth);
    case 'absentSubchart':
    case 'fail':
      return NIL_POINTER;
    case 'merge':
    case 'overlay':
      return merged(
        from.name,
        from.args.map((map) => fieldOf(map, step, depth)),
      );
    case 'globals':
      return globalField(first, second, third, step);
    default:
      return undefined;
  }
}

/** What `merge` leaves under one key: the first that is set, which for maps is again a merge. */
function merged(name: string, candidates: Expr[]): Expr {
  const present = unique(candidates).filter((candidate) => candidate.kind !== 'constant' || candidate.value !== undefined);
  const last = present.at(-1);
  if (present.length > 1 && last?.kind === 'constant' && typeof last.value !== 'object') {
    // A plain fallback is not merged with anything, and shows only while the others are empty.
    const others = merged(name, present.slice(0, -1));
    return choice(name === 'merge' ? others : presenceOf(others), others, last);
  }
  return present.length > 1 ? call(name, ...present) : (present[0] ?? NIL);
}

/** A field of a subchart's `global`. Where `local` has the key, the subchart's own default holds unless the top chart sets one. */
function globalField(top: Expr, own: Expr, local: Expr, step: string | number): Expr {
  const [above, below] = [fieldOf(top, step), fieldOf(local, step)];
  if (below.kind !== 'constant' || !below.value) return above;
  return below.value === true
    ? choice(presenceOf(above), above, fieldOf(own, step))
    : call('globals', above, fieldOf(own, step), below);
}

function builtinField({ scope, path }: ExprOf<'builtin'>, step: string): Expr {
  const full = path ? `${path}.${step}` : step;
  if (full === 'Values') return valueAt(scope.values);
  if (path === 'Subcharts') {
    const subchart = scope.subcharts.get(step);
    return subchart ? choice(subchart.enabled, builtin(subchart, ''), ABSENT_SUBCHART) : NIL;
  }
  const file = path === 'Files' ? scope.files().get(step)?.() : undefined;
  if (file) return constant(file.text, { source: file, start: 0, end: file.text.length });
  const known: Json | undefined = getIn(scope.constants, full.split('.'));
  if (typeof known === 'string') return constant(known);
  return path || /^(?:Release|Chart|Capabilities|Files|Template|Subcharts)$/.test(step) ? builtin(scope, full) : NIL;
}

/** What the dot is inside a `range` that could not be unrolled. */
export function elementOf(collection: Expr, depth = 0): Expr {
  if (collection.kind === 'value') return valueAt(collection.key.child(EACH));
  if (collection.kind === 'choice' && depth < 4)
    return choice(collection.test, elementOf(collection.yes, depth + 1), elementOf(collection.no, depth + 1));
  const required = argsOf(collection, 'required')?.[1];
  return required ? elementOf(required, depth) : call('element', collection);
}
