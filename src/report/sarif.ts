import { version } from '#compiled-schemas';
import type { RunResult } from '../findings/run-result.js';
import { entriesOf, NOT_CHECKED } from './entries.js';
import { toJson } from './escape.js';

const MAX_DESCRIPTION = 1024;

/** Square brackets make a link in a SARIF message. */
const plain = (text: string): string => text.replace(/[\\[\]]/g, '\\$&');

export function sarifReport(result: RunResult): string {
  const rules = [...result.rules, NOT_CHECKED].map(({ id, severity, title, help, message }) => ({
    id,
    shortDescription: { text: (title || id).slice(0, MAX_DESCRIPTION) },
    fullDescription: { text: (help || message || id).slice(0, MAX_DESCRIPTION) },
    help: { text: help || message || id },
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
    partialFingerprints: { primaryLocationLineHash: `${fingerprint}:1` },
  }));
  const invocations = [{ executionSuccessful: !result.charts.some(({ isUnchecked }) => isUnchecked) }];
  return toJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'helm-lint-dns', version, rules } }, invocations, results }],
  });
}
