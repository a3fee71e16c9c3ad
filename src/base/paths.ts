import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import path from 'node:path';
import { remember } from './collections.js';
import { context } from './context.js';
import { errorCode, InputError, reasonOf } from './errors.js';
import { LIMITS, mebibytes } from './limits.js';
import { compareText, toUtf8, unique } from './text.js';

/** A path that the user wrote starts at the run's working directory, which need not be the process's. */
export const absolute = (file: string): string => path.resolve(context().cwd, file);

export function relativePath(from: string, to: string): string {
  return path.relative(absolute(from), absolute(to)).split(path.sep).join('/') || '.';
}

/** A path as reports give it: from the working directory, with forward slashes. */
export const displayPath = (file: string): string => relativePath('.', file);

export function isInside(folder: string, file: string): boolean {
  const relative = relativePath(folder, file);
  return relative !== '..' && !relative.startsWith('../') && !path.isAbsolute(relative);
}

/** Of the disk alone. `kindOf` also sees the overlay. */
export function statOf(file: string): Stats | undefined {
  try {
    return statSync(absolute(file), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** `folder` and those above it, up to the repository's root or, outside a repository, the file system's. */
export function foldersUpward(folder: string): string[] {
  const here = absolute(folder);
  const isTop = existsSync(path.join(here, '.git')) || path.dirname(here) === here;
  return isTop ? [here] : [here, ...foldersUpward(path.dirname(here))];
}

export function repositoryRoot(folder: string): string | undefined {
  return foldersUpward(folder).find((candidate) => existsSync(path.join(candidate, '.git')));
}

/** With every symlink followed, as far as the path exists on disk. */
export function realPath(file: string): string {
  const disk = absolute(file);
  try {
    return realpathSync.native(disk);
  } catch {
    return path.dirname(disk) === disk ? disk : path.join(realPath(path.dirname(disk)), path.basename(disk));
  }
}

/** The overlay's files at or below a path, by the rest of their path. An editor may have opened them by another way than ours. */
function overlaidBelow(file: string): [rest: string, data: Buffer][] {
  const { overlay } = context();
  if (!overlay.size) return [];
  const real = realPath(file);
  const resolved = remember(realOverlays, overlay, () => new Map<string, string>());
  return [...overlay].flatMap(([name, data]): [string, Buffer][] => {
    const other = remember(resolved, name, () => realPath(name));
    return other === real || other.startsWith(path.join(real, path.sep)) ? [[path.relative(real, other), data]] : [];
  });
}

const realOverlays = new WeakMap<object, Map<string, string>>();

const overlaid = (file: string): Buffer | undefined =>
  context().overlay.get(absolute(file)) ?? overlaidBelow(file).find(([rest]) => !rest)?.[1];

/** What is at a path, for this run. `dangling` is a symlink that leads nowhere: something was meant to be read there. */
export function kindOf(file: string): 'file' | 'folder' | 'dangling' | 'other' | undefined {
  const stats = statOf(file);
  if (stats) return stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other';
  if (overlaid(file)) return 'file';
  if (overlaidBelow(file).length) return 'folder';
  try {
    return lstatSync(absolute(file)).isSymbolicLink() ? 'dangling' : undefined;
  } catch {
    return undefined;
  }
}

/** The names in a folder, those of the overlay included, in byte order. */
export function namesIn(folder: string): string[] {
  const added = overlaidBelow(folder).map(([rest]) => rest.split(path.sep)[0] ?? '');
  const onDisk = added.length && !statOf(folder) ? [] : readdirSync(absolute(folder));
  return unique([...onDisk, ...added]).sort(compareText);
}

export class TooLargeError extends Error {
  constructor(limit: number) {
    super(`it is larger than the limit of ${mebibytes(limit)}`);
  }
}

/** Every file of the user's is read here, so that the overlay applies. */
export function readBytes(file: string, limit: number = LIMITS.outputBytes): Buffer {
  context().filesRead.add(absolute(file));
  const bytes = overlaid(file) ?? readUpTo(absolute(file), limit);
  if (bytes.length > limit) throw new TooLargeError(limit);
  return bytes;
}

/** A pipe or a device does not tell its size, and may have no end. */
function readUpTo(disk: string, limit: number): Buffer {
  const descriptor = openSync(disk, 'r');
  try {
    const { size } = fstatSync(descriptor);
    if (size > limit) throw new TooLargeError(limit);
    let [bytes, length] = [Buffer.allocUnsafe(size + 1), 0];
    for (let read = 1; read && length <= limit; length += read) {
      if (length === bytes.length) bytes = Buffer.concat([bytes], Math.min(length * 2 + 65_536, limit + 1));
      read = readSync(descriptor, bytes, length, bytes.length - length, null);
    }
    return bytes.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

export function readUserFile(file: string, what: string, limit: number = LIMITS.userFileBytes): Buffer {
  try {
    return readBytes(file, limit);
  } catch (error) {
    const isDangling = errorCode(error) === 'ENOENT' && kindOf(file) === 'dangling';
    const advice = error instanceof TooLargeError ? 'Check the path, or split the file' : 'Check the path';
    const cause = isDangling ? `${DANGLING}. Mend or remove it` : `${reasonOf(error)}. ${advice}`;
    throw new InputError(`Cannot read the ${what} ${displayPath(file)}: ${cause}.`);
  }
}

export const DANGLING = 'it is a symlink to something that does not exist';

export const readUserText = (file: string, what: string): string => toUtf8(readUserFile(file, what)).data.toString();

/**
 * Readers see the old file or the new one, never a part. A symlink, the mode and the owner stay.
 * `write-file-atomic` would hook the process's signals, and on a full disk it puts a part in place.
 */
export function writeAtomically(file: string, data: string | Buffer): void {
  const target = realPath(file);
  const [old, staged] = [statOf(target), path.join(path.dirname(target), `.lint-dns-${randomUUID()}.tmp`)];
  try {
    writeFileSync(staged, data, { flag: 'wx', mode: old?.mode });
    // Only root may give a file away, and only root's files need it.
    if (old && process.getuid?.() === 0) chownSync(staged, old.uid, old.gid);
    if (old) chmodSync(staged, old.mode);
    renameSync(staged, target);
  } finally {
    rmSync(staged, { force: true });
  }
}
