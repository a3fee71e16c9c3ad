import { uniqueBy } from '../base/collections.js';
import { compareText, plural, unique } from '../base/text.js';
import type { Job } from '../check/job.js';
import type { Baseline } from '../findings/baseline.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Comparison } from '../findings/comparison.js';
import type { Finding } from '../findings/finding.js';
import { gather, type RunResult } from '../findings/run-result.js';
import { STALE_BASELINE_ENTRY, withHousekeeping } from '../rules/rule.js';
import type { Options } from './options.js';
import type { Session } from './session.js';
import { baselineOf } from './settings.js';

/** What came of the inputs of a run. */
export interface Checked {
  reports: ChartReport[];
  jobs: Job[];
  /** It is opened before the check, so that a broken one is refused at once. */
  baseline?: Baseline;
  /** Findings about the run as a whole, which no baseline holds. */
  besides?: Finding[];
  releases?: RunResult['releases'];
  excluded?: number;
  /** Set under `--new-since`. */
  comparison?: Comparison;
}

export function together(options: Options, ...parts: (Checked | undefined)[]): Checked {
  const [first = { reports: [], jobs: [] }, second] = parts.filter((part) => part !== undefined);
  if (!second) return first;
  const jobs = [...first.jobs, ...second.jobs];
  return { ...first, reports: [...first.reports, ...second.reports], jobs, baseline: baselineOf(jobs, options) };
}

/** Applies the baseline, writing it if asked, and picks the findings that fail the run. */
export function conclude(
  { reports, jobs, baseline, besides = [], releases, excluded, comparison }: Checked,
  { options, flags }: Session,
  started: number,
): RunResult {
  const charts = reports.toSorted((a, b) => compareText(a.path, b.path));
  const scope = { flags, jobs, paths: options.paths, destinationDomains: options.destinationDomains };
  if (baseline && options.updateBaseline) baseline.update(charts, scope);
  const all = charts.flatMap(({ findings }) => findings);
  const fresh = baseline?.newAmong(all) ?? all;
  const staleLevel = jobs[0]?.config.rules?.[STALE_BASELINE_ENTRY.id] ?? STALE_BASELINE_ENTRY.severity;
  const stale =
    staleLevel === 'off'
      ? []
      : (baseline?.staleFindings(charts, scope) ?? []).map((finding) => ({ ...finding, severity: staleLevel }));
  const rules = jobs.flatMap((job) => job.rules);
  const baselined = all.length - fresh.length;
  const isOld = (finding: Finding): boolean => comparison?.old.has(finding) ?? false;
  const countOf = (findings: Finding[]): number => gather([], findings, undefined).findings.length;
  const reported = [...fresh, ...stale, ...besides];
  return {
    charts,
    ...gather(
      charts,
      reported.filter((finding) => !isOld(finding)),
      options.strict ? 'warning' : options.failOn,
    ),
    rules: withHousekeeping(uniqueBy(rules, ({ id }) => id)),
    baselined,
    excluded,
    releases,
    newSince: comparison && {
      ref: comparison.ref,
      old: countOf(reported.filter(isOld)),
      mended: countOf(comparison.mended),
      uncompared: comparison.notices,
    },
    notices: [
      ...(comparison?.notices ?? []).map((notice) => `warning: ${notice.replaceAll('\n', ' ')}`),
      ...unique(rules.flatMap(({ doubts }) => doubts ?? [])).map((doubt) => `warning: ${doubt}`),
      ...(baseline && options.updateBaseline ? [`Wrote ${plural(baselined, 'finding')} to ${baseline.name}.`] : []),
    ],
    seconds: (performance.now() - started) / 1000,
  };
}
