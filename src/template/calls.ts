import { argsOf, call, constant, type Expr } from './expression.js';
import { UNKNOWN, type Known } from './functions.js';
import { functionNamed, type TemplateFunction } from './sprig.js';
import type { ValueUse } from './value-key.js';

/** Whether a string is one that must keep its site, as it may be reported. */
export type IsTracked = (text: string) => boolean;

export function noteUse(expr: Expr, use: ValueUse): void {
  if (expr.kind === 'value') expr.key.uses.add(use);
}

function noteComparison(args: Expr[]): void {
  const constants = args
    .flatMap((arg) => argsOf(arg, 'list') ?? [arg])
    .flatMap((arg) => (arg.kind === 'constant' && arg.value !== undefined ? [arg.value] : []));
  for (const arg of args) if (arg.kind === 'value') for (const value of constants) arg.key.comparedWith.add(value);
}

/** Notes the arguments that a function such as `default` or `or` has turned into conditions. */
function noteTests(result: Expr, args: Expr[]): void {
  for (let rest = result; rest.kind === 'choice' && args.includes(rest.test); rest = rest.no) noteUse(rest.test, 'tested');
}

/** A call of the function with this canonical name. One that picks among its arguments becomes a choice. */
export function applyFunction(name: string, args: Expr[], isTracked: IsTracked): Expr {
  const known = functionNamed(name);
  if (known.use) for (const arg of args) noteUse(arg, known.use);
  if (known.compares === 'any' && known.emits === 'none') noteComparison(args);
  if (!known.rewrite) return fold(known, args, isTracked) ?? call(name, ...args);
  const result = known.rewrite(...args);
  noteTests(result, args);
  return result;
}

function fold({ folds, evaluate }: TemplateFunction, args: Expr[], isTracked: IsTracked): Expr | undefined {
  if (!folds || !evaluate) return undefined;
  const values: Known[] = [];
  for (const arg of args) {
    if (arg.kind !== 'constant' || (typeof arg.value === 'string' && isTracked(arg.value))) return undefined;
    values.push(arg.value);
  }
  const folded = evaluate(...values);
  return folded === UNKNOWN ? undefined : constant(folded);
}
