import picocolors from 'picocolors';
import { groupBy } from '../base/collections.js';
import { plural, shellWords, unique } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import { BOUND_HIT, summaryOf } from './entries.js';
import { printable, printableLines } from './escape.js';

export interface TextOptions {
  colour: boolean;
  quiet: boolean;
  verbose: boolean;
  /** The repairs are in a patch, not in the files. */
  isDryRun: boolean;
}

type Colours = ReturnType<typeof picocolors.createColors>;

const TINTS = { error: 'red', warning: 'yellow', note: 'cyan' } as const;
const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;

const widthOf = (text: string): number => printable(text).replace(/\p{M}/gu, '').replace(WIDE, '  ').length;

export function textReport(result: RunResult, options: TextOptions): string {
  const colours = picocolors.createColors(options.colour);
  const blocks = [
    ...result.findings.map((finding) => findingLines(finding, colours)),
    ...result.charts.flatMap((chart) => chartBlocks(chart, options, colours)),
    options.quiet ? [] : takenLines(result.charts, colours),
    summaryLines(result, options, colours),
  ];
  return blocks
    .filter((lines) => lines.length)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

function findingLines(finding: Finding, colours: Colours): string[] {
  const { severity, rule, file, line, column, excerpt, reproduce } = finding;
  const tint = colours[TINTS[severity]];
  const detail = (label: string, text: string | false | undefined): string[] =>
    text ? [`   ${colours.dim(label.padEnd(10))} ${printable(text)}`] : [];
  const gutter = (label: string): string => colours.dim(`   ${label.padStart(String(line).length)} |`);
  const frame = excerpt && [
    `${gutter(String(line))} ${printable(excerpt.text)}`,
    `${gutter('')} ${' '.repeat(widthOf(excerpt.text.slice(0, excerpt.start)))}${tint('^'.repeat(Math.max(1, widthOf(excerpt.text.slice(excerpt.start, excerpt.start + excerpt.length)))))}`,
  ];
  const isWorthRunning = reproduce && finding.valuesSets[0] !== 'defaults';
  const needs = finding.reproduceNeeds.length ? `  # needs ${finding.reproduceNeeds.join(', and ')}` : '';
  return [
    `${colours.bold(tint(severity))}  ${colours.bold(rule)}  ${printable(file)}:${line}:${column}`,
    ...(frame ?? []),
    `   ${printable(finding.message)}`,
    ...detail('field', finding.isApproximate && `${finding.resources[0]?.field}, whose own line was not found`),
    ...detail('seen with', isWorthRunning ? `${shellWords(reproduce)}${needs}` : undefined),
    ...detail('fix', finding.advice + (finding.fixable ? ' Or run with --fix.' : '')),
    ...detail('not fixed', finding.notFixed),
  ];
}

function chartBlocks(chart: ChartReport, { quiet, verbose }: TextOptions, colours: Colours): string[][] {
  const name = printable(chart.path);
  const indented = (text: string): string[] => printableLines(text).map((line) => `   ${line}`);
  const label = chart.isUnchecked ? colours.bold(colours.red('not checked')) : colours.bold(colours.yellow('incomplete'));
  const blocks = chart.problems.map(({ message, valuesSet }) => [
    `${label}  ${name}${valuesSet ? `  with ${printable(valuesSet)}` : ''}`,
    ...indented(message),
  ]);
  if (chart.boundHit) blocks.push([`${colours.bold(colours.yellow('incomplete'))}  ${name}`, `   ${BOUND_HIT}`]);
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
function takenLines(charts: ChartReport[], colours: Colours): string[] {
  const uses = charts.flatMap(({ path, taken = [] }) => taken.map((chart) => ({ path, ...chart })));
  return [...groupBy(uses, ({ name, version, from }) => `${name} ${version} from ${from}`)].map(([what, own]) => {
    const users = unique(own.map(({ path }) => path));
    const locked = unique(own.flatMap((use) => use.locked ?? []));
    const forWhom = charts.length > 1 ? `, for ${users.length > 1 ? plural(users.length, 'chart') : users[0]}` : '';
    const remark = locked.length ? ` (Chart.lock names ${locked.join(', ')}: --dependency-build takes that)` : '';
    return colours.dim(printable(`Took ${what}${forWhom}${remark}.`));
  });
}

function summaryLines(result: RunResult, { isDryRun }: TextOptions, colours: Colours): string[] {
  const total = (count: (chart: ChartReport) => number): number => result.charts.reduce((sum, chart) => sum + count(chart), 0);
  const fixed = total((chart) => chart.fixed?.count ?? 0);
  const cached = total(({ isCached }) => Number(Boolean(isCached)));
  const cost = [
    plural(
      total(({ renders, isCached }) => (isCached ? 0 : renders)),
      'render',
    ),
    ...(cached ? [`${cached} from the cache`] : []),
    `${result.seconds.toFixed(1)} s`,
  ];
  const isDomainUnchecked = result.charts.some(({ manifests }) => manifests?.count && !manifests.isDomainChecked);
  const isClean = !result.failing.size && !result.charts.some(({ isUnchecked }) => isUnchecked);
  return [
    ...(isDomainUnchecked ? ["The domain in manifests was not checked: name your cluster's with --cluster-domain."] : []),
    ...(fixed ? [`${isDryRun ? 'The patch fixes' : 'Fixed'} ${plural(fixed, 'finding')}, with the same output as before.`] : []),
    `${colours.bold((isClean ? colours.green : colours.red)(summaryOf(result)))} ${colours.dim(`(${cost.join(', ')})`)}`,
  ];
}
