import { uniqueBy } from '../base/collections.js';
import type { Position } from '../base/text-file.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { SubjectOf } from '../facts/subject.js';
import type { TargetFacts } from '../facts/types.js';
import { originOfValue } from '../sourcemap/value-positions.js';
import { callsIn } from '../template/expression.js';
import type { Guard, Predictor } from '../template/predict.js';
import { readsRelease } from './planner.js';
import type { Target } from './target.js';

export type Reason = NonNullable<TargetFacts['reason']>;

/** A target that no render showed, and that something could reach. */
export interface Gap {
  target: Target;
  reason: Reason;
}

/** Why the guards could not be met, where no render was at fault. */
export function obstacleIn(guards: Guard[], predictor: Predictor): Reason {
  const unmet = guards.filter((guard) => predictor.allows([guard]) !== true).map(({ test }) => test);
  if (callsIn(...unmet).has('lookup')) return 'lookup';
  return unmet.some((test) => readsRelease(test) && predictor.truth(test) !== undefined) ? 'release' : 'condition';
}

function positionOf({ origin, ways }: Target, { analysis, set, sourceMap }: RenderedChart): Position | undefined {
  if (!origin) return undefined;
  const written =
    'key' in origin
      ? originOfValue(analysis.program, set, origin.key)?.position
      : sourceMap.positionOf(origin.site, origin.offset, origin.site.end - origin.offset);
  return written ?? (ways[0] && { file: ways[0].entry.file, offset: 0, length: 0 });
}

/** Targets behind the very same conditions are one gap, at the first of them. A literal has a finding of its own. */
export function gapSubjects(gaps: Gap[], render: RenderedChart): SubjectOf<'target'>[] {
  const numbers = new Map<unknown, number>();
  const numberOf = (thing: unknown): number => numbers.get(thing) ?? numbers.set(thing, numbers.size).size - 1;
  const conditionsOf = ({ target: { ways } }: Gap): string =>
    ways.map(({ entry, guards }) => [entry.name, ...guards.map(({ test, holds }) => `${holds}${numberOf(test)}`)]).join();
  const firstInTemplate = new Set(uniqueBy(gaps, ({ target }) => target.ways[0]?.entry));
  // A target without a sign is a guess at what some text is, and one word about its template is enough.
  const distinct = uniqueBy(gaps, conditionsOf).filter((gap) => gap.target.sign || firstInTemplate.has(gap));
  const subjects = distinct.flatMap(({ target, reason }): SubjectOf<'target'>[] => {
    const anchor = positionOf(target, render);
    return anchor ? [{ kind: 'target', anchor, facts: { what: target.origin?.what, reason } }] : [];
  });
  const { isComplete, loaded } = render.analysis.program;
  const file = loaded.top.files.get('Chart.yaml');
  if (isComplete || !file) return subjects;
  return [...subjects, { kind: 'target', anchor: { file, offset: 0, length: 0 }, facts: { what: 'chart', reason: 'size' } }];
}
