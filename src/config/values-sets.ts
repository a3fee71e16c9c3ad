import { readdirSync } from 'node:fs';
import path from 'node:path';
import { Minimatch } from 'minimatch';
import { InputError } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { absolute, statOf } from '../base/paths.js';
import { readTextFile } from '../base/text-file.js';
import { compareText } from '../base/text.js';
import { mistakeAt } from './checked-yaml.js';
import { listOf, type Config } from './config-file.js';
import type { NamedValues } from './settings.js';

const CHART_PREFIX = '{chart}/';

/** The files that a glob names from `base`, in byte order. A file that exists is never read as a pattern. */
function expandGlob(base: string, glob: string): string[] {
  if (statOf(path.resolve(base, glob))?.isFile()) return [path.resolve(base, glob)];
  const steps = glob.split('/');
  const firstMagic = steps.findIndex((step) => /[*?[{]/.test(step));
  if (firstMagic < 0) return [];
  const root = path.resolve(
    base,
    steps
      .slice(0, firstMagic)
      .map((step) => `${step}/`)
      .join(''),
  );
  const pattern = new Minimatch(steps.slice(firstMagic).join('/'), { nonegate: true, nocomment: true });
  const below = (folder: string, depth: number): string[] =>
    readdirSync(path.join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const name = folder + entry.name;
      if (entry.isDirectory()) return depth < LIMITS.folderDepth && pattern.match(name, true) ? below(`${name}/`, depth + 1) : [];
      return pattern.match(name) ? [path.join(root, name)] : [];
    });
  return statOf(root)?.isDirectory() ? below('', 0).sort(compareText) : [];
}

/** `--values-set`: each file is a set of its own. */
export function setsFromGlobs(globs: string[]): NamedValues[] {
  return globs.flatMap((glob) => {
    const names = expandGlob(absolute('.'), glob);
    if (!names.length)
      throw new InputError(`--values-set ${glob} matches no file. Check the pattern, which starts at the working directory.`);
    return names.map((name) => readTextFile(name, 'values file')).map((file) => ({ name: file.name, files: [file] }));
  });
}

/** The config's sets. One that names a `{chart}/` file is only for the charts that have it. */
export function setsFromConfig(config: Config, chartFolder: string | undefined): NamedValues[] {
  return Object.entries(config.valuesSets ?? {}).flatMap(([name, written]) => {
    const matches = listOf(written).map((glob) => {
      if (glob.startsWith(CHART_PREFIX)) return chartFolder ? expandGlob(chartFolder, glob.slice(CHART_PREFIX.length)) : [];
      const names = expandGlob(config.folder, glob);
      if (names.length || !config.file) return names;
      throw mistakeAt(
        config.file,
        ['valuesSets', name],
        `${glob} matches no file. Paths start at the config file's folder, or with ${CHART_PREFIX} at each chart.`,
      );
    });
    return matches.every((names) => names.length)
      ? [{ name, files: matches.flat().map((file) => readTextFile(file, 'values file')) }]
      : [];
  });
}
