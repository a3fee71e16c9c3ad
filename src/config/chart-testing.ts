import { homedir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { context } from '../base/context.js';
import { InputError } from '../base/errors.js';
import { asText, isMap, type Json } from '../base/json.js';
import { absolute, displayPath, kindOf } from '../base/paths.js';
import { readTextFile } from '../base/text-file.js';
import { mistakeAt, readOwnYaml } from './checked-yaml.js';

export interface ChartTestingConfig {
  /** Where its `chart-dirs` are set, for messages. */
  file: string;
  chartDirs: string[];
  charts: string[];
  excludedCharts: string[];
  excludeDeprecated: boolean;
}

/** What `helm-lint-extra-args` says of a render, under the names of our own options. */
export interface LintArguments {
  values: string[];
  set: string[];
  setString: string[];
  setJson: string[];
  setFile: string[];
  setLiteral: string[];
  kubeVersion?: string;
  skipSchemaValidation: boolean;
}

const SELECTING = ['chart-dirs', 'charts', 'excluded-charts', 'exclude-deprecated'];

const variableFor = (key: string): string => `CT_${key.toUpperCase().replaceAll('-', '_')}`;

/** The files that `ct` takes its config from. The first that exists wins. */
export function chartTestingPlaces(): string[] {
  const { CT_CONFIG_DIR, HOME } = context().env;
  const usual = ['.', '.ct', path.join(HOME || homedir(), '.ct'), '/usr/local/etc/ct', '/etc/ct'];
  const folders = CT_CONFIG_DIR === undefined ? usual : [CT_CONFIG_DIR].filter(Boolean);
  return folders.flatMap((folder) => ['json', 'toml', 'yaml', 'yml'].map((type) => path.join(folder, `ct.${type}`)));
}

/** The settings of `ct`: a CT_* variable, or else the key of its file, in any case. */
class CtSettings {
  readonly file?: string;
  private readonly written = new Map<string, Json | undefined>();

  constructor() {
    const found = chartTestingPlaces().find((place) => kindOf(place));
    if (!found) return;
    this.file = displayPath(found);
    if (found.endsWith('.toml'))
      throw new InputError(
        `${this.file} is TOML, which only ct reads. Write it as ct.yaml, or name the charts on the command line.`,
      );
    const file = readTextFile(found, 'chart-testing config');
    const settings = readOwnYaml(file);
    if (!isMap(settings))
      throw mistakeAt(
        file,
        [],
        'the file must be a map of chart-testing settings. Correct it, or name the charts on the command line.',
      );
    for (const [key, value] of Object.entries(settings)) this.written.set(key.toLowerCase(), value);
  }

  get(key: string): Json | undefined {
    return context().env[variableFor(key)] || this.written.get(key);
  }

  list(key: string): string[] {
    const value = this.get(key);
    return (Array.isArray(value) ? value.map(asText) : asText(value).split(',')).map((item) => item.trim()).filter(Boolean);
  }

  sourceOf(key: string): string {
    return context().env[variableFor(key)] ? variableFor(key) : (this.file ?? 'ct');
  }

  get chartDirs(): string[] {
    return this.list('chart-dirs').length ? this.list('chart-dirs') : ['charts'];
  }
}

/** Which charts `ct` would take from the working directory, if it is set up there. */
export function findChartTestingConfig(): ChartTestingConfig | undefined {
  const settings = new CtSettings();
  if (!settings.file && !SELECTING.some((key) => settings.get(key))) return undefined;
  const [file, charts] = [settings.sourceOf('chart-dirs'), settings.list('charts')];
  const missing = charts.length ? undefined : settings.list('chart-dirs').find((folder) => kindOf(folder) !== 'folder');
  if (missing !== undefined)
    throw new InputError(
      `There is no folder ${missing}, which ${file} names as one of the chart-dirs. Correct it, or name the charts.`,
    );
  return {
    file,
    chartDirs: settings.chartDirs,
    charts,
    excludedCharts: settings.list('excluded-charts'),
    excludeDeprecated: /^(?:1|t|true|y|yes|on)$/i.test(String(settings.get('exclude-deprecated'))),
  };
}

/** The arguments that `ct lint` gives Helm besides each ci file, and the charts that it gives them for. */
export function chartTestingArguments(): { args: LintArguments; isFor: (chartFolder: string) => boolean } | undefined {
  let settings: CtSettings;
  try {
    settings = new CtSettings();
  } catch (error) {
    // `ct` too goes on without a file that it cannot read.
    if (error instanceof InputError) return undefined;
    throw error;
  }
  // It splits at spaces, and knows no quotes.
  const words = asText(settings.get('helm-lint-extra-args')).match(/\S+/g);
  if (!words) return undefined;
  const list = { type: 'string', multiple: true } as const;
  const { values: given } = parseArgs({
    args: words.map((word) => word.replace(/^-f=/, '--values=')),
    strict: false,
    options: {
      values: { ...list, short: 'f' },
      ...Object.fromEntries(
        ['set', 'set-string', 'set-json', 'set-file', 'set-literal', 'kube-version'].map((name) => [name, list]),
      ),
    },
  });
  const texts = (name: string): string[] =>
    [(given as Record<string, unknown>)[name]].flat().filter((each) => typeof each === 'string');
  const [charts, parents] = [settings.list('charts').map(absolute), settings.chartDirs.map(absolute)];
  return {
    args: {
      values: texts('values').flatMap((names) => names.split(',')),
      set: texts('set'),
      setString: texts('set-string'),
      setJson: texts('set-json'),
      setFile: texts('set-file'),
      setLiteral: texts('set-literal'),
      kubeVersion: texts('kube-version').at(-1),
      skipSchemaValidation: words.some((word) => /^--skip-schema-validation(?:=true)?$/.test(word)),
    },
    isFor: (folder) => charts.includes(absolute(folder)) || parents.includes(path.dirname(absolute(folder))),
  };
}
