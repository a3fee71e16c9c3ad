import { uniqueBy } from '../base/collections.js';
import type { Guard } from '../template/predict.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import type { Planner } from './planner.js';
import type { Attempt } from './solver.js';
import type { Target } from './target.js';

/** One way to reach a target, with the changes that it takes on its own. */
export interface Option {
  target: Target;
  guards: Guard[];
  attempt: Attempt;
}

/** Options that share a render. */
export interface Batch {
  options: Option[];
  attempt: Attempt;
}

const MAX_WAYS = 24;
const MAX_OPTIONS = 4;

export const guardsOf = (options: Option[]): Guard[] => options.flatMap(({ guards }) => guards);

/** A switch is the likeliest change to render, and an emptied value the least. */
function costOf(change: Change): number {
  if (change.kind !== 'value' || change.isMadeUp) return 1.4;
  return change.value === '' || change.value === 0 || change.value === null ? 1.8 : 1;
}

/** The ways to reach a target that need some change, those with the fewest first. */
export function optionsFor(planner: Planner, target: Target): Option[] {
  const unmet = (guards: Guard[]): number => guards.filter((guard) => planner.start.predictor.allows([guard]) === false).length;
  const ways = target.ways.toSorted((a, b) => unmet(a.guards) - unmet(b.guards)).slice(0, MAX_WAYS);
  const isUsable = ({ changes }: Attempt): boolean =>
    changes.length > 0 &&
    !(target.takesOnlySwitches && assignmentsIn(changes).some(({ isMadeUp, isRemedy }) => isMadeUp && !isRemedy));
  const options: Option[] = [];
  for (const { guards } of ways) {
    const attempts = planner.solve(planner.start, guards, 3);
    // The way looks open, yet the target did not show: something on it could not be predicted.
    if (attempts[0] === planner.start) attempts.push(...planner.solve(planner.start, guards, 2, guards));
    options.push(...attempts.filter(isUsable).map((attempt) => ({ target, guards, attempt })));
    if (options.length >= 2 * MAX_OPTIONS) break;
  }
  const cost = ({ attempt }: Option): number => attempt.changes.reduce((sum, change) => sum + costOf(change), 0);
  return uniqueBy(
    options.sort((a, b) => cost(a) - cost(b)),
    ({ attempt }) => JSON.stringify(attempt.changes),
  ).slice(0, MAX_OPTIONS);
}

/** Packs options into as few renders as we can. One that the chart's own checks forbid is left out. */
export function packOptions(planner: Planner, options: Option[]): Batch[] {
  const drafts: (Batch & { bare: Attempt })[] = [];
  for (const option of options) {
    const isJoined = drafts.some((draft) => {
      const guards = guardsOf([...draft.options, option]);
      const isPredictable = option.attempt.predictor.allows(option.guards);
      const [bare] = planner.solve(draft.bare, guards, 1, isPredictable ? [] : option.guards);
      const attempt =
        bare === draft.bare && draft.attempt.predictor.allows(option.guards) !== false
          ? draft.attempt
          : bare && planner.complete(bare, guards);
      if (attempt && bare) Object.assign(draft, { bare, attempt, options: [...draft.options, option] });
      return attempt;
    });
    const attempt = isJoined ? undefined : planner.complete(option.attempt, option.guards);
    if (attempt) drafts.push({ options: [option], bare: option.attempt, attempt });
  }
  return drafts;
}
