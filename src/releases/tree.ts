import { readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { Minimatch } from 'minimatch';
import { remember } from '../base/collections.js';
import { InputError, reasonOf } from '../base/errors.js';
import { LIMITS, mebibytes } from '../base/limits.js';
import { absolute, displayPath, isInside, relativePath, statOf } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { compareText } from '../base/text.js';

/** The files of a source. Paths start at its root, which is `.`, and have forward slashes. */
export interface Tree {
  kindOf(inside: string): 'file' | 'folder' | undefined;
  /** The names in a folder, in byte order. */
  list(folder: string): string[];
  read(inside: string): TextFile;
  /** As reports give it. */
  nameOf(inside: string): string;
}

/** `reference` as seen from `folder`. A leading slash means the root, as it does to Flux and Argo CD. */
export function resolveIn(folder: string, reference: string): string {
  const joined = path.posix.join(reference.startsWith('/') ? '.' : folder, reference).replace(/(?<=.)\/$/, '');
  if (joined === '..' || joined.startsWith('../'))
    throw new InputError(`The path ${reference} leaves the repository. Correct it.`);
  return joined;
}

/** The files and folders below `folder`, parents first. `enters` is asked about each folder. */
export function pathsBelow(tree: Tree, folder: string, enters: (folder: string) => boolean = () => true): string[] {
  if (folder.split('/').length > LIMITS.folderDepth) return [];
  return tree.list(folder).flatMap((name) => {
    const inside = path.posix.join(folder, name);
    return tree.kindOf(inside) === 'folder' && enters(inside) ? [inside, ...pathsBelow(tree, inside, enters)] : [inside];
  });
}

export const isGlob = (text: string): boolean => /[*?[{]/.test(text);

export const globOf = (pattern: string): Minimatch => new Minimatch(pattern, { dot: true, nonegate: true, nocomment: true });

export function pathsMatching(tree: Tree, pattern: string): string[] {
  const glob = globOf(pattern);
  return pathsBelow(tree, '.', (folder) => glob.match(folder, true)).filter((inside) => glob.match(inside));
}

/** The repository on disk. No path and no symlink leads out of it. */
export class Checkout implements Tree {
  private readonly realRoot: string;
  private readonly files = new Map<string, TextFile>();

  constructor(readonly root: string) {
    this.realRoot = realpathSync(root);
  }

  inside(file: string): string {
    return relativePath(this.root, absolute(file));
  }

  diskPath(inside: string): string {
    const file = path.join(this.root, inside);
    if (!isInside(this.realRoot, statOf(file) ? realpathSync(file) : path.join(this.realRoot, inside)))
      throw new InputError(`${this.nameOf(inside)} leads out of the repository. Move what it names into the repository.`);
    return file;
  }

  nameOf(inside: string): string {
    return displayPath(path.join(this.root, inside));
  }

  kindOf(inside: string): 'file' | 'folder' | undefined {
    const stat = statOf(path.join(this.root, inside));
    return stat?.isDirectory() ? 'folder' : stat?.isFile() ? 'file' : undefined;
  }

  /** Without linked folders, which neither Flux nor Argo CD walks into. */
  list(folder: string): string[] {
    const disk = this.diskPath(folder);
    try {
      return readdirSync(disk, { withFileTypes: true })
        .filter(
          (entry) => entry.name !== '.git' && !(entry.isSymbolicLink() && statOf(path.join(disk, entry.name))?.isDirectory()),
        )
        .map(({ name }) => name)
        .sort(compareText);
    } catch (error) {
      throw new InputError(`Cannot read the folder ${this.nameOf(folder)}: ${reasonOf(error)}. Check the path.`);
    }
  }

  read(inside: string): TextFile {
    return remember(this.files, inside, () => {
      const disk = this.diskPath(inside);
      const stat = statOf(disk);
      if (stat && !stat.isFile()) throw new InputError(`${this.nameOf(inside)} is not a file. Check the path.`);
      if (stat && stat.size > LIMITS.chartBytes)
        throw new InputError(`${this.nameOf(inside)} is larger than the limit of ${mebibytes(LIMITS.chartBytes)}. Split it.`);
      return readTextFile(disk, 'file');
    });
  }
}
