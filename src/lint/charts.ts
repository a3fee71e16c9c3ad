import pLimit from 'p-limit';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { Secrets } from '../base/secrets.js';
import type { LoadedChart } from '../chart/chart.js';
import { loadChart } from '../chart/load.js';
import { checkChart } from '../check/check.js';
import type { Job } from '../check/job.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { failedReport } from '../findings/problems.js';
import { redacted } from '../findings/redact.js';
import { unusedConfigIgnores } from '../findings/run-result.js';
import { discoverCharts } from '../inputs/discover.js';
import { helmRenderer, postRenderWith, type PostRenderer } from '../render/post-render.js';
import { fixChart } from '../repair/fix-chart.js';
import { withFixable } from '../repair/repairs.js';
import type { Helm } from '../tools/helm.js';
import type { Checked } from './conclude.js';
import { refuseReleaseAsValues } from './inputs.js';
import type { Options } from './options.js';
import { isExcluded, selectCharts, type Task } from './selection.js';
import { asInputError, type Session } from './session.js';
import { baselineOf } from './settings.js';

export const postRenderersOf = (helm: Helm, { postRenderer, postRendererArgs = [] }: Options): PostRenderer[] =>
  postRenderer ? [helmRenderer(helm, postRenderer, postRendererArgs)] : [];

/** Checks each chart by itself. Only a few are in memory at a time: enough to keep Helm's pool busy. */
export async function checkCharts(session: Session, paths: string[]): Promise<Checked> {
  const { options, flags, hooks } = session;
  for (const file of flags.valuesFiles) refuseReleaseAsValues(file);
  const { tasks, failed } = await selectCharts(session, paths);
  if ((options.printValues || options.printPatch) && tasks.length > 1)
    throw new InputError(
      `--print-${options.printValues ? 'values' : 'patch'} takes one chart, and the paths hold ${tasks.length}. Name one.`,
    );
  const jobs = tasks.map(({ job }) => job);
  const baseline = baselineOf(jobs.length ? jobs : [{ config: session.jobs.configOf() }], options);

  let done = 0;
  const showProgress = (): void =>
    hooks.onProgress?.(tasks.length > 1 ? `Checking charts: ${done++} of ${tasks.length} done` : 'Checking the chart');
  showProgress();
  const reports = await pLimit(options.jobs + 1).map(tasks, (task) => reportOf(session, task).finally(showProgress));
  const besides = hooks.inspect ? [] : await unusedIgnores(session, tasks, reports, paths);
  return { reports: [...failed, ...reports], jobs, baseline, besides };
}

async function reportOf(session: Session, { location, job }: Task): Promise<ChartReport> {
  const { failOn } = job.config;
  let name = '';
  try {
    const loaded = await loadChart(job.supply, location);
    name = loaded.top.name;
    const postRender = postRenderWith(job.helm, postRenderersOf(job.helm, session.options), job.settings.namespace);
    const report = await inspect(session, { ...job, postRender }, loaded);
    // A copy shares no text with the chart, which can then be freed.
    return structuredClone({ ...report, version: asText(loaded.top.metadata.version), taken: loaded.taken, failOn });
  } catch (error) {
    return redacted({ ...failedReport(location.label, asInputError(error), name), failOn }, new Secrets());
  }
}

function inspect({ options, hooks, cache }: Session, job: Job, loaded: LoadedChart): Promise<ChartReport> {
  if (hooks.inspect?.chart) return hooks.inspect.chart(job, loaded);
  if (options.fix || options.diff) return fixChart(job, loaded, !options.diff);
  const check = async (): Promise<ChartReport> => withFixable(await checkChart(job, loaded));
  return cache ? cache.through(job, loaded, check) : check();
}

/** An ignore that this run's charts did not use may be for another chart, unless the run took all that the config governs. */
async function unusedIgnores(
  { helm, jobs, options }: Session,
  tasks: Task[],
  reports: ChartReport[],
  paths: string[],
): Promise<Finding[]> {
  const isWholeRepository = !paths.length && !options.shard && !options.changedSince;
  const findings: Finding[] = [];
  for (const [config, own] of groupBy(tasks, ({ job }) => job.config)) {
    const labels = new Set(own.map(({ location }) => location.label));
    const ownReports = reports.filter(({ path }) => labels.has(path));
    const unused = own[0].job.settings.explore ? unusedConfigIgnores(config, ownReports) : [];
    const governed = unused.length && !isWholeRepository ? (await discoverCharts(helm, [config.folder])).charts : [];
    if (governed.every((chart) => labels.has(chart.label) || isExcluded(jobs, chart))) findings.push(...unused);
  }
  return findings;
}
