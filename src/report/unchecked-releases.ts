import { groupBy } from '../base/collections.js';
import { plural, unique } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import { isReleaseReport } from '../findings/release-report.js';
import { printable } from './escape.js';
import type { Layout } from './layout.js';

const MAX_CAUSES = 5;
const MAX_NAMES = 3;

interface UncheckedInput {
  name: string;
  report: ChartReport;
  cause: string;
  /** The message's last line, or else its last sentence, says what to do. */
  step: string;
}

function failureOf(report: ChartReport, name: string, message: string): UncheckedInput {
  const [, cause = message, step = ''] = /^(.*)\n(.+)$/s.exec(message) ?? /^(.*\.) ([A-Z].*)$/.exec(message) ?? [];
  return { name, report, cause, step };
}

const listed = (items: string[], limit: number): string =>
  items.slice(0, limit).join(', ') + (items.length > limit ? ` and ${items.length - limit} more` : '');

/** One block for all the releases and sources that the same step gets past. */
export function uncheckedBlocks(named: { name: string; report: ChartReport }[], layout: Layout, verbose: boolean): string[][] {
  const { colours } = layout;
  const [maxCauses, maxNames] = verbose ? [Infinity, Infinity] : [MAX_CAUSES, MAX_NAMES];
  const failures = named.flatMap(({ name, report }) => report.problems.map(({ message }) => failureOf(report, name, message)));
  const indented = (text: string): string[] => text.split(/\r?\n/).flatMap((line) => layout.indented(line));
  return [...groupBy(failures, ({ step, cause }) => step || cause).values()].map((group) => {
    const [{ step, name, report }] = group;
    const { file, line } = report.problems[0] ?? {};
    const reports = unique(group.map((each) => each.report));
    const causes = [...groupBy(group, ({ cause }) => cause)];
    const namesOf = (some: UncheckedInput[]): string => listed(unique(some.map((each) => each.name)), maxNames);
    const title =
      reports.length === 1
        ? `${name}${file && file !== name ? `  ${file}:${line}` : ''}`
        : plural(reports.length, reports.every(isReleaseReport) ? 'release' : 'source');
    const label = reports.some(({ isUnchecked }) => isUnchecked) ? colours.red('not checked') : colours.yellow('incomplete');
    const files = unique(reports.flatMap(({ problems }) => problems[0]?.file ?? []));
    const hasCommand = /: (?:git|helm|helmfile|kubectl) /.test(step);
    const canExclude = files.length > 0 && !hasCommand && !step.includes(' --');
    const exclude = `${step ? 'Or, to' : 'To'} do without, list ${listed(files, maxNames)} under exclude in .helm-lint-dns.yaml.`;
    const causeLine = (cause: string, own: UncheckedInput[]): string =>
      reports.length === 1 || cause.startsWith(namesOf(own)) ? cause : `${namesOf(own)}: ${cause}`;
    return [
      `${colours.bold(label)}  ${printable(title)}`,
      ...causes.slice(0, maxCauses).flatMap(([cause, own]) => indented(causeLine(cause, own))),
      ...(causes.length > maxCauses ? indented(`And ${causes.length - maxCauses} more like these, which --verbose lists.`) : []),
      // A command has to stay on one line, to be copied.
      ...(hasCommand
        ? [`   ${printable(step)}`]
        : indented([step, canExclude && exclude].filter(Boolean).join(' ')).filter((text) => text.trim())),
    ];
  });
}
