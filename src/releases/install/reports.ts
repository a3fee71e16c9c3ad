import { asText } from '../../base/json.js';
import { textOf } from '../../base/text-file.js';
import { positionAt, unique } from '../../base/text.js';
import type { LoadedChart } from '../../chart/chart.js';
import { emptyReport, type ChartReport, type Problem } from '../../findings/chart-report.js';
import { redacted } from '../../findings/redact.js';
import { secretsOfRelease } from '../../findings/secret-sources.js';
import type { ReleaseReport, ReleaseSummary } from '../../findings/release-report.js';
import { UNKNOWN, type Release, type Unread } from '../release.js';
import type { ValueSite } from '../sites.js';
import { pathOf, type CheckedRelease } from './render.js';
import { secretsOf, type ReleaseFindings } from './placing.js';
import { namingUnknowns } from './secrets.js';

const lineOf = ({ file, offset }: ValueSite): number => positionAt(textOf(file), offset).line;

const problemAt = (site: ValueSite | undefined, message: string): Problem => ({
  message: namingUnknowns(message),
  valuesSet: null,
  file: site?.file.name ?? null,
  line: site ? lineOf(site) : null,
});

function summaryOf(
  { namespace, name, destination, chart, site, valuesKey, unknowns }: Release,
  loaded?: LoadedChart,
): ReleaseSummary {
  return {
    namespace: namingUnknowns(namespace),
    name: namingUnknowns(name),
    cluster: destination,
    chart: loaded?.top.name ?? namingUnknowns(chart.name),
    version: loaded ? asText(loaded.top.metadata.version) : namingUnknowns(chart.version),
    file: site.file.name,
    line: lineOf(site),
    valuesKey,
    values: {},
    needsPatch: false,
    unknowns: unique(unknowns),
  };
}

/** `own` is what its values show without the chart. */
export function failedRelease(release: Release, reason: string, own?: Partial<ChartReport>): ReleaseReport {
  const summary = summaryOf(release);
  const report = {
    ...emptyReport(pathOf(release), summary.chart, 'failed'),
    ...own,
    release: summary,
    isUnchecked: true,
    problems: unique([reason, ...release.gaps]).map((message) => problemAt(release.site, message)),
  };
  return redacted(
    report,
    secretsOfRelease(release.secrets, () => [release.name, release.namespace]),
  );
}

export function releaseReport(checked: CheckedRelease, { findings, usedIgnores, needsPatch }: ReleaseFindings): ReleaseReport {
  const { release, check, values, job, toSet, renders } = checked;
  const { report } = check;
  const unknowns = release.unknowns.length || !values.file.data.includes(UNKNOWN) ? unique(release.unknowns) : ['secret values'];
  const hint = unknowns.length ? `It was rendered without ${unknowns.join(', ')}.` : '';
  const ofHelm = report.problems.map(({ message, quote }) => ({
    ...problemAt(release.site, quote && hint ? `${message}\n${hint}` : message),
    quote,
  }));
  const isLibrary = report.status === 'skipped';
  const own = [...(isLibrary ? ['Its chart is a library, which cannot be installed.'] : []), ...release.gaps];
  const problems = [...ofHelm, ...own.map((message) => problemAt(release.site, message))];
  const whole: ReleaseReport = {
    ...report,
    path: pathOf(release),
    release: {
      ...summaryOf(release, values.loaded),
      unknowns,
      values: findings.length && !release.gaps.length ? toSet : {},
      needsPatch,
    },
    status: isLibrary ? 'failed' : report.status === 'checked' && problems.length ? 'incomplete' : report.status,
    isUnchecked: report.isUnchecked || isLibrary || release.gaps.length > 0,
    problems,
    tried: [],
    taken: values.loaded.taken,
    renders,
    findings,
    usedIgnores,
    failOn: job.config.failOn,
  };
  return redacted(whole, secretsOf(checked));
}

export function unreadReports(unread: Unread[], secretTexts: string[]): ChartReport[] {
  const secrets = secretsOfRelease(secretTexts, () => []);
  return unread.map(({ subject, reason, site }) =>
    redacted({ ...emptyReport(subject, '', 'failed'), isUnchecked: true, problems: [problemAt(site, reason)] }, secrets),
  );
}
