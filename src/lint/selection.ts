import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { digest } from '../base/text.js';
import type { ChartLocation } from '../chart/chart.js';
import { findChartTestingConfig } from '../config/chart-testing.js';
import { matchesPath } from '../config/config-file.js';
import type { ChartReport } from '../findings/chart-report.js';
import { failedReport } from '../findings/problems.js';
import { changedFiles, isAffected } from '../inputs/changed.js';
import { chartTestingPaths, discoverCharts, isDeprecated } from '../inputs/discover.js';
import type { ChartJob, Jobs } from './jobs.js';
import type { Options } from './options.js';
import type { Session } from './session.js';
import { transportOf } from './settings.js';

export interface Task {
  location: ChartLocation;
  job: ChartJob;
}

export interface Selection {
  tasks: Task[];
  /** Paths that gave no chart, and charts whose config is broken. */
  failed: ChartReport[];
}

/** A chart's shard depends on its path alone, so adding a chart moves no other. */
export const isInShard = (label: string, { shard }: Options): boolean =>
  !shard || parseInt(digest(label).slice(0, 8), 16) % shard.count === shard.index - 1;

export function isExcluded(jobs: Jobs, chart: ChartLocation): boolean {
  const config = jobs.configOf(chart);
  return chart.kind !== 'remote' && matchesPath(config, config.exclude, chart.path);
}

export async function selectCharts({ helm, jobs, flags, options }: Session, paths: string[]): Promise<Selection> {
  if (options.repo && !paths.length) throw new InputError("--repo needs the chart's name. Write: helm lint-dns NAME --repo URL.");
  const chartTesting = paths.length ? undefined : findChartTestingConfig(context().env);
  const { charts, failures } = await discoverCharts(
    helm,
    paths.length ? paths : chartTesting ? chartTestingPaths(chartTesting) : ['.'],
    { repo: options.repo, version: options.version, devel: options.devel, ...transportOf(options) },
  );
  if (options.version && !failures.length && !charts.some(({ kind }) => kind === 'remote'))
    throw new InputError(
      "--version picks the version of a remote chart, and none is named. For the plugin's own, use --plugin-version.",
    );
  if ((options.username || options.password) && !failures.length && !charts.some(({ kind }) => kind === 'remote'))
    throw new InputError(
      '--username and --password are for a remote chart, and none is named. For dependencies, run "helm repo add" or "helm registry login".',
    );
  const changed = options.changedSince === undefined ? undefined : changedFiles(options.changedSince);
  const tasks: Task[] = [];
  const broken: typeof failures = [];
  for (const location of charts.filter(({ label }) => isInShard(label, options))) {
    try {
      if (chartTesting?.excludeDeprecated && (await isDeprecated(helm, location))) continue;
      const job = await jobs.for(helm, flags, location);
      if (!isExcluded(jobs, location) && (!changed || (await isAffected(job.supply, location, changed))))
        tasks.push({ location, job });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      broken.push({ label: location.label, error });
    }
  }
  // A config or a rule that all the charts share is one mistake.
  const [first] = broken;
  if (first && !tasks.length && broken.every(({ error }) => error.message === first.error.message)) throw first.error;
  return { tasks, failed: [...failures, ...broken].map(({ label, error }) => failedReport(label, error)) };
}
