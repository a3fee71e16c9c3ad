import { textOf } from '../base/text-file.js';
import { positionAt } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { Place } from '../plan/place.js';
import type { Survey } from '../plan/survey.js';
import type { ValuesSet } from '../plan/values-set.js';
import { unreachedSubject } from '../subjects/domains.js';
import { useInSource, valuesBehind } from '../subjects/mentions.js';
import type { Subject } from '../subjects/subject.js';
import { Predictor } from '../template/predict.js';
import type { Ledger } from './ledger.js';

/** The literals of the chart that have not shown, and that would matter if they did. */
function unseenLiterals(survey: Survey, { seen }: Ledger): Literal[] {
  const { program, domains } = survey;
  const unseen = program.markers.scannedFiles
    .flatMap((file) => (program.owners.has(file) ? program.markers.literalsIn(file) : []))
    .filter((literal) => !seen.has(literal) && !domains.probes.has(literal) && !domains.unrelated.has(literal));
  return unseen.filter(
    (literal) => (survey.routes().ways.has(literal) || !program.isComplete) && !valuesBehind(survey, literal).length,
  );
}

export function literalPlaces(survey: Survey, ledger: Ledger): Place[] {
  return unseenLiterals(survey, ledger).flatMap((literal) => {
    const { file, offset, text } = literal;
    const ways =
      survey
        .routes()
        .ways.get(literal)
        ?.filter(({ entry }) => !entry.isNotes || (survey.settings.exploreNotes && entry.instance === survey.program.root)) ?? [];
    if (!file || !ways.length || useInSource(literal, survey.settings.namespace) !== 'lookup') return [];
    return [
      {
        label: `${text} at ${file.name}:${positionAt(textOf(file), offset).line}`,
        ways,
        literal: survey.compared.has(literal) ? undefined : literal,
      },
    ];
  });
}

/** What exploring did not reach is judged from its source. */
export function unreachedSubjects(survey: Survey, ledger: Ledger, base: ValuesSet): Subject[] {
  const { program, compared } = survey;
  const present = new Set(program.markers.markersIn(JSON.stringify(base.world.values)));
  const predictor = new Predictor(base.world);
  return unseenLiterals(survey, ledger).flatMap((literal) => {
    const ways = survey.routes().ways.get(literal) ?? [];
    const isInValues = literal.file && program.owners.get(literal.file)?.files.get('values.yaml') === literal.file;
    // A default that is overridden, or is read and yet does not come out, is no fault.
    if (isInValues && (!present.has(literal) || !ways.length || ways.some(({ guards }) => predictor.allows(guards)))) return [];
    const isInNotes = ways.length > 0 && ways.every(({ entry }) => entry.isNotes);
    const isOwnNotes = ways.some(({ entry }) => entry.instance === program.root);
    if (compared.has(literal) || (isInNotes && (!isOwnNotes || ledger.seenInNotes.has(literal)))) return [];
    return unreachedSubject(survey, base, literal, isInNotes) ?? [];
  });
}
