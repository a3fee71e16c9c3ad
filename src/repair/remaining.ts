import { groupBy } from '../base/collections.js';
import { textOf, type Position } from '../base/text-file.js';
import { positionAt } from '../base/text.js';
import type { Check } from '../check/check.js';
import { literalOf } from '../domain/domain-subjects.js';
import type { Finding } from '../findings/finding.js';
import type { BackedFinding } from '../findings/to-findings.js';
import { shifter } from './edits.js';
import { editsOf, type Repair } from './plan.js';

/** Finds, in the check of a repaired chart, what has become of the findings of the untouched one. */
export class Remaining {
  private readonly shift: ReturnType<typeof shifter>;
  /** A literal by its offset, and any other finding by its line. */
  private readonly byPlace: Map<string, BackedFinding[]>;

  constructor(
    private readonly after: Check,
    made: Repair[],
  ) {
    this.shift = shifter(editsOf(made));
    this.byPlace = groupBy(after.findings, ({ finding: { rule, file, line }, violations: [{ subject, position }] }) =>
      literalOf(subject) ? `${rule} ${file} at ${position.offset}` : `${rule} ${file} line ${line}`,
    );
  }

  /** What stands in the place of a repair's finding: the same one, or a default domain that the edit itself wrote. */
  at({ backed: { violations }, edits }: Repair): Finding[] {
    const [{ rule, position }] = violations;
    const written = edits.flatMap(({ file, end, text }) =>
      Array.from(text.matchAll(/cluster\.local/g), ({ index }) => this.shift(file, end) - text.length + index),
    );
    const offsets = [this.shift(position.file, position.offset), ...written];
    return [`line ${this.lineOf(position)}`, ...offsets.map((offset) => `at ${offset}`)]
      .flatMap((place) => this.byPlace.get(`${rule.id} ${position.file.name} ${place}`) ?? [])
      .map(({ finding }) => finding);
  }

  private lineOf({ file, offset }: Position): number {
    const edited = this.after.analysis?.program.files.get(file.name) ?? file;
    return positionAt(textOf(edited), this.shift(file, offset)).line;
  }
}
