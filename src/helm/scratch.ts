import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { FatalError, reasonOf } from '../base/errors.js';

/** A private temporary folder. Nothing that Helm reads or writes for us lies outside it. */
export class Scratch {
  private count = 0;

  private constructor(readonly root: string) {}

  static create(): Scratch {
    try {
      return new Scratch(mkdtempSync(path.join(path.resolve(tmpdir()), 'helm-lint-dns-')));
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

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private newPath(extension: string): string {
    return path.join(this.root, `${++this.count}${extension}`);
  }
}
