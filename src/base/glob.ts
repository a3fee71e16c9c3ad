import path from 'node:path';
import { globSync, type FileSystemAdapter } from 'tinyglobby';
import { InputError, reasonOf } from './errors.js';
import { absolute, displayPath, kindOf, namesIn, realPath } from './paths.js';
import { compareText } from './text.js';

/** The files that a glob names from `base`, in byte order. A file that exists is never read as a pattern. */
export function expandGlob(base: string, glob: string): string[] {
  const cwd = absolute(base);
  const named = path.resolve(cwd, glob);
  if (kindOf(named)) return kindOf(named) === 'folder' ? [] : [named];
  let unreadable: InputError | undefined;
  // The library passes over unreadable folders and symlinks that lead nowhere. Each would be a file less, in silence.
  const readdirSync = (folder: string): object[] => {
    try {
      return kindOf(folder) === 'folder' ? namesIn(folder).map((name) => entryOf(folder, name)) : [];
    } catch (error) {
      unreadable = new InputError(`Cannot search ${displayPath(folder)} for ${glob}: ${reasonOf(error)}. Make it readable.`);
      return [];
    }
  };
  const fs = { readdirSync } as FileSystemAdapter;
  const files = globSync(glob.replace(/^!(?!\()/, '\\!'), { cwd, fs, absolute: true, expandDirectories: false });
  if (unreadable) throw unreadable;
  return files.map((file) => path.resolve(file)).sort(compareText);
}

/** A symlink to a folder is not entered, as it may form a loop. */
function entryOf(folder: string, name: string): object {
  const entry = path.join(folder, name);
  const isFolder = kindOf(entry) === 'folder';
  const isEntered = isFolder && realPath(entry) === path.join(realPath(folder), name);
  return { name, isFile: () => !isFolder, isDirectory: () => isEntered, isSymbolicLink: () => false };
}
