import { textOf, type Position } from '../base/text-file.js';
import { positionAt } from '../base/text.js';
import type { Check } from '../check/check.js';
import { literalOf } from '../domain/domain-subjects.js';
import type { LocatedViolation } from '../findings/located.js';
import { shifter } from './edits.js';
import { editsOf, type Plan } from './plan.js';

/** Finds, in the check of a repaired chart, what has become of the findings of the untouched one. */
export class Remaining {
  private readonly shift: ReturnType<typeof shifter>;
  /** A literal by its offset, and any other finding by its line. */
  private readonly places: Set<string>;

  constructor(
    private readonly after: Check,
    made: Plan[],
  ) {
    this.shift = shifter(editsOf(made));
    this.places = new Set(
      after.findings.map(({ finding: { rule, file, line }, violations: [{ subject, position }] }) =>
        literalOf(subject) ? `${rule} ${file} at ${position.offset}` : `${rule} ${file} line ${line}`,
      ),
    );
  }

  /** Whether the same finding stands in the violation's place, or one about a default domain that the edit itself wrote. */
  shows({ rule, position }: LocatedViolation, { edits }: Plan): boolean {
    const written = edits.flatMap(({ file, end, text }) =>
      Array.from(text.matchAll(/cluster\.local/g), ({ index }) => this.shift(file, end) - text.length + index),
    );
    const offsets = [this.shift(position.file, position.offset), ...written];
    return [`line ${this.lineOf(position)}`, ...offsets.map((offset) => `at ${offset}`)].some((place) =>
      this.places.has(`${rule.id} ${position.file.name} ${place}`),
    );
  }

  private lineOf({ file, offset }: Position): number {
    const edited = this.after.analysis?.program.files.get(file.name) ?? file;
    return positionAt(textOf(edited), this.shift(file, offset)).line;
  }
}
