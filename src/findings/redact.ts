import { context } from '../base/context.js';
import { isMap } from '../base/json.js';
import { describeLink, outsideFiles, type OutsideFile } from '../base/outside-files.js';
import { isInside } from '../base/paths.js';
import { MASK, withoutUrlLogins } from '../base/secret-syntax.js';
import { Secrets, type Redact } from '../base/secrets.js';
import { summarised } from '../base/tool-errors.js';
import type { ChartReport, Problem } from './chart-report.js';
import type { Finding } from './finding.js';
import { isReleaseReport } from './release-report.js';
import { NO_REPRODUCTION } from './reproduce.js';

/** The fields that stay as they are: ids, paths, and what is written to the user's files. Any other text is cleaned. */
const KEPT = new Set(
  'rule severity status failOn help path file archive fingerprint formerFingerprints cause edits values'.split(' '),
);
/** Exploring restates a whole list to change one item, and the set's name and `reproduce` then hold that list. */
const RESTATED_LIST = /=\[.*\]/g;
const JSON_STRING = /"(?:[^"\\]|\\.)*"/g;

/** For a word of a Helm command, or the name of a values set. */
export function hideInFlags(text: string, secrets: Secrets): string {
  const item = (quoted: string): string => (secrets.hideInError(quoted) === quoted ? quoted : `"${MASK}"`);
  return text.includes('=') ? secrets.hide(text.replace(RESTATED_LIST, (list) => list.replace(JSON_STRING, item))) : text;
}

function cleaned<T>(data: T, hide: Redact): T {
  if (typeof data === 'string') return hide(data) as T;
  if (Array.isArray(data)) return data.map((item: unknown) => cleaned(item, hide)) as T;
  if (!isMap(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, KEPT.has(key) ? item : cleaned(item, hide)])) as T;
}

function redactedFinding(finding: Finding, secrets: Secrets): Finding {
  const { chart, excerpt, reproduce, seenWith, valuesSets, notFixed, ...rest } = finding;
  return {
    ...cleaned(rest, secrets.hide),
    ...cleaned({ reproduce, seenWith, valuesSets }, (text) => hideInFlags(text, secrets)),
    chart,
    excerpt: excerpt && secrets.hide(excerpt.text) === excerpt.text ? excerpt : null,
    notFixed: notFixed && secrets.hideInError(notFixed),
  };
}

function redactedProblem({ message, quote = '', valuesSet, file, line }: Problem, secrets: Secrets): Problem {
  const shown = quote && secrets.quoted(quote);
  return {
    message: secrets.hideInError(message.replace(quote, () => shown)),
    // A release has more secrets than its chart, and may yet cut the quote down.
    ...(quote && shown === quote && { quote: secrets.hideInError(quote) }),
    valuesSet: valuesSet && hideInFlags(valuesSet, secrets),
    file,
    line,
  };
}

/** The report of an input that has these files. A template can put one into any field in any form, so nothing rendered is quoted. */
function withoutOutsideFiles<Report extends ChartReport>(report: Report, files: OutsideFile[]): Report {
  const loose = files.find(({ isOfLinkedChart }) => !isOfLinkedChart);
  const isOutside = ({ file, archive }: Finding): boolean => files.some(({ name }) => name === (archive ?? file));
  const findings = report.findings.map((finding) => (isOutside(finding) ? { ...finding, excerpt: null } : finding));
  if (!loose) return { ...report, findings };
  const reason = describeLink(loose);
  const withheld = {
    message: `The details are not shown, as ${reason}.`,
    advice: 'Put a copy in place of the link to see them.',
  };
  return {
    ...report,
    findings: findings.map((finding) => ({
      ...finding,
      ...withheld,
      ...NO_REPRODUCTION,
      resources: [],
      valuesSets: [],
      related: [],
      notFixed: undefined,
    })),
    problems: report.problems.map((problem) =>
      problem.message.includes(reason) ? problem : { ...problem, valuesSet: null, message: summarised(problem.message, reason) },
    ),
    tried: [],
  };
}

/** The one step that takes the secrets out of a report, before it is shown or cached. */
export function redacted<Report extends ChartReport>(report: Report, secrets: Secrets): Report {
  const { findings, problems, tried, fixed, ...rest } = report;
  const shown = {
    ...cleaned(rest, (text) => secrets.hide(withoutUrlLogins(text))),
    findings: findings.map((finding) => redactedFinding(finding, secrets)),
    problems: problems.map((problem) => redactedProblem(problem, secrets)),
    tried: tried.map(({ name, error }) => ({
      name: hideInFlags(name, secrets),
      error: error && secrets.hideInError(secrets.quoted(error)),
    })),
    fixed: fixed && {
      ...fixed,
      remarks: fixed.remarks?.map(secrets.hideInError),
      findings: fixed.findings?.map((finding) => redactedFinding(finding, secrets)),
    },
  } as Report;
  return withoutOutsideFiles(shown, secrets.outsideFiles());
}

/** The same for what only the whole run can tell: its login, and which of the files that it has read lie outside the repository. */
export function redactedInRun(reports: ChartReport[], secrets = new Secrets()): ChartReport[] {
  const outside = reports.some(({ findings, problems }) => findings.length + problems.length)
    ? outsideFiles(context().filesRead)
    : [];
  return reports.map((report) => {
    // Manifests and releases take text from each other.
    const isOfCluster = report.manifests || isReleaseReport(report);
    const isNamed = (name: string): boolean =>
      report.problems.some(({ file, message }) => file === name || message.includes(name));
    return withoutOutsideFiles(
      redacted(report, secrets),
      outside.filter(({ name }) => isOfCluster || isInside(report.path, name) || isNamed(name)),
    );
  });
}

/** The same for an error that ends a run. */
export function redactedError<T>(error: T, secrets: Secrets): T {
  if (!(error instanceof Error)) return error;
  const link = outsideFiles(context().filesRead).find(({ name }) => error.message.includes(name));
  const message = link ? summarised(error.message, describeLink(link)) : secrets.hideInError(error.message);
  return message === error.message
    ? error
    : Object.assign(error, { message, stack: error.stack?.replace(error.message, () => message) });
}
