import type { ChartAnalysis } from '../domain/analysis.js';
import type { Reproducer } from '../explore/explorer.js';
import type { RenderLog, Showing } from '../explore/render-log.js';
import { guardsOfLiteral, type LocatedViolation } from '../findings/located.js';
import { mergeViolations } from '../findings/merge.js';
import type { ValuesSet } from '../values/values-set.js';
import { subchartShowing } from './whole-chart.js';

/** What is worth showing with fewer changes. A violation that gets a smaller set without a render goes to `adopted`. */
export function reproducersOf(
  analysis: ChartAnalysis,
  log: RenderLog,
  violations: LocatedViolation[],
  adopted: LocatedViolation[],
): Reproducer[] {
  const reproducers = mergeViolations(violations).flatMap(([best]): Reproducer[] => {
    const { set, guards, naming, field, subject, severity } = best;
    const adopt = (smaller: ValuesSet): void => void adopted.push({ ...best, set: smaller });
    return set && !subject.facts.isInNotes
      ? [{ set, guards, naming, source: field?.manifest.source, trustsFormulas: severity === 'note', adopt }]
      : [];
  });
  const showing = subchartShowing(analysis, log);
  const isReported = showing && analysis.domains.values.some(({ owner }) => owner === analysis.program.root);
  return isReported ? [...reproducers, reproducerOfDefault(showing)] : reproducers;
}

/** That a default is printed rests on nothing but the conditions on its way. */
function reproducerOfDefault(showing: Showing): Reproducer {
  const { literal, render, set } = showing;
  const guards = guardsOfLiteral(literal, render);
  return {
    set,
    guards: () => guards ?? [],
    trustsFormulas: guards !== undefined,
    adopt: (smaller) => void (showing.set = smaller),
  };
}
