import { textOf } from '../base/text-file.js';
import { positionAt } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { unreachedSubject } from '../domain/domain-subjects.js';
import { valuesBehind } from '../domain/mentions.js';
import { isSurelyIdle } from '../domain/use-in-source.js';
import type { Subject } from '../facts/subject.js';
import { Predictor } from '../template/predict.js';
import type { ValuesSet } from '../values/values-set.js';
import type { RenderLog } from './render-log.js';
import type { Target } from './target.js';

/** The literals of the chart that have not shown, and that would matter if they did. */
function unseenLiterals(analysis: ChartAnalysis, { seen }: RenderLog): Literal[] {
  const { program, domains } = analysis;
  const unseen = program.markers.scannedFiles
    .flatMap((file) => (program.owners.has(file) ? program.markers.literalsIn(file) : []))
    .filter((literal) => !seen.has(literal) && !domains.probes.has(literal) && !domains.unrelated.has(literal));
  return unseen.filter(
    (literal) => (analysis.routes().ways.has(literal) || !program.isComplete) && !valuesBehind(analysis, literal).length,
  );
}

export function literalTargets(analysis: ChartAnalysis, log: RenderLog): Target[] {
  return unseenLiterals(analysis, log).flatMap((literal) => {
    const { file, offset, text } = literal;
    const ways =
      analysis
        .routes()
        .ways.get(literal)
        ?.filter(({ entry }) => !entry.isNotes || (analysis.settings.exploreNotes && entry.instance === analysis.program.root)) ??
      [];
    if (!file || !ways.length || isSurelyIdle(literal)) return [];
    return [
      {
        label: `${text} at ${file.name}:${positionAt(textOf(file), offset).line}`,
        ways,
        literal: analysis.compared.has(literal) ? undefined : literal,
      },
    ];
  });
}

/** What exploring did not reach is judged from its source. */
export function unreachedSubjects(analysis: ChartAnalysis, log: RenderLog, base: ValuesSet): Subject[] {
  const { program, compared } = analysis;
  const present = new Set(program.markers.markersIn(JSON.stringify(base.world.values)));
  const predictor = new Predictor(base.world);
  return unseenLiterals(analysis, log).flatMap((literal) => {
    const ways = analysis.routes().ways.get(literal) ?? [];
    // Without exploring, only what these values would print counts.
    if (!analysis.settings.explore && ways.every(({ guards }) => predictor.allows(guards) === false)) return [];
    const isInValues = literal.file && program.owners.get(literal.file)?.files.get('values.yaml') === literal.file;
    // A default that is overridden, or is read and yet does not come out, is no fault.
    if (
      isInValues &&
      (!present.has(literal) || !ways.length || (log.outcomes.length > 0 && ways.some(({ guards }) => predictor.allows(guards))))
    )
      return [];
    const isInNotes = ways.length > 0 && ways.every(({ entry }) => entry.isNotes);
    const isOwnNotes = ways.some(({ entry }) => entry.instance === program.root);
    if (compared.has(literal) || (isInNotes && (!isOwnNotes || log.seenInNotes.has(literal)))) return [];
    return unreachedSubject(analysis, base, literal, isInNotes) ?? [];
  });
}
