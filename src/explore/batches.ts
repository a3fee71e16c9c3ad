import { uniqueBy } from '../base/collections.js';
import type { Guard, Predictor } from '../template/predict.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import type { Planner } from './planner.js';
import type { Attempt } from './solver.js';
import type { Target } from './target.js';

/** One way to reach a target, with the changes that it takes on its own. */
export interface Option {
  target: Target;
  guards: Guard[];
  attempt: Attempt;
  /** What a shared render must leave as these changes alone would. */
  keeps: Guard[];
}

/** Options that share a render. */
export interface Batch {
  options: Option[];
  attempt: Attempt;
}

const MAX_WAYS = 24;
const MAX_OPTIONS = 4;

export const guardsOf = (options: Option[]): Guard[] => options.flatMap(({ guards }) => guards);

export const isMasked = ({ keeps }: Option, predictor: Predictor): boolean => predictor.allows(keeps) === false;

/** Whether it gives values of its own, where the user would give theirs. */
export const givesContent = ({ changes }: Attempt): boolean =>
  assignmentsIn(changes).some(({ isMadeUp, isExample, isRemedy }) => (isMadeUp || isExample) && !isRemedy);

/** Emptying a value or removing a section is how renders come to fail. */
const isRisky = (change: Change): boolean => change.kind === 'value' && ['', 0, null].some((empty) => empty === change.value);

/** A switch is the likeliest change to render, and an emptied value the least. */
function costOf(change: Change): number {
  if (change.kind !== 'value' || change.isMadeUp) return 1.4;
  if (change.isExample) return 1.2;
  return isRisky(change) ? 1.8 : 1;
}

/** The ways to reach a target that need some change, those with the fewest first. */
export function optionsFor(planner: Planner, target: Target): Option[] {
  const unmet = (guards: Guard[]): number => guards.filter((guard) => planner.start.predictor.allows([guard]) === false).length;
  const ways = target.ways.toSorted((a, b) => unmet(a.guards) - unmet(b.guards)).slice(0, MAX_WAYS);
  const isUsable = (attempt: Attempt): boolean =>
    attempt !== planner.start && !(target.takesOnlySwitches && givesContent(attempt));
  const found: Pick<Option, 'guards' | 'attempt'>[] = [];
  for (const { guards } of ways) {
    const attempts = planner.solve(planner.start, guards, 3);
    // The way looks open, yet the target did not show: something on it could not be predicted.
    if (attempts[0] && !attempts[0].predictor.allows(guards)) attempts.push(...planner.solve(attempts[0], guards, 2, guards));
    found.push(...attempts.filter(isUsable).map((attempt) => ({ guards, attempt })));
    if (found.length >= 2 * MAX_OPTIONS) break;
  }
  const cost = ({ changes }: Attempt): number => changes.reduce((sum, change) => sum + costOf(change), 0);
  found.sort((a, b) => cost(a.attempt) - cost(b.attempt));
  return uniqueBy(found, ({ attempt }) => JSON.stringify(attempt.changes))
    .slice(0, MAX_OPTIONS)
    .map(({ guards, attempt }) => ({ target, guards, attempt, keeps: target.keeps?.(attempt.predictor) ?? [] }));
}

/**
 * Packs options into as few renders as we can. One that the chart's own checks forbid is left out.
 * Meeting those checks is the costly part, so it is done once for each batch, and step by step only where that fails.
 */
export function packOptions(planner: Planner, options: Option[]): Batch[] {
  const complete = (batch: Batch): Batch | undefined => {
    const attempt = planner.complete(batch.attempt, guardsOf(batch.options));
    return attempt && { ...batch, attempt };
  };
  const batches: Batch[] = [];
  const refused: Option[] = [];
  for (const draft of group(planner, options, () => true)) {
    const batch = complete(draft);
    if (batch) batches.push(batch);
    else refused.push(...draft.options.flatMap((option) => acceptable(planner, option) ?? []));
  }
  const careful = group(planner, refused, (draft) => Boolean(complete(draft)));
  return [...batches, ...careful.flatMap((draft) => complete(draft) ?? [])];
}

/** The option's own choice of values may be one that the chart refuses, where another would do. */
function acceptable(planner: Planner, option: Option): Option | undefined {
  if (planner.complete(option.attempt, option.guards)) return option;
  const attempt = option.target.takesOnlySwitches ? undefined : planner.complete(planner.start, option.guards);
  return attempt && { ...option, attempt };
}

/** Puts each option into the first batch that can take it. */
function group(planner: Planner, options: Option[], isAllowed: (draft: Batch) => boolean): Batch[] {
  const drafts: Batch[] = [];
  const join = (draft: Batch, option: Option): boolean => {
    const attempt = attemptWith(planner, draft, option);
    if (!attempt || (attempt !== draft.attempt && !isAllowed({ attempt, options: [...draft.options, option] }))) return false;
    draft.attempt = attempt;
    draft.options.push(option);
    return true;
  };
  for (const option of options)
    if (!drafts.some((draft) => join(draft, option))) drafts.push({ options: [option], attempt: option.attempt });
  return drafts;
}

/** The draft's changes with what the option needs besides, unless one target's values would mask another's fault. */
function attemptWith(planner: Planner, draft: Batch, option: Option): Attempt | undefined {
  const { predictor } = draft.attempt;
  if (predictor.allows(option.guards)) return isMasked(option, predictor) ? undefined : draft.attempt;
  const all = [...draft.options, option];
  // Where the formulas cannot tell what reaches a target, only the option's own changes stand for it.
  const isPredictable = option.attempt.predictor.allows(option.guards);
  const start = isPredictable ? draft.attempt : planner.combine(draft.attempt, option.attempt);
  const [attempt] = start ? planner.solve(start, guardsOf(all)) : [];
  return attempt && !all.some((each) => isMasked(each, attempt.predictor)) ? attempt : undefined;
}
