import { realpathSync } from 'node:fs';
import path from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { absolute, isInside, relativePath, repositoryRoot, statOf } from '../base/paths.js';
import type { Severity } from '../base/severity.js';
import { digest, shellWords } from '../base/text.js';
import type { ChartReport, Problem } from '../findings/chart-report.js';
import { compareFindings, fullMessage, type Finding, type FindingEdit, type RelatedPlace } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import type { RuleInfo } from '../rules/rule.js';

/** The formats that know only findings show an unchecked chart as one of this rule. */
export const NOT_CHECKED: RuleInfo = {
  id: 'chart-not-checked',
  severity: 'error',
  title: 'A chart could not be checked',
  message: 'A chart could not be checked.',
  help: 'The chart, or one of its values sets, did not load or render. The message names the cause.',
};

/** A finding or a problem, at a file that a CI service can show. */
export interface Entry {
  rule: string;
  severity: Severity;
  message: string;
  file: string;
  line: number;
  /** Absent for a whole line. */
  span?: { column: number; endLine: number; endColumn: number };
  related?: RelatedPlace[];
  edits?: FindingEdit[];
  fingerprint: string;
}

function fromRepositoryRoot(name: string): string {
  const root = realpathSync.native(repositoryRoot('.') ?? absolute('.'));
  const real = statOf(name) ? realpathSync.native(absolute(name)) : absolute(name);
  return relativePath(root, isInside(root, real) ? real : absolute(name));
}

export function problemText(chart: ChartReport, { message, valuesSet }: Problem): string {
  return `${chart.path}${valuesSet ? ` (${valuesSet})` : ''}: ${message}`;
}

export function findingText(finding: Finding): string {
  const seen = finding.seenWith.length ? ` Seen with ${shellWords(finding.seenWith)}` : '';
  return `${fullMessage(finding)}${finding.fixable || finding.edits ? ' Or run helm lint-dns --fix.' : ''}${seen}`;
}

export const BOUND_HIT = 'Exploring stopped at --max-renders; raise it to try the rest.';

function findingEntry(finding: Finding): Entry {
  const { rule, severity, archive, line, column, endLine = line, endColumn } = finding;
  const file = fromRepositoryRoot(archive ?? finding.file);
  const fingerprint = digest(finding.fingerprint, archive ? '' : file).slice(0, 32);
  // No service shows a line inside an archive.
  if (archive) return { rule, severity, file, fingerprint, line: 1, message: `${finding.file}:${line}: ${findingText(finding)}` };
  const inRepository = <Place extends { file: string }>(place: Place): Place => ({
    ...place,
    file: fromRepositoryRoot(place.file),
  });
  return {
    ...{ rule, severity, file, fingerprint, line },
    span: { column, endLine, endColumn },
    message: findingText(finding),
    related: finding.related?.map(inRepository),
    edits: finding.edits?.map(inRepository),
  };
}

function problemEntries(chart: ChartReport): Entry[] {
  const metadata = path.join(chart.path, 'Chart.yaml');
  const bound = chart.boundHit && !chart.isUnchecked ? [{ message: BOUND_HIT, valuesSet: null, file: null, line: null }] : [];
  return [...chart.problems, ...bound].map((problem, index) => {
    const hasFile = problem.file !== null && statOf(problem.file)?.isFile();
    const file = fromRepositoryRoot((hasFile && problem.file) || (statOf(metadata) ? metadata : chart.path));
    const severity = chart.isUnchecked && index < chart.problems.length ? 'error' : 'note';
    return {
      rule: NOT_CHECKED.id,
      severity,
      message: problemText(chart, problem),
      file,
      line: (hasFile && problem.line) || 1,
      fingerprint: digest(chart.path, problem.valuesSet ?? '', String(index)).slice(0, 32),
    };
  });
}

/** `--quiet` is for people; the formats that programs read stay whole. */
export function shownFindings({ findings, failing }: RunResult, quiet: boolean): Finding[] {
  return quiet ? findings.filter((finding) => finding.severity !== 'note' || failing.has(finding)) : findings;
}

export function entriesOf({ charts, findings }: RunResult): Entry[] {
  const seen = new Map<string, number>();
  // Services show one entry for each fingerprint, and charts of one name in two folders may pack the same dependency.
  return [...charts.flatMap(problemEntries), ...findings.map(findingEntry)].map((entry) => {
    const count = seen.get(entry.fingerprint) ?? 0;
    seen.set(entry.fingerprint, count + 1);
    return count ? { ...entry, fingerprint: digest(entry.fingerprint, String(count)).slice(0, 32) } : entry;
  });
}

/** Under `--diff` the files are as they were, so the formats that carry edits list the findings that these mend too. */
export function withMended({ charts, findings }: RunResult): Finding[] {
  const mended = uniqueBy(
    charts.flatMap(({ fixed }) => fixed?.findings ?? []),
    ({ rule, file, line, column }) => [rule, file, line, column].join('\n'),
  );
  return mended.length ? [...findings, ...mended].sort(compareFindings) : findings;
}
