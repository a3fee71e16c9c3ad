import { groupBy, uniqueBy } from '../base/collections.js';
import { formatPath, startsWith } from '../base/json.js';
import { unique } from '../base/text.js';
import { instanceAt } from '../chart/program.js';
import type { Explorer } from '../explore/explorer.js';
import { startAt } from '../explore/solver.js';
import { Predictor } from '../template/predict.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import type { Suspect } from './suspects.js';
import { isFlip } from './variations.js';

/** Suspects that one change bears on. */
export interface Trial {
  suspects: [Suspect, ...Suspect[]];
  /** The set without the change, and with it. */
  control: ValuesSet;
  varied: ValuesSet;
}

function trialOf(explorer: Explorer, suspects: Trial['suspects']): Trial | undefined {
  const [{ render, change }] = suspects;
  const base = render.set.base ?? render.set;
  const planner = explorer.plannerFor(base);
  const ofReferences = suspects.flatMap(({ guards }) => guards.reference);
  const all = [...ofReferences, ...suspects.flatMap(({ guards }) => guards.service)];
  const needed = render.set.base
    ? planner.reduce(render.set.changes, all, (kept) => kept.kind === 'value' && Boolean(kept.isRemedy))
    : [];
  const isReplaced = (other: Change): boolean =>
    other.kind === 'value' && change.kind === 'value' && startsWith(other.path, change.path);
  const attempt = startAt(base.world, [...needed.filter((other) => !isReplaced(other)), change]);
  // A part that is switched off often makes the chart ask for the address of another.
  const completed = planner.complete(
    attempt,
    ofReferences.filter((guard) => attempt.predictor.allows([guard])),
  );
  // Where it asks for a second switch instead, the chart already refuses what we would warn of.
  const isSecondSwitch = (added: Change): boolean =>
    !attempt.changes.includes(added) && added.kind === 'value' && added.value === true;
  if (!completed || (isFlip(change) && completed.changes.some(isSecondSwitch))) return undefined;
  return { suspects, control: exploredSet(base, needed), varied: exploredSet(base, completed.changes) };
}

export function trialsFor(explorer: Explorer, suspects: Suspect[]): Trial[] {
  const groups = groupBy(suspects, ({ render, change }) => `${render.set.name} ${JSON.stringify(change)}`);
  return [...groups.values()].flatMap((group) => trialOf(explorer, group) ?? []);
}

/** Trials that share a render. */
export interface Sitting {
  trials: Trial[];
  set: ValuesSet;
}

/** Puts trials together as long as the formulas show that none changes what another would show alone. */
export function seat(explorer: Explorer, trials: Trial[]): Sitting[] {
  const sittings: Sitting[] = [];
  for (const trial of trials) {
    const isSeated = sittings.some((sitting, index) => {
      const joined =
        sitting.set.name === trial.varied.name
          ? { ...sitting, trials: [...sitting.trials, trial] }
          : join(explorer, sitting, trial);
      if (joined) sittings[index] = joined;
      return joined;
    });
    if (!isSeated) sittings.push({ trials: [trial], set: trial.varied });
  }
  return sittings;
}

/** A change that renames or moves the whole release would show in the words of every other finding. */
function isLocal({ suspects: [{ change, render }], varied }: Trial): boolean {
  const { program } = render.analysis;
  const isPlain = assignmentsIn(varied.changes).length === varied.changes.length;
  return isPlain && change.kind === 'value' && (isFlip(change) || instanceAt(program, change.path) !== program.root);
}

function join(explorer: Explorer, sitting: Sitting, trial: Trial): Sitting | undefined {
  const trials = [...sitting.trials, trial];
  const base = trial.varied.base;
  const isOneChange = unique(trials.map(({ suspects: [{ change }] }) => JSON.stringify(change))).length === 1;
  if (!base || base !== sitting.set.base || !(isOneChange || trials.every(isLocal))) return undefined;
  const changes = uniqueBy([...sitting.set.changes, ...trial.varied.changes], (change) => JSON.stringify(change));
  if (unique(changes.map((change) => (change.kind === 'value' ? formatPath(change.path) : change.kind))).length < changes.length)
    return undefined;
  const attempt = startAt(base.world, changes);
  const isUndisturbed = ({ suspects, varied }: Trial): boolean => {
    const alone = new Predictor(varied.world);
    return suspects.every(
      ({ isAlikeIn, guards }) =>
        isAlikeIn(alone, attempt.predictor) && alone.allows(guards.reference) === attempt.predictor.allows(guards.reference),
    );
  };
  const isSafe =
    trials.every(isUndisturbed) && explorer.plannerFor(base).complete(attempt, [])?.changes.length === changes.length;
  return isSafe ? { trials, set: exploredSet(base, changes) } : undefined;
}
