import { dirname } from 'node:path';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { plural } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { unusedConfigIgnores, type RunResult } from '../findings/run-result.js';
import { discoverCharts } from '../inputs/discover.js';
import { Cache } from '../lint/cache.js';
import { checkManifests } from '../lint/check-manifests.js';
import type { Jobs } from '../lint/jobs.js';
import { runTasks, type Task } from '../lint/run.js';
import { printable } from '../report/escape.js';
import type { Helm } from '../tools/helm.js';
import { concludeRun } from './conclude.js';
import { partPaths } from './manifest-paths.js';
import { modeOf } from './modes.js';
import type { Options } from './options.js';
import { isExcluded, selectCharts } from './selection.js';
import { baselineOf, cacheFolder, settingsFrom } from './settings.js';
import { progressLine, writeReports } from './streams.js';
import { suppliedValues } from './supplied-values.js';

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
  const { manifests, charts: chartPaths } = partPaths(paths, options);
  const flags = { ...(await settingsFrom(options, process.env)), ...(await suppliedValues(helm, paths, options)) };
  const cache = options.cache ? new Cache(cacheFolder(options, process.env)) : undefined;
  const { tasks, failed } =
    manifests.length && !chartPaths.length
      ? { tasks: [], failed: [] }
      : await selectCharts(helm, jobs, flags, chartPaths, options);
  if (options.printValues && tasks.length > 1)
    throw new InputError(`--print-values takes one chart, and the paths hold ${tasks.length}. Name one.`);
  const manifestsJob = manifests[0] === undefined ? undefined : await jobs.forManifests(helm, flags, dirname(manifests[0]));
  const allJobs = [...tasks.map(({ job }) => job), ...(manifestsJob ? [manifestsJob] : [])];
  const baseline = baselineOf(allJobs.length ? allJobs : [{ config: jobs.configOf() }], options);

  const mode = modeOf(options, cache);
  const progress = progressLine(tasks.length);
  const reports = await runTasks(tasks, options.jobs, mode.inspect, progress.advance).finally(progress.clear);
  cache?.prune();
  const ofManifests = manifestsJob ? await (mode.inspectManifests ?? checkManifests)(manifestsJob, manifests) : [];
  const isListing = options.printSubjects || options.printNames;
  const besides = isListing
    ? []
    : await unusedIgnores(helm, jobs, tasks, reports, !paths.length && !options.shard && !options.changedSince);
  const result = concludeRun([...failed, ...reports, ...ofManifests], { jobs: allJobs, baseline, besides }, options);
  const { charts } = result;

  if (mode.product) process.stdout.write(mode.product(charts));
  if (!isListing || charts.some(({ problems }) => problems.length))
    writeReports(result, options, mode.product ? process.stderr : process.stdout);
  if (options.updateBaseline)
    process.stderr.write(`Wrote ${plural(result.baselined, 'finding')} to ${printable(baseline?.name ?? '')}.\n`);
  return result;
}
