import path from 'node:path';
import { validators } from '#compiled-schemas';
import { Minimatch } from 'minimatch';
import { remember } from '../base/collections.js';
import { context } from '../base/context.js';
import { isMap, mapStrings, type JsonMap } from '../base/json.js';
import { absolute, foldersUpward, kindOf, relativePath } from '../base/paths.js';
import type { FailOn, Severity } from '../base/severity.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { checkShape, readOwnYaml } from './checked-yaml.js';

const NAMES = ['.helm-lint-dns.yaml', '.helm-lint-dns.yml'];

type OneOrMore = string | string[];

export interface IgnoreEntry {
  rule?: OneOrMore;
  files?: OneOrMore;
  resource?: OneOrMore;
  reason?: string;
}

/** See schemas/config.json. Its paths and globs start at `folder`. */
export interface Config {
  file?: TextFile;
  folder: string;
  rules?: Record<string, Severity | 'off'>;
  ignore?: IgnoreEntry[];
  exclude?: OneOrMore;
  valuesSets?: Record<string, OneOrMore>;
  rulesDirs?: OneOrMore;
  namespace?: string;
  failOn?: FailOn;
  missingDependencies?: 'build' | 'update' | 'skip' | 'fail';
  chartsFrom?: OneOrMore;
  baseline?: string;
  domainKey?: string;
}

export const listOf = (value: OneOrMore | undefined): string[] => [value ?? []].flat();

const compiled = new WeakMap<Config, Map<string, Minimatch>>();

export function matchesGlob(config: Config, glob: string, text: string): boolean {
  const known = remember(compiled, config, () => new Map<string, Minimatch>());
  return remember(known, glob, () => new Minimatch(glob, { dot: true, nonegate: true })).match(text);
}

/** Whether a glob of the config names `file` or a folder that holds it. */
export function matchesPath(config: Config, globs: OneOrMore | undefined, file: string): boolean {
  const relative = relativePath(config.folder, absolute(file));
  return listOf(globs).some((written) => {
    const glob = written.replace(/^\.?\/|\/$/g, '');
    // `**` does not cross `..`, yet a config given by --config may lie beside the charts.
    const subject = glob.startsWith('**') ? relative.replace(/^(?:\.\.\/)+/, '') : relative;
    return [glob, `${glob}/**`].some((pattern) => matchesGlob(config, pattern, subject));
  });
}

/** A key with nothing after it is as good as absent, and a level is the same word in capitals. */
function tidied(written: JsonMap): JsonMap {
  return Object.fromEntries(
    Object.entries(written)
      .filter(([, value]) => value !== null)
      .map(([key, value]) => [key, key === 'rules' || key === 'failOn' ? mapStrings(value ?? null, lowerLevel) : value]),
  );
}

const lowerLevel = (word: string): string => word.replace(/^(?:error|warning|note|off|never)$/i, (level) => level.toLowerCase());

function readConfig(name: string): Config {
  const file = readTextFile(name, 'config file');
  const written = readOwnYaml(file);
  const settings = isMap(written) ? tidied(written) : written;
  checkShape(file, settings, validators.config);
  return { ...(settings as object), file, folder: path.dirname(absolute(name)) };
}

/** Where the config for a folder may lie, the nearest first. */
export const configPlaces = (folder: string): string[] =>
  foldersUpward(folder).flatMap((above) => NAMES.map((name) => path.join(above, name)));

/** Gives each chart its config: the one of `--config`, or the nearest above the chart. */
export class ConfigFinder {
  private readonly read = new Map<string, Config>();

  constructor(private readonly named?: string) {}

  for(folder: string): Config {
    const found = this.named ?? configPlaces(folder).find((place) => kindOf(place));
    return remember(this.read, found ?? '', () => (found ? readConfig(found) : { folder: context().cwd }));
  }
}
