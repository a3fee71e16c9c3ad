import { groupBy } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import { rank } from '../base/severity.js';
import { textOf } from '../base/text-file.js';
import { lineStart } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { LocatedViolation } from './located.js';

/** The worst level, then the set that is easiest to reproduce. */
function compareEvidence(a: LocatedViolation, b: LocatedViolation): number {
  const effort = ({ set }: LocatedViolation): number =>
    set ? set.changes.length * 2 + Number(set.files.some(({ archive }) => archive)) * 100 + Math.min(set.files.length, 1) : 1e6;
  return rank(b.severity) - rank(a.severity) || effort(a) - effort(b);
}

export type Merged = [best: LocatedViolation, ...others: LocatedViolation[]];

function placeOf({ position: { file, offset }, subject, field, set, isApproximate }: LocatedViolation): string {
  // A plain manifest's places are exact, and JSON may have all its resources on one line.
  const isWholeLine = subject.kind !== 'domain' && subject.kind !== 'chart' && (set || !field);
  const line = `${file.name} ${isWholeLine ? lineStart(textOf(file), offset) : offset}`;
  return isApproximate && field ? `${line} ${field.manifest.kind} ${formatPath(field.path)}` : line;
}

/** A literal is one finding, and so is any other line, however many resources and sets show it. An approximate line may hide several. */
export function mergeViolations(violations: LocatedViolation[]): Merged[] {
  const groups = groupBy(violations, (violation) => `${violation.rule.id} ${placeOf(violation)}`);
  return [...groups.values()].map((group) => group.sort(compareEvidence));
}

/** Drops each violation that only repeats one of a rule that supersedes its own. A note supersedes only notes. */
export function withoutSuperseded(violations: LocatedViolation[]): LocatedViolation[] {
  const identify = (id: string, { manifest, path, text }: FieldRef): string =>
    [id, manifest.release, manifest.source, formatPath(path), text].join('\n');
  const supersededBy = (some: LocatedViolation[]): Set<string> =>
    new Set(
      some.flatMap(({ rule: { supersedes = [] }, field, subject }) =>
        supersedes.flatMap((id) => (field ? [field] : (subject.evidence ?? [])).map((each) => identify(id, each))),
      ),
    );
  const [byAny, byLoud] = [supersededBy(violations), supersededBy(violations.filter(({ severity }) => severity !== 'note'))];
  return violations.filter(
    ({ rule, severity, field }) => !field || !(severity === 'note' ? byAny : byLoud).has(identify(rule.id, field)),
  );
}
