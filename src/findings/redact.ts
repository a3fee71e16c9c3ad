import { isMap } from '../base/json.js';
import { MASK, withoutUrlLogins } from '../base/secret-syntax.js';
import type { Redact, Secrets } from '../base/secrets.js';
import type { Chart, LoadedChart } from '../chart/chart.js';
import type { Settings } from '../config/settings.js';
import type { ChartReport } from './chart-report.js';
import type { Finding } from './finding.js';
import type { QuotingProblem } from './problems.js';
import { secretsOfChart } from './secret-sources.js';

export { hiding, type Redact } from '../base/secrets.js';

/** The fields that stay as they are: ids, paths, and what is written to the user's files. Any other text is cleaned. */
const KEPT = new Set(
  'rule severity status failOn help path file archive fingerprint formerFingerprints cause edits patch values'.split(' '),
);
/** Exploring restates a whole list to change one item, and the set's name and `reproduce` then hold that list. */
const RESTATED_LIST = /=\[.*\]/g;
const JSON_STRING = /"(?:[^"\\]|\\.)*"/g;

function hideInFlags(text: string, secrets: Secrets): string {
  const item = (quoted: string): string => (secrets.hideInError(quoted) === quoted ? quoted : `"${MASK}"`);
  return text.includes('=') ? secrets.hide(text.replace(RESTATED_LIST, (list) => list.replace(JSON_STRING, item))) : text;
}

function cleaned<T>(data: T, hide: Redact): T {
  if (typeof data === 'string') return hide(data) as T;
  if (Array.isArray(data)) return data.map((item: unknown) => cleaned(item, hide)) as T;
  if (!isMap(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, KEPT.has(key) ? item : cleaned(item, hide)])) as T;
}

export function redactedFinding(finding: Finding, secrets: Secrets): Finding {
  const { chart, excerpt, reproduce, seenWith, valuesSets, notFixed, ...rest } = finding;
  return {
    ...cleaned(rest, secrets.hide),
    ...cleaned({ reproduce, seenWith, valuesSets }, (text) => hideInFlags(text, secrets)),
    chart,
    excerpt: excerpt && secrets.hide(excerpt.text) === excerpt.text ? excerpt : null,
    notFixed: notFixed && secrets.hideInError(notFixed),
  };
}

/** The one step that takes the secrets out of a report, before it is shown or cached. */
export function redacted<Report extends ChartReport>(report: Report, secrets: Secrets): Report {
  const { findings, problems, tried, ...rest } = report;
  return {
    ...cleaned(rest, (text) => secrets.hide(withoutUrlLogins(text))),
    findings: findings.map((finding) => redactedFinding(finding, secrets)),
    problems: problems.map(({ quote, message, valuesSet, ...place }: QuotingProblem) => ({
      message: secrets.hideInError(quote ? message.replace(quote, () => secrets.quoted(quote)) : message),
      valuesSet: valuesSet && hideInFlags(valuesSet, secrets),
      ...place,
    })),
    tried: tried.map(({ name, error }) => ({
      name: hideInFlags(name, secrets),
      error: error && secrets.hideInError(secrets.quoted(error)),
    })),
  } as Report;
}

/** The same step for an error that ends a run. */
export function redactedError<T>(error: T, secrets: Secrets): T {
  if (error instanceof Error) {
    const message = secrets.hideInError(error.message);
    if (message !== error.message) Object.assign(error, { message, stack: error.stack?.replace(error.message, () => message) });
  }
  return error;
}

export function redactor(settings: Settings, top: Chart): Redact {
  const secrets = secretsOfChart(settings, { top, ciFiles: [] } as unknown as LoadedChart);
  return (text) => secrets.hide(hideInFlags(text, secrets));
}
