import { realPath } from '../base/paths.js';
import { remember } from '../base/collections.js';
import type { TextFile } from '../base/text-file.js';
import { withFiles, type LoadedChart } from '../chart/chart.js';
import { applyEdits, type Edit } from './edits.js';
import { valuesFileOf } from './new-value.js';

/** New texts by `identityOf` their files. */
export type Texts = ReadonlyMap<string, string>;

const identities = new WeakMap<TextFile, string>();

/** The same for a file in every chart that reaches it, by a dependency or by a symlink. */
export const identityOf = (file: TextFile): string =>
  remember(identities, file, () => (file.disk ? realPath(file.disk) : file.name));

export const textsOf = (edits: Edit[]): Texts => new Map([...applyEdits(edits)].map(([file, text]) => [identityOf(file), text]));

/** The chart in memory, with these texts in place of its files'. */
export function editedChart(loaded: LoadedChart, texts: Texts): LoadedChart {
  const edited = (file: TextFile): TextFile => {
    const text = texts.get(identityOf(file));
    return text === undefined ? file : { ...file, data: Buffer.from(text) };
  };
  const top = withFiles(loaded.top, (files, chart) => {
    const values = valuesFileOf(chart);
    const all = texts.has(identityOf(values)) ? new Map([...files, ['values.yaml', values]]) : files;
    return new Map([...all].map(([inside, file]) => [inside, edited(file)]));
  });
  return { ...loaded, top };
}
