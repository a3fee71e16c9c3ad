import pLimit from 'p-limit';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { Secrets } from '../base/secrets.js';
import { loadChart } from '../chart/load.js';
import { checkChart } from '../check/check.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { failedReport } from '../findings/problems.js';
import { redacted } from '../findings/redact.js';
import { unusedConfigIgnores } from '../findings/run-result.js';
import { discoverCharts } from '../inputs/discover.js';
import { helmRenderer, postRenderWith, type PostRenderer } from '../render/post-render.js';
import { fixChart } from '../repair/fix-chart.js';
import { withFixable } from '../repair/repairs.js';
import { SharedFiles, type OpenChart } from '../repair/shared-files.js';
import type { Helm } from '../tools/helm.js';
import type { Checked } from './conclude.js';
import { refuseReleaseAsValues } from './inputs.js';
import type { Options } from './options.js';
import { isExcluded, selectCharts, type Selection, type Task } from './selection.js';
import { asInputError, type Session } from './session.js';
import { baselineOf } from './settings.js';

export const postRenderersOf = (helm: Helm, { postRenderer, postRendererArgs = [] }: Options): PostRenderer[] =>
  postRenderer ? [helmRenderer(helm, postRenderer, postRendererArgs)] : [];

/** Checks each chart by itself. Only a few are in memory at a time: enough to keep Helm's pool busy. */
export async function checkCharts(session: Session, paths: string[], selection?: Selection): Promise<Checked> {
  const { options, flags, hooks } = session;
  for (const file of flags.valuesFiles) refuseReleaseAsValues(file);
  const { tasks, failed } = selection ?? (await selectCharts(session, paths));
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
  const shared = options.fix || options.diff ? await SharedFiles.among(tasks, (task) => open(session, task)) : undefined;
  const byTask = new Map<Task, ChartReport>();
  for (const turn of shared?.inTurns ?? [tasks])
    await pLimit(options.jobs + 1).map(turn, async (task) =>
      byTask.set(task, await reportOf(session, task, shared).finally(showProgress)),
    );
  const reports = tasks.flatMap((task) => byTask.get(task) ?? []);
  const besides = hooks.inspect ? [] : await unusedIgnores(session, tasks, reports, paths);
  return { reports: [...failed, ...reports], jobs, baseline, besides };
}

async function open({ options }: Session, { location, job }: Task): Promise<OpenChart> {
  const postRender = postRenderWith(job.helm, postRenderersOf(job.helm, options), job.settings.namespace);
  return { job: { ...job, postRender }, loaded: await loadChart(job.supply, location) };
}

async function reportOf(session: Session, task: Task, shared?: SharedFiles<Task>): Promise<ChartReport> {
  const { location, job } = task;
  const { failOn } = job.config;
  let name = '';
  try {
    const chart = await open(session, task);
    const { loaded } = chart;
    name = loaded.top.name;
    const report = await (shared ? fixChart(chart, shared, session.options.diff ? 'patch' : 'write') : inspect(session, chart));
    // A copy shares no text with the chart, which can then be freed.
    return structuredClone({ ...report, version: asText(loaded.top.metadata.version), taken: loaded.taken, failOn });
  } catch (error) {
    return redacted({ ...failedReport(location.label, asInputError(error), name), failOn }, new Secrets());
  }
}

function inspect({ hooks, cache }: Session, { job, loaded }: OpenChart): Promise<ChartReport> {
  if (hooks.inspect?.chart) return hooks.inspect.chart(job, loaded);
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
  const isWholeRepository = !paths.length && !options.shard && !options.changedSince && !options.newSince;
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
