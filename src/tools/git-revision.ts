import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../base/errors.js';
import { runProgram, type ProgramResult } from './program.js';
import type { Scratch } from './scratch.js';

const SYMLINK = '120000';

/** A partial clone would fetch what it lacks, and a hook's environment names another repository. */
const LOCAL_ONLY = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none', GIT_DIR: undefined, GIT_WORK_TREE: undefined };

export const gitIn = (root: string, args: string[], input?: string): Promise<ProgramResult> =>
  runProgram('git', args, { cwd: root, env: LOCAL_ONLY, input });

/** The files of a commit in a new scratch folder, as git stores them: no filter runs, and submodules are left out. */
export async function writeRevision(scratch: Scratch, root: string, commit: string): Promise<string> {
  const git = async (args: string[], input?: string): Promise<Buffer> => {
    const result = await gitIn(root, args, input);
    if (!result.ok) throw new InputError(`git cannot read the commit ${commit}: ${result.reason}`);
    return result.bytes;
  };
  const listing = (await git(['ls-tree', '-r', '-z', '--full-tree', commit])).toString();
  const blobs = [...listing.matchAll(/(\d+) blob (\w+)\t([^\0]+)/g)]
    .map(([, mode, id, name = '']) => ({ mode, id, name }))
    .filter(({ name }) => !name.split(/[\\/]/).includes('..'));
  const stream = await git(['cat-file', '--batch'], blobs.map(({ id }) => `${id}\n`).join(''));
  let at = 0;
  const entries = blobs.map((blob) => {
    const start = stream.indexOf('\n', at) + 1;
    const size = Number(stream.toString('latin1', at, start).split(' ')[2]);
    if (Number.isNaN(size))
      throw new InputError(`This partial clone lacks files of the commit ${commit}.\nClone it without --filter.`);
    at = start + size + 1;
    return { ...blob, data: stream.subarray(start, start + size) };
  });
  const folder = scratch.folder(entries.filter(({ mode }) => mode !== SYMLINK).map(({ name, data }) => [name, data])).root;
  const links = entries.filter(({ mode }) => mode === SYMLINK).map(({ name, data }) => ({ link: path.join(folder, name), data }));
  // All folders first, so that nothing is made through a link.
  for (const { link } of links) mkdirSync(path.dirname(link), { recursive: true });
  for (const { link, data } of links) symlinkSync(data, link);
  return folder;
}
