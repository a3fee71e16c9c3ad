import path from 'node:path';
import { remember, uniqueBy } from '../base/collections.js';
import { asText, getIn } from '../base/json.js';
import { textOf, type Position } from '../base/text-file.js';
import { digest, digesterAfter, lineAround, lineStart, unique } from '../base/text.js';
import type { Program } from '../chart/program.js';
import { withoutIndexes } from '../cluster/field-ref.js';
import { resourceName } from '../cluster/manifest.js';
import type { Finding } from './finding.js';
import type { LocatedViolation } from './located.js';
import type { Merged } from './merge.js';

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

/** A longer line, such as minified JSON, is hashed once and not again for each resource on it. */
const LONG_LINE = 100_000;

/** For violations in the order of their lines. Those on equal lines are told apart by their count. */
function fingerprintsOf(violations: Placed[], scopeOf: FingerprintScope, longLine = LONG_LINE): string[] {
  const lines = new Map<string, { text: string; hash: string }>();
  const counters = new Map<string, () => string>();
  return violations.map((violation) => {
    const { file, offset, length } = violation.position;
    const { text, hash } = remember(lines, length ? `${file.name} ${lineStart(textOf(file), offset)}` : '', () => {
      const line = length ? lineAround(textOf(file), offset).trim().replace(/\s+/g, ' ') : '';
      return { text: line, hash: digest(line) };
    });
    const scope = [violation.rule.id, ...scopeOf(violation)].join('\n');
    const next = remember(counters, `${scope}\n${hash}`, () => {
      const digestWith = digesterAfter(`${scope}\n${text.length > longLine ? hash : text}`);
      let ordinal = 0;
      return () => digestWith(String(ordinal++)).slice(0, 32);
    });
    return next();
  });
}

/** The lines that call the helper in which a violation stands. Ignores and baselines may have been written for those. */
export const callersOf = ({ related = [] }: LocatedViolation): Position[] => related.map(({ position }) => position);

/** For each finding, the fingerprints that it would have at each of its other places. */
function fingerprintsAt(placings: Placed[][], scopeOf: FingerprintScope): string[][] {
  const lineOf = ({ rule, position: { file, offset, length } }: Placed): string =>
    `${rule.id} ${file.name} ${lineStart(textOf(file), offset)} ${length > 0}`;
  const lines = uniqueBy(placings.flat(), lineOf).sort((a, b) => a.position.offset - b.position.offset);
  const fingerprints = fingerprintsOf(lines, scopeOf);
  const byLine = new Map(lines.map((placed, index) => [lineOf(placed), fingerprints[index]]));
  return placings.map((placed) => placed.flatMap((each) => byLine.get(lineOf(each)) ?? []));
}

const placedAt = ({ rule, field }: Placed, positions: Position[]): Placed[] =>
  positions.map((position) => ({ rule, field, position }));

/** The name that a literal ends, as it is written, with a `*` for each action. */
function writtenHost({ file, offset }: Position): string {
  const before = textOf(file).slice(Math.max(lineStart(textOf(file), offset), offset - 400), offset);
  return /[\w.*%-]*$/.exec(before.replace(/\{\{.*?\}\}/g, '*'))?.[0] ?? '';
}

export const causeKey = (rule: string, about: string): string => digest(rule, about).slice(0, 32);

/** The rule, and what is wrong in the output: a Service's name, a host, or a resource's field. No file or line has a part in it. */
function causeOf(
  { rule, subject: { kind, facts }, field, fact, position, set }: LocatedViolation,
  restore: Identifying['clean'],
): string {
  const about = (): string => {
    // A Service that exploring had to switch off is still there, unlike one that a change took away.
    const isOnlyOff = set?.base && getIn(facts, ['broken', 'fault']) === 'switched-off';
    if (kind === 'host') return asText(facts.serviceName ?? facts.shape) + (isOnlyOff ? ' off' : '');
    if (kind === 'domain') return facts.isRendered === false ? writtenHost(position) : asText(facts.host);
    if (kind === 'target') return lineAround(textOf(position.file), position.offset).replace(/\W+/g, '');
    return [field && resourceName(field.manifest), withoutIndexes(fact), field?.text].join('\n');
  };
  return causeKey(rule.id, restore(about()));
}

interface Identifying {
  scopeOf: FingerprintScope;
  /** Takes our markers out of a text. */
  clean: (text: string) => string;
  hasBaseline: boolean;
}

/** What each finding is known by from one run to the next. They must be in the order of their lines. */
export function identitiesOf(
  findings: Merged[],
  { scopeOf, clean, hasBaseline }: Identifying,
): Pick<Finding, 'fingerprint' | 'formerFingerprints' | 'cause'>[] {
  const best = findings.map(([first]) => first);
  const current = fingerprintsOf(best, scopeOf);
  const at = (placesOf: (violation: LocatedViolation) => Position[]): string[][] =>
    fingerprintsAt(
      findings.map((merged) => merged.flatMap((violation) => placedAt(violation, placesOf(violation)))),
      scopeOf,
    );
  const stored = hasBaseline
    ? [at(({ formerPositions }) => formerPositions?.() ?? []), fingerprintsOf(best, scopeOf, Infinity).map((each) => [each])]
    : [];
  const elsewhere = [at(callersOf), ...stored];
  return best.map((violation, index) => ({
    fingerprint: current[index] ?? '',
    formerFingerprints: unique(elsewhere.flatMap((fingerprints) => fingerprints[index] ?? [])).filter(
      (each) => each !== current[index],
    ),
    cause: causeOf(violation, clean),
  }));
}
