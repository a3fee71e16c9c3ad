import path from 'node:path';
import { remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { absolute, displayPath, kindOf, namesIn, realPath } from '../base/paths.js';
import type { Helm } from '../tools/helm.js';
import type { ChartLocation } from './chart.js';
import { readArchiveFile, SizeBudget } from './files.js';
import { metadataIn, readMetadata, type Metadata } from './metadata.js';

export interface LocalChart extends Metadata {
  location: ChartLocation & { path: string };
  name: string;
  version: string;
}

/** A folder to look for charts in, and how many levels down. */
export interface Shelf {
  folder: string;
  depth: number;
}

const ARCHIVE = /\.(?:tgz|tar\.gz)$/;
const VERSIONED_ARCHIVE = /-v?\d+\.\d+\.\d+.*\.tgz$/;

function entriesOf(folder: string): string[] {
  try {
    return namesIn(folder).filter((name) => !/^(?:\.|node_modules$)/.test(name));
  } catch {
    return [];
  }
}

function chartPaths(entry: string, depth: number): string[] {
  if (kindOf(path.join(entry, 'Chart.yaml')) || (ARCHIVE.test(entry) && kindOf(entry) === 'file')) return [entry];
  return depth ? entriesOf(entry).flatMap((name) => chartPaths(path.join(entry, name), depth - 1)) : [];
}

/** The charts on disk that can stand in for a download. Each is read once in a run. */
export class LocalCharts {
  private readonly paths = new Map<string, string[]>();
  private readonly charts = new Map<string, Promise<LocalChart | undefined>>();

  constructor(private readonly helm: Helm) {}

  async named(name: string, shelves: Shelf[]): Promise<LocalChart[]> {
    const paths = shelves
      .flatMap(({ folder, depth }) => remember(this.paths, `${depth} ${folder}`, () => chartPaths(folder, depth)))
      // A chart repository may hold thousands of archives, and their names tell which to open.
      .filter((entry) => !VERSIONED_ARCHIVE.test(entry) || path.basename(entry).includes(name));
    const charts = await Promise.all(paths.map((entry) => this.at(entry)));
    return charts.filter((chart): chart is LocalChart => chart?.name === name);
  }

  /** Nothing, if no sound chart is there. */
  at(entry: string): Promise<LocalChart | undefined> {
    return remember(this.charts, entry, () => remember(this.charts, `real ${realPath(entry)}`, () => this.read(entry)));
  }

  private async read(entry: string): Promise<LocalChart | undefined> {
    const kind = kindOf(entry) === 'folder' ? 'folder' : 'archive';
    const label = displayPath(entry);
    try {
      const read = await (kind === 'folder' ? metadataIn(this.helm, entry) : this.metadataInArchive(entry, label));
      if (!read) return undefined;
      const { metadata } = read;
      const location = { kind, path: absolute(entry), label } as const;
      return { ...read, location, name: asText(metadata.name), version: asText(metadata.version) };
    } catch (error) {
      // A broken neighbour is no fault of the chart that is being checked.
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  private async metadataInArchive(file: string, label: string): Promise<Metadata | undefined> {
    return readMetadata(this.helm, await readArchiveFile(file, label, new SizeBudget(label)));
  }
}
