import { Marks } from '../base/collections.js';
import type { Json, Path } from '../base/json.js';
import type { Command, Operand, Span } from './tree.js';
import type { ValueKey } from './value-key.js';

/** Text that is read as a template: a file of the chart, or a string in the values. */
export interface Source {
  text: string;
  file?: string;
  key?: Path;
}

export interface Site extends Span {
  source: Source;
  /** Set for a string inside an action. */
  operand?: Operand;
  /** The command that such a string belongs to. */
  command?: Command;
  /** What the dot and `$` are there. */
  dot?: Expr;
  dollar?: Expr;
}

/** What the root object of a chart or subchart offers to its templates. */
export interface Scope {
  values: ValueKey;
  /** The part that is known without rendering: `Chart`, `Template.BasePath`. */
  constants: Json;
  files: () => Map<string, () => Source>;
  subcharts: Map<string, Scope>;
  /** Whether its own conditions and tags switch it on. */
  enabled: Expr;
}

/**
 * What a template writes, as a formula over the values: variables are substituted and helpers inlined.
 * Subexpressions are shared, so a walk must remember where it has been.
 */
export type Expr =
  | { kind: 'constant'; value: Json | undefined; site?: Site }
  | { kind: 'value'; key: ValueKey }
  | { kind: 'builtin'; scope: Scope; path: string }
  | Compound;

/** Its `serial` lets a walk note it in an array, which is several times as quick as a Set. No two may share one: never copy a Compound. */
export type Compound = { serial: number } & (
  | { kind: 'call'; name: string; args: Expr[] }
  | { kind: 'choice'; test: Expr; yes: Expr; no: Expr }
  | { kind: 'loop'; over: Expr; body: Expr }
  | { kind: 'print'; of: Expr; site: Site }
  | { kind: 'concat'; parts: Expr[] }
);

export const isCompound = (expr: Expr): expr is Compound =>
  expr.kind !== 'constant' && expr.kind !== 'value' && expr.kind !== 'builtin';

let serials = 0;

export type ExprOf<Kind extends Expr['kind']> = Extract<Expr, { kind: Kind }>;

export const constant = (value: Json | undefined, site?: Site): Expr => ({ kind: 'constant', value, site });
export const call = (name: string, ...args: Expr[]): Expr => ({ kind: 'call', serial: serials++, name, args });
export const loop = (over: Expr, body: Expr): Expr => ({ kind: 'loop', serial: serials++, over, body });
export const print = (of: Expr, site: Site): Expr => ({ kind: 'print', serial: serials++, of, site });
export const sequence = (parts: Expr[]): Expr => ({ kind: 'concat', serial: serials++, parts });

export const NIL = constant(undefined);
export const EMPTY = constant('');
export const OPAQUE = call('unknown');

export const valueAt = (key: ValueKey): Expr => key.read;

export function concat(parts: Expr[]): Expr {
  const kept = parts.filter((part) => part !== EMPTY);
  return kept.length > 1 ? sequence(kept) : (kept[0] ?? EMPTY);
}

/** Go's notion of truth. */
export function isTruthy(value: Json | undefined): boolean {
  if (typeof value === 'object' && value !== null) return (Array.isArray(value) ? value : Object.keys(value)).length > 0;
  return Boolean(value);
}

export function choice(test: Expr, yes: Expr, no: Expr): Expr {
  if (test.kind === 'constant') return isTruthy(test.value) ? yes : no;
  return yes === no ? yes : { kind: 'choice', serial: serials++, test, yes, no };
}

const NONE: readonly Expr[] = [];

export function childrenOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'call':
      return expr.args;
    case 'concat':
      return expr.parts;
    case 'choice':
      return [expr.test, expr.yes, expr.no];
    case 'loop':
      return [expr.over, expr.body];
    case 'print':
      return [expr.of];
    default:
      return NONE;
  }
}

/** Visits each subexpression; all but constants, once. */
export function eachExpr(roots: readonly Expr[], visit: (expr: Expr) => void, children = childrenOf): void {
  const leaves = new Set<Expr>();
  const compounds = new Marks();
  const queue: Expr[] = [];
  const enqueue = (expr: Expr): void => {
    if (isCompound(expr) ? compounds.get(expr.serial) : leaves.has(expr)) return;
    if (isCompound(expr)) compounds.set(expr.serial, 1);
    else leaves.add(expr);
    queue.push(expr);
  };
  roots.forEach(enqueue);
  for (const expr of queue) {
    visit(expr);
    // A constant has no children, and remembering each would cost more than visiting it twice.
    for (const child of children(expr)) void (child.kind === 'constant' ? visit(child) : enqueue(child));
  }
}

export function keysIn(...roots: Expr[]): ValueKey[] {
  const keys: ValueKey[] = [];
  eachExpr(roots, (expr) => expr.kind === 'value' && keys.push(expr.key));
  return keys;
}

/** The names of the functions that it calls. */
export function callsIn(...roots: Expr[]): Set<string> {
  const names = new Set<string>();
  eachExpr(roots, (expr) => expr.kind === 'call' && names.add(expr.name));
  return names;
}

export function constantText(expr: Expr | undefined): string | undefined {
  return expr?.kind === 'constant' && typeof expr.value === 'string' ? expr.value : undefined;
}

/** The arguments, if `expr` calls one of these functions. */
export function argsOf(expr: Expr, ...names: string[]): Expr[] | undefined {
  return expr.kind === 'call' && names.includes(expr.name) ? expr.args : undefined;
}
