import { uniqueBy } from '../base/collections.js';
import { compareText, unique } from '../base/text.js';
import type { Job } from '../check/job.js';
import type { Baseline } from '../findings/baseline.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { gather, type RunResult } from '../findings/run-result.js';
import { printable } from '../report/escape.js';
import { STALE_BASELINE_ENTRY, withHousekeeping } from '../rules/rule.js';
import type { Options } from './options.js';

/** What the reports of a run are finished with. */
export interface Conclusion {
  jobs: Job[];
  baseline?: Baseline;
  /** Findings about the run as a whole, which no baseline holds. */
  besides?: Finding[];
}

/** Applies the baseline, writing it if asked, and picks the findings that fail the run. */
export function concludeRun(reports: ChartReport[], { jobs, baseline, besides = [] }: Conclusion, options: Options): RunResult {
  const charts = reports.toSorted((a, b) => compareText(a.path, b.path));
  if (baseline && options.updateBaseline) baseline.update(charts);
  const all = charts.flatMap(({ findings }) => findings);
  const fresh = baseline?.newAmong(all) ?? all;
  const staleLevel = jobs[0]?.config.rules?.[STALE_BASELINE_ENTRY.id] ?? STALE_BASELINE_ENTRY.severity;
  const stale =
    staleLevel === 'off' ? [] : (baseline?.staleFindings(charts) ?? []).map((finding) => ({ ...finding, severity: staleLevel }));
  const rules = jobs.flatMap((job) => job.rules);
  for (const doubt of unique(rules.flatMap(({ doubts }) => doubts ?? []))) process.stderr.write(`warning: ${printable(doubt)}\n`);
  return {
    charts,
    ...gather(charts, [...fresh, ...stale, ...besides], options.strict ? 'warning' : options.failOn),
    rules: withHousekeeping(uniqueBy(rules, ({ id }) => id)),
    baselined: all.length - fresh.length,
    seconds: process.uptime(),
  };
}
