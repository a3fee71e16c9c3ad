import path from 'node:path';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { kindOf, namesIn, realPath } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import { entriesFor, isLibrary, withoutTwins, type Chart, type ChartLocation, type LoadedChart } from './chart.js';
import { DependencyFinder, type Dependent } from './dependencies.js';
import { readArchiveFile, readChartArchive, readChartFolder, SizeBudget, type Files } from './files.js';
import { readMetadata } from './metadata.js';
import type { ChartSupply } from './supply.js';

const CI_FILE = /^ci\/[^/]*-values\.yaml$/;

interface Position {
  label: string;
  folder: string;
  origin: Chart['origin'];
  /** The real paths of the charts above, to notice a `file://` loop. */
  above: string[];
}

/** Reads a chart and its dependencies into memory. */
export async function loadChart(supply: ChartSupply, location: ChartLocation): Promise<LoadedChart> {
  const loader = new Loader(supply, new SizeBudget(location.label));
  const files = await loader.read(location);
  const top = await loader.build(files, { label: location.label, folder: '', origin: 'top', above: [] });
  const ciFiles =
    location.kind === 'folder'
      ? ciFilesOnDisk(location.path)
      : [...files].flatMap(([inside, file]) => (CI_FILE.test(inside) ? [file] : []));
  const { taken, unmet } = loader.dependencies;
  return {
    location,
    top,
    ciFiles,
    missing: unique(unmet.filter(({ of }) => !of).map(({ name }) => name)),
    unmet,
    taken,
    needsBuild: loader.addedDependencies,
  };
}

/** `ct` reads them even when .helmignore hides them. */
function ciFilesOnDisk(folder: string): TextFile[] {
  const ci = path.join(folder, 'ci');
  const names = kindOf(ci) === 'folder' ? namesIn(ci).filter((name) => CI_FILE.test(`ci/${name}`)) : [];
  return names.map((name) => readTextFile(path.join(ci, name), 'values file'));
}

class Loader {
  addedDependencies = false;
  readonly dependencies: DependencyFinder;

  constructor(
    private readonly supply: ChartSupply,
    private readonly budget: SizeBudget,
  ) {
    this.dependencies = new DependencyFinder(supply);
  }

  async read(location: ChartLocation, label = location.label): Promise<Files> {
    if (location.kind === 'remote')
      return readChartArchive(await this.supply.downloads.archiveOf(location.remote), label, this.budget);
    return location.kind === 'folder'
      ? readChartFolder(location.path, this.budget)
      : readArchiveFile(location.path, label, this.budget);
  }

  async build(all: Files, position: Position): Promise<Chart> {
    const { label, folder, origin } = position;
    if (position.above.length > LIMITS.subchartDepth)
      throw new InputError(`${label} is nested deeper than the limit of ${LIMITS.subchartDepth} subcharts. Flatten the chart.`);
    const file = all.get('Chart.yaml');
    if (!file) throw new InputError(`${label} has no Chart.yaml, or its .helmignore hides it. Name a chart's folder or archive.`);
    const { metadata, dependencies } = await readMetadata(this.supply.helm, file, all.get('requirements.yaml'));
    const name = asText(metadata.name);
    if (!name) throw new InputError(`${file.name} has no name. Add the chart's name.`, { file: file.name });
    const chart: Chart = { name, metadata, dependencies, folder, origin, files: new Map(all), subcharts: [] };
    const disk = file.disk && path.dirname(file.disk);
    const here = { ...position, above: [...position.above, disk ? realPath(disk) : ''] };
    await this.addVendored(chart, here);
    chart.subcharts = withoutTwins(chart);
    if (origin === 'top' ? !isLibrary(chart) : origin !== 'packaged')
      await this.addMissing({ chart, label, disk, above: here.above }, here);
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

  private async addMissing(dependent: Dependent, position: Position): Promise<void> {
    const { chart } = dependent;
    const outdated = await this.dependencies.outdated(dependent);
    chart.subcharts = chart.subcharts.filter((subchart) => !outdated.includes(subchart));
    // Helm renders a vendored chart of any version.
    const vendored = chart.subcharts.map(({ name }) => name);
    for (const dependency of chart.dependencies) {
      const isMet = chart.subcharts.some((subchart) => entriesFor(chart, subchart).includes(dependency));
      if (isMet || vendored.includes(asText(dependency.name))) continue;
      const location = await this.dependencies.find(dependent, dependency);
      if (!location) continue;
      const isDownload = location.kind === 'remote';
      const files = await this.read(
        location,
        isDownload ? path.posix.join(position.label, 'charts', location.label) : location.label,
      );
      const entry = isDownload ? location.label : `sibling-${chart.subcharts.length}`;
      await this.add(chart, files, entry, location.kind === 'folder' ? 'sibling' : 'packaged', position);
      this.addedDependencies = true;
    }
    chart.subcharts = withoutTwins(chart);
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
