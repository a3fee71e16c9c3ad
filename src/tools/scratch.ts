import type { ChildProcess } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { FatalError, reasonOf } from '../base/errors.js';
import { Janitor } from './janitor.js';

/** A private temporary folder. Nothing that Helm reads or writes for us lies outside it. */
export class Scratch {
  private count = 0;

  private constructor(
    readonly root: string,
    private readonly janitor?: Janitor,
  ) {}

  static create(): Scratch {
    try {
      const root = mkdtempSync(path.join(path.resolve(tmpdir()), 'helm-lint-dns-'));
      return new Scratch(root, new Janitor(root));
    } catch (error) {
      throw new FatalError(
        `Cannot make a temporary folder in ${tmpdir()}: ${reasonOf(error)}. Point TMPDIR at a writable folder.`,
      );
    }
  }

  folder(): Scratch {
    const root = this.newPath('');
    mkdirSync(root);
    return new Scratch(root);
  }

  write(data: Buffer | string, extension: string): string {
    const file = this.newPath(extension);
    writeFileSync(file, data);
    return file;
  }

  /** The child ends with us, even if we are killed. Only the outermost folder can see to that. */
  tie(child: ChildProcess): void {
    this.janitor?.watch(child);
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
    this.janitor?.dismiss();
  }

  private newPath(extension: string): string {
    return path.join(this.root, `${++this.count}${extension}`);
  }
}
