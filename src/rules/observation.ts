import { lazy, remember } from '../base/collections.js';
import { getIn, startsWith } from '../base/json.js';
import type { Severity } from '../base/severity.js';
import type { Literal } from '../chart/markers.js';
import { assignmentsIn } from '../plan/changes.js';
import type { ValuesSet } from '../plan/values-set.js';
import type { Trace } from '../subjects/locator.js';
import type { Release } from '../subjects/release.js';
import { isSpot, type Position, type Spot } from '../subjects/subject.js';
import { Predictor, type Guard } from '../template/predict.js';
import type { Verdict } from './judge.js';

/** A verdict with its line, in one render or in none. */
export interface Observation extends Verdict {
  position: Position;
  /** Absent where no render shows it. */
  set?: ValuesSet;
  spot?: Spot;
  /** What the values must meet for a render to show it. */
  guards: () => Guard[];
  /** What they must meet besides for its resource to keep its name. */
  naming: () => Guard[];
}

export function observe(verdict: Verdict, release?: Release): Observation {
  const { anchor, subject } = verdict;
  const spot = isSpot(anchor) ? anchor : subject.shownIn;
  if (!release) {
    if (isSpot(anchor)) throw new Error('A spot in the output needs its release');
    return { ...verdict, position: anchor, guards: () => [], naming: () => [] };
  }
  const traces = new Map<Spot, Trace>();
  const traceOf = (place: Spot): Trace => remember(traces, place, () => release.locator.trace(place));
  const trace = (): Trace | undefined => spot && traceOf(spot);
  const position = isSpot(anchor) ? traceOf(anchor).position : anchor;
  const guards = lazy(
    () =>
      guardsOfLiteral(subject.literal, release) ??
      [trace(), ...(subject.evidence ?? []).map(traceOf)].flatMap((each) => each?.guards ?? []),
  );
  const isHalfMade =
    release.set.base && subject.kind !== 'domain' && restsOnMadeUpValues(release.set, trace(), subject.kind === 'host');
  const severity: Severity = isHalfMade ? 'note' : verdict.severity;
  const naming = lazy(() => (spot ? release.locator.nameGuards(spot.manifest) : []));
  return { ...verdict, severity, position, set: release.set, spot, guards, naming };
}

/** The conditions on the easiest way by which the literal can have got into this render. */
export function guardsOfLiteral(literal: Literal | undefined, { survey, set, locator }: Release): Guard[] | undefined {
  const { predictor } = locator;
  const ways =
    (literal &&
      survey
        .routes()
        .ways.get(literal)
        ?.filter(({ entry }) => !entry.isNotes)) ??
    [];
  const open = ways.filter(({ guards }) => predictor.allows(guards) !== false);
  const base = new Predictor((set.base ?? set).world);
  const cost = (guards: Guard[]): number => {
    const unmet = guards.filter((guard) => base.allows([guard]) === false).length;
    // A doubtful way that needs no change was open in the base, and most likely did not show the literal there.
    return predictor.allows(guards) ? unmet : unmet ? unmet + 1 : Number.MAX_SAFE_INTEGER;
  };
  return open.map(({ guards }) => guards).sort((a, b) => cost(a) - cost(b))[0];
}

/** Whoever turns a feature on would give real values where we made one up or left one empty. */
function restsOnMadeUpValues(set: ValuesSet, trace: Trace | undefined, countsEmpty: boolean): boolean {
  const madeUp = assignmentsIn(set.changes).filter(({ isMadeUp }) => isMadeUp);
  return (trace?.strokes ?? []).some(
    ({ key }) => key && (madeUp.some(({ path }) => startsWith(key, path)) || (countsEmpty && !getIn(set.world.values, key))),
  );
}
