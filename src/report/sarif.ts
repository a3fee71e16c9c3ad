import { version } from '#compiled-schemas';
import type { RunResult } from '../findings/run-result.js';
import { entriesOf, NOT_CHECKED } from './entries.js';
import { toJson } from './escape.js';

const MAX_DESCRIPTION = 1024;

/** In SARIF's texts, braces make a placeholder. */
const withoutPlaceholders = (text: string): string => text.replace(/[{}]/g, '$&$&');

/** In a message, square brackets make a link too. */
const plain = (text: string): string => withoutPlaceholders(text.replace(/[\\[\]]/g, '\\$&'));

/** It is cut between pairs of braces. */
function description(text: string): string {
  const cut = withoutPlaceholders(text).slice(0, MAX_DESCRIPTION);
  return cut.length < MAX_DESCRIPTION ? cut : cut.replace(/[{}]+$/, '');
}

export function sarifReport(result: RunResult): string {
  const rules = [...result.rules, NOT_CHECKED].map(({ id, severity, title, help, message }) => ({
    id,
    shortDescription: { text: description(title || id) },
    fullDescription: { text: description(help || message || id) },
    help: { text: withoutPlaceholders(help || message || id) },
    defaultConfiguration: { level: severity },
  }));
  const results = entriesOf(result).map(({ rule, severity, message, file, line, columns = [1, 2], fingerprint }) => ({
    ruleId: rule,
    level: severity,
    message: { text: plain(message) || rule },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: Buffer.from(file).toString().split('/').map(encodeURIComponent).join('/') },
          region: { startLine: line, startColumn: columns[0], endLine: line, endColumn: columns[1] },
        },
      },
    ],
    // GitHub's uploader adds primaryLocationLineHash, which it works out from the file.
    partialFingerprints: { 'helmLintDns/v1': fingerprint },
  }));
  const invocations = [{ executionSuccessful: !result.charts.some(({ isUnchecked }) => isUnchecked) }];
  return toJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'helm-lint-dns', version, rules } }, columnKind: 'utf16CodeUnits', invocations, results }],
  });
}
