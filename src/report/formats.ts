import type { RunResult } from '../findings/run-result.js';
import { toJson } from './escape.js';
import { githubReport } from './github.js';
import { gitlabReport } from './gitlab.js';
import { jsonReport } from './json.js';
import { junitReport } from './junit.js';
import { markdownReport } from './markdown.js';
import { sarifReport } from './sarif.js';
import { textReport, type TextOptions } from './text.js';

const WRITERS = {
  text: textReport,
  json: (result: RunResult) => toJson(jsonReport(result)),
  github: githubReport,
  sarif: sarifReport,
  junit: junitReport,
  gitlab: gitlabReport,
  markdown: markdownReport,
};

export type Format = keyof typeof WRITERS;
export const FORMATS = Object.keys(WRITERS) as Format[];

/** What only a report of ours has. */
const SIGNATURES: Record<Format, RegExp> = {
  text: /[( ]\d+\.\d s\)\n$/,
  json: /^\{\n {2}"version": 1,\n {2}"charts": /,
  github: /^(?:$|::(?:error|warning|notice) file=)/,
  sarif: /"driver": \{\s+"name": "helm-lint-dns"/,
  junit: /^.*\n<testsuites name="helm lint-dns"/,
  gitlab: /^\[(?:\]\n$|\s+\{\s+"description": .*\s+"check_name": )/,
  markdown: /^### helm lint-dns\n/,
};

export const isReportIn = (format: Format, text: string): boolean => SIGNATURES[format].test(text);

export function formatReport(format: Format, result: RunResult, options: TextOptions): string {
  return WRITERS[format](result, options);
}
