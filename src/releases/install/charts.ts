import { remember } from '../../base/collections.js';
import { InputError } from '../../base/errors.js';
import { displayPath, statOf } from '../../base/paths.js';
import type { LoadedChart } from '../../chart/chart.js';
import type { ChartRequest } from '../../chart/downloads.js';
import { loadChart } from '../../chart/load.js';
import type { ChartSupply } from '../../chart/supply.js';
import type { ChartSource } from '../release.js';

function requestFor(source: ChartSource): ChartRequest {
  const { name, version } = source;
  if (source.kind !== 'remote') return { name, version };
  const { url, digest, plainHttp } = source;
  return { name, version, digest, plainHttp, repository: url.startsWith('oci://') ? url.replace(/\/[^/]*$/, '') : url };
}

/** Loads each chart once, however many releases install it. */
export class ReleaseCharts {
  private readonly loaded = new Map<string, Promise<LoadedChart>>();

  constructor(private readonly supply: ChartSupply) {}

  load(source: ChartSource): Promise<LoadedChart> {
    return remember(this.loaded, JSON.stringify(source), () => this.read(source));
  }

  private async read(source: ChartSource): Promise<LoadedChart> {
    const { supply } = this;
    if (source.kind === 'local') {
      const { path } = source;
      return loadChart(supply, { kind: statOf(path)?.isFile() ? 'archive' : 'folder', path, label: displayPath(path) });
    }
    const request = requestFor(source);
    if (source.kind === 'unknown' && !(await supply.onDisk(request)).length)
      throw new InputError(`${source.reason}${source.name && ' You can put the chart in a folder of --charts-from.'}`);
    const { location, version, from } = await supply.find(request);
    const loaded = await loadChart(supply, location);
    return location.kind === 'remote' ? loaded : { ...loaded, taken: [{ name: source.name, version, from }, ...loaded.taken] };
  }
}
