import { uniqueBy } from '../base/collections.js';
import type { Json } from '../base/json.js';
import { callsIn, eachExpr, type Expr } from '../template/expression.js';
import { printed } from '../template/functions.js';
import { keysTestedBy, type Guard } from '../template/predict.js';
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
function nearestAttempt(planner: Planner, guards: Guard[]): Attempt {
  let attempt = planner.start;
  const met: Guard[] = [];
  for (const guard of guards) {
    const [next] = planner.solve(attempt, [...met, guard]);
    if (next) met.push(guard);
    attempt = next ?? attempt;
  }
  return attempt;
}

/** The constants of the conditions: one of them may be the value that they look for. */
function constantsIn(tests: Expr[]): Json[] {
  const found: Json[] = [];
  eachExpr(tests, (expr) => {
    if (expr.kind === 'constant' && !/^\s*$|\n/.test(printed(expr.value))) found.push(...neighboursOf(expr.value));
  });
  return found;
}

function flipsAlong(planner: Planner, guards: Guard[], mayEmpty: boolean): Attempt[] {
  const attempt = nearestAttempt(planner, guards);
  const unmet = guards.filter((guard) => attempt.predictor.allows([guard]) !== true);
  if (unmet.some(({ test }) => callsIn(test).has('lookup') && !keysTestedBy([{ test, holds: true }]).length)) return [];
  // Where all look met and the target did not show, any of them may be predicted wrongly.
  const doubted = (unmet.length ? unmet : guards).toReversed();
  const hints = constantsIn(doubted.map(({ test }) => test));
  const byKey = keysTestedBy(doubted)
    .map((key) =>
      planner.alternatives(attempt, key, hints).filter((change) => mayEmpty || typeof change.value === 'boolean' || change.value),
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

/**
 * For a target that the formulas could not reach: other values for the keys that its guards read, the likeliest first.
 * No prediction is asked whether they will do, so a wrong one cannot stand in their way.
 */
export function flipsFor(planner: Planner, { ways, literal }: Target): Change[][] {
  const open = ways.filter(({ guards }) => !planner.rulesOut(guards)).slice(0, MAX_WAYS);
  const attempts = open.flatMap(({ guards }) => flipsAlong(planner, guards, Boolean(literal)));
  return uniqueBy(attempts, ({ changes }) => JSON.stringify(changes))
    .filter(({ changes }) => changes.length)
    .slice(0, 1 + (literal ? MAX_FLIPS.literal : MAX_FLIPS.other))
    .flatMap((attempt) => planner.complete(attempt, []) ?? [])
    .map(({ changes }) => changes);
}
