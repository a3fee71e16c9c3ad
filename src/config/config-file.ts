import path from 'node:path';
import { validators } from '#compiled-schemas';
import { minimatch } from 'minimatch';
import { remember } from '../base/collections.js';
import { context } from '../base/context.js';
import { isMap } from '../base/json.js';
import { absolute, foldersUpward, relativePath, statOf } from '../base/paths.js';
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

/** Whether a glob of the config names `file` or a folder that holds it. */
export function matchesPath(config: Config, globs: OneOrMore | undefined, file: string): boolean {
  const relative = relativePath(config.folder, absolute(file));
  return listOf(globs).some((written) => {
    const glob = written.replace(/^\.?\/|\/$/g, '');
    // `**` does not cross `..`, yet a config given by --config may lie beside the charts.
    const subject = glob.startsWith('**') ? relative.replace(/^(?:\.\.\/)+/, '') : relative;
    return [glob, `${glob}/**`].some((pattern) => minimatch(subject, pattern, { dot: true, nonegate: true }));
  });
}

function readConfig(name: string): Config {
  const file = readTextFile(name, 'config file');
  const written = readOwnYaml(file);
  // A key with nothing after it is as good as absent.
  const settings = isMap(written) ? Object.fromEntries(Object.entries(written).filter(([, value]) => value !== null)) : written;
  checkShape(file, settings, validators.config);
  return { ...(settings as object), file, folder: path.dirname(absolute(name)) };
}

/** Gives each chart its config: the one of `--config`, or the nearest above the chart. */
export class ConfigFinder {
  private readonly read = new Map<string, Config>();

  constructor(private readonly named?: string) {}

  for(folder: string): Config {
    const candidates = foldersUpward(folder).flatMap((above) => NAMES.map((name) => path.join(above, name)));
    const found = this.named ?? candidates.find((candidate) => statOf(candidate)?.isFile());
    return remember(this.read, found ?? '', () => (found ? readConfig(found) : { folder: context().cwd }));
  }
}
