import { context } from '../base/context.js';
import { FatalError, InputError, reasonOf } from '../base/errors.js';
import type { Helm } from '../tools/helm.js';
import type { Cache } from './cache.js';
import type { Hooks } from './hooks.js';
import type { FlagSettings, Jobs } from './jobs.js';
import type { Options } from './options.js';

/** What the inputs of one run share. */
export interface Session {
  helm: Helm;
  options: Options;
  flags: FlagSettings;
  jobs: Jobs;
  hooks: Hooks;
  cache?: Cache;
}

/** An error as the report of one chart or release gives it. One that ends the whole run is thrown on. */
export function asInputError(error: unknown): InputError {
  const { signal, env } = context();
  signal.throwIfAborted();
  if (error instanceof FatalError || (env.HELM_DEBUG === 'true' && !(error instanceof InputError))) throw error;
  if (error instanceof InputError) return error;
  return new InputError(
    `The check broke off: ${reasonOf(error)}. If the cause is not on this machine, report it with the output of --debug.`,
  );
}
