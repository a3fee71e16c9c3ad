import path from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { asText, formatPath, getIn } from '../base/json.js';
import { textOf, type Position } from '../base/text-file.js';
import { digest, lineAround, positionAt, unique } from '../base/text.js';
import type { RuleInfo } from '../rules/rule.js';
import { excerptAt, isInSecret, type Owner } from './excerpt.js';
import { compareFindings, type Finding, type RelatedPlace } from './finding.js';
import { identitiesOf, type FingerprintScope } from './fingerprints.js';
import type { LocatedViolation } from './located.js';
import { mergeViolations, type Merged } from './merge.js';
import { NO_REPRODUCTION, type Reproduction } from './reproduce.js';

/** The line of one that `isSecret` must not be shown. */
export type ShownViolation = LocatedViolation & { isSecret?: boolean };

/** A finding with what it rests on, the best evidence first. */
export interface BackedFinding {
  finding: Finding;
  violations: Merged;
}

/** What findings need to know of the chart or the file that they are about. */
export interface FindingSource {
  label: string;
  /** Takes our own markers out of a text. */
  clean: (text: string) => string;
  scopeOf: FingerprintScope;
  /** Absent for manifests, which are their own render. */
  reproduce?: (violation: LocatedViolation) => Reproduction;
  hasBaseline: boolean;
}

/** A finding at a position, with nothing rendered behind it. */
export function findingAt(rule: RuleInfo, chart: string, position: Position): Finding {
  const line = lineAround(textOf(position.file), position.offset).trim();
  const fingerprint = digest(rule.id, path.posix.basename(position.file.name), line).slice(0, 32);
  return { ...placedFinding(rule, chart, position, 'chart'), fingerprint };
}

function placedFinding(rule: RuleInfo, chart: string, position: Position, owner: Owner): Finding {
  const { line, column } = positionAt(textOf(position.file), position.offset);
  const end = positionAt(textOf(position.file), position.offset + position.length);
  return {
    rule: rule.id,
    severity: rule.severity,
    message: rule.message,
    advice: '',
    help: rule.help ?? rule.title ?? rule.message,
    chart,
    file: position.file.name,
    line,
    column,
    endLine: end.line,
    endColumn: position.length ? end.column : column + 1,
    isApproximate: false,
    archive: position.file.archive ?? null,
    excerpt: excerptAt(position, owner),
    rendered: false,
    resources: [],
    valuesSets: [],
    ...NO_REPRODUCTION,
    fixable: false,
    fingerprint: '',
  };
}

export function toFindings(source: FindingSource, violations: LocatedViolation[]): BackedFinding[] {
  const backed = mergeViolations(violations)
    .map((merged) => ({ violations: merged, finding: toFinding(source, merged) }))
    .sort((a, b) => compareFindings(a.finding, b.finding));
  const identities = identitiesOf(
    backed.map((each) => each.violations),
    source,
  );
  return backed.map((each, index) => ({ ...each, finding: { ...each.finding, ...identities[index] } }));
}

function ownerOf(violations: Merged, isOfChart: boolean): Owner {
  const [{ position, set }] = violations;
  if (violations.some(({ field }) => field?.manifest.kind === 'Secret') || isInSecret(position)) return 'secret';
  return isOfChart && !set?.layers.some(({ file }) => file === position.file) ? 'chart' : 'user';
}

function relatedPlaces(violations: Merged): RelatedPlace[] {
  const places = violations
    .flatMap(({ related = [] }) => related)
    .map(({ position: { file, offset }, message }) => ({
      file: file.name,
      line: positionAt(textOf(file), offset).line,
      message,
    }));
  return uniqueBy(places, ({ file, line }) => `${file}:${line}`);
}

function toFinding({ label, clean, reproduce }: FindingSource, violations: Merged): Finding {
  const [best] = violations;
  const asGrave = violations.filter(({ severity }) => severity === best.severity);
  const alike = asGrave.filter(({ set }) => !set?.base || set === best.set);
  const resources = alike.flatMap(({ field }) =>
    field ? [{ kind: field.manifest.kind, name: clean(field.manifest.name), field: clean(formatPath(field.path)) }] : [],
  );
  return {
    ...placedFinding(best.rule, label, best.position, ownerOf(violations, Boolean(reproduce))),
    ...(violations.some(({ isSecret }: ShownViolation) => isSecret) && { excerpt: null }),
    ...reproduce?.(best),
    severity: best.severity,
    message: clean(best.message),
    advice: clean(best.fix),
    related: relatedPlaces(violations),
    isApproximate: Boolean(best.isApproximate),
    rendered: Boolean(best.set) || !reproduce,
    resources: uniqueBy(resources, (resource) => JSON.stringify(resource)),
    valuesSets: unique(alike.flatMap(({ set }) => (set ? [set.base ? clean(set.name) : set.name] : []))),
    waysToBreak: unique(asGrave.flatMap(({ subject }) => clean(asText(getIn(subject.facts, ['broken', 'with']))) || [])),
  };
}
