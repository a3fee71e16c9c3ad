import { homedir } from 'node:os';
import path from 'node:path';
import { asText, isMap } from '../base/json.js';
import { statOf } from '../base/paths.js';
import { readTextFile } from '../base/text-file.js';
import { mistakeAt, readOwnYaml } from './checked-yaml.js';

export interface ChartTestingConfig {
  file: string;
  chartDirs: string[];
  charts: string[];
  excludedCharts: string[];
  excludeDeprecated: boolean;
}

/** The config that `ct` would read from the working directory, with its CT_* overrides. */
export function findChartTestingConfig(env: NodeJS.ProcessEnv): ChartTestingConfig | undefined {
  const folders = env.CT_CONFIG_DIR
    ? [env.CT_CONFIG_DIR]
    : ['.', '.ct', path.join(homedir(), '.ct'), '/usr/local/etc/ct', '/etc/ct'];
  const candidates = folders.flatMap((folder) => ['ct.json', 'ct.yaml', 'ct.yml'].map((name) => path.join(folder, name)));
  const found = candidates.find((candidate) => statOf(candidate)?.isFile());
  if (!found) return undefined;
  const file = readTextFile(found, 'chart-testing config');
  const settings = readOwnYaml(file);
  if (!isMap(settings))
    throw mistakeAt(
      file,
      [],
      'the file must be a map of chart-testing settings. Correct it, or name the charts on the command line.',
    );
  const list = (key: string): string[] => {
    const value = env[`CT_${key.toUpperCase().replace('-', '_')}`] || settings[key];
    return (Array.isArray(value) ? value.map(asText) : asText(value).split(',')).map((item) => item.trim()).filter(Boolean);
  };
  const chartDirs = list('chart-dirs');
  return {
    file: file.name,
    chartDirs: chartDirs.length ? chartDirs : ['charts'],
    charts: list('charts'),
    excludedCharts: list('excluded-charts'),
    excludeDeprecated: /^(?:1|t|true|y|yes|on)$/i.test(env.CT_EXCLUDE_DEPRECATED || String(settings['exclude-deprecated'])),
  };
}
