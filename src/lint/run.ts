import { context, inContext } from '../base/context.js';
import { Secrets } from '../base/secrets.js';
import { ConfigFinder } from '../config/config-file.js';
import { redactedError } from '../findings/redact.js';
import type { RunResult } from '../findings/run-result.js';
import { withHelm } from '../tools/helm.js';
import { Cache } from './cache.js';
import { checkCharts } from './charts.js';
import { conclude, together, type Checked } from './conclude.js';
import type { Hooks } from './hooks.js';
import { inputsOf } from './inputs.js';
import { Jobs } from './jobs.js';
import { checkManifests } from './manifests.js';
import type { Options } from './options.js';
import { checkReleases } from './releases.js';
import { cacheFolder, settingsFrom } from './settings.js';
import { suppliedValues } from './supplied-values.js';

export const jobsFor = ({ config, rulesDir = [] }: Options): Jobs => new Jobs(new ConfigFinder(config), rulesDir);

/** The reports of all that the options name, before the baseline. */
export async function checkInputs(options: Options, hooks: Hooks = {}): Promise<Checked> {
  const { charts, manifests, releases } = inputsOf(options);
  return withHelm({ jobs: options.jobs, timeoutSeconds: options.timeout }, async (helm) => {
    const flags = { ...settingsFrom(options), ...(await suppliedValues(helm, options.paths, options)) };
    // What a post-renderer does cannot be part of a key.
    const cache = options.cache && !hooks.inspect && !options.postRenderer ? new Cache(cacheFolder(options)) : undefined;
    const session = { helm, options, flags, hooks, cache, jobs: jobsFor(options) };
    const checked = releases.length
      ? await checkReleases(session, releases)
      : together(
          options,
          charts && (await checkCharts(session, charts)),
          manifests.length ? await checkManifests(session, manifests) : undefined,
        );
    cache?.prune();
    return checked;
  });
}

/** One whole run. */
export async function run(options: Options, hooks: Hooks = {}): Promise<RunResult> {
  const started = performance.now();
  const env = options.debug ? { ...context().env, HELM_DEBUG: 'true' } : context().env;
  try {
    return await inContext({ env }, async () => conclude(await checkInputs(options, hooks), options, started));
  } catch (error) {
    throw redactedError(error, new Secrets().add({ words: () => (options.password ? [options.password] : []) }));
  }
}
