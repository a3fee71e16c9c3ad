import pLimit from 'p-limit';
import { FatalError, InputError, reasonOf } from '../base/errors.js';
import { asText } from '../base/json.js';
import type { ChartLocation, LoadedChart } from '../chart/chart.js';
import { loadChart } from '../chart/load.js';
import type { Job } from '../check/job.js';
import type { ChartReport } from '../findings/chart-report.js';
import { failedReport } from '../findings/problems.js';
import type { ChartJob } from './jobs.js';

/** What to do with each chart: check it, fix it, or answer from the cache. */
export type Inspect = (job: Job, loaded: LoadedChart) => Promise<ChartReport>;

export interface Task {
  location: ChartLocation;
  job: ChartJob;
}

/** Reports in the order of `tasks`. Only a few charts are in memory at a time: enough to keep Helm's pool busy. */
export function runTasks(tasks: Task[], jobs: number, inspect: Inspect, onDone: () => void): Promise<ChartReport[]> {
  return pLimit(jobs + 1).map(tasks, async (task) => {
    const report = await runTask(task, inspect);
    onDone();
    // A copy shares no text with the chart, which can then be freed.
    return JSON.parse(JSON.stringify({ ...report, failOn: task.job.config.failOn })) as ChartReport;
  });
}

async function runTask({ location, job }: Task, inspect: Inspect): Promise<ChartReport> {
  let name = '';
  try {
    const loaded = await loadChart(job.supply, location);
    name = loaded.top.name;
    return { ...(await inspect(job, loaded)), version: asText(loaded.top.metadata.version), taken: loaded.taken };
  } catch (error) {
    return failedReport(location.label, asInputError(error), name);
  }
}

/** An error as the report of one chart gives it. One that ends the whole run is thrown on. */
export function asInputError(error: unknown): InputError {
  if (error instanceof FatalError || (process.env.HELM_DEBUG === 'true' && !(error instanceof InputError))) throw error;
  if (error instanceof InputError) return error;
  return new InputError(
    `The check broke off: ${reasonOf(error)}. If the cause is not on this machine, report it with the output of --debug.`,
  );
}
