import type { Path } from '../base/json.js';
import { worst } from '../base/severity.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { chartSubject } from '../domain/chart-subject.js';
import type { DomainValue } from '../domain/domain-values.js';
import type { RenderLog, Showing } from '../explore/render-log.js';
import type { LocatedViolation } from '../findings/located.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Assessor } from './assessor.js';

/** The simplest render in which a subchart keeps its default domain. */
export function subchartShowing({ program }: ChartAnalysis, { shown }: RenderLog): Showing | undefined {
  const isSubchart = ([value]: [DomainValue, Showing]): boolean => value.owner !== program.root;
  return [...shown]
    .filter(isSubchart)
    .map(([, showing]) => showing)
    .sort((a, b) => a.set.changes.length - b.set.changes.length)[0];
}

const effortOf = ({ set }: LocatedViolation): number => set?.changes.length ?? Number.MAX_SAFE_INTEGER;

/** Judges the chart as a whole, which rests on what is left of the findings about its literals. */
export function judgeWholeChart(
  analysis: ChartAnalysis,
  log: RenderLog,
  assessor: Assessor,
  found: LocatedViolation[],
): LocatedViolation[] {
  const [first] = log.renders;
  if (!first) return [];
  const { owners, loaded } = analysis.program;
  const literals = found.filter(
    ({ rule, position }) => rule.repair === 'use-domain-value' && owners.get(position.file) === loaded.top,
  );
  const literalLevel = worst(literals.map(({ severity }) => severity));
  const cutShort = new Map([...log.cutShort].map(([value, { field }]) => [value, field]));
  const hasLiteralInValues = literals.some(({ subject }) => subject.facts.origin === 'values');
  const shown = new Set(log.shown.keys());
  const subject = chartSubject(analysis, first.set, { shown, cutShort, literalLevel, hasLiteralInValues });

  const [plainest] = literals.filter(({ severity }) => severity === literalLevel).sort((a, b) => effortOf(a) - effortOf(b));
  const setShowing = ([fact]: Path): ValuesSet | undefined => {
    if (fact === 'subchartKeys') return subchartShowing(analysis, log)?.set ?? first.set;
    if (fact === 'domainValues') return [...log.cutShort.values()][0]?.render.set ?? first.set;
    return plainest ? plainest.set : first.set;
  };
  return assessor.ofSubjects([subject]).map((violation) => ({ ...violation, set: setShowing(violation.fact) }));
}
