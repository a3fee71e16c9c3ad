import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';

// A listener runs only once the event loop is free, which a long computation can put off for seconds. So we listen while we wait for a
// child, and otherwise let the signal end the process, after which the janitor of the scratch folder cleans up.

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
type Signal = (typeof SIGNALS)[number];

export function exitAsBy(signal: Signal): never {
  process.exit(128 + constants.signals[signal]);
}

const listeners = SIGNALS.map((signal) => ({ signal, listener: () => exitAsBy(signal) }));
const counts = { holds: 0, running: 0, ending: 0 };
let isListening = false;

function update(): void {
  const shouldListen = counts.holds > 0 || (counts.running > 0 && counts.ending === 0);
  if (shouldListen === isListening) return;
  isListening = shouldListen;
  for (const { signal, listener } of listeners) process[shouldListen ? 'on' : 'off'](signal, listener);
}

function count(what: keyof typeof counts, step: number): void {
  counts[what] += step;
  update();
}

/** For a process that nothing would clean up after, or that a signal cannot end by itself. */
export const alwaysCatchSignals = (): void => count('holds', 1);

/** Catches signals from when we start to wait for the child until just before we work on its output. */
export function catchSignalsDuring(child: ChildProcess): void {
  if (child.pid === undefined) return;
  setImmediate(() => count('running', 1));
  child.once('exit', () => count('ending', 1));
  child.once('close', () =>
    setImmediate(() => {
      counts.running--;
      count('ending', -1);
    }),
  );
}

/** A signal that comes during `work` takes effect after it. */
export async function uninterrupted(work: () => void): Promise<void> {
  count('holds', 1);
  try {
    work();
  } finally {
    // Signals are read between two turns.
    await nextTurn();
    await nextTurn();
    count('holds', -1);
  }
}
