import { groupBy, uniqueBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { compareText, plural } from '../base/text.js';
import { discoverCharts } from '../inputs/discover.js';
import type { Helm } from '../helm/process.js';
import { Baseline } from '../findings/baseline.js';
import { Cache } from '../run/cache.js';
import type { ChartReport } from '../run/job.js';
import type { Jobs } from '../run/jobs.js';
import { gather, unusedConfigIgnores, type RunResult } from '../findings/run-result.js';
import { runTasks, type Task } from '../run/run.js';
import { printable } from '../report/escape.js';
import type { Finding } from '../findings/finding.js';
import { STALE_BASELINE_ENTRY, withHousekeeping } from '../rules/rule.js';
import { modeOf } from './modes.js';
import type { Options } from './options.js';
import { isExcluded, selectCharts } from './selection.js';
import { cacheFolder, settingsFrom } from './settings.js';
import { progressLine, writeReports } from './streams.js';

/** An ignore that this run's charts did not use may be for another chart, unless the run took all that the config governs. */
async function unusedIgnores(
  helm: Helm,
  jobs: Jobs,
  tasks: Task[],
  reports: ChartReport[],
  isWholeRepository: boolean,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [config, own] of groupBy(tasks, ({ job }) => job.config)) {
    const labels = new Set(own.map(({ location }) => location.label));
    const unused = own[0].job.settings.explore
      ? unusedConfigIgnores(
          config,
          reports.filter(({ path }) => labels.has(path)),
        )
      : [];
    const governed = unused.length && !isWholeRepository ? (await discoverCharts(helm, [config.folder])).charts : [];
    if (governed.every((chart) => labels.has(chart.label) || isExcluded(jobs, chart))) findings.push(...unused);
  }
  return findings;
}

export async function lintCommand(helm: Helm, jobs: Jobs, paths: string[], options: Options): Promise<RunResult> {
  const flags = await settingsFrom(options, process.env);
  const baseline = options.baseline === undefined ? undefined : new Baseline(options.baseline, Boolean(options.updateBaseline));
  const cache = options.cache ? new Cache(cacheFolder(options, process.env)) : undefined;
  const { tasks, failed } = await selectCharts(helm, jobs, flags, paths, options);
  if (options.printValues && tasks.length > 1)
    throw new InputError(`--print-values takes one chart, and the paths hold ${tasks.length}. Name one.`);

  const mode = modeOf(options, cache);
  const progress = progressLine(tasks.length);
  const reports = await runTasks(tasks, options.jobs, mode.inspect, progress.advance).finally(progress.clear);
  cache?.prune();
  const charts = [...failed, ...reports].sort((a, b) => compareText(a.path, b.path));

  if (baseline && options.updateBaseline) baseline.update(charts);
  const all = charts.flatMap(({ findings }) => findings);
  const fresh = baseline?.newAmong(all) ?? all;
  const staleLevel = tasks[0]?.job.config.rules?.[STALE_BASELINE_ENTRY.id] ?? STALE_BASELINE_ENTRY.severity;
  const stale =
    staleLevel === 'off' ? [] : (baseline?.staleFindings(charts) ?? []).map((finding) => ({ ...finding, severity: staleLevel }));
  const unused = options.printSubjects
    ? []
    : await unusedIgnores(helm, jobs, tasks, reports, !paths.length && !options.shard && !options.changedSince);
  const result: RunResult = {
    charts,
    ...gather(charts, [...fresh, ...stale, ...unused], options.strict ? 'warning' : options.failOn),
    rules: withHousekeeping(
      uniqueBy(
        tasks.flatMap(({ job }) => job.rules),
        ({ id }) => id,
      ),
    ),
    baselined: all.length - fresh.length,
    seconds: process.uptime(),
  };

  if (mode.product) process.stdout.write(mode.product(charts));
  if (!options.printSubjects || charts.some(({ problems }) => problems.length))
    writeReports(result, options, mode.product ? process.stderr : process.stdout);
  if (options.updateBaseline)
    process.stderr.write(`Wrote ${plural(result.baselined, 'finding')} to ${printable(options.baseline ?? '')}.\n`);
  return result;
}
