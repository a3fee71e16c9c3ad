import { readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asMaps, asText, type JsonMap } from '../base/json.js';
import { LIMITS, mebibytes } from '../base/limits.js';
import { readUserFile, statOf } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { compareText, unique } from '../base/text.js';
import { downloadDependencies, pullChart } from '../helm/download.js';
import type { Helm } from '../helm/process.js';
import { isLibrary, withoutTwins, type Chart, type ChartLocation, type LoadedChart } from './chart.js';
import { readChartArchive, readChartFolder, SizeBudget, type Files } from './files.js';
import { readYamlMap } from './values-file.js';

const CI_FILE = /^ci\/[^/]*-values\.yaml$/;

interface Position {
  label: string;
  folder: string;
  origin: Chart['origin'];
  /** The real paths of the charts above, to notice a `file://` loop. */
  above: string[];
}

/** Reads a chart and its dependencies into memory. */
export async function loadChart(helm: Helm, location: ChartLocation, dependencyUpdate: boolean): Promise<LoadedChart> {
  const loader = new Loader(helm, new SizeBudget(location.label), dependencyUpdate);
  const files = await loader.read(location);
  const top = await loader.build(files, { label: location.label, folder: '', origin: 'top', above: [] });
  const ciFiles =
    location.kind === 'folder'
      ? ciFilesOnDisk(location.path)
      : [...files].flatMap(([inside, file]) => (CI_FILE.test(inside) ? [file] : []));
  return {
    location,
    top,
    ciFiles,
    missing: unique(missingDependencies(top).map((dependency) => asText(dependency.name))),
    needsBuild: loader.addedDependencies,
  };
}

/** `ct` reads them even when .helmignore hides them. */
function ciFilesOnDisk(folder: string): TextFile[] {
  const ci = path.join(folder, 'ci');
  const names = statOf(ci)?.isDirectory() ? readdirSync(ci).filter((name) => CI_FILE.test(`ci/${name}`)) : [];
  return names.sort(compareText).map((name) => readTextFile(path.join(ci, name), 'values file'));
}

function missingDependencies(chart: Chart): JsonMap[] {
  return chart.dependencies.filter(({ name }) => !chart.subcharts.some((subchart) => subchart.name === asText(name)));
}

/** The folder that a `file://` dependency names. */
export function siblingFolder(chartFolder: string, dependency: JsonMap): string | undefined {
  const repository = asText(dependency.repository);
  return repository.startsWith('file://') ? path.resolve(chartFolder, repository.slice('file://'.length)) : undefined;
}

export async function readMetadata(
  helm: Helm,
  file: TextFile,
  requirements?: TextFile,
): Promise<Pick<Chart, 'metadata' | 'dependencies'>> {
  const metadata = await readYamlMap(helm, file);
  const required = requirements && (await readYamlMap(helm, requirements));
  return { metadata, dependencies: asMaps(required?.dependencies ?? metadata.dependencies) };
}

class Loader {
  addedDependencies = false;

  constructor(
    private readonly helm: Helm,
    private readonly budget: SizeBudget,
    private readonly dependencyUpdate: boolean,
  ) {}

  async read(location: ChartLocation): Promise<Files> {
    if (location.kind === 'remote')
      return readChartArchive(await pullChart(this.helm, location.remote), location.label, this.budget);
    if (location.kind === 'folder') return readChartFolder(location.path, this.budget);
    if ((statOf(location.path)?.size ?? 0) > LIMITS.chartBytes) {
      throw new InputError(
        `${location.label} is larger than the limit of ${mebibytes(LIMITS.chartBytes)}. Leave large files out with .helmignore.`,
      );
    }
    return readChartArchive(readUserFile(location.path, 'archive'), location.label, this.budget);
  }

  async build(all: Files, position: Position): Promise<Chart> {
    const { label, folder, origin } = position;
    if (position.above.length > LIMITS.subchartDepth)
      throw new InputError(`${label} is nested deeper than the limit of ${LIMITS.subchartDepth} subcharts. Flatten the chart.`);
    const file = all.get('Chart.yaml');
    if (!file) throw new InputError(`${label} has no Chart.yaml, or its .helmignore hides it. Name a chart's folder or archive.`);
    const { metadata, dependencies } = await readMetadata(this.helm, file, all.get('requirements.yaml'));
    const name = asText(metadata.name);
    if (!name) throw new InputError(`${file.name} has no name. Add the chart's name.`, { file: file.name });
    const chart: Chart = { name, metadata, dependencies, folder, origin, files: new Map(all), subcharts: [] };
    const disk = file.disk && path.dirname(file.disk);
    const here = { ...position, above: [...position.above, disk ? realpathSync(disk) : ''] };
    await this.addVendored(chart, here);
    chart.subcharts = withoutTwins(chart);
    if (disk) await this.addSiblings(chart, disk, here);
    if (this.dependencyUpdate && origin !== 'packaged' && !(origin === 'top' && isLibrary(chart)))
      await this.addDownloaded(chart, here);
    return chart;
  }

  private async addVendored(chart: Chart, position: Position): Promise<void> {
    const entries = groupBy(
      [...chart.files].filter(([inside]) => /^charts\/[^_.]/.test(inside)),
      ([inside]) => inside.split('/')[1] ?? '',
    );
    for (const [entry, members] of entries) {
      const [[first, file]] = members;
      const prefix = `charts/${entry}/`;
      if (first === `charts/${entry}` && entry.endsWith('.tgz')) {
        await this.add(
          chart,
          await readChartArchive(file.data, file.name, this.budget, file.archive),
          entry,
          'packaged',
          position,
        );
      } else if (chart.files.has(`${prefix}Chart.yaml`)) {
        const files = new Map(members.map(([inside, member]) => [inside.slice(prefix.length), member]));
        await this.add(chart, files, entry, chart.origin === 'top' ? 'folder' : chart.origin, position);
      } else {
        continue;
      }
      for (const [inside] of members) chart.files.delete(inside);
    }
  }

  private async addSiblings(chart: Chart, disk: string, position: Position): Promise<void> {
    for (const dependency of chart.dependencies) {
      const folder = siblingFolder(disk, dependency);
      if (!folder || !missingDependencies(chart).includes(dependency) || !statOf(path.join(folder, 'Chart.yaml'))) continue;
      if (position.above.includes(realpathSync(folder)))
        throw new InputError(`${position.label} depends on itself through ${asText(dependency.repository)}. Remove the loop.`);
      await this.add(chart, readChartFolder(folder, this.budget), `sibling-${chart.subcharts.length}`, 'sibling', position);
      this.addedDependencies = true;
    }
  }

  private async addDownloaded(chart: Chart, position: Position): Promise<void> {
    const wanted = missingDependencies(chart).filter(({ repository }) => repository && !asText(repository).startsWith('file://'));
    if (!wanted.length) return;
    const requests = wanted.map(({ name, version, repository }) => ({ name, version: asText(version), repository }));
    for (const [entry, bytes] of await downloadDependencies(this.helm, requests, position.label)) {
      await this.add(
        chart,
        await readChartArchive(bytes, path.posix.join(position.label, 'charts', entry), this.budget),
        entry,
        'packaged',
        position,
      );
    }
    this.addedDependencies = true;
  }

  private async add(
    parent: Chart,
    files: Files,
    entry: string,
    origin: Chart['origin'],
    { above, label }: Position,
  ): Promise<void> {
    // Helm would take a folder that ends in .tgz for an archive.
    const folder = `${parent.folder}charts/${entry.replace(/\.tgz$/, '-tgz')}/`;
    const ownLabel = path.posix.dirname(files.get('Chart.yaml')?.name ?? `${label}/charts/${entry}/Chart.yaml`);
    parent.subcharts.push(await this.build(files, { label: ownLabel, folder, origin, above }));
  }
}
