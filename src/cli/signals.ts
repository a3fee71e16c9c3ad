import { constants } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { inContext } from '../base/context.js';
import { CAN_HAVE_JANITOR } from '../tools/janitor.js';

// A listener runs only once the event loop is free, which a long computation can put off for seconds. So we let a signal end the
// process, after which the janitor of the scratch folder cleans up, and listen only where that will not do.

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const PARENT_POLL_MS = 500;

const exitAsBy = (signal: (typeof SIGNALS)[number]): never => process.exit(128 + constants.signals[signal]);

function listen(how: 'on' | 'off'): void {
  for (const signal of SIGNALS) process[how](signal, exitAsBy);
}

async function withSignalsHeld(work: () => void): Promise<void> {
  listen('on');
  try {
    work();
  } finally {
    // Signals are read between two turns.
    await nextTurn();
    await nextTurn();
    listen('off');
  }
}

/** Runs `work` in a context that is aborted when the process ends, so that nothing is left behind. */
export function interruptible<T>(work: () => T): T {
  const ending = new AbortController();
  process.on('exit', () => ending.abort());
  if (!CAN_HAVE_JANITOR) listen('on');
  // Helm does not pass SIGTERM on to a plugin: it dies, and we get another parent.
  const parent = process.ppid;
  if (process.env.HELM_PLUGIN_NAME) setInterval(() => process.ppid !== parent && exitAsBy('SIGTERM'), PARENT_POLL_MS).unref();
  return inContext({ signal: ending.signal, uninterrupted: withSignalsHeld }, work);
}
