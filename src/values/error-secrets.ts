import { hiding, secretsIn, withoutYamlQuotes, wordsIn } from '../base/secrets.js';
import { allFiles } from '../chart/chart.js';
import type { Program } from '../chart/program.js';
import type { ValuesSet } from './values-set.js';

/** Helm's error without the user's values and the chart's own passwords. A template's `fail` or a schema can quote any value. */
export function withoutValues(error: string, { loaded, defaults, markers }: Program, { layers, world }: ValuesSet): string {
  const files = allFiles(loaded.top);
  const isIn = (word: string, isCounted: (path: string) => boolean): boolean =>
    [world.releaseName, world.namespace].includes(word) ||
    files.some(([path, { data }]) => isCounted(path) && data.includes(word));
  const restored = (words: string[]): string[] => words.map((word) => markers.restore(word));
  const isCi = ({ file }: ValuesSet['layers'][number]): boolean => loaded.ciFiles.includes(file);
  const ofUser = layers.flatMap((layer) => (isCi(layer) ? [] : wordsIn(layer.values)));
  const ofChart = [defaults, ...layers.filter(isCi).map(({ values }) => values)].flatMap(secretsIn);
  // A short number is more likely a line's than a secret.
  const hideUsers = hiding(restored(ofUser), (word) => /^\d{1,5}$/.test(word) || isIn(word, () => true));
  const hideCharts = hiding(restored(ofChart), (word) => isIn(word, (path) => /(?:^|\/)(?:templates\/|Chart\.yaml$)/.test(path)));
  return hideCharts(hideUsers(withoutYamlQuotes(error)));
}
