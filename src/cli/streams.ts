import type { CommandOptions } from '../api/flags.js';
import type { RunResult } from '../findings/run-result.js';
import { cacheFolder } from '../lint/settings.js';
import { writeReportFiles } from '../report/files.js';
import { formatReport } from '../report/formats.js';
import { chartTestingRun, withEarlierCharts } from './chart-testing-run.js';

function wantsColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : Boolean(stream.isTTY) && TERM !== 'dumb');
}

/** Text for a file or a pipe is not wrapped, so that a search finds a whole message. */
const widthOf = (stream: NodeJS.WriteStream): number =>
  (stream.isTTY && stream.columns) || Number(process.env.COLUMNS) || Infinity;

/** Shows one line at a time on a terminal's standard error. An empty one clears it. */
export function statusLine(): (text: string) => void {
  const isShown = process.stderr.isTTY && process.env.TERM !== 'dumb';
  return (text) => void (isShown && process.stderr.write(`\r\x1b[K${text}`));
}

/** Writes the report to `stream`, and those of `--output` to their files. */
export function writeReports(result: RunResult, options: CommandOptions, stream: NodeJS.WriteStream): void {
  const text = {
    colour: false,
    width: Infinity,
    quiet: Boolean(options.quiet),
    verbose: Boolean(options.verbose),
    isDryRun: Boolean(options.diff),
  };
  stream.write(formatReport(options.format ?? 'text', result, { ...text, colour: wantsColour(stream), width: widthOf(stream) }));
  if (!options.format && process.env.GITHUB_ACTIONS === 'true') stream.write(formatReport('github', result, text));
  const ctRun = options.output && chartTestingRun();
  const resultFor = (file: string): RunResult => (ctRun ? withEarlierCharts(result, ctRun, file, cacheFolder(options)) : result);
  writeReportFiles(options.output ?? [], resultFor, text);
}
