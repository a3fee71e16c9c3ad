import { rank } from '../base/severity.js';
import type { RunResult } from '../findings/run-result.js';
import { entriesOf, shownFindings } from './entries.js';
import { markdown } from './escape.js';
import { releaseTable } from './releases.js';
import { summaryOf } from './summary.js';

// GitHub refuses a comment of more than 65,536 characters.
const MAX_TABLE = 60_000;

export function markdownReport(result: RunResult, { quiet }: { quiet: boolean }): string {
  const entries = entriesOf({ ...result, findings: shownFindings(result, quiet) }).sort(
    (a, b) => rank(b.severity) - rank(a.severity),
  );
  const rows: string[] = [];
  let size = 0;
  for (const { severity, rule, file, line, message } of entries) {
    const row = `| ${severity} | \`${rule}\` | ${markdown(file)}:${line} | ${markdown(message)} |`;
    if ((size += row.length + 1) > MAX_TABLE) break;
    rows.push(row);
  }
  const table = rows.length ? ['', '| Level | Rule | Where | What |', '|---|---|---|---|', ...rows] : [];
  const rest = rows.length < entries.length ? ['', `${entries.length - rows.length} more are in the full report.`] : [];
  const remarks = (result.newSince?.uncompared ?? []).flatMap((remark) => ['', markdown(remark)]);
  return [
    '### helm lint-dns',
    '',
    `${markdown(summaryOf(result, quiet))}.`,
    ...remarks,
    ...releaseTable(result),
    ...table,
    ...rest,
    '',
  ].join('\n');
}
