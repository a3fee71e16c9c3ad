import path from 'node:path';
import { InputError } from '../base/errors.js';
import { asText, type JsonMap } from '../base/json.js';
import { displayPath, kindOf, realPath } from '../base/paths.js';
import { meetsRange, newest } from '../base/versions.js';
import type { Chart, TakenChart, UnmetDependency } from './chart.js';
import type { ChartRequest } from './downloads.js';
import type { Shelf } from './local-charts.js';
import { checkDigest, lockOf, outOfStep } from './lock.js';
import { siblingFolder } from './metadata.js';
import { asFound, describeRequest, shelfBeside, type ChartSupply, type FoundChart } from './supply.js';

export const requestOf = ({
  name,
  version,
  repository,
}: JsonMap): Required<Pick<ChartRequest, 'name' | 'version' | 'repository'>> => ({
  name: asText(name),
  version: asText(version),
  repository: asText(repository),
});

const isRemote = ({ repository }: ChartRequest): boolean => Boolean(repository && !repository.startsWith('file://'));

const hasChart = (folder: string | undefined): folder is string => Boolean(folder && kindOf(path.join(folder, 'Chart.yaml')));

export interface Dependent {
  chart: Chart;
  label: string;
  /** Its folder, unless it is in an archive. */
  disk?: string;
  /** The real paths of it and of the charts above it. */
  above: string[];
}

/** The folder that a dependency of this name is packed from: the one that it names, or else its namesake beside the chart. */
export function sourceFolder({ chart, disk, above }: Dependent, name: string): { folder: string; isNamed: boolean } | undefined {
  if (!disk) return undefined;
  const named = chart.dependencies.flatMap((entry) => (entry.name === name && siblingFolder(disk, entry)) || []);
  const candidates = named.length ? named : shelfBeside(disk).map(({ folder }) => path.join(folder, path.basename(name)));
  const folder = candidates.find((each) => hasChart(each) && !above.includes(realPath(each)));
  return folder ? { folder, isNamed: named.length > 0 } : undefined;
}

/** Finds the dependencies that a chart declares and its charts/ folder lacks. */
export class DependencyFinder {
  readonly taken: TakenChart[] = [];
  readonly unmet: UnmetDependency[] = [];

  constructor(private readonly supply: ChartSupply) {}

  /** Tells the archives in charts/ that `helm dependency build` or `update` would replace, if the run stands in for either. */
  async replacedArchives(dependent: Dependent): Promise<(name: string, version: string) => boolean> {
    const { chart, disk } = dependent;
    const { download } = this.supply.options;
    if (!download || !disk) return () => false;
    const lock = download === 'build' ? await lockOf(this.supply, chart) : undefined;
    if (lock) await checkDigest(this.supply, chart, lock);
    const wanted = (lock?.entries ?? chart.dependencies).map(requestOf).filter(isRemote);
    return (name, version) => {
      const own = wanted.filter((entry) => entry.name === name);
      const isOtherVersion = own.length > 0 && !own.some((entry) => meetsRange(entry.version, version));
      return isOtherVersion || Boolean(sourceFolder(dependent, name)?.isNamed);
    };
  }

  async find(dependent: Dependent, dependency: JsonMap): Promise<FoundChart['location'] | undefined> {
    const { chart, label, disk, above } = dependent;
    const request = requestOf(dependency);
    const folder = disk && siblingFolder(disk, dependency);
    if (hasChart(folder)) {
      if (above.includes(realPath(folder)))
        throw new InputError(`${label} depends on itself through ${request.repository}. Remove the loop.`);
      return { kind: 'folder', path: folder, label: displayPath(folder) };
    }

    const { download } = this.supply.options;
    const locked = download === 'update' ? undefined : await this.lockedVersion(chart, request);
    const wanted = download === 'build' ? { ...request, version: locked ?? request.version } : request;
    const namedOn = async (shelves: Shelf[]): Promise<FoundChart[]> =>
      (await this.supply.onDisk(request, shelves))
        .filter(({ location }) => !above.includes(realPath(location.path)))
        .map(asFound);
    const best = (named: FoundChart[]): FoundChart | undefined => {
      const allowed = named.filter(({ version }) => meetsRange(wanted.version, version));
      return allowed.find(({ version }) => version === locked) ?? newest(allowed);
    };
    // What ships is the download. A namesake beside the chart may have changed since, under the same version.
    const mayDownload = Boolean(download) && isRemote(request);
    const shipped = mayDownload ? (best(await namedOn([])) ?? (await this.download(wanted, label))) : undefined;
    const named = shipped ? [] : await namedOn(disk ? shelfBeside(disk) : []);
    const found = shipped ?? best(named);
    if (found) {
      const { version, from, remark } = found;
      const otherLocked = locked && !meetsRange(locked, version) ? locked : undefined;
      this.taken.push({ name: request.name, version, from, locked: otherLocked, remark });
      return found.location;
    }
    // Helm lets a vendored subchart lack its own dependencies.
    if (chart.origin === 'folder') return undefined;
    const other = newest(named);
    this.unmet.push({
      name: request.name,
      version: wanted.version,
      alias: asText(dependency.alias) || undefined,
      of: chart.origin === 'top' ? undefined : label,
      nearest: other && `${other.location.label} is ${other.version}`,
      isOffline: mayDownload,
    });
    return undefined;
  }

  private async download(request: ChartRequest, label: string): Promise<FoundChart | undefined> {
    try {
      return await this.supply.download(request);
    } catch (error) {
      if (error instanceof InputError && error.constructor === InputError)
        throw new InputError(`${label} needs ${describeRequest(request)}. ${error.message}`);
      throw error;
    }
  }

  private async lockedVersion(chart: Chart, request: ChartRequest): Promise<string | undefined> {
    const lock = await lockOf(this.supply, chart);
    const own = lock?.entries.map(requestOf).filter(({ name }) => name === request.name) ?? [];
    const entry = own.find(({ version }) => meetsRange(request.version ?? '', version));
    if (entry || !lock || !isRemote(request) || this.supply.options.download !== 'build') return entry?.version;
    throw outOfStep(lock, `it locks no ${describeRequest(request)}`);
  }
}
