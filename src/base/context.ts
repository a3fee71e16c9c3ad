import { AsyncLocalStorage } from 'node:async_hooks';
import type { Readable } from 'node:stream';

/** All that a run takes from outside. Runs in one process each have their own, and share nothing through `process`. */
export interface RunContext {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Ends the run, and the programs that it has started. */
  signal: AbortSignal;
  /** By absolute path, the content that stands in for a file's, as an editor's unsaved text does. */
  overlay: ReadonlyMap<string, Buffer>;
  /** What `-` names. */
  stdin?: Readable;
  /** The absolute paths of the files that the run has read. */
  filesRead: Set<string>;
  /** Holds signals back during `work`. Only the owner of the process can. */
  uninterrupted?: (work: () => void) => Promise<void>;
}

const storage = new AsyncLocalStorage<RunContext>();

/** Runs `work`, and all that it starts, in the current context with these changes. */
export const inContext = <T>(changes: Partial<RunContext>, work: () => T): T => storage.run({ ...context(), ...changes }, work);

export function context(): RunContext {
  return (
    storage.getStore() ?? {
      cwd: process.cwd(),
      env: process.env,
      signal: new AbortController().signal,
      overlay: new Map(),
      filesRead: new Set(),
    }
  );
}
