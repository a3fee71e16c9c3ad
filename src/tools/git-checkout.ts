import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../base/limits.js';
import { isInside, kindOf, realPath, relativePath, statOf } from '../base/paths.js';
import { git, gitLine, overlapping } from './git.js';
import type { Scratch } from './scratch.js';

const SUBMODULE = '160000';

/** A hook runs with these set, and they would lead every command to the user's own repository and index. */
export const WITHOUT_REPOSITORY = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/** Each would write beside the index, start a program, or leave files out. */
const PLAIN_INDEX = ['splitIndex', 'fsmonitor', 'sparseCheckout'].flatMap((key) => ['-c', `core.${key}=false`]);

interface IndexEntry {
  mode: string;
  id: string;
  inside: string;
}

/** A commit in a scratch folder, written as far as it is asked for. It has an index of its own. */
export class CommitCheckout {
  private readonly index: string;
  private unwritten?: IndexEntry[];

  constructor(
    private readonly scratch: Scratch,
    private readonly repository: string,
    private readonly commit: string,
    readonly root = realPath(scratch.folder().root),
  ) {
    this.index = path.join(scratch.folder().root, 'index');
  }

  /** Lets git, when it is run here, see the repository's remotes and tags, with the commit as HEAD. */
  async joinRepository(): Promise<void> {
    const common = await gitLine(['rev-parse', '--git-common-dir'], this.doing, { cwd: this.repository });
    mkdirSync(path.join(this.root, '.git'));
    writeFileSync(path.join(this.root, '.git', 'HEAD'), `${this.commit}\n`);
    writeFileSync(path.join(this.root, '.git', 'commondir'), `${path.resolve(this.repository, common)}\n`);
  }

  /** Writes what the commit has at and below these paths of the working tree, through the user's filters. */
  async write(paths: string[]): Promise<void> {
    const overlaps = overlapping(paths);
    const isWanted = ({ inside }: IndexEntry): boolean => overlaps(path.join(this.repository, inside));
    const all = this.unwritten ?? (await this.list());
    const wanted = all.filter(isWanted);
    this.unwritten = all.filter((entry) => !isWanted(entry));
    const input = wanted.map(({ inside }) => `${inside}\0`).join('');
    await this.onIndex(['checkout-index', '--force', '-z', '--stdin', `--prefix=${this.root}/`], input);
    for (const { mode, id, inside } of wanted) {
      const submodule = path.join(this.repository, inside);
      if (mode === SUBMODULE && kindOf(path.join(submodule, '.git')))
        await new CommitCheckout(this.scratch, submodule, id, path.join(this.root, inside)).write([submodule]);
    }
  }

  /** Puts a file or folder of the working tree here as it is, unless the commit has one there. */
  borrow(file: string): void {
    const [copy, stats] = [this.placeOf(file), statOf(file)];
    if (!stats || kindOf(copy) || !isInside(this.root, realPath(copy))) return;
    mkdirSync(path.dirname(copy), { recursive: true });
    if (stats.isFile() && stats.size <= LIMITS.fileBytes) copyFileSync(file, copy);
    else symlinkSync(file, copy, 'junction');
  }

  /** Where a path of the working tree is here. */
  placeOf(file: string): string {
    return path.join(this.root, relativePath(this.repository, file));
  }

  private get doing(): string {
    return `read the commit ${this.commit.slice(0, 12)}`;
  }

  private async list(): Promise<IndexEntry[]> {
    await this.onIndex(['read-tree', this.commit]);
    const listed = await this.onIndex(['ls-files', '--stage', '-z']);
    return [...listed.matchAll(/(\d+) (\w+) \d\t([^\0]+)\0/g)].map(([, mode = '', id = '', inside = '']) => ({
      mode,
      id,
      inside,
    }));
  }

  private onIndex(args: string[], input?: string): Promise<string> {
    const { repository: cwd, scratch } = this;
    const env = { ...WITHOUT_REPOSITORY, GIT_INDEX_FILE: this.index };
    return git([...PLAIN_INDEX, '-c', `core.hooksPath=${path.dirname(this.index)}`, ...args], this.doing, {
      cwd,
      env,
      input,
      scratch,
    });
  }
}
