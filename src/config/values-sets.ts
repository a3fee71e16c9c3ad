import { InputError } from '../base/errors.js';
import { expandGlob } from '../base/glob.js';
import { readTextFile } from '../base/text-file.js';
import { mistakeAt } from './checked-yaml.js';
import { listOf, type Config } from './config-file.js';
import type { NamedValues } from './settings.js';

const CHART_PREFIX = '{chart}/';

/** `--values-set`: each file is a set of its own. */
export function setsFromGlobs(globs: string[]): NamedValues[] {
  return globs.flatMap((glob) => {
    const names = expandGlob('.', glob);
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
