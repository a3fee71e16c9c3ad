import { lazy } from '../base/collections.js';
import type { Json } from '../base/json.js';
import { hiding, MASK, secretsIn, wordsIn, type Redact } from '../base/secrets.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';
import { allFiles, type Chart } from '../chart/chart.js';
import { applySetFlag } from '../config/set-flags.js';
import type { SetFlag, Settings } from '../config/settings.js';

export { hiding, type Redact };

/** Exploring restates a whole list to change one item, and the set's name and `reproduce` then hold that list. */
const RESTATED_LIST = /=\[.*\]/g;
const JSON_STRING = /"(?:[^"\\]|\\.)*"/g;

function wordsOfFlag({ flag, file, key }: SetFlag): string[] {
  const text = textOf(file);
  if (key !== undefined) return wordsIn(text);
  // Helm quotes a piece that it cannot parse.
  const isSplit = flag !== '--set-json' && flag !== '--set-literal';
  return [...wordsIn(applySetFlag({}, flag, text)), ...(isSplit ? text.split(',').filter((piece) => !piece.includes('=')) : [])];
}

function valuesOf(file: TextFile): Json {
  try {
    return readYaml(textOf(file)) ?? null;
  } catch {
    return null;
  }
}

/**
 * Hides what may be the user's secret: all that came by `--set` or was decrypted, and the passwords in values files.
 * A word that the chart itself holds is none.
 */
export function redactor(settings: Settings, chart: Chart): Redact {
  const { setFlags, valuesFiles, valuesSets, clusterDomain, releaseName, namespace } = settings;
  const files = [...valuesFiles, ...valuesSets.flatMap((set) => set.files)];
  const chartFiles = lazy(() => allFiles(chart).filter(([, { name }]) => !files.some((file) => file.name === name)));
  const isPublic = (word: string): boolean =>
    [clusterDomain, releaseName, namespace].includes(word) || chartFiles().some(([, { data }]) => data.includes(word));
  const trees = lazy(() => files.map((file) => ({ file, values: valuesOf(file) })));
  const hide = lazy(() => {
    const ofFiles = trees().flatMap(({ file, values }) => (file.isSecret ? wordsIn(values) : secretsIn(values)));
    return hiding([...setFlags.flatMap(wordsOfFlag), ...ofFiles], isPublic);
  });
  const written = lazy(() => new Set(trees().flatMap(({ values }) => wordsIn(values).map((word) => JSON.stringify(word)))));
  const hideItem = (quoted: string): string => (written().has(quoted) && !isPublic(quoted.slice(1, -1)) ? `"${MASK}"` : quoted);
  return (text) => hide()(text.replace(RESTATED_LIST, (list) => list.replace(JSON_STRING, hideItem)));
}
