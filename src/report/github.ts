import { rank } from '../base/severity.js';
import type { RunResult } from '../findings/run-result.js';
import { entriesOf, shownFindings } from './entries.js';
import { printableLines } from './escape.js';

const COMMANDS = { error: 'error', warning: 'warning', note: 'notice' } as const;

const data = (text: string): string =>
  printableLines(text)
    .map((line) => line.replaceAll('%', '%25'))
    .join('%0A');
const property = (text: string): string => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C');

/** Workflow commands. GitHub shows only the first few, so the worst come first. */
export function githubReport(result: RunResult, { quiet }: { quiet: boolean }): string {
  return entriesOf({ ...result, findings: shownFindings(result, quiet) })
    .sort((a, b) => rank(b.severity) - rank(a.severity))
    .map(({ rule, severity, message, file, line, span }) => {
      // GitHub takes columns only within one line.
      const end =
        span?.endLine === line
          ? `,col=${span.column},endLine=${line},endColumn=${span.endColumn}`
          : span
            ? `,endLine=${span.endLine}`
            : '';
      return `::${COMMANDS[severity]} file=${property(file)},line=${line}${end},title=${property(rule)}::${data(message)}\n`;
    })
    .join('');
}
