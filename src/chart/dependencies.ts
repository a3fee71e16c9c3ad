import path from 'node:path';
import { InputError } from '../base/errors.js';
import { asMaps, asText, type JsonMap } from '../base/json.js';
import { displayPath, kindOf, realPath } from '../base/paths.js';
import type { Chart, TakenChart, UnmetDependency } from './chart.js';
import type { ChartRequest } from './downloads.js';
import { siblingFolder } from './metadata.js';
import { asFound, describeRequest, shelfBeside, type ChartSupply, type FoundChart } from './supply.js';
import { readYamlMap } from './values-file.js';
import { meetsRange, newest } from '../base/versions.js';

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

export interface Dependent {
  chart: Chart;
  label: string;
  /** Its folder, unless it is in an archive. */
  disk?: string;
  /** The real paths of it and of the charts above it. */
  above: string[];
}

/** Finds the dependencies that a chart declares and its charts/ folder lacks. */
export class DependencyFinder {
  readonly taken: TakenChart[] = [];
  readonly unmet: UnmetDependency[] = [];

  constructor(private readonly supply: ChartSupply) {}

  /** The subcharts that `helm dependency build` would replace, as their version is not the locked one. */
  async outdated({ chart }: Dependent): Promise<Chart[]> {
    if (this.supply.options.download !== 'build') return [];
    const locked = (await this.lockOf(chart))?.entries.filter(isRemote) ?? [];
    return chart.subcharts.filter(({ name, origin, metadata }) => {
      const own = locked.filter((entry) => entry.name === name);
      return (
        origin === 'packaged' && own.length && !own.some(({ version = '' }) => meetsRange(version, asText(metadata.version)))
      );
    });
  }

  async find(dependent: Dependent, dependency: JsonMap): Promise<FoundChart['location'] | undefined> {
    const { chart, label, disk, above } = dependent;
    const request = requestOf(dependency);
    const folder = disk && siblingFolder(disk, dependency);
    if (folder && kindOf(path.join(folder, 'Chart.yaml'))) {
      if (above.includes(realPath(folder)))
        throw new InputError(`${label} depends on itself through ${request.repository}. Remove the loop.`);
      return { kind: 'folder', path: folder, label: displayPath(folder) };
    }

    const { download } = this.supply.options;
    const locked = download === 'update' ? undefined : await this.lockedVersion(chart, request);
    const wanted = download === 'build' ? { ...request, version: locked ?? request.version } : request;
    const named = (await this.supply.onDisk(request, disk ? shelfBeside(disk) : [])).filter(
      ({ location }) => !above.includes(realPath(location.path)),
    );
    const allowed = named.filter(({ version }) => meetsRange(wanted.version, version));
    const local = allowed.find(({ version }) => version === locked) ?? newest(allowed);
    const found = local ? asFound(local) : download && isRemote(request) ? await this.download(wanted, label) : undefined;
    if (found) {
      const { version, from } = found;
      this.taken.push({ name: request.name, version, from, locked: locked && !meetsRange(locked, version) ? locked : undefined });
      return found.location;
    }
    // Helm lets a vendored subchart lack its own dependencies.
    if (chart.origin === 'folder') return undefined;
    const other = newest(named);
    this.unmet.push({
      name: request.name,
      version: wanted.version,
      of: chart.origin === 'top' ? undefined : label,
      nearest: other && `${other.location.label} is ${other.version}`,
      isOffline: Boolean(download) && isRemote(request),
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
    const lock = await this.lockOf(chart);
    const entry = lock?.entries.find(
      ({ name, version = '' }) => name === request.name && meetsRange(request.version ?? '', version),
    );
    if (entry || !lock || !isRemote(request) || this.supply.options.download !== 'build') return entry?.version;
    throw new InputError(
      `${lock.name} is out of step with the chart: it locks no ${describeRequest(request)}. Run "helm dependency update", and commit it.`,
      { file: lock.name },
    );
  }

  private async lockOf({ files }: Chart): Promise<{ name: string; entries: ChartRequest[] } | undefined> {
    const file = files.get('Chart.lock') ?? files.get('requirements.lock');
    return file && { name: file.name, entries: asMaps((await readYamlMap(this.supply.helm, file)).dependencies).map(requestOf) };
  }
}
