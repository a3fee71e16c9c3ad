import { context, inContext } from '../base/context.js';
import { redactedError } from '../findings/redact.js';
import type { RunResult } from '../findings/run-result.js';
import { secretsOfLogin } from '../findings/secret-sources.js';
import { withHelm, type Helm } from '../tools/helm.js';
import { Cache } from './cache.js';
import { checkInputs } from './check-inputs.js';
import { conclude } from './conclude.js';
import type { Hooks } from './hooks.js';
import { inputsOf, type Inputs } from './inputs.js';
import { checkChange } from './new-since.js';
import type { Options } from './options.js';
import { cacheFolder, jobsFor, settingsFrom } from './settings.js';
import { suppliedValues } from './supplied-values.js';

/** One whole run. */
export async function run(options: Options, hooks: Hooks = {}): Promise<RunResult> {
  const started = performance.now();
  const env = options.debug ? { ...context().env, HELM_DEBUG: 'true' } : context().env;
  const check = async (helm: Helm, inputs: Inputs): Promise<RunResult> => {
    const flags = { ...settingsFrom(options), ...(await suppliedValues(helm, options.paths, options)) };
    // What a post-renderer does cannot be part of a key.
    const cache = options.cache && !hooks.inspect && !options.postRenderer ? new Cache(cacheFolder(options)) : undefined;
    const session = { helm, options, flags, hooks, cache, jobs: jobsFor(options) };
    const checked = await (options.newSince === undefined
      ? checkInputs(session, inputs)
      : checkChange(session, inputs, options.newSince));
    cache?.prune();
    return conclude(checked, session, started);
  };
  try {
    const inputs = inputsOf(options);
    return await inContext({ env }, () =>
      withHelm({ jobs: options.jobs, timeoutSeconds: options.timeout }, (helm) => check(helm, inputs)),
    );
  } catch (error) {
    throw redactedError(error, secretsOfLogin(options));
  }
}
