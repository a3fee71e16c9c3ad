import path from 'node:path';
import { remember, uniqueBy } from '../base/collections.js';
import { textOf } from '../base/text-file.js';
import { digesterAfter, lineAround, lineStart } from '../base/text.js';
import type { Program } from '../chart/program.js';
import { resourceName } from '../cluster/manifest.js';
import type { LocatedViolation } from './located.js';

type Placed = Pick<LocatedViolation, 'rule' | 'position' | 'field'>;

/** What a line lies in, said so that it stays when files move. Baselines store its hash, so it must never change. */
export type FingerprintScope = (violation: Placed) => (string | undefined)[];

/** It stays when the chart is checked from elsewhere, or a dependency gets a new version. */
export function scopeInChart({ owners, root }: Program): FingerprintScope {
  return ({ position: { file } }) => {
    const owner = owners.get(file);
    const inside = [...(owner?.files ?? [])].find(([, candidate]) => candidate === file)?.[0];
    return [root.name, owner?.name, inside ?? path.posix.basename(file.name)];
  };
}

export const scopeInManifests: FingerprintScope = ({ field }) => [
  field?.manifest.namespace,
  field && resourceName(field.manifest),
];

/** For violations in the order of their lines. Those on equal lines are told apart by their count. */
export function fingerprintsOf(violations: Placed[], scopeOf: FingerprintScope): string[] {
  const newCounter = (identity: string): (() => string) => {
    const digestWith = digesterAfter(identity);
    let ordinal = 0;
    return () => digestWith(String(ordinal++)).slice(0, 32);
  };
  const byIdentity = new Map<string, () => string>();
  // A long line with many findings is read once.
  const byLine = new Map<string, () => string>();
  return violations.map((violation) => {
    const { file, offset, length } = violation.position;
    const scope = [violation.rule.id, ...scopeOf(violation)].join('\n');
    const next = remember(byLine, `${scope}\n${file.name} ${length ? lineStart(textOf(file), offset) : ''}`, () => {
      const identity = `${scope}\n${length ? lineAround(textOf(file), offset).trim().replace(/\s+/g, ' ') : ''}`;
      return remember(byIdentity, identity, () => newCounter(identity));
    });
    return next();
  });
}

/** For each violation, the fingerprints that it had at the lines where earlier releases pointed. */
export function formerFingerprintsOf(violations: LocatedViolation[], scopeOf: FingerprintScope): string[][] {
  const lineOf = ({ rule, position: { file, offset, length } }: Placed): string =>
    `${rule.id} ${file.name} ${lineStart(textOf(file), offset)} ${length > 0}`;
  const placings = violations.map((violation) =>
    (violation.formerPositions?.() ?? []).map((position) => ({ ...violation, position })),
  );
  const lines = uniqueBy(placings.flat(), lineOf).sort((a, b) => a.position.offset - b.position.offset);
  const fingerprints = fingerprintsOf(lines, scopeOf);
  const byLine = new Map(lines.map((placed, index) => [lineOf(placed), fingerprints[index]]));
  return placings.map((placed) => placed.flatMap((each) => byLine.get(lineOf(each)) ?? []));
}
