import { lazy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { digest } from '../base/text.js';
import type { ChartLocation } from '../chart/chart.js';
import { chartTestingArguments, findChartTestingConfig } from '../config/chart-testing.js';
import { matchesPath } from '../config/config-file.js';
import type { ChartReport } from '../findings/chart-report.js';
import { failedReport } from '../findings/problems.js';
import { affectedBy } from '../inputs/affected.js';
import { chartTestingPaths, discoverCharts, isDeprecated } from '../inputs/discover.js';
import { changeSince, type GitChange } from '../tools/git.js';
import type { ChartJob, FlagSettings, Jobs } from './jobs.js';
import type { Options } from './options.js';
import type { Session } from './session.js';
import { transportOf } from './settings.js';
import { suppliedValues } from './supplied-values.js';

export interface Task {
  location: ChartLocation;
  job: ChartJob;
}

export interface Selection {
  tasks: Task[];
  /** Paths that gave no chart, and charts whose config is broken. */
  failed: ChartReport[];
  /** How many charts a config leaves out. */
  excluded: number;
}

/** A chart's shard depends on its path alone, so adding a chart moves no other. */
export const isInShard = (label: string, { shard }: Options): boolean =>
  !shard || parseInt(digest(label).slice(0, 8), 16) % shard.count === shard.index - 1;

export function isExcluded(jobs: Jobs, chart: ChartLocation): boolean {
  const config = jobs.configOf(chart);
  return chart.kind !== 'remote' && matchesPath(config, config.exclude, chart.path);
}

/** Makes the function that adds `helm-lint-extra-args` to the flags, for the charts that `ct` lints. An installer is not `ct`. */
function flagsWithChartTesting({ helm, flags, options }: Session): (chart: ChartLocation) => Promise<FlagSettings> {
  const ct = flags.isInstallation ? undefined : chartTestingArguments();
  if (!ct) return async () => flags;
  const extended = lazy(async () => {
    const { valuesFiles, setFlags } = await suppliedValues(helm, [], { ...options, ...ct.args }).catch((error) => {
      throw error instanceof InputError ? new InputError(`In ct's helm-lint-extra-args: ${error.message}`) : error;
    });
    return {
      ...flags,
      ciValues: valuesFiles.length || setFlags.length ? { valuesFiles, setFlags } : undefined,
      kubeVersion: flags.kubeVersion ?? ct.args.kubeVersion,
      skipSchemaValidation: flags.skipSchemaValidation || ct.args.skipSchemaValidation,
    };
  });
  return async (chart) => (chart.kind === 'folder' && ct.isFor(chart.path) ? extended() : flags);
}

/** With a `change`, or under `--changed-since`, only the charts that it affects. */
export async function selectCharts(session: Session, paths: string[], change?: GitChange): Promise<Selection> {
  const { helm, jobs, options } = session;
  if (options.repo && !paths.length) throw new InputError("--repo needs the chart's name. Write: helm lint-dns NAME --repo URL.");
  const chartTesting = paths.length ? undefined : findChartTestingConfig();
  const searched = paths.length ? paths : chartTesting ? chartTestingPaths(chartTesting) : ['.'];
  let excluded = chartTesting ? chartTestingPaths({ ...chartTesting, excludedCharts: [] }).length - searched.length : 0;
  const { charts, failures } = await discoverCharts(helm, searched, {
    repo: options.repo,
    version: options.version,
    devel: options.devel,
    ...transportOf(options),
  });
  if (options.version && !failures.length && !charts.some(({ kind }) => kind === 'remote'))
    throw new InputError(
      "--version picks the version of a remote chart, and none is named. For the plugin's own, use --plugin-version.",
    );
  if ((options.username || options.password) && !failures.length && !charts.some(({ kind }) => kind === 'remote'))
    throw new InputError(
      '--username and --password are for a remote chart, and none is named. For dependencies, run "helm repo add" or "helm registry login".',
    );
  change ??= options.changedSince === undefined ? undefined : await changeSince(options.changedSince);
  const isAffected = change && affectedBy(change, options);
  const flagsFor = flagsWithChartTesting(session);
  const tasks: Task[] = [];
  const broken: typeof failures = [];
  for (const location of charts.filter(({ label }) => isInShard(label, options))) {
    try {
      if (isExcluded(jobs, location) || (chartTesting?.excludeDeprecated && (await isDeprecated(helm, location)))) {
        excluded++;
        continue;
      }
      const task = { location, job: await jobs.for(helm, await flagsFor(location), location) };
      if (!isAffected || (await isAffected(task))) tasks.push(task);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      broken.push({ label: location.label, error });
    }
  }
  // A config or a rule that all the charts share is one mistake.
  const [first] = broken;
  if (first && !tasks.length && broken.every(({ error }) => error.message === first.error.message)) throw first.error;
  return { tasks, excluded, failed: [...failures, ...broken].map(({ label, error }) => failedReport(label, error)) };
}
