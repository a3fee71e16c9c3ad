import path from 'node:path';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { isInside, kindOf, namesIn, realPath } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import { entriesFor, isLibrary, type Chart, type ChartLocation, type LoadedChart } from './chart.js';
import { DependencyFinder, sourceFolder, type Dependent } from './dependencies.js';
import { readArchiveFile, readChartArchive, readChartFolder, SizeBudget, type Files } from './files.js';
import { readMetadata, type Metadata } from './metadata.js';
import { areAlike, withSourceFiles } from './packed-sources.js';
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
    twins: loader.twins,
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
  readonly twins: [checked: string, other: string][] = [];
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
    const [file, described] = [all.get('Chart.yaml'), await readMetadata(this.supply.helm, all)];
    if (!file || !described)
      throw new InputError(`${label} has no Chart.yaml, or its .helmignore hides it. Name a chart's folder or archive.`);
    const name = asText(described.metadata.name);
    if (!name) throw new InputError(`${file.name} has no name. Add the chart's name.`, { file: file.name });
    const chart: Chart = { name, ...described, folder, origin, files: new Map(all), subcharts: [] };
    const disk = file.disk && path.dirname(file.disk);
    const parent = { chart, label, disk, above: [...position.above, disk ? realPath(disk) : ''] };
    const isBuilt = origin === 'top' ? !isLibrary(chart) : origin !== 'packaged';
    await this.addVendored(parent, isBuilt && origin === 'top' ? await this.dependencies.replacedArchives(parent) : () => false);
    if (isBuilt) await this.addMissing(parent);
    this.dropTwins(chart);
    return chart;
  }

  private async addVendored(parent: Dependent, isReplaced: (name: string, version: string) => boolean): Promise<void> {
    const { chart } = parent;
    const entries = groupBy(
      [...chart.files].filter(([inside]) => /^charts\/[^_.]/.test(inside)),
      ([inside]) => inside.split('/')[1] ?? '',
    );
    for (const [entry, members] of entries) {
      const [[first, file]] = members;
      const prefix = `charts/${entry}/`;
      const isArchive = first === `charts/${entry}` && entry.endsWith('.tgz');
      if (!isArchive && !chart.files.has(`${prefix}Chart.yaml`)) continue;
      for (const [inside] of members) chart.files.delete(inside);
      const files = isArchive
        ? await readChartArchive(file.data, file.name, this.budget, file.archive)
        : new Map(members.map(([inside, member]) => [inside.slice(prefix.length), member]));
      const isPacked = isArchive || (chart.origin === 'sibling' && file.archive);
      const origin = isPacked ? 'packaged' : chart.origin === 'top' ? 'folder' : chart.origin;
      const packed = origin === 'packaged' && parent.disk ? await readMetadata(this.supply.helm, files) : undefined;
      if (!packed) await this.add(parent, files, entry, origin);
      else if (!isReplaced(asText(packed.metadata.name), asText(packed.metadata.version)))
        await this.addPacked(parent, { ...packed, files }, entry, file.archive ?? file.name);
    }
  }

  /** Helm renders the archive, however old. What its source still has is shown there. */
  private async addPacked(parent: Dependent, packed: Metadata & { files: Files }, entry: string, from: string): Promise<void> {
    const [name, version] = [asText(packed.metadata.name), asText(packed.metadata.version)];
    const { folder, isNamed } = sourceFolder(parent, name) ?? {};
    const source = folder && !isInside(path.join(parent.disk ?? '', 'charts'), folder) && (await this.supply.local.at(folder));
    if (!source || source.name !== name) return this.add(parent, packed.files, entry, 'packaged');
    const { files, isWhole } = withSourceFiles(packed, { ...source, folder: source.location.path });
    const remark = `it differs from ${source.location.label}, which --dependency-build would take`;
    if (isNamed && !isWhole) this.dependencies.taken.push({ name, version, from, remark });
    return this.add(parent, files, entry, isWhole ? 'sibling' : 'packaged');
  }

  private async addMissing(parent: Dependent): Promise<void> {
    const { chart } = parent;
    // Helm renders a vendored chart of any version.
    const vendored = chart.subcharts.map(({ name }) => name);
    for (const dependency of chart.dependencies) {
      const isMet = chart.subcharts.some((subchart) => entriesFor(chart, subchart).includes(dependency));
      if (isMet || vendored.includes(asText(dependency.name))) continue;
      const location = await this.dependencies.find(parent, dependency);
      if (!location) continue;
      const isDownload = location.kind === 'remote';
      const label = isDownload ? path.posix.join(parent.label, 'charts', location.label) : location.label;
      const files = await this.read(location, label);
      const packed = isDownload && (await readMetadata(this.supply.helm, files));
      if (packed) await this.addPacked(parent, { ...packed, files }, location.label, label);
      else
        await this.add(parent, files, `sibling-${chart.subcharts.length}`, location.kind === 'folder' ? 'sibling' : 'packaged');
      this.addedDependencies = true;
    }
  }

  private async add({ chart, label, above }: Dependent, files: Files, entry: string, origin: Chart['origin']): Promise<void> {
    // Helm would take a folder that ends in .tgz for an archive.
    const folder = `${chart.folder}charts/${entry.replace(/\.tgz$/, '-tgz')}/`;
    const ownLabel = path.posix.dirname(files.get('Chart.yaml')?.name ?? `${label}/charts/${entry}/Chart.yaml`);
    chart.subcharts.push(await this.build(files, { label: ownLabel, folder, origin, above }));
  }

  /** Of a subchart that is there twice, Helm takes either copy at random. We take the folder, which can be edited. */
  private dropTwins(parent: Chart): void {
    const roleOf = (subchart: Chart): string => {
      const met = entriesFor(parent, subchart);
      return JSON.stringify([subchart.name, met.length ? met : subchart.metadata.version]);
    };
    const labelOf = ({ files }: Chart): string => path.posix.dirname(files.get('Chart.yaml')?.name ?? '');
    const foldersFirst = parent.subcharts.toSorted((a, b) => Number(a.origin !== 'folder') - Number(b.origin !== 'folder'));
    for (const [kept, ...others] of groupBy(foldersFirst, roleOf).values()) {
      for (const other of others) if (!areAlike(kept, other)) this.twins.push([labelOf(kept), labelOf(other)]);
      parent.subcharts = parent.subcharts.filter((subchart) => !others.includes(subchart));
    }
  }
}
