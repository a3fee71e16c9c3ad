import type { Literal } from '../chart/markers.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { unreachedSubject } from '../domain/domain-subjects.js';
import type { Way } from '../domain/literal-routes.js';
import type { Subject } from '../facts/subject.js';
import { Predictor } from '../template/predict.js';
import type { ValuesSet } from '../values/values-set.js';
import type { RenderLog } from './render-log.js';
import { unseenLiterals } from './targets/literals.js';

/** A literal that no render showed is judged from its source, unless it is proved not to come out. */
export function unreachedSubjects(analysis: ChartAnalysis, log: RenderLog, base: ValuesSet): Subject[] {
  const { program, settings, compared, routes } = analysis;
  const inValues = new Set(program.markers.markersIn(JSON.stringify(base.world.values)));
  const predictor = new Predictor(base.world);
  const wasRendered = ({ guards }: Way): boolean =>
    log.renders.some(({ sourceMap }) => sourceMap.predictor.allows(guards) === true);
  const mayHaveRendered = ({ guards }: Way): boolean =>
    log.renders.some(({ sourceMap }) => sourceMap.predictor.allows(guards) !== false);

  const isDead = (literal: Literal, ways: Way[]): boolean => {
    const isDefault = literal.file && program.owners.get(literal.file)?.files.get('values.yaml') === literal.file;
    if (isDefault && !inValues.has(literal)) return true;
    // The formulas say that it is not printed, and a render of its place has borne that out.
    if (!ways.length) return routes().isComplete && (routes().places.get(literal)?.some(mayHaveRendered) ?? true);
    // It has no marker, so a render that reached it has judged it.
    if (compared.has(literal)) return ways.some(mayHaveRendered);
    // A default that was read wherever a template names it, and yet did not come out.
    return Boolean(isDefault) && ways.some(wasRendered) && ways.every((way) => way.isIndirect || wasRendered(way));
  };

  return unseenLiterals(analysis, log).flatMap((literal) => {
    const ways = routes().ways.get(literal) ?? [];
    // Without exploring, only what these values would print counts.
    if (!settings.explore && ways.every(({ guards }) => predictor.allows(guards) === false)) return [];
    const isInNotes = ways.length > 0 && ways.every(({ entry }) => entry.isNotes);
    const isOwnNotes = ways.some(({ entry }) => entry.instance === program.root);
    if (isDead(literal, ways) || (isInNotes && (!isOwnNotes || log.seenInNotes.has(literal)))) return [];
    return unreachedSubject(analysis, base, literal, isInNotes) ?? [];
  });
}
