import { remember, uniqueBy } from '../base/collections.js';
import type { Position } from '../base/text-file.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { SubjectOf } from '../facts/subject.js';
import type { TargetFacts } from '../facts/types.js';
import { originOfValue } from '../sourcemap/value-positions.js';
import { callsIn, keysIn, type Expr } from '../template/expression.js';
import type { Guard, Predictor } from '../template/predict.js';
import { givesContent } from './batches.js';
import { readsRelease, type Planner } from './planner.js';
import type { Sightings } from './sightings.js';
import { isIncluded, type Target } from './target.js';

export type Reason = NonNullable<TargetFacts['reason']>;

/** A target that no render showed, and that something could reach. */
export interface Gap {
  target: Target;
  reason: Reason;
}

/** The targets that did not show, though something could reach them, each with its reason. */
export function gapsAmong(
  targets: Target[],
  sightings: Sightings,
  { untried, failed }: Record<'untried' | 'failed', Set<Target>>,
  planner: Planner,
): Gap[] {
  const shownLines = new Set(targets.flatMap((target) => (!isIncluded(target) && sightings.isShown(target) ? target.label : [])));
  return targets.flatMap((target): Gap | [] => {
    if (target.isQuiet || sightings.isShown(target)) return [];
    // A dependency's hosts are its author's to answer for.
    if (target.origin && target.ways[0]?.entry.instance.isVendored) return [];
    // A template that another includes, to hash or compare it, has been checked as itself.
    if (isIncluded(target) && shownLines.has(target.label)) return [];
    const obstacle = obstacleTo(target, planner);
    if (!obstacle) return [];
    if (untried.has(target)) return { target, reason: 'bound' };
    return sightings.isShownUnforeseen(target) ? [] : { target, reason: failed.has(target) ? 'failure' : obstacle };
  });
}

/** What stands between the values and a target. Undefined where nothing can reach it, or only what the user would write. */
export function obstacleTo({ ways, takesOnlySwitches }: Target, planner: Planner): Reason | undefined {
  const needsContent = (guards: Guard[]): boolean => planner.solve(planner.start, guards).some(givesContent);
  const way = ways.find(({ guards }) => !planner.rulesOut(guards) && !(takesOnlySwitches && needsContent(guards)));
  return way && obstacleIn(way.guards, planner.start.predictor);
}

function obstacleIn(guards: Guard[], predictor: Predictor): Reason {
  const unmet = guards.filter((guard) => predictor.allows([guard]) !== true).map(({ test }) => test);
  const failing = guards.filter((guard) => predictor.allows([guard]) === false).map(({ test }) => test);
  if (callsIn(...failing).has('lookup')) return 'lookup';
  return unmet.some((test) => readsRelease(test) && !keysIn(test).length && predictor.truth(test) !== undefined)
    ? 'release'
    : 'condition';
}

function positionOf({ origin, ways }: Target, { analysis, set, sourceMap }: RenderedChart): Position | undefined {
  if (!origin) return undefined;
  const written =
    'key' in origin
      ? originOfValue(analysis.program, set, origin.key)?.position
      : sourceMap.positionOf(origin.site, origin.offset, origin.site.end - origin.offset);
  return written ?? (ways[0] && { file: ways[0].entry.file, offset: 0, length: 0 });
}

/**
 * Leaves out what another gap already says: a whole pod behind the same conditions as one of its fields, a second
 * target of one kind behind them, and one without a sign whose template has a gap anyway.
 */
function distinctGaps(gaps: Gap[]): Gap[] {
  const numbers = new Map<Expr, number>();
  const conditionsOf = ({ ways }: Target): string =>
    ways
      .map(({ entry, guards }) => [
        entry.name,
        ...guards.map(({ test, holds }) => `${holds}${remember(numbers, test, () => numbers.size)}`),
      ])
      .join();
  const firstBy = (keyOf: (target: Target) => unknown): Set<Gap> => new Set(uniqueBy(gaps, ({ target }) => keyOf(target)));
  const inTemplate = firstBy(({ ways }) => ways[0]?.entry);
  const behindConditions = firstBy((target) => `${conditionsOf(target)} ${Boolean(target.literal)}`);
  const ofItsKind = firstBy((target) => `${conditionsOf(target)} ${target.origin?.what}`);
  return gaps.filter((gap) => {
    if (gap.target.isWhole) return behindConditions.has(gap);
    return gap.target.sign ? ofItsKind.has(gap) : inTemplate.has(gap);
  });
}

/** A literal is left out, as it has a finding of its own. */
export function gapSubjects(gaps: Gap[], render: RenderedChart): SubjectOf<'target'>[] {
  const subjects = distinctGaps(gaps).flatMap(({ target, reason }): SubjectOf<'target'>[] => {
    const anchor = positionOf(target, render);
    return anchor ? [{ kind: 'target', anchor, facts: { what: target.origin?.what, reason } }] : [];
  });
  const { isComplete, loaded } = render.analysis.program;
  const file = loaded.top.files.get('Chart.yaml');
  if (isComplete || !file) return subjects;
  return [...subjects, { kind: 'target', anchor: { file, offset: 0, length: 0 }, facts: { what: 'chart', reason: 'size' } }];
}
