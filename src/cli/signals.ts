import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const PARENT_POLL_MS = 500;

/** Runs `cleanUp` however the process ends. */
export function onExit(cleanUp: () => void): void {
  process.on('exit', cleanUp);
  for (const signal of SIGNALS) process.on(signal, () => process.exit(128 + constants.signals[signal]));
  // Helm does not pass SIGTERM on to a plugin: it dies, and we get another parent.
  const parent = process.ppid;
  if (process.env.HELM_PLUGIN_NAME)
    setInterval(() => process.ppid !== parent && process.exit(128 + constants.signals.SIGTERM), PARENT_POLL_MS).unref();
}
