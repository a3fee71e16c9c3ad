import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { DiagnosticSeverity, type Diagnostic, type Range } from 'vscode-languageserver/node';
import { absolute } from '../base/paths.js';
import type { Problem } from '../findings/chart-report.js';
import { fullMessage, type Finding } from '../findings/finding.js';

const SOURCE = 'helm lint-dns';

const SEVERITIES = { error: DiagnosticSeverity.Error, warning: DiagnosticSeverity.Warning, note: DiagnosticSeverity.Information };

/** A diagnostic with the absolute path of its file. */
export interface FileDiagnostic {
  file: string;
  diagnostic: Diagnostic;
}

type Span = Pick<Finding, 'line' | 'column' | 'endLine' | 'endColumn'>;

/** Our columns count UTF-16 code units, as the protocol's do. */
export const rangeOf = ({ line, column, endLine = line, endColumn }: Span): Range => ({
  start: { line: line - 1, character: column - 1 },
  end: { line: endLine - 1, character: endColumn - 1 },
});

const wholeLine = (line: number): Range => ({ start: { line: line - 1, character: 0 }, end: { line, character: 0 } });

/** One in a packed dependency has no file to open, and stands at the chart's Chart.yaml. */
export function diagnosticOf(finding: Finding, chart: string): FileDiagnostic {
  const { archive, file, line, related, rule, severity } = finding;
  return {
    file: archive ? path.join(chart, 'Chart.yaml') : absolute(file),
    diagnostic: {
      range: archive ? wholeLine(1) : rangeOf(finding),
      severity: SEVERITIES[severity],
      code: rule,
      source: SOURCE,
      message: [archive && `${file}:${line}:`, fullMessage(finding), seenWith(finding)].filter(Boolean).join(' '),
      relatedInformation: related?.map((place) => ({
        location: { uri: pathToFileURL(absolute(place.file)).href, range: wholeLine(place.line) },
        message: place.message,
      })),
    },
  };
}

const seenWith = (finding: Finding): string => (finding.seenWith.length ? `Seen with ${finding.seenWith.join(' ')}.` : '');

export function problemDiagnostic({ message, file, line }: Problem, fallbackFile: string): FileDiagnostic {
  return {
    file: file ? absolute(file) : fallbackFile,
    diagnostic: {
      range: wholeLine((file && line) || 1),
      severity: DiagnosticSeverity.Warning,
      source: SOURCE,
      message: `Not checked: ${message}`,
    },
  };
}
