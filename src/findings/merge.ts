import path from 'node:path';
import { groupBy, uniqueBy } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import { rank } from '../base/severity.js';
import { textOf } from '../base/text-file.js';
import { digest, lineAround, lineStart, positionAt, unique } from '../base/text.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { excerptAt, isInSecret } from './excerpt.js';
import { compareFindings, type Finding } from './finding.js';
import type { LocatedViolation } from './located.js';
import type { RuleInfo } from '../rules/rule.js';
import type { Position } from '../facts/subject.js';
import type { Redact } from './redact.js';
import { NO_REPRODUCTION, reproductionOf } from './reproduce.js';

/** A finding with what it rests on, the best evidence first. */
export interface BackedFinding {
  finding: Finding;
  violations: [LocatedViolation, ...LocatedViolation[]];
}

/** The worst level, then the set that is easiest to reproduce. */
function compareEvidence(a: LocatedViolation, b: LocatedViolation): number {
  const effort = ({ set }: LocatedViolation): number =>
    set ? set.changes.length * 2 + Number(set.files.some(({ archive }) => archive)) * 100 + Math.min(set.files.length, 1) : 1e6;
  return rank(b.severity) - rank(a.severity) || effort(a) - effort(b);
}

/** A literal is one finding, and so is any other line, however many resources and sets show it. */
export function mergeViolations(violations: LocatedViolation[]): BackedFinding['violations'][] {
  const groups = groupBy(
    violations,
    ({ rule, position: { file, offset }, subject }) =>
      `${rule.id} ${file.name} ${subject.kind === 'domain' || subject.kind === 'chart' ? offset : lineStart(textOf(file), offset)}`,
  );
  return [...groups.values()].map((group) => group.sort(compareEvidence));
}

/** A finding at a position, with nothing rendered behind it. */
export function findingAt(rule: RuleInfo, chart: string, position: Position, isSecret = false): Finding {
  const { line, column } = positionAt(textOf(position.file), position.offset);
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
    endColumn: column + Math.max(position.length, 1),
    archive: position.file.archive ?? null,
    excerpt: excerptAt(position, isSecret),
    rendered: false,
    resources: [],
    valuesSets: [],
    ...NO_REPRODUCTION,
    fixable: false,
    fingerprint: digest(
      rule.id,
      path.posix.basename(position.file.name),
      lineAround(textOf(position.file), position.offset).trim(),
    ).slice(0, 32),
  };
}

export function toCases(analysis: ChartAnalysis, violations: LocatedViolation[], redact: Redact): BackedFinding[] {
  const cases = mergeViolations(violations).map((group) => ({
    violations: group,
    finding: toFinding(analysis, group, redact),
  }));
  cases.sort((a, b) => compareFindings(a.finding, b.finding));
  for (const [identity, alike] of groupBy(cases, ({ violations: [best] }) => identityOf(analysis, best))) {
    alike.forEach(({ finding }, ordinal) => (finding.fingerprint = digest(identity, String(ordinal)).slice(0, 32)));
  }
  return cases;
}

/** What stays when lines move, the chart is checked from elsewhere, or a dependency gets a new version. Baselines store its hash. */
function identityOf({ program }: ChartAnalysis, { rule, position: { file, offset, length } }: LocatedViolation): string {
  const owner = program.owners.get(file);
  const inside = [...(owner?.files ?? [])].find(([, candidate]) => candidate === file)?.[0] ?? path.posix.basename(file.name);
  return [
    rule.id,
    program.root.name,
    owner?.name,
    inside,
    length ? lineAround(textOf(file), offset).trim().replace(/\s+/g, ' ') : '',
  ].join('\n');
}

function toFinding(analysis: ChartAnalysis, violations: BackedFinding['violations'], redact: Redact): Finding {
  const [best] = violations;
  const clean = (text: string): string => redact(analysis.program.markers.restore(text));
  const alike = violations.filter(({ severity, set }) => severity === best.severity && (!set?.base || set === best.set));
  const fields = alike.flatMap(({ field }) => field ?? []);
  const isSecret = violations.some(({ field }) => field?.manifest.kind === 'Secret') || isInSecret(best.position);
  const { reproduce, seenWith, reproduceNeeds } = reproductionOf(analysis, best);
  const finding = findingAt(best.rule, analysis.program.loaded.location.label, best.position, isSecret);
  return {
    ...finding,
    severity: best.severity,
    message: clean(best.message),
    advice: clean(best.fix),
    rendered: Boolean(best.set),
    resources: uniqueBy(
      fields.map(({ manifest, path: at }) => ({
        kind: manifest.kind,
        name: clean(manifest.name),
        field: clean(formatPath(at)),
      })),
      (resource) => JSON.stringify(resource),
    ),
    valuesSets: unique(alike.flatMap(({ set }) => (set ? [set.base ? clean(set.name) : set.name] : []))),
    reproduce: reproduce?.map((word) => (word.includes('=') ? redact(word) : word)) ?? null,
    seenWith: seenWith.map((word) => (word.includes('=') ? redact(word) : word)),
    reproduceNeeds,
  };
}
