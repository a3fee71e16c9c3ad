import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { errorCode, FatalError, InputError } from '../base/errors.js';
import type { JsonMap } from '../base/json.js';
import { isInside, statOf } from '../base/paths.js';
import type { ChartLocation } from '../chart/chart.js';
import { requestOf } from '../chart/dependencies.js';
import { metadataIn, siblingFolder } from '../chart/metadata.js';
import { shelfBeside, type ChartSupply } from '../chart/supply.js';
import { meetsRange } from '../chart/versions.js';

function git(args: string[], advice: string, cwd?: string): string {
  try {
    return execFileSync('git', args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'], maxBuffer: 1 << 28 });
  } catch (error) {
    throw new FatalError(errorCode(error) === 'ENOENT' ? '--changed-since needs git. Put it on the PATH.' : advice);
  }
}

/** The absolute paths that differ from the merge base with `ref`, uncommitted and untracked ones included. */
export function changedFiles(ref: string): string[] {
  const root = git(
    ['rev-parse', '--show-toplevel'],
    '--changed-since works only inside a git repository. Run it from one.',
  ).replace(/\r?\n$/, '');
  const advice = `git finds no merge base of ${ref} and HEAD. Check the name; in CI, fetch the history first (fetch-depth: 0).`;
  const base = git(['merge-base', '--end-of-options', ref, 'HEAD'], advice).trim();
  const listings = [
    ['diff', '--name-only', '--no-renames', '-z', base, '--'],
    ['ls-files', '--others', '--exclude-standard', '-z'],
  ];
  return listings
    .flatMap((args) => git(args, advice, root).split('\0'))
    .filter(Boolean)
    .map((file) => path.join(root, file));
}

async function sourcesOf(supply: ChartSupply, folder: string, dependency: JsonMap): Promise<string[]> {
  const sibling = siblingFolder(folder, dependency);
  if (sibling) return [sibling];
  const request = requestOf(dependency);
  const named = await supply.onDisk(request, shelfBeside(folder));
  return named.filter(({ version }) => meetsRange(request.version, version)).map(({ location }) => location.path);
}

/** Whether one of `files` lies in the chart, or in a chart on disk that it depends on. */
export async function isAffected(supply: ChartSupply, chart: ChartLocation, files: string[]): Promise<boolean> {
  if (chart.kind === 'remote') return true;
  const folders = new Set([realpathSync(chart.path)]);
  for (const folder of folders) {
    if (files.some((file) => isInside(folder, file))) return true;
    try {
      for (const dependency of (await metadataIn(supply.helm, folder))?.dependencies ?? []) {
        for (const source of await sourcesOf(supply, folder, dependency))
          folders.add(statOf(source) ? realpathSync(source) : source);
      }
    } catch (error) {
      // Its dependencies cannot be known, so let the check report it.
      if (error instanceof InputError) return true;
      throw error;
    }
  }
  return false;
}
