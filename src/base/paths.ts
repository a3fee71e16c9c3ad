import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync, type Stats } from 'node:fs';
import path from 'node:path';
import { context } from './context.js';
import { InputError, reasonOf } from './errors.js';
import { toUtf8 } from './text.js';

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

/** Every file of the user's is read here, so that the overlay applies. */
export function readBytes(file: string): Buffer {
  const { overlay, filesRead } = context();
  const disk = absolute(file);
  filesRead.add(disk);
  return overlay.get(disk) ?? readFileSync(disk);
}

export function readUserFile(file: string, what: string): Buffer {
  try {
    return readBytes(file);
  } catch (error) {
    throw new InputError(`Cannot read the ${what} ${displayPath(file)}: ${reasonOf(error)}. Check the path.`);
  }
}

export const readUserText = (file: string, what: string): string => toUtf8(readUserFile(file, what)).data.toString();

/** Readers see the old file or the new one, never a part. */
export function writeAtomically(file: string, data: string): void {
  const staged = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(staged, data, { mode: statOf(file)?.mode });
    renameSync(staged, file);
  } finally {
    rmSync(staged, { force: true });
  }
}
