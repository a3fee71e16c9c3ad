import path from 'node:path';
import { stringify } from 'yaml';
import { groupBy, uniqueBy } from '../base/collections.js';
import { compareText, plural, unique } from '../base/text.js';
import type { Finding } from '../findings/finding.js';
import { isReleaseReport, type ReleaseReport, type ReleaseSummary } from '../findings/release-report.js';
import type { RunResult } from '../findings/run-result.js';
import { markdown, printable } from './escape.js';
import type { Layout } from './layout.js';
import { uncheckedBlocks } from './unchecked-releases.js';

interface ReleaseRow {
  name: string;
  report: ReleaseReport;
  release: ReleaseSummary;
  /** Its errors and warnings, without those of the baseline. */
  open: Finding[];
}

const placeOf = ({ rule, file, line, column }: Finding): string => [rule, file, line, column].join('\n');

function rowsOf({ charts, findings }: RunResult): ReleaseRow[] {
  const reported = new Set(findings.map(placeOf));
  const rows = charts.filter(isReleaseReport).map((report): ReleaseRow => {
    const { release } = report;
    const open = report.findings.filter((finding) => finding.severity !== 'note' && reported.has(placeOf(finding)));
    return { name: `${release.namespace}/${release.name}${release.cluster && ` on ${release.cluster}`}`, report, release, open };
  });
  return rows.sort((a, b) => compareText(a.name, b.name));
}

const hasValuesToSet = ({ release, open }: ReleaseRow): boolean => open.length > 0 && Object.keys(release.values).length > 0;

function verdictOf(row: ReleaseRow): string {
  const { report, release, open } = row;
  if (report.status === 'failed')
    return open.length ? `not checked; ${plural(open.length, 'finding')} in its values` : 'not checked';
  const steps = [
    hasValuesToSet(row) && 'set the values below',
    open.length > 0 && release.needsPatch && 'needs a patch',
    report.status === 'incomplete' && 'not checked whole',
  ].filter(Boolean);
  const count = open.length ? plural(open.length, 'finding') : '';
  const verdict = [count, steps.join(', ')].filter(Boolean).join(': ') || 'sound';
  return release.unknowns.length ? `${verdict} (unknown here: ${release.unknowns.join(', ')})` : verdict;
}

const chartOf = ({ release }: ReleaseRow): string => `${release.chart} ${release.version}`.trim();

const valuesOf = ({ release }: ReleaseRow): string[] =>
  stringify(release.values, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false }).trimEnd().split('\n');

/** A line for each place that charts were taken from. `--verbose` names each chart. */
function takenLines({ charts }: RunResult): string[] {
  const taken = uniqueBy(
    charts.flatMap((chart) => chart.taken ?? []),
    ({ name, version }) => `${name} ${version}`,
  );
  const byPlace = groupBy(taken, ({ from }) => (from.includes('://') ? from : path.posix.dirname(from)));
  return [...byPlace].map(([place, own]) => {
    const what = own.length > 1 ? plural(own.length, 'chart') : `${own[0].name} ${own[0].version}`;
    return printable(`${[`Took ${what} from ${place}`, ...unique(own.flatMap(({ remark }) => remark ?? []))].join('; ')}.`);
  });
}

/** A row for each release, the values to paste, and what was not checked. */
export function releaseBlocks(
  result: RunResult,
  layout: Layout,
  { quiet, verbose }: { quiet: boolean; verbose: boolean },
): string[][] {
  const { colours } = layout;
  const isSound = ({ open, report }: ReleaseRow): boolean => !open.length && report.status === 'checked';
  const rows = rowsOf(result).filter((row) => !quiet || !isSound(row));
  const cells = rows.map((row) => [printable(row.name), printable(chartOf(row))]);
  const widths = [0, 1].map((column) => Math.max(...cells.map((cell) => cell[column]?.length ?? 0)));
  const table = rows.map((row, index) => {
    const [name = '', chart = ''] = cells[index]?.map((cell, column) => cell.padEnd(widths[column] ?? 0)) ?? [];
    const tint = isSound(row)
      ? colours.green
      : row.report.isUnchecked || row.open.some(({ severity }) => severity === 'error')
        ? colours.red
        : colours.yellow;
    return `${name}  ${colours.dim(chart)}  ${tint(printable(verdictOf(row)))}`;
  });
  const values = rows.filter(hasValuesToSet).map((row) => {
    const { valuesKey, file, line } = row.release;
    return [colours.bold(printable(`# ${row.name}: add to ${valuesKey} in ${file}:${line}`)), ...valuesOf(row).map(printable)];
  });
  const sources = result.charts.filter((report) => !isReleaseReport(report)).map((report) => ({ name: report.path, report }));
  return [
    quiet ? [] : takenLines(result).map(colours.dim),
    table,
    ...values,
    ...uncheckedBlocks([...rows, ...sources], layout, verbose),
  ];
}

/** The releases that need something, for a pull request's comment. */
export function releaseTable(result: RunResult): string[] {
  const rows = rowsOf(result).filter(({ open, report }) => open.length || report.status !== 'checked');
  const lines = rows.map(
    (row) => `| ${[row.name, chartOf(row), verdictOf(row).replace(' below', '')].map(markdown).join(' | ')} |`,
  );
  return lines.length ? ['', '| Release | Chart | Result |', '|---|---|---|', ...lines] : [];
}

/** Such as "3 errors in 2 of 66 releases and 358 manifests". `counts` says how many findings of each level there are. */
export function releasesSummary(result: RunResult, counts: string[]): string {
  const { charts, baselined } = result;
  const rows = rowsOf(result);
  const checked = rows.filter(({ report }) => report.status !== 'failed');
  const manifests = charts.reduce((sum, chart) => sum + (chart.manifests?.count ?? 0), 0);
  const unchecked = rows.filter(({ report }) => report.isUnchecked);
  const unread = charts.filter((chart) => chart.isUnchecked && !isReleaseReport(chart)).length;
  const inputs = [checked.length && plural(checked.length, 'release'), manifests && plural(manifests, 'manifest')].filter(
    Boolean,
  );
  const inValues = rows.some(({ report }) => report.status === 'failed' && report.findings.length);
  const parts = [
    unchecked.length &&
      `${plural(unchecked.length, 'release')} could not be checked${unchecked.some(({ report }) => report.status !== 'failed') ? ' whole' : ''}`,
    unread && `${plural(unread, 'source')} could not be read`,
    inputs.length
      ? `${counts.join(', ') || 'No findings'}${inValues ? ', with' : ' in'} ${inputs.join(' and ')}${inValues ? ' checked' : ''}`
      : counts.join(', '),
    baselined && `${baselined} in the baseline`,
  ];
  return parts.filter(Boolean).join('; ') || 'No release was selected';
}
