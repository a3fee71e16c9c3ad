import path from 'node:path';
import { Minimatch } from 'minimatch';
import { remember } from '../base/collections.js';
import { InputError, reasonOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { displayPath, isInside, kindOf, namesIn, realPath, relativePath } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';

/** The files of a source. Paths start at its root, which is `.`, and have forward slashes. */
export interface Tree {
  kindOf(inside: string): 'file' | 'folder' | undefined;
  /** The names in a folder, in byte order. */
  list(folder: string): string[];
  read(inside: string): TextFile;
  /** As reports give it. */
  nameOf(inside: string): string;
  /** The checkout that has a path, and the path there. */
  originOf(inside: string): [Checkout, string];
}

/** `reference` as seen from `folder`. A leading slash means the root, as it does to Flux and Argo CD. */
export function resolveIn(folder: string, reference: string): string {
  const joined = path.posix.join(reference.startsWith('/') ? '.' : folder, reference).replace(/(?<=.)\/$/, '');
  if (joined === '..' || joined.startsWith('../'))
    throw new InputError(`The path ${reference} leaves the repository.\nCorrect the path.`);
  return joined;
}

export const relativeIn = (folder: string, inside: string): string => path.posix.relative(`/${folder}`, `/${inside}`);

/** `a`, `a/b` and `a/b/c` for the last. */
export const stepsTo = (inside: string): string[] =>
  inside.split('/').map((_, index, steps) => steps.slice(0, index + 1).join('/'));

export const isAtOrBelow = (folder: string, inside: string): boolean => folder === '.' || `${inside}/`.startsWith(`${folder}/`);

/** The files and folders below `folder`, parents first. `enters` is asked about each folder. */
export function pathsBelow(tree: Tree, folder: string, enters: (folder: string) => boolean = () => true): string[] {
  if (folder.split('/').length > LIMITS.folderDepth) return [];
  return tree.list(folder).flatMap((name) => {
    const inside = path.posix.join(folder, name);
    return tree.kindOf(inside) === 'folder' && enters(inside) ? [inside, ...pathsBelow(tree, inside, enters)] : [inside];
  });
}

export const isGlob = (text: string): boolean => /[*?[{]/.test(text);

/** The path that a pattern starts with. */
export const fixedPartOf = (pattern: string): string => pattern.replace(/(?:^|\/)[^/]*[*?[{].*/, '') || '.';

/** Whether a pattern in which a star crosses folders, as git's and Argo CD's do, matches a path. */
export function looseMatcher(pattern: string): (inside: string) => boolean {
  const glob = globOf(pattern.replaceAll('/', '\0'));
  return (inside) => glob.match(inside.replaceAll('/', '\0'));
}

export const globOf = (pattern: string): Minimatch => new Minimatch(pattern, { dot: true, nonegate: true, nocomment: true });

export function pathsMatching(tree: Tree, pattern: string): string[] {
  const glob = globOf(pattern);
  return pathsBelow(tree, '.', (folder) => glob.match(folder, true)).filter((inside) => glob.match(inside));
}

/** A repository on disk. No path and no symlink leads out of it. */
export class Checkout implements Tree {
  private readonly realRoot: string;
  private readonly files = new Map<string, TextFile>();

  constructor(readonly root: string) {
    this.realRoot = realPath(root);
  }

  inside(file: string): string {
    return relativePath(this.root, file);
  }

  diskPath(inside: string): string {
    const file = path.join(this.root, inside);
    if (!isInside(this.realRoot, realPath(file)))
      throw new InputError(`${this.nameOf(inside)} leads out of the repository. Move what it names into the repository.`);
    return file;
  }

  nameOf(inside: string): string {
    return displayPath(path.join(this.root, inside));
  }

  originOf(inside: string): [Checkout, string] {
    return [this, inside];
  }

  /** A symlink that leads nowhere is a file, which cannot be read. */
  kindOf(inside: string): 'file' | 'folder' | undefined {
    const kind = kindOf(path.join(this.root, inside));
    return kind === 'dangling' ? 'file' : kind === 'other' ? undefined : kind;
  }

  /** Without linked folders, which neither Flux nor Argo CD walks into. */
  list(folder: string): string[] {
    const disk = realPath(this.diskPath(folder));
    const isLinkedFolder = (entry: string): boolean => kindOf(entry) === 'folder' && realPath(entry) !== entry;
    try {
      return namesIn(disk).filter((name) => name !== '.git' && !isLinkedFolder(path.join(disk, name)));
    } catch (error) {
      throw new InputError(`Cannot read the folder ${this.nameOf(folder)}: ${reasonOf(error)}. Check the path.`);
    }
  }

  read(inside: string): TextFile {
    return remember(this.files, inside, () => {
      const disk = this.diskPath(inside);
      if (this.kindOf(inside) !== 'file')
        throw new InputError(`${this.nameOf(inside)} ${kindOf(disk) ? 'is not a file' : 'does not exist'}. Check the path.`);
      return this.shown(readTextFile(disk, 'file', LIMITS.chartBytes));
    });
  }

  toJSON(): string {
    return this.nameOf('.');
  }

  /** One of its files as reports give it. */
  shown(file: TextFile): TextFile {
    return file;
  }
}

/** A repository as it was at a tag or a commit. Its paths are named as git does, such as `v1.2.0:apps/web.yaml`. */
export class Snapshot extends Checkout {
  constructor(
    root: string,
    private readonly revision: string,
    private readonly workingTree: Checkout,
  ) {
    super(root);
  }

  override nameOf(inside: string): string {
    return `${this.revision}:${this.workingTree.nameOf(inside)}`;
  }

  /** A file that has not changed since is the working tree's, where it can be edited. */
  override shown(file: TextFile): TextFile {
    const inside = this.inside(file.name);
    if (inside.startsWith('../')) return file;
    const isPlain = file.disk && kindOf(path.join(this.workingTree.root, inside)) === 'file';
    const now = isPlain ? this.workingTree.read(inside) : undefined;
    return now?.data.equals(file.data) ? now : { ...file, name: this.nameOf(inside), disk: undefined, archive: this.nameOf('.') };
  }
}
