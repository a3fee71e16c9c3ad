import { groupBy } from '../base/collections.js';
import { plural, unique } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { RunResult } from '../findings/run-result.js';
import { BOUND_HIT, shownFindings } from './entries.js';
import { printable } from './escape.js';
import { findingBlocks } from './finding-blocks.js';
import { Layout } from './layout.js';
import { releaseBlocks } from './releases.js';
import { summaryOf } from './summary.js';

export interface TextOptions {
  colour: boolean;
  /** The columns to wrap at. */
  width: number;
  quiet: boolean;
  verbose: boolean;
  /** The repairs are in a patch, not in the files. */
  isDryRun: boolean;
}

export function textReport(result: RunResult, options: TextOptions): string {
  const layout = new Layout(options);
  const blocks = [
    ...findingBlocks(shownFindings(result, options.quiet), layout, options.verbose),
    ...result.charts.flatMap((chart) => (result.releases ? [] : chartBlocks(chart, options, layout))),
    options.quiet || (result.releases && !options.verbose) ? [] : takenLines(result.charts, layout),
    ...(result.releases ? releaseBlocks(result, layout, options) : []),
    summaryLines(result, options, layout),
  ];
  return blocks
    .filter((lines) => lines.length)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

function chartBlocks(chart: ChartReport, { quiet, verbose }: TextOptions, layout: Layout): string[][] {
  const { colours } = layout;
  const name = printable(chart.path);
  const indented = (text: string): string[] => text.split(/\r?\n/).flatMap((line) => layout.indented(line));
  const label = chart.isUnchecked ? colours.bold(colours.red('not checked')) : colours.bold(colours.yellow('incomplete'));
  const blocks = chart.problems.map(({ message, valuesSet }) => [
    `${label}  ${name}${valuesSet ? `  with ${printable(valuesSet)}` : ''}`,
    ...indented(message),
  ]);
  if (chart.boundHit && !chart.isUnchecked)
    blocks.push([`${colours.bold(colours.yellow('incomplete'))}  ${name}`, ...indented(BOUND_HIT)]);
  if (verbose && !quiet && chart.tried.length) {
    blocks.push([
      `${colours.bold('tried')}  ${name}${chart.isCached ? '  (from the cache)' : ''}`,
      ...chart.tried.flatMap(({ name: set, error }) =>
        indented(error ? `failed       ${set}: ${error.replace(/\s+/g, ' ').slice(0, 300)}` : `rendered     ${set}`),
      ),
      ...chart.unreached.flatMap((place) => indented(`not reached  ${place}`)),
    ]);
  }
  return blocks;
}

/** One line for each dependency that was not in charts/, however many charts share it. */
function takenLines(charts: ChartReport[], layout: Layout): string[] {
  const uses = charts.flatMap(({ path, taken = [] }) => taken.map((chart) => ({ path, ...chart })));
  return [...groupBy(uses, ({ name, version, from }) => `${name} ${version} from ${from}`)].flatMap(([what, own]) => {
    const users = unique(own.map(({ path }) => path));
    const locked = unique(own.flatMap((use) => use.locked ?? []));
    const forWhom = charts.length > 1 ? `, for ${users.length > 1 ? plural(users.length, 'chart') : users[0]}` : '';
    const remark = locked.length
      ? `; ${users.length > 1 ? 'some lock' : 'it locks'} ${locked.join(' or ')}, which --dependency-build would take`
      : '';
    const doubts = unique(own.flatMap((use) => (use.remark ? `; ${use.remark}` : []))).join('');
    return layout.wrapped(`Took ${what}${forWhom}${remark}${doubts}.`).map(doubts ? layout.colours.yellow : layout.colours.dim);
  });
}

function summaryLines(result: RunResult, { isDryRun, quiet }: TextOptions, layout: Layout): string[] {
  const { colours } = layout;
  const total = (count: (chart: ChartReport) => number): number => result.charts.reduce((sum, chart) => sum + count(chart), 0);
  const fixed = total((chart) => chart.fixed?.count ?? 0);
  const cached = total(({ isCached }) => Number(Boolean(isCached)));
  const renders = total((chart) => (chart.isCached ? 0 : chart.renders));
  const isManifestsOnly = result.charts.length > 0 && result.charts.every(({ manifests }) => manifests);
  const cost = [
    !isManifestsOnly && plural(renders, 'render'),
    cached && `${cached} from the cache`,
    `${result.seconds.toFixed(1)} s`,
  ];
  const isDomainUnchecked =
    result.releases?.isDomainChecked === false ||
    result.charts.some(({ manifests }) => manifests?.count && !manifests.isDomainChecked);
  const isClean = !result.failing.size && !result.charts.some(({ isUnchecked }) => isUnchecked);
  const remarks = [
    ...(result.releases?.remarks ?? []),
    isDomainUnchecked && "The domain in manifests was not checked: name your cluster's with --cluster-domain.",
    fixed && `${isDryRun ? 'The patch fixes' : 'Fixed'} ${plural(fixed, 'finding')}, proved by rendering before and after.`,
    ...result.charts.flatMap(({ path, fixed }) =>
      (fixed?.remarks ?? []).map((remark) => (result.charts.length > 1 ? `${path}: ${remark}` : remark)),
    ),
  ];
  const summary = layout.wrapped(`${summaryOf(result, quiet)} (${cost.filter(Boolean).join(', ')})`);
  return [
    ...remarks.flatMap((remark) => (remark ? layout.wrapped(remark) : [])),
    ...summary.map((line) => colours.bold((isClean ? colours.green : colours.red)(line))),
  ];
}
