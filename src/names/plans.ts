import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../base/collections.js';
import { getIn, startsWith } from '../base/json.js';
import type { Reference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Planner } from '../explore/planner.js';
import { startAt } from '../explore/solver.js';
import { Predictor, type Guard } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { isNaming } from './variations.js';

/** An installation to compare with one that has been rendered. */
export interface Plan {
  control: RenderedChart;
  changes: Change[];
  /** What is to stay rendered. Of the control's explored changes, only those that these need are kept. */
  guards: Guard[];
  /** What is to be rendered besides, whichever switches that takes. */
  wanted?: Guard[];
  /** The control is rendered again too, with only the changes that are kept, so that the two differ in nothing else. */
  isExact?: boolean;
  /** The reference of the control that the change is to give a Service. */
  meets?: Reference;
}

type Plans = [Plan, ...Plan[]];

/** The sets that serve some plans with the same changes, without those changes and with them. */
export interface Draft {
  planner: Planner;
  plans: Plans;
  isExact: boolean;
  before: ValuesSet;
  after: ValuesSet;
  /** The drafts that it was joined from. */
  parts?: Draft[];
}

export const isRemedy = (change: Change): boolean => change.kind === 'value' && Boolean(change.isRemedy);

const guardsOf = (plans: Plan[]): Guard[] => plans.flatMap(({ guards }) => guards);

/** For plans with one control. */
export function draftOf(planner: Planner, plans: Plans): Draft | undefined {
  const { changes } = plans[0].control.set;
  const isKept = (change: Change): boolean => change.kind === 'release-name' || isRemedy(change);
  return draftOver(planner, plans, changes.length ? planner.reduce(changes, guardsOf(plans), isKept) : []);
}

function draftOver(planner: Planner, plans: Plans, needed: Change[]): Draft | undefined {
  const { base } = planner;
  const [{ changes, wanted = [] }] = plans;
  const isReplaced = (other: Change): boolean =>
    changes.some((change) =>
      change.kind === 'value' && other.kind === 'value' ? startsWith(other.path, change.path) : change.kind === other.kind,
    );
  const attempt = startAt(base.world, [...needed.filter((other) => !isReplaced(other)), ...changes]);
  // A part that is switched off often makes the chart ask for the address of another.
  const kept = guardsOf(plans).filter((guard) => attempt.predictor.allows([guard]));
  const completed = planner.complete(attempt, [...kept, ...wanted]);
  // Where it asks for a second switch instead, the chart refuses the first.
  const isSecondSwitch = (added: Change): boolean =>
    !attempt.changes.includes(added) && added.kind === 'value' && typeof added.value === 'boolean';
  if (!completed || (!changes.every(isNaming) && completed.changes.some(isSecondSwitch))) return undefined;
  const isNew = (change: Change): boolean =>
    change.kind !== 'value' || !isDeepStrictEqual(getIn(base.world.values, change.path), change.value);
  return {
    planner,
    plans,
    isExact: plans.some(({ isExact }) => isExact),
    before: exploredSet(base, needed),
    after: exploredSet(base, completed.changes.filter(isNew)),
  };
}

/** One draft for both, if each condition of their plans is sure to come out as it does in their own sets. */
function joined(first: Draft, second: Draft): Draft | undefined {
  const { planner } = first;
  const [ours, theirs] = [first, second].map(({ before }) => startAt(planner.base.world, before.changes));
  const both = ours && theirs && planner.combine(ours, theirs);
  const whole = both && draftOver(planner, [...first.plans, ...second.plans], both.changes);
  if (!whole) return undefined;
  const isKept = (side: 'before' | 'after'): boolean => {
    const together = new Predictor(whole[side].world);
    return [first, second].every((draft) => {
      const alone = new Predictor(draft[side].world);
      return guardsOf(draft.plans).every(
        ({ test }) => alone.truth(test) !== undefined && alone.truth(test) === together.truth(test),
      );
    });
  };
  return isKept('before') && isKept('after') ? { ...whole, parts: [...(first.parts ?? [first]), second] } : undefined;
}

/** What shows with a supplied set is varied there, since a finding that needs no switch is the surer one. */
const mayJoin = ({ plans, before }: Draft): boolean =>
  before.changes.length > 0 &&
  before.changes.every(({ kind }) => kind !== 'release-name') &&
  plans.every(({ wanted, meets }) => !wanted && !meets);

/** Drafts that make the same changes behind different switches, as one with all those switches. */
export function joinDrafts(drafts: Draft[]): Draft[] {
  const alike = groupBy(drafts, (draft) =>
    mayJoin(draft) ? `${draft.planner.base.name} ${JSON.stringify(draft.plans[0].changes)}` : draft,
  );
  return [...alike.values()].flatMap((group) =>
    group.reduce<Draft[]>((wholes, draft) => {
      for (const [index, whole] of wholes.entries()) {
        const both = joined(whole, draft);
        if (both) return wholes.with(index, both);
      }
      return [...wholes, draft];
    }, []),
  );
}
