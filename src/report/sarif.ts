import { version } from '#compiled-schemas';
import { groupBy } from '../base/collections.js';
import type { FindingEdit } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import { entriesOf, NOT_CHECKED, withMended, type Entry } from './entries.js';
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

const artifactOf = (file: string): object => ({ uri: Buffer.from(file).toString().split('/').map(encodeURIComponent).join('/') });

function fixOf(edits: FindingEdit[]): object {
  return {
    description: { text: 'The repair of helm lint-dns --fix, proved by rendering.' },
    artifactChanges: [...groupBy(edits, ({ file }) => file)].map(([file, own]) => ({
      artifactLocation: artifactOf(file),
      // A replacement's region is in the file as it was before any of them.
      replacements: own.map(({ line, column, endLine, endColumn, text }) => ({
        deletedRegion: { startLine: line, startColumn: column, endLine, endColumn },
        insertedContent: { text },
      })),
    })),
  };
}

function resultOf({ rule, severity, message, file, line, span, related = [], edits = [], fingerprint }: Entry): object {
  const { column = 1, endLine = line, endColumn = 2 } = span ?? {};
  const region = { startLine: line, startColumn: column, endLine, endColumn };
  const relatedLocations = related.map((place, index) => ({
    id: index + 1,
    physicalLocation: { artifactLocation: artifactOf(place.file), region: { startLine: place.line } },
    message: { text: plain(place.message) },
  }));
  return {
    ruleId: rule,
    level: severity,
    message: { text: plain(message) || rule },
    locations: [{ physicalLocation: { artifactLocation: artifactOf(file), region } }],
    relatedLocations: related.length ? relatedLocations : undefined,
    fixes: edits.length ? [fixOf(edits)] : undefined,
    // GitHub's uploader adds primaryLocationLineHash, which it works out from the file.
    partialFingerprints: { 'helmLintDns/v1': fingerprint },
  };
}

export function sarifReport(result: RunResult): string {
  const rules = [...result.rules, NOT_CHECKED].map(({ id, severity, title, help, message }) => ({
    id,
    shortDescription: { text: description(title || id) },
    fullDescription: { text: description(help || message || id) },
    help: { text: withoutPlaceholders(help || message || id) },
    defaultConfiguration: { level: severity },
  }));
  const results = entriesOf({ ...result, findings: withMended(result) }).map(resultOf);
  const invocations = [{ executionSuccessful: !result.charts.some(({ isUnchecked }) => isUnchecked) }];
  return toJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'helm-lint-dns', version, rules } }, columnKind: 'utf16CodeUnits', invocations, results }],
  });
}
