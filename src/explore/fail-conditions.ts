import { remember } from '../base/collections.js';
import type { Program } from '../chart/program.js';
import { argsOf, call, constantText, eachExpr, NIL, type Expr } from '../template/expression.js';
import { FORMAT_VERB } from '../template/functions.js';
import { allOf, type Guard } from '../template/predict.js';
import { RouteFinder, type Route } from '../template/routes.js';

/** A `fail` or `required` that stops the render. Its guard holds while the render gets past it. */
export interface FailCondition {
  guard: Guard;
  /** A part of its message, to know it by in Helm's error. */
  clue: string;
}

const MIN_CLUE = 4;
/** A text of more parts is a document that the message quotes, not a list of complaints. */
const MAX_COMPLAINTS = 500;

function clueOf(message: Expr): string {
  const texts: string[] = [];
  eachExpr(
    [message],
    (expr) => texts.push(...(constantText(expr) ?? '').split(FORMAT_VERB).flatMap((text) => text.split('\n'))),
    (expr) => (expr.kind === 'call' ? expr.args : []),
  );
  const clue = texts.map((text) => text.trim()).reduce((longest, text) => (text.length > longest.length ? text : longest), '');
  return clue.length >= MIN_CLUE ? clue : '';
}

const holdsExpr = (outer: Expr, inner: Expr, depth = 0): boolean =>
  outer === inner || (depth < 3 && outer.kind === 'call' && outer.args.some((arg) => holdsExpr(arg, inner, depth + 1)));

const known = new WeakMap<Program, FailCondition[]>();

export const failConditionsOf = (program: Program): FailCondition[] =>
  remember(known, program, () => findFailConditions(program));

function findFailConditions({ entries }: Program): FailCondition[] {
  const stops = new RouteFinder((expr) => argsOf(expr, 'fail', 'required') !== undefined, 'evaluated');
  const complaints = new RouteFinder((expr) => expr.kind === 'constant' && /\w{3}/.test(constantText(expr) ?? ''), 'emitted');
  const gatherings = new Map<Expr, Route[]>();
  const identities = new Map<Expr, number>();
  const failConditions = new Map<string, FailCondition>();
  const add = (guards: Guard[], message: Expr): void => {
    const identity = guards.map(({ test, holds }) => `${holds}${remember(identities, test, () => identities.size)}`).join();
    if (!failConditions.has(identity))
      failConditions.set(identity, { guard: { test: allOf(guards), holds: false }, clue: clueOf(message) });
  };
  // Many charts gather their complaints into one text, and fail if it is not empty. Each complaint is a condition of its own.
  const addFail = (guards: Guard[], message: Expr): void => {
    const gathered = guards.findLast(({ test, holds }) => holds && test.kind !== 'value' && holdsExpr(message, test));
    const parts = gathered && remember(gatherings, gathered.test, () => complaints.from(gathered.test));
    if (!parts || parts.length > MAX_COMPLAINTS) return add(guards, message);
    const outer = guards.filter((guard) => guard !== gathered);
    for (const part of parts) if (part.guards.length) add([...outer, ...part.guards], part.target);
  };

  for (const { output } of entries.values()) {
    for (const { target, guards } of stops.from(output)) {
      const [message = NIL, required] = argsOf(target, 'fail', 'required') ?? [];
      if (required) add([...guards, { test: isMissing(required), holds: true }], message);
      else addFail(guards, message);
    }
  }
  return [...failConditions.values()];
}

/** `required` lets `false`, 0 and empty collections through. */
function isMissing(value: Expr): Expr {
  return call('not', call('print', value));
}
