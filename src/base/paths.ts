import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync, type Stats } from 'node:fs';
import path from 'node:path';
import { InputError, reasonOf } from './errors.js';
import { toUtf8 } from './text.js';

export function relativePath(from: string, to: string): string {
  return path.relative(from, to).split(path.sep).join('/') || '.';
}

/** A path as reports give it: from the working directory, with forward slashes. */
export const displayPath = (file: string): string => relativePath(process.cwd(), path.resolve(file));

export function isInside(folder: string, file: string): boolean {
  const relative = relativePath(folder, file);
  return relative !== '..' && !relative.startsWith('../') && !path.isAbsolute(relative);
}

export function statOf(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** `folder` and those above it, up to the repository's root or, outside a repository, the file system's. */
export function foldersUpward(folder: string): string[] {
  const here = path.resolve(folder);
  const isTop = existsSync(path.join(here, '.git')) || path.dirname(here) === here;
  return isTop ? [here] : [here, ...foldersUpward(path.dirname(here))];
}

export function repositoryRoot(folder: string): string | undefined {
  return foldersUpward(folder).find((candidate) => existsSync(path.join(candidate, '.git')));
}

export function readUserFile(file: string, what: string): Buffer {
  try {
    return readFileSync(file);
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
