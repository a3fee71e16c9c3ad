import path from 'node:path';
import { FatalError } from '../base/errors.js';
import { isInside, realPath } from '../base/paths.js';
import { unique } from '../base/text.js';
import { runProgram, type ProgramOptions } from './program.js';

/** Git's output. If it refuses, the error says what we were `doing`, and git's reason. */
export async function git(args: string[], doing: string, options: ProgramOptions = {}): Promise<string> {
  // Without the lock, git does not write what it learns to the user's index.
  const result = await runProgram('git', ['--no-optional-locks', ...args], options);
  if (result.ok) return result.stdout;
  if (result.failure === 'missing') throw new FatalError(`Cannot ${doing}: there is no git. Put it on the PATH.`);
  throw new FatalError(`Cannot ${doing}. git says: ${result.reason.replace(/^(?:fatal|error): /, '')}`);
}

export const gitLine = async (...call: Parameters<typeof git>): Promise<string> => (await git(...call)).replace(/\r?\n$/, '');

/** For a command with `-z`. */
export const gitItems = async (...call: Parameters<typeof git>): Promise<string[]> =>
  (await git(...call)).split('\0').filter(Boolean);

/** What the working tree has changed since it left a branch. */
export interface GitChange {
  ref: string;
  /** The real path of the working tree. */
  root: string;
  /** The merge base of `ref` and HEAD. */
  base: string;
  /** Absolute paths, uncommitted and untracked ones included. A submodule counts as one. */
  files: string[];
  /** The files and whole folders that git ignores, of which it cannot tell. */
  ignored: string[];
}

/** Whether git knows what became of a path. */
export function isVersioned({ root, ignored }: GitChange, file: string): boolean {
  const [real, untold] = [realPath(file), new Set(ignored)];
  return isInside(root, real) && !withFoldersAbove(real).some((each) => untold.has(each));
}

const withFoldersAbove = (file: string): string[] =>
  path.dirname(file) === file ? [file] : [file, ...withFoldersAbove(path.dirname(file))];

/** Makes the test of whether a path is one of `paths`, or lies in or above one. All are absolute. */
export function overlapping(paths: string[]): (file: string) => boolean {
  const [exact, above] = [new Set(paths), new Set(paths.flatMap(withFoldersAbove))];
  return (file) => above.has(file) || withFoldersAbove(file).some((folder) => exact.has(folder));
}

async function mergeBase(ref: string): Promise<string> {
  const found = await runProgram('git', ['merge-base', '--end-of-options', ref, 'HEAD']);
  if (found.ok) return found.stdout.trim();
  const isShallow = (await gitLine(['rev-parse', '--is-shallow-repository'], 'read the history')) === 'true';
  const said = found.stderr.trim().replace(/^(?:fatal|error): /, '');
  const step = isShallow
    ? 'The clone is shallow, so fetch the history of both: "git fetch --unshallow", or in GitHub Actions, fetch-depth: 0.'
    : 'Check the name; in CI, fetch the history of that branch first.';
  throw new FatalError(`git finds no merge base of ${ref} and HEAD${said && `: ${said}`}. ${step}`);
}

export async function changeSince(ref: string): Promise<GitChange> {
  const doing = `find what has changed since ${ref}`;
  const root = path.resolve(await gitLine(['rev-parse', '--show-toplevel'], doing));
  const listing = ['-z', '--no-renames', '--ignore-submodules=none'];
  const base = await mergeBase(ref);
  const [committed, uncommitted] = await Promise.all([
    gitItems(['diff-tree', '-r', '--name-only', ...listing, base, 'HEAD'], doing, { cwd: root }),
    gitItems(['status', '--porcelain', '--untracked-files=all', '--ignored=matching', ...listing], doing, { cwd: root }),
  ]);
  const listed = (isIgnored: boolean): string[] =>
    uncommitted.filter((line) => line.startsWith('!!') === isIgnored).map((line) => line.slice('XY '.length));
  const placed = (files: string[]): string[] => unique(files.map((file) => path.resolve(root, file)));
  return { ref, root, base, files: placed([...committed, ...listed(false)]), ignored: placed(listed(true)) };
}
