import { uniqueBy } from '../base/collections.js';
import type { Json } from '../base/json.js';
import { callsIn, eachExpr, type Expr } from '../template/expression.js';
import { printed } from '../template/functions.js';
import { readsTurn } from '../template/loops.js';
import { keysTestedBy, Predictor, type Guard } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import { neighboursOf } from './hints.js';
import type { Planner } from './planner.js';
import type { Attempt } from './solver.js';
import type { Target } from './target.js';

const MAX_WAYS = 2;
const MAX_KEYS = 6;
/** A literal is worth more tries, as a render is all that stands between its warning and an error. */
const MAX_FLIPS = { literal: 12, other: 3 };

/** Meets as many of the guards as can be met together, the outermost first. */
function meetingMost(planner: Planner, start: Attempt, guards: Guard[]): Attempt {
  let attempt = start;
  const met: Guard[] = [];
  for (const guard of guards) {
    const [next] = planner.solve(attempt, [...met, guard]);
    if (next) met.push(guard);
    attempt = next ?? attempt;
  }
  return attempt;
}

/** A guard that fails in the first turn of a loop may hold in a later one. */
function nearestAttempt(planner: Planner, guards: Guard[]): Attempt {
  const attempt = meetingMost(planner, planner.start, guards);
  if (!guards.some((guard) => attempt.predictor.allows([guard]) === false && readsTurn(guard.test))) return attempt;
  return meetingMost(planner, { ...attempt, predictor: new Predictor({ ...attempt.predictor.world, isAnyTurn: true }) }, guards);
}

/** How a value may be written that a function turns into this one. */
function spellingsOf(value: Json): Json[] {
  if (typeof value === 'number') return [String(value), `${value}.0.0`];
  return typeof value === 'string' && /^\w+$/.test(value) ? [value.toLowerCase(), `${value}://example.com`] : [];
}

const ONE_OF_EACH_KIND: Json[] = ['example', { example: 'example' }, ['example'], true, 1];

/** The constants of the conditions: one of them may be the value that they look for. */
function constantsIn(tests: Expr[]): Json[] {
  const found: Json[] = [];
  eachExpr(tests, (expr) => {
    if (expr.kind === 'constant' && !/^\s*$|\n/.test(printed(expr.value))) found.push(...neighboursOf(expr.value));
  });
  return [...found, ...found.flatMap(spellingsOf)];
}

function flipsAlong(planner: Planner, guards: Guard[], isForLiteral: boolean): Attempt[] {
  const attempt = nearestAttempt(planner, guards);
  const unmet = guards.filter((guard) => attempt.predictor.allows([guard]) !== true);
  if (unmet.some(({ test }) => callsIn(test).has('lookup') && !keysTestedBy([{ test, holds: true }]).length)) return [];
  // Where all look met and the target did not show, any of them may be predicted wrongly.
  const doubted = (unmet.length ? unmet : guards).toReversed();
  const keys = keysTestedBy(doubted);
  // Among many keys, a few flips would only be blind.
  if (keys.length > MAX_KEYS && !isForLiteral) return [attempt];
  const hints = constantsIn(doubted.map(({ test }) => test));
  const calls = callsIn(...doubted.map(({ test }) => test));
  const kinds = ['kindIs', 'kindOf', 'typeIs', 'typeOf'].some((name) => calls.has(name)) && isForLiteral ? ONE_OF_EACH_KIND : [];
  const byKey = keys
    .map((key) =>
      planner
        .alternatives(attempt, key, hints, kinds)
        .filter((change) => isForLiteral || typeof change.value === 'boolean' || change.value),
    )
    .filter((changes) => changes.length)
    .slice(0, MAX_KEYS);
  const ofRank = (rank: number): Change[][] => byKey.flatMap((changes) => (changes[rank] ? [[changes[rank]]] : []));
  const firsts = ofRank(0).flat();
  const pairs = firsts.flatMap((change, index) => firsts.slice(index + 1).map((other) => [change, other]));
  const later = Array.from({ length: MAX_FLIPS.literal }, (_, rank) => ofRank(rank + 1)).flat();
  const flips = [...ofRank(0), firsts, ...later.slice(0, byKey.length), ...pairs, ...later.slice(byKey.length)];
  return [attempt, ...flips.flatMap((changes) => planner.adding(attempt, changes) ?? [])];
}

const completed = (planner: Planner, attempt: Attempt): Change[][] =>
  [planner.complete(attempt, [])?.changes ?? []].filter((changes) => changes.length);

/**
 * For a target that the formulas could not reach: other values for the keys that its guards read, the likeliest first.
 * No prediction is asked whether they will do, so a wrong one cannot stand in their way.
 */
export function flipsFor(planner: Planner, { ways, isForLiteral = false }: Target): Change[][] {
  const possible = ways.filter(({ guards }) => !planner.rulesOut(guards));
  // That no values reach a literal is a formula's word too, and gets one try.
  if (!possible.length)
    return ways.slice(0, MAX_WAYS).flatMap(({ guards }) => completed(planner, nearestAttempt(planner, guards)));
  const attempts = possible.slice(0, MAX_WAYS).flatMap(({ guards }) => flipsAlong(planner, guards, isForLiteral));
  return uniqueBy(attempts, ({ changes }) => JSON.stringify(changes))
    .filter(({ changes }) => changes.length)
    .slice(0, 1 + (isForLiteral ? MAX_FLIPS.literal : MAX_FLIPS.other))
    .flatMap((attempt) => completed(planner, attempt));
}
