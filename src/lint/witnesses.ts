import type { DomainValue } from '../plan/domain-values.js';
import type { Survey } from '../plan/survey.js';
import type { ValuesSet } from '../plan/values-set.js';
import { guardsOfLiteral, type Observation } from '../rules/observation.js';
import type { Guard } from '../template/predict.js';
import { mergeObservations } from './findings.js';
import type { Ledger, Showing } from './ledger.js';

/** The set that shows a finding, and what in it matters. */
export interface Witness {
  set: ValuesSet;
  guards: () => Guard[];
  naming?: () => Guard[];
  /** The template that shows it. */
  source?: string;
  isNote?: boolean;
  /** Gives the finding a smaller set that is certain to show it, when no render is spent on that. */
  adopt?: (smaller: ValuesSet) => void;
}

/** The simplest render in which a subchart keeps its default domain. */
export function subchartShowing({ program }: Survey, { shown }: Ledger): Showing | undefined {
  const isSubchart = ([value]: [DomainValue, Showing]): boolean => value.owner !== program.root;
  return [...shown]
    .filter(isSubchart)
    .map(([, showing]) => showing)
    .sort((a, b) => a.release.set.changes.length - b.release.set.changes.length)[0];
}

export function witnessesOf(survey: Survey, ledger: Ledger, observations: Observation[]): Witness[] {
  const witnesses = mergeObservations(observations).flatMap(([best]): Witness[] => {
    const { set, guards, naming, spot, subject, severity } = best;
    const adopt = (smaller: ValuesSet): void => void ledger.observations.push({ ...best, set: smaller });
    return set && !subject.facts.isInNotes
      ? [{ set, guards, naming, source: spot?.manifest.source, isNote: severity === 'note', adopt }]
      : [];
  });
  const showing = subchartShowing(survey, ledger);
  const isReported = showing && survey.domains.values.some(({ owner }) => owner === survey.program.root);
  return isReported
    ? [...witnesses, { set: showing.release.set, guards: () => guardsOfLiteral(showing.literal, showing.release) ?? [] }]
    : witnesses;
}
