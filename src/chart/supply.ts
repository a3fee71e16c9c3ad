import path from 'node:path';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { kindOf } from '../base/paths.js';
import { unique } from '../base/text.js';
import { shownUrl } from '../tools/credentials.js';
import type { Helm } from '../tools/helm.js';
import type { ChartLocation } from './chart.js';
import type { ChartRequest, Downloads } from './downloads.js';
import type { LocalChart, LocalCharts, Shelf } from './local-charts.js';
import { meetsRange, newest } from '../base/versions.js';

export interface FoundChart {
  location: ChartLocation;
  version: string;
  /** For the report: a path, or an address. */
  from: string;
  remark?: string;
}

export interface SupplyOptions {
  chartsFrom: string[];
  /** Whether to download the dependencies that are not on disk, and by Chart.lock or by their ranges. */
  download?: 'build' | 'update';
}

const CHARTS_FROM_DEPTH = 6;

export const describeRequest = ({ name, version }: ChartRequest): string => (version ? `${name} ${version}` : name);

/** The folder around a chart, unless that is outside its repository. */
export const shelfBeside = (chartFolder: string): Shelf[] =>
  kindOf(path.join(chartFolder, '.git')) ? [] : [{ folder: path.dirname(chartFolder), depth: 1 }];

export const asFound = ({ location, version }: LocalChart): FoundChart => ({ location, version, from: location.label });

/** Where the charts that are asked for by name come from: the disk, the cache, or a download. */
export class ChartSupply {
  constructor(
    readonly helm: Helm,
    readonly downloads: Downloads,
    readonly local: LocalCharts,
    readonly options: SupplyOptions,
  ) {}

  /** A release's chart. */
  async find(request: ChartRequest): Promise<FoundChart> {
    const candidates = await this.onDisk(request);
    const local = newest(candidates.filter(({ version }) => meetsRange(request.version ?? '', version)));
    const found = local ? asFound(local) : request.repository && (await this.download(request));
    if (found) return found;
    const others = unique(candidates.map(({ version }) => version)).join(', ');
    const [cause, step] = request.repository
      ? ['is not in the cache, and --offline forbids a download', 'Run once without --offline, or put']
      : ['has no repository to download it from', 'Put'];
    throw new InputError(
      `The chart ${describeRequest(request)} ${cause}${others && `; --charts-from has only ${others}`}.\n${step} the charts in a folder of --charts-from.`,
    );
  }

  /** The charts of that name, in any version, in the folders of `--charts-from` and on the shelves given. */
  async onDisk({ name, repository }: ChartRequest, shelves: Shelf[] = []): Promise<LocalChart[]> {
    const named = await this.local.named(name, [
      ...this.options.chartsFrom.map((folder) => ({ folder, depth: CHARTS_FROM_DEPTH })),
      ...shelves,
    ]);
    // A wrapper is often named after the chart that it wraps.
    return named.filter(
      ({ dependencies }) => !dependencies.some((entry) => entry.name === name && asText(entry.repository) === repository),
    );
  }

  /** Nothing, if it is not in the cache and the run is offline. */
  async download(request: ChartRequest): Promise<FoundChart | undefined> {
    const download = await this.downloads.get(request);
    if (!download) return undefined;
    const { remote, version, isCached, remark } = download;
    const source = shownUrl(request.repository ?? '');
    const location = { kind: 'remote', remote, label: `${request.name}-${version}.tgz` } as const;
    return { location, version, from: isCached ? `${source} (cached)` : source, remark };
  }
}
