import { exitAsBy } from '../base/interrupts.js';

const PARENT_POLL_MS = 500;

/** Runs `cleanUp` when the process exits. If it is killed, that is left to the janitor of the scratch folder. */
export function onExit(cleanUp: () => void): void {
  process.on('exit', cleanUp);
  // Helm does not pass SIGTERM on to a plugin: it dies, and we get another parent.
  const parent = process.ppid;
  if (process.env.HELM_PLUGIN_NAME) setInterval(() => process.ppid !== parent && exitAsBy('SIGTERM'), PARENT_POLL_MS).unref();
}
