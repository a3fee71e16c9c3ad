import { lstatSync, readdirSync, readlinkSync, type Dirent } from 'node:fs';
import path from 'node:path';
import type { JsonMap } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { absolute, realPath, statOf } from '../base/paths.js';
import { requestOf } from '../chart/dependencies.js';
import { metadataIn, siblingFolder } from '../chart/metadata.js';
import { shelfBeside, type ChartSupply } from '../chart/supply.js';
import { meetsRange } from '../base/versions.js';

/** Where a path really is, after each symlink that is followed on the way there. */
export function trailTo(file: string): string[] {
  const links: string[] = [];
  const follow = (here: string): string => {
    if (path.dirname(here) === here) return here;
    const place = path.join(follow(path.dirname(here)), path.basename(here));
    if (links.length > LIMITS.folderDepth || !isLink(place)) return place;
    links.push(place);
    return follow(path.resolve(path.dirname(place), readlinkSync(place)));
  };
  const end = follow(absolute(file));
  return [...links, end];
}

function isLink(file: string): boolean {
  try {
    return lstatSync(file).isSymbolicLink();
  } catch {
    return false;
  }
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== '.git');
  } catch {
    return [];
  }
}

const linksBelow = (folder: string): string[] =>
  entriesIn(folder).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? linksBelow(file) : entry.isSymbolicLink() ? [file] : [];
  });

/** The real paths that are read where `paths` are: those themselves, and all that their symlinks lead through and to. */
export function withLinkTargets(paths: string[]): string[] {
  const found = new Set(paths.flatMap(trailTo));
  for (const place of found) if (!isLink(place)) for (const target of linksBelow(place).flatMap(trailTo)) found.add(target);
  return [...found];
}

/** The charts that may meet a dependency, and the files that decide which one does. */
async function sourcesOf(
  supply: ChartSupply,
  folder: string,
  dependency: JsonMap,
): Promise<{ charts: string[]; deciding: string[] }> {
  const sibling = siblingFolder(folder, dependency);
  if (sibling) return { charts: [sibling], deciding: [] };
  const request = requestOf(dependency);
  const named = await supply.onDisk(request, shelfBeside(folder));
  const charts = named.filter(({ version }) => meetsRange(request.version, version)).map(({ location }) => location.path);
  // One that met it may have got another version, or be gone.
  const former = [...named.map(({ location }) => location.path), path.join(folder, '..', request.name)];
  const deciding = former.map((place) => (statOf(place)?.isFile() ? place : path.join(place, 'Chart.yaml')));
  return { charts, deciding: charts.length ? deciding : [...deciding, ...supply.options.chartsFrom] };
}

/** The chart at `chartPath`, and all on disk that its dependencies come from. Some may not exist. */
export async function chartSources(supply: ChartSupply, chartPath: string): Promise<string[]> {
  const charts = new Map([[realPath(chartPath), absolute(chartPath)]]);
  const sources = [absolute(chartPath)];
  const add = (chart: string): void => void (charts.has(realPath(chart)) || charts.set(realPath(chart), chart));
  for (const folder of charts.values()) {
    for (const { name } of entriesIn(path.join(folder, 'charts'))) add(path.join(folder, 'charts', name));
    for (const dependency of (await metadataIn(supply.helm, folder))?.dependencies ?? []) {
      const found = await sourcesOf(supply, folder, dependency);
      found.charts.forEach(add);
      sources.push(...found.charts, ...found.deciding);
    }
  }
  return sources;
}
