import path from 'node:path';
import { dump } from 'js-yaml';
import { InputError } from '../../base/errors.js';
import type { JsonMap } from '../../base/json.js';
import { textOf, type Position, type TextFile } from '../../base/text-file.js';
import type { LoadedChart } from '../../chart/chart.js';
import { fileLayer, layerWith, mergedValues } from '../layers.js';
import type { Release, ValuesLayer } from '../release.js';
import { outlineOf, spanOf, wholeFile, type ValueSite } from '../sites.js';
import { globOf } from '../tree.js';

const DEFAULTS_FILE = 'values.yaml';

export const valuesFileOf = (name: string, values: JsonMap): TextFile => ({
  name,
  data: Buffer.from(dump(values, { lineWidth: -1, noRefs: true, skipInvalid: true })),
  encoding: 'utf8',
});

/** Its layers, with the values files that it names inside the chart. */
function allLayers({ chartFiles = [], layers }: Release, { top }: LoadedChart): ValuesLayer[] {
  const named = new Set(chartFiles.map(({ name }) => path.posix.normalize(name)));
  const inChart = chartFiles.map(({ name, mayBeMissing, above }) => {
    const [exact, glob] = [path.posix.normalize(name), globOf(name)];
    const files = [...top.files].filter(([inside]) => inside === exact || (!named.has(inside) && glob.match(inside)));
    if (!files.length && !mayBeMissing) throw new InputError(`The chart has no values file ${name}.\nCorrect the name.`);
    return { above, own: files.map(([, file]) => fileLayer(file)) };
  });
  return [[], ...layers.map((layer) => [layer])].flatMap((under, count) => [
    ...under,
    ...inChart.flatMap(({ above, own }) => (above === count ? own : [])),
  ]);
}

/** All of a release's values as one file for Helm, and the way from a place in that file back to git. */
export class ReleaseValues {
  readonly values: JsonMap;
  readonly file: TextFile;
  /** The chart as the release installs it. */
  readonly loaded: LoadedChart;
  private readonly layers: ValuesLayer[];

  constructor(
    private readonly release: Release,
    chart: LoadedChart,
  ) {
    const all = allLayers(release, chart);
    const defaults = chart.top.files.get(DEFAULTS_FILE);
    // Most lists of values files begin with the chart's own, which then stays what it is.
    const keepsDefaults = !release.dropsDefaults || !defaults || all[0]?.trace([]).file.name === defaults.name;
    this.layers = release.dropsDefaults && defaults && keepsDefaults ? all.slice(1) : all;
    const files = new Map([...chart.top.files].filter(([inside]) => inside !== DEFAULTS_FILE));
    this.loaded = keepsDefaults ? chart : { ...chart, top: { ...chart.top, files } };
    this.values = mergedValues(this.layers);
    this.file = valuesFileOf(`the values of ${release.namespace}/${release.name}`, this.values);
  }

  /** Where git has what stands at `position` of the file. */
  inGit({ offset, length }: Position): { site: ValueSite; position: Position; isSecret: boolean } {
    const entry = outlineOf(wholeFile(this.file))[0]?.findLast(({ site }) => site.offset <= offset && offset < site.end);
    const layer = entry && layerWith(this.layers, entry.path);
    if (!entry || !layer) return { site: this.release.site, position: spanOf(this.release.site), isSecret: false };
    const site = layer.trace(entry.path);
    const written = textOf(this.file);
    const text = offset >= entry.site.start && entry.text !== undefined ? written.slice(offset, offset + length) : '';
    const earlier = text ? written.slice(entry.site.start, offset).split(text).length - 1 : 0;
    return { site, position: spanOf(site, text, earlier), isSecret: Boolean(layer.isSecret) };
  }
}
