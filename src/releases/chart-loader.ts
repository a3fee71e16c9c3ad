import { remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { kindOf } from '../base/paths.js';
import { withFiles, type Chart, type LoadedChart } from '../chart/chart.js';
import type { ChartRequest } from '../chart/downloads.js';
import { loadChart } from '../chart/load.js';
import type { ChartSupply } from '../chart/supply.js';
import { messageOf, UNKNOWN, type ChartSource } from './release.js';
import { Snapshot } from './tree.js';

function requestFor(source: ChartSource): ChartRequest {
  const { name, version } = source;
  if (source.kind !== 'remote') return { name, version };
  const { url, digest, plainHttp } = source;
  return { name, version, digest, plainHttp, repository: url.startsWith('oci://') ? url.replace(/\/[^/]*$/, '') : url };
}

const below = (chart: Chart, folder: string): Chart => ({
  ...chart,
  folder: folder + chart.folder,
  subcharts: chart.subcharts.map((subchart) => below(subchart, folder)),
});

/** With one more dependency, as Helmfile declares it. */
function withSubchart(parent: LoadedChart, added: LoadedChart, alias: string): LoadedChart {
  const { top } = parent;
  const { name, metadata } = added.top;
  const entry = { name, version: metadata.version, alias: alias || undefined, condition: `${alias || name}.enabled` };
  const dependencies = [...top.dependencies, entry];
  const inside = top.files.has('requirements.yaml') ? 'requirements.yaml' : 'Chart.yaml';
  const data = Buffer.from(JSON.stringify({ ...(inside === 'Chart.yaml' && top.metadata), dependencies }));
  const files = new Map([...top.files].map(([key, file]) => [key, key === inside ? { ...file, data } : file]));
  const origin = added.location.kind === 'folder' ? 'sibling' : 'packaged';
  const subchart: Chart = { ...below(added.top, `charts/added-${top.subcharts.length}/`), origin };
  return {
    ...parent,
    top: { ...top, dependencies, files, subcharts: [...top.subcharts, subchart] },
    taken: [...parent.taken, ...added.taken],
    unmet: [...parent.unmet, ...added.unmet.map((unmet) => ({ ...unmet, of: unmet.of ?? added.location.label }))],
  };
}

/** Loads each chart once, however many releases install it. */
export class ReleaseCharts {
  private readonly loaded = new Map<string, Promise<LoadedChart>>();

  constructor(private readonly supply: ChartSupply) {}

  async load({ added = [], ...source }: ChartSource): Promise<LoadedChart> {
    let chart = await remember(this.loaded, JSON.stringify(source), () => this.read(source));
    for (const { alias, chart: subchart } of added) chart = withSubchart(chart, await this.load(subchart), alias);
    return chart;
  }

  private async read(source: ChartSource): Promise<LoadedChart> {
    const { supply } = this;
    if (source.kind === 'local') {
      const { path, checkout } = source;
      const label = checkout.nameOf(checkout.inside(path));
      const loaded = await loadChart(supply, { kind: kindOf(path) === 'file' ? 'archive' : 'folder', path, label });
      if (!(checkout instanceof Snapshot)) return loaded;
      const top = withFiles(loaded.top, (files) => new Map([...files].map(([inside, file]) => [inside, checkout.shown(file)])));
      return { ...loaded, top, taken: [{ name: top.name, version: asText(top.metadata.version), from: label }, ...loaded.taken] };
    }
    const request = requestFor(source);
    if (JSON.stringify(request).includes(UNKNOWN))
      throw new InputError(
        'Its chart is chosen by a variable that git does not have.\nAdd another --releases for a file that sets it.',
      );
    if (source.kind === 'unknown' && !(await supply.onDisk(request)).length) throw new InputError(source.reason);
    const { location, ...found } = await supply.find(request).catch((error: unknown) => {
      const reason = messageOf(error);
      throw new InputError(
        reason.includes('--charts-from') ? reason : `${reason} Or put the charts in a folder of --charts-from.`,
      );
    });
    const loaded = await loadChart(supply, location);
    return location.kind === 'remote' ? loaded : { ...loaded, taken: [{ name: source.name, ...found }, ...loaded.taken] };
  }
}
