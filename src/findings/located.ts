import { lazy } from '../base/collections.js';
import { getIn, startsWith, type Path } from '../base/json.js';
import type { Position } from '../base/text-file.js';
import type { Literal } from '../chart/markers.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { literalOf } from '../domain/domain-subjects.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isFieldRef, type Subject } from '../facts/subject.js';
import type { BrokenReference } from '../names/sightings.js';
import type { Violation } from '../rules/judge.js';
import { lineToChange } from '../sourcemap/helpers.js';
import type { SourceLine, SourceMap } from '../sourcemap/source-map.js';
import { keysIn } from '../template/expression.js';
import { Predictor, type Guard } from '../template/predict.js';
import { assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';

/** A violation with its line. */
export interface LocatedViolation extends Violation, SourceLine {
  /** The values that show it. Absent where no render does, and for plain manifests. */
  set?: ValuesSet;
  field?: FieldRef;
  /** What the values must meet for a render to show it. */
  guards: () => Guard[];
  /** What they must meet besides for its resource to keep its name. */
  naming: () => Guard[];
  /** Where earlier releases may have pointed for it. */
  formerPositions?: () => Position[];
  /** The lines that call the helper in which it stands, outermost first. */
  related?: { position: Position; message: string }[];
  /** For a chart's broken reference: the installations that show it. */
  broken?: BrokenReference;
}

/** For a violation that no render's conditions bear on. One whose anchor is a field needs the source map. */
export function locate(violation: Violation, sourceMap?: SourceMap): LocatedViolation {
  const { anchor, subject } = violation;
  const unconditional = { ...violation, guards: () => [], naming: () => [] };
  if (!isFieldRef(anchor)) return { ...unconditional, position: anchor, field: subject.shownIn };
  if (!sourceMap) throw new Error('A field needs its source map');
  const { position, isApproximate } = sourceMap.locate(anchor);
  return { ...unconditional, position, isApproximate, field: anchor };
}

export function locateInRender(violation: Violation, render: RenderedChart): LocatedViolation {
  const { anchor, subject } = violation;
  const { set, sourceMap } = render;
  const located = locate(violation, sourceMap);
  const { field } = located;
  const isHalfMade = set.base && field && subject.kind !== 'domain' && restsOnMadeUpValues(render, field, subject);
  const shownBy = (): FieldRef[] => [field ?? [], subject.evidence ?? []].flat();
  const inHelper = subject.kind === 'host' && subject.facts.broken && field && lineToChange(sourceMap, render.resources, field);
  return {
    ...located,
    ...(inHelper && {
      position: inHelper.position,
      related: inHelper.callers.map((position) => ({ position, message: 'It is written from here.' })),
    }),
    set,
    severity: isHalfMade ? 'note' : violation.severity,
    guards: lazy(() => guardsOfLiteral(literalOf(subject), render) ?? shownBy().flatMap((each) => sourceMap.locate(each).guards)),
    naming: lazy(() => (field ? sourceMap.nameGuards(field.manifest) : [])),
    formerPositions: () => (isFieldRef(anchor) ? [located.position, ...sourceMap.formerPositions(anchor)] : []),
  };
}

/** The conditions on the easiest way by which the literal can have got into this render. */
export function guardsOfLiteral(literal: Literal | undefined, { analysis, set, sourceMap }: RenderedChart): Guard[] | undefined {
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
function restsOnMadeUpValues({ set, sourceMap }: RenderedChart, field: FieldRef, subject: Subject): boolean {
  // A host from an example is the user's to replace, and names nothing of this release.
  const isHost = subject.kind === 'host';
  const madeUp = assignmentsIn(set.changes).filter(({ isMadeUp, isExample }) => isMadeUp || (isHost && isExample));
  const isMadeUp = (key: Path): boolean => madeUp.some(({ path }) => startsWith(key, path));
  const isLeftEmpty = (key: Path): boolean => (isHost || subject.kind === 'declared-names') && !getIn(set.world.values, key);
  const { strokes, guards } = sourceMap.locate(field);
  if (strokes.some(({ key }) => key && (isMadeUp(key) || isLeftEmpty(key)))) return true;
  if (!madeUp.length) return false;
  const readsMadeUp = (other: FieldRef): boolean =>
    sourceMap
      .locate(other)
      .strokes.flatMap(({ key, result }) =>
        key ? [key] : keysIn(...(result ? [result] : [])).map((each) => sourceMap.predictor.resolve(each).path),
      )
      .some(isMadeUp);
  if (fieldsCompared(subject, field).some(readsMadeUp)) return true;
  if (isHost) return false;
  if (subject.evidence?.some((other) => sourceMap.locate(other).strokes.some(({ key }) => key && isMadeUp(key)))) return true;
  // A value that only makes the whole resource appear has no part in what one of its fields says.
  const ofResource = new Set(sourceMap.locate({ manifest: field.manifest, path: ['kind'] }).guards.map(({ test }) => test));
  const ownKeys = keysIn(...guards.flatMap(({ test }) => (ofResource.has(test) ? [] : [test])));
  const printedBeside = sourceMap
    .outline(field.manifest)
    .strokesOf(field.manifest)
    .flatMap(({ key }) => (key && isMadeUp(key) ? [key] : []));
  const isOwn = (key: Path): boolean => ownKeys.some((own) => startsWith(key, sourceMap.predictor.resolve(own).path));
  return printedBeside.some((key) => isOwn(key) || key.some((step) => /^dns/i.test(String(step))));
}

/** What a reference, a Service or a certificate is held against: its own text, and the names, ports and counts of the resources. */
function fieldsCompared({ kind, evidence = [] }: Subject, field: FieldRef): FieldRef[] {
  if (kind !== 'host' && kind !== 'service' && kind !== 'tls-name') return [];
  const paths = [
    ['metadata', 'name'],
    ['spec', 'replicas'],
    ['spec', 'ports', 0, 'port'],
  ];
  const ofResources = [field, ...evidence].flatMap(({ manifest }) =>
    paths.filter((path) => getIn(manifest.body, path) !== undefined).map((path) => ({ manifest, path })),
  );
  return [field, ...ofResources];
}
