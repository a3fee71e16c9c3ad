import { getIn } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { withFiles, type LoadedChart } from '../chart/chart.js';
import type { Program } from '../chart/program.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import type { ValuesSet } from '../values/values-set.js';
import { applyEdits, type Edit } from './edits.js';
import { valuesFileOf } from './new-value.js';
import type { Repair } from './plan.js';

/** The chart in memory, with the edits made. */
export function editedChart(loaded: LoadedChart, edits: Edit[]): LoadedChart {
  const texts = applyEdits(edits);
  const edited = (file: TextFile): TextFile => (texts.has(file) ? { ...file, data: Buffer.from(texts.get(file) ?? '') } : file);
  const top = withFiles(loaded.top, (files, chart) => {
    const all = texts.has(valuesFileOf(chart)) ? new Map([...files, ['values.yaml', valuesFileOf(chart)]]) : files;
    return new Map([...all].map(([inside, file]) => [inside, edited(file)]));
  });
  return { ...loaded, top };
}

/** The domains other than the default that a set, and not the chart itself, gives the values that a repair reads. */
function domainsChosen({ defaults, markers }: Program, { world }: ValuesSet, { reads }: Repair): string[] {
  return reads.flatMap(({ path }) => {
    const value = getIn(world.values, path);
    if (typeof value !== 'string' || value === getIn(defaults, path)) return [];
    const domain = markers.restore(value).replace(/^\.?(?:svc\.)?|\.$/g, '');
    return domain && domain !== DEFAULT_DOMAIN ? [domain] : [];
  });
}

/**
 * What the repaired chart may render as under a set, each as edits of the untouched one. Where the set chooses a domain, that is the
 * chart with this domain typed over the literals. Of two values that an edit reads, we do not know which wins, or whether a default does.
 */
export function intendedEdits(program: Program, set: ValuesSet, repairs: Repair[]): Edit[][] {
  const typedOver = (pick: 0 | -1): Edit[] =>
    repairs.flatMap((repair) => {
      const { literal } = repair;
      const domain = domainsChosen(program, set, repair).at(pick);
      if (!literal?.file || !domain) return [];
      const { file, offset, text } = literal;
      const dotted = domain.split('.').join(text.slice('cluster'.length, -'local'.length));
      return [
        { file, start: offset, end: offset + text.length, text: text === text.toUpperCase() ? dotted.toUpperCase() : dotted },
      ];
    });
  const [first, last] = [typedOver(0), typedOver(-1)];
  const isAlike = first.every(({ text }, index) => text === last[index]?.text);
  return [...(first.length ? [first] : []), ...(isAlike ? [] : [last]), []];
}
