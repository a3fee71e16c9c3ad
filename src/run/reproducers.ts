import type { DomainValue } from '../domain/domain-values.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { ValuesSet } from '../values/values-set.js';
import { guardsOfLiteral, type LocatedViolation } from '../findings/located.js';
import type { Guard } from '../template/predict.js';
import { mergeViolations } from '../findings/merge.js';
import type { RenderLog, Showing } from '../explore/render-log.js';

/** The set that shows a finding, and what in it matters. */
export interface Reproducer {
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
export function subchartShowing({ program }: ChartAnalysis, { shown }: RenderLog): Showing | undefined {
  const isSubchart = ([value]: [DomainValue, Showing]): boolean => value.owner !== program.root;
  return [...shown]
    .filter(isSubchart)
    .map(([, showing]) => showing)
    .sort((a, b) => a.release.set.changes.length - b.release.set.changes.length)[0];
}

export function reproducersOf(analysis: ChartAnalysis, log: RenderLog, violations: LocatedViolation[]): Reproducer[] {
  const reproducers = mergeViolations(violations).flatMap(([best]): Reproducer[] => {
    const { set, guards, naming, field, subject, severity } = best;
    const adopt = (smaller: ValuesSet): void => void log.violations.push({ ...best, set: smaller });
    return set && !subject.facts.isInNotes
      ? [{ set, guards, naming, source: field?.manifest.source, isNote: severity === 'note', adopt }]
      : [];
  });
  const showing = subchartShowing(analysis, log);
  const isReported = showing && analysis.domains.values.some(({ owner }) => owner === analysis.program.root);
  return isReported
    ? [...reproducers, { set: showing.release.set, guards: () => guardsOfLiteral(showing.literal, showing.release) ?? [] }]
    : reproducers;
}
