import type { ChildProcess } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { context } from '../base/context.js';
import { AbortedError, FatalError, reasonOf } from '../base/errors.js';
import { absolute } from '../base/paths.js';
import { CAN_HAVE_JANITOR, Janitor } from './janitor.js';

function temporaryFolder(): string {
  const { TMPDIR, TMP, TEMP } = context().env;
  return absolute(TMPDIR || TMP || TEMP || tmpdir());
}

export const unwritableTemporaryFolder = (reason: string): FatalError =>
  new FatalError(
    `Cannot write in the temporary folder ${temporaryFolder()}: ${reason}. Point TMPDIR at a writable folder with room.`,
  );

function writing<T>(signal: AbortSignal, write: () => T): T {
  if (signal.aborted) throw new AbortedError();
  try {
    return write();
  } catch (error) {
    throw unwritableTemporaryFolder(reasonOf(error));
  }
}

/** A private temporary folder. Nothing that Helm reads or writes for us lies outside it. */
export class Scratch {
  private count = 0;

  private constructor(
    readonly root: string,
    /** Aborted when the run's outermost folder is removed. */
    readonly signal: AbortSignal,
    private readonly janitor: Janitor | undefined,
    /** Ends the programs that work in the folder, and removes it. */
    readonly remove: () => void,
  ) {}

  /** A run's outermost folder. It goes as soon as the run is aborted. */
  static create(): Scratch {
    const { signal } = context();
    const root = writing(signal, () => mkdtempSync(path.join(temporaryFolder(), 'helm-lint-dns-')));
    const removal = new AbortController();
    // Each running program listens.
    setMaxListeners(0, removal.signal);
    const janitor = CAN_HAVE_JANITOR ? writing(signal, () => new Janitor(root)) : undefined;
    const remove = (): void => {
      signal.removeEventListener('abort', remove);
      removal.abort();
      removeFolder(root);
      janitor?.dismiss();
    };
    signal.addEventListener('abort', remove);
    return new Scratch(root, removal.signal, janitor, remove);
  }

  /** A new folder inside this one, with these files by their relative paths. */
  folder(files: Iterable<[name: string, data: Buffer | string]> = []): Scratch {
    const root = this.newPath('');
    writing(this.signal, () => {
      mkdirSync(root);
      for (const [name, data] of files) {
        mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
        writeFileSync(path.join(root, name), data);
      }
    });
    return new Scratch(root, this.signal, this.janitor, () => removeFolder(root));
  }

  write(data: Buffer | string, extension: string): string {
    const file = this.newPath(extension);
    writing(this.signal, () => writeFileSync(file, data));
    return file;
  }

  /** The child ends with us, even if we are killed. */
  tie(child: ChildProcess): void {
    writing(this.signal, () => this.janitor?.watch(child));
  }

  private newPath(extension: string): string {
    return path.join(this.root, `${++this.count}${extension}`);
  }
}

function removeFolder(root: string): void {
  try {
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // Thrown in an abort listener, this would end our caller's process.
  }
}
