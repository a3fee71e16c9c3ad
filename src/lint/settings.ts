import { homedir } from 'node:os';
import path from 'node:path';
import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { absolute, displayPath, statOf } from '../base/paths.js';
import { unique } from '../base/text.js';
import type { Job } from '../check/job.js';
import { ConfigFinder } from '../config/config-file.js';
import { DEFAULTS } from '../config/settings.js';
import { setsFromGlobs } from '../config/values-sets.js';
import { Baseline } from '../findings/baseline.js';
import { Jobs, type FlagSettings } from './jobs.js';
import type { Transport } from '../tools/download.js';
import { namespaceChoice } from './namespace.js';
import type { Options } from './options.js';

export const jobsFor = ({ config, rulesDir = [] }: Options): Jobs => new Jobs(new ConfigFinder(config), rulesDir);

export function transportOf({ caFile, certFile, keyFile, insecureSkipTlsVerify, plainHttp }: Options): Transport {
  return { caFile, certFile, keyFile, insecureSkipTlsVerify, plainHttp };
}

function sourcesOf(options: Options): FlagSettings['sources'] {
  const { chartsFrom = [], username, password, passCredentials } = options;
  const absent = chartsFrom.find((folder) => !statOf(folder));
  if (absent !== undefined) throw new InputError(`--charts-from ${absent} does not exist. Name a folder of charts or archives.`);
  return {
    chartsFrom: chartsFrom.map((folder) => absolute(folder)),
    download: options.dependencyBuild ? 'build' : options.dependencyUpdate ? 'update' : undefined,
    offline: Boolean(options.offline),
    cacheFolder: cacheFolder(options),
    transport: transportOf(options),
    login: { username, password, passCredentials },
  };
}

/** Without `-f` and the `--set` family, which only the check of charts takes. */
export function settingsFrom(options: Options): FlagSettings {
  return {
    valuesFiles: [],
    setFlags: [],
    hasCredentials: false,
    valuesSets: setsFromGlobs(options.valuesSet ?? []),
    releaseName: options.releaseName ?? DEFAULTS.releaseName,
    isReleaseNameGiven: options.releaseName !== undefined,
    chooseNamespace: namespaceChoice(options),
    kubeVersion: options.kubeVersion,
    apiVersions: options.apiVersions ?? [],
    skipSchemaValidation: Boolean(options.skipSchemaValidation),
    explore: options.explore && !options.clusterDomain,
    exploreNotes: Boolean(options.fix || options.diff),
    exhaustive: Boolean(options.exhaustive),
    triesEveryNaming: options.newSince !== undefined,
    maxRenders: options.maxRenders,
    wholeCluster: Boolean(options.wholeCluster || options.live),
    domainKey: options.domainKey,
    unsafeFixes: Boolean(options.unsafeFixes),
    isInstallation: options.clusterDomain !== undefined,
    clusterDomain: options.clusterDomain,
    hasBaseline: Boolean(options.baseline),
    skipMissingDependencies: Boolean(options.skipMissingDependencies),
    sources: sourcesOf(options),
    // Flux and Argo CD build a chart's dependencies.
    missingByDefault: options.releases ? 'build' : 'fail',
  };
}

/** The run's baseline: that of `--baseline`, or else the one that its configs name. */
export function baselineOf(jobs: Pick<Job, 'config'>[], options: Options): Baseline | undefined {
  if (options.baseline === false) return undefined;
  const named = jobs.flatMap(({ config }) =>
    config.baseline ? [displayPath(path.resolve(config.folder, config.baseline))] : [],
  );
  const [file, other] = options.baseline === undefined ? unique(named) : [options.baseline];
  if (other)
    throw new InputError(
      `The configs name two baselines, ${file} and ${other}, and a run takes one. Check their charts in separate runs, or pass --baseline.`,
    );
  if (options.updateBaseline && !file)
    throw new InputError("--update-baseline needs the file to write. Add --baseline FILE, or the config's key baseline.");
  return file === undefined ? undefined : new Baseline(file, Boolean(options.updateBaseline));
}

export function cacheFolder(options: Options): string {
  const { env } = context();
  const system =
    process.platform === 'darwin'
      ? path.join(homedir(), 'Library', 'Caches')
      : (process.platform === 'win32' && env.TEMP) || path.join(homedir(), '.cache');
  return absolute(
    options.cacheDir ?? path.join(env.HELM_CACHE_HOME || path.join(env.XDG_CACHE_HOME || system, 'helm'), 'lint-dns'),
  );
}
