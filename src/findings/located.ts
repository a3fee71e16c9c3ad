import { lazy, remember } from '../base/collections.js';
import { getIn, startsWith } from '../base/json.js';
import type { Severity } from '../base/severity.js';
import type { Literal } from '../chart/markers.js';
import { assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Trace } from '../sourcemap/template-map.js';
import type { Release } from '../resources/resources.js';
import { isFieldRef, type Position, type FieldRef } from '../facts/subject.js';
import { Predictor, type Guard } from '../template/predict.js';
import type { Violation } from '../rules/judge.js';

/** A violation with its line, in one render or in none. */
export interface LocatedViolation extends Violation {
  position: Position;
  /** Absent where no render shows it. */
  set?: ValuesSet;
  field?: FieldRef;
  /** What the values must meet for a render to show it. */
  guards: () => Guard[];
  /** What they must meet besides for its resource to keep its name. */
  naming: () => Guard[];
}

export function observe(violation: Violation, release?: Release): LocatedViolation {
  const { anchor, subject } = violation;
  const field = isFieldRef(anchor) ? anchor : subject.shownIn;
  if (!release) {
    if (isFieldRef(anchor)) throw new Error('A field in the output needs its release');
    return { ...violation, position: anchor, guards: () => [], naming: () => [] };
  }
  const traces = new Map<FieldRef, Trace>();
  const traceOf = (place: FieldRef): Trace => remember(traces, place, () => release.sourceMap.trace(place));
  const trace = (): Trace | undefined => field && traceOf(field);
  const position = isFieldRef(anchor) ? traceOf(anchor).position : anchor;
  const guards = lazy(
    () =>
      guardsOfLiteral(subject.literal, release) ??
      [trace(), ...(subject.evidence ?? []).map(traceOf)].flatMap((each) => each?.guards ?? []),
  );
  const isHalfMade =
    release.set.base && subject.kind !== 'domain' && restsOnMadeUpValues(release.set, trace(), subject.kind === 'host');
  const severity: Severity = isHalfMade ? 'note' : violation.severity;
  const naming = lazy(() => (field ? release.sourceMap.nameGuards(field.manifest) : []));
  return { ...violation, severity, position, set: release.set, field, guards, naming };
}

/** The conditions on the easiest way by which the literal can have got into this render. */
export function guardsOfLiteral(literal: Literal | undefined, { analysis, set, sourceMap }: Release): Guard[] | undefined {
  const { predictor } = sourceMap;
  const ways =
    (literal &&
      analysis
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
