import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { InputError, reasonOf } from '../base/errors.js';
import { asText } from '../base/json.js';
import { displayPath, statOf } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { toUtf8, unique } from '../base/text.js';
import { setFlagPairs, type SetFlagName } from '../config/set-flags.js';
import type { SetFlag } from '../config/settings.js';
import { setsFromGlobs } from '../config/values-sets.js';
import { Baseline } from '../findings/baseline.js';
import type { Job } from '../run/job.js';
import type { FlagSettings } from '../run/jobs.js';
import type { Options } from './options.js';

/** Read once, as standard input cannot be read again and a URL should not be. */
async function readValuesFile(name: string, timeoutSeconds: number): Promise<TextFile> {
  if (name === '-') return { name, ...toUtf8(readFileSync(0)) };
  if (!/^https?:\/\//.test(name)) return readTextFile(name, 'values file');
  const shown = name.replace(/(?<=:\/\/)[^/@]*@|\?.*/g, '');
  try {
    const url = new URL(name);
    const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
    const headers: Record<string, string> = url.username ? { authorization: `Basic ${login}` } : {};
    url.username = url.password = '';
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(timeoutSeconds * 1000) });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return { name: shown, ...toUtf8(Buffer.from(await response.arrayBuffer())) };
  } catch (error) {
    throw new InputError(
      `Cannot download the values file ${shown}: ${reasonOf((error as Error).cause ?? error)}. Check the address.`,
    );
  }
}

function setFlagsOf(options: Options): SetFlag[] {
  const inline = (flag: SetFlagName, texts: string[] = []): SetFlag[] =>
    texts.map((text) => {
      if (text && !text.includes('=') && !text.trim().startsWith('{'))
        throw new InputError(`An argument of ${flag} has no "=". Write KEY=VALUE.`);
      return { flag, file: { name: flag, data: Buffer.from(text), encoding: 'utf8' } };
    });
  const fromFiles = (options.setFile ?? []).flatMap((text) => {
    const pairs = setFlagPairs('--set-file', text);
    if (!pairs.length) throw new InputError('An argument of --set-file has no "=". Write KEY=FILE.');
    return pairs.map(([key, name]): SetFlag => ({
      flag: '--set-file',
      key,
      file: readTextFile(asText(name), 'file of --set-file'),
    }));
  });
  // In the order in which Helm applies them.
  return [
    ...inline('--set-json', options.setJson),
    ...inline('--set', options.set),
    ...inline('--set-string', options.setString),
    ...fromFiles,
    ...inline('--set-literal', options.setLiteral),
  ];
}

function sourcesOf(options: Options, env: NodeJS.ProcessEnv): FlagSettings['sources'] {
  const {
    chartsFrom = [],
    caFile,
    certFile,
    keyFile,
    insecureSkipTlsVerify,
    plainHttp,
    username,
    password,
    passCredentials,
  } = options;
  const absent = chartsFrom.find((folder) => !statOf(folder));
  if (absent !== undefined) throw new InputError(`--charts-from ${absent} does not exist. Name a folder of charts or archives.`);
  return {
    chartsFrom: chartsFrom.map((folder) => path.resolve(folder)),
    download: options.dependencyBuild ? 'build' : options.dependencyUpdate ? 'update' : undefined,
    offline: Boolean(options.offline),
    cacheFolder: cacheFolder(options, env),
    transport: { caFile, certFile, keyFile, insecureSkipTlsVerify, plainHttp },
    login: { username, password, passCredentials },
  };
}

export async function settingsFrom(options: Options, env: NodeJS.ProcessEnv): Promise<FlagSettings> {
  if (options.printValues && !options.clusterDomain)
    throw new InputError('--print-values needs the domain to move to. Add --cluster-domain DOMAIN.');
  const valuesFiles: TextFile[] = [];
  for (const name of options.values ?? []) valuesFiles.push(await readValuesFile(name, options.timeout));
  return {
    valuesFiles,
    setFlags: setFlagsOf(options),
    valuesSets: setsFromGlobs(options.valuesSet ?? []),
    releaseName: options.releaseName,
    // Helm takes -n for itself, and hands us `default` when nothing names one.
    namespace: options.namespace ?? (env.HELM_NAMESPACE === 'default' ? undefined : env.HELM_NAMESPACE || undefined),
    kubeVersion: options.kubeVersion,
    apiVersions: options.apiVersions ?? [],
    explore: options.explore && !options.clusterDomain,
    exploreNotes: Boolean(options.fix || options.diff),
    maxRenders: options.maxRenders,
    clusterDomain: options.clusterDomain,
    hasBaseline: options.baseline !== undefined,
    skipMissingDependencies: Boolean(options.skipMissingDependencies),
    sources: sourcesOf(options, env),
    // Flux and Argo CD build a chart's dependencies.
    missingByDefault: options.releases ? 'build' : 'fail',
  };
}

/** The run's baseline: that of `--baseline`, or else the one that its configs name. */
export function baselineOf(jobs: Pick<Job, 'config'>[], options: Options): Baseline | undefined {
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

export function cacheFolder(options: Options, env: NodeJS.ProcessEnv): string {
  const system =
    process.platform === 'darwin'
      ? path.join(homedir(), 'Library', 'Caches')
      : (process.platform === 'win32' && env.TEMP) || path.join(homedir(), '.cache');
  return options.cacheDir ?? path.join(env.HELM_CACHE_HOME || path.join(env.XDG_CACHE_HOME || system, 'helm'), 'lint-dns');
}
