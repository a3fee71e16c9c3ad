import path from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { InputError, reasonOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { absolute, DANGLING, displayPath, foldersUpward, kindOf, namesIn, realPath, relativePath } from '../base/paths.js';
import type { ChartLocation } from '../chart/chart.js';
import { metadataIn } from '../chart/metadata.js';
import type { ChartTestingConfig } from '../config/chart-testing.js';
import { shownUrl } from '../tools/credentials.js';
import { addedRepositories, type RemoteChart } from '../tools/download.js';
import { isAddress } from '../tools/getter.js';
import type { Helm } from '../tools/helm.js';

export interface Discovery {
  charts: ChartLocation[];
  /** Paths that gave no chart. */
  failures: { label: string; error: InputError }[];
}

const isChart = (folder: string): boolean => Boolean(kindOf(path.join(folder, 'Chart.yaml')));
const folderAt = (folder: string): ChartLocation => ({ kind: 'folder', path: absolute(folder), label: displayPath(folder) });

/** The chart that a file stands for: its Chart.yaml, its values.yaml, or one of its templates. */
export function chartHolding(file: string): string | undefined {
  return foldersUpward(path.dirname(absolute(file))).find(
    (folder) => /^(?:(?:Chart|values)\.yaml$|templates\/)/.test(relativePath(folder, file)) && isChart(folder),
  );
}

function subfolders(folder: string): string[] {
  try {
    const entries = namesIn(folder).map((name) => path.join(folder, name));
    // A link that leads nowhere, has no extension and lies among charts was most likely one too.
    const isLostChart = (entry: string): boolean => kindOf(entry) === 'dangling' && !path.extname(entry) && entries.some(isChart);
    return entries.filter((entry) => kindOf(entry) === 'folder' || isLostChart(entry));
  } catch (error) {
    throw new InputError(
      `Cannot search ${displayPath(folder)} for charts: ${reasonOf(error)}. Name the charts, or make it readable.`,
    );
  }
}

function search(folder: string, seen: Set<string>, depth: number): ChartLocation[] {
  if (isChart(folder) || kindOf(folder) === 'dangling') return [folderAt(folder)];
  const real = realPath(folder);
  if (seen.has(real)) return [];
  if (depth > LIMITS.folderDepth)
    throw new InputError(`${displayPath(folder)} lies deeper than the limit of ${LIMITS.folderDepth} folders. Name the charts.`);
  seen.add(real);
  return subfolders(folder).flatMap((entry) =>
    /^(?:\.|node_modules$)/.test(path.basename(entry)) ? [] : search(entry, seen, depth + 1),
  );
}

async function chartsAt(helm: Helm, written: string, remote: Omit<RemoteChart, 'name'>): Promise<ChartLocation[]> {
  const { repo } = remote;
  const kind = repo ? undefined : kindOf(written);
  if (kind === 'dangling') throw new InputError(`Cannot read ${written}: ${DANGLING}. Mend or remove it.`);
  if (!kind) {
    const [, repository] = /^([^/.][^/]*)\/[^/]+$/.exec(written) ?? [];
    const isRemote =
      repo || isAddress(written) || (repository && (await addedRepositories(helm)).some(({ name }) => name === repository));
    if (isRemote) return [{ kind: 'remote', remote: { ...remote, name: written }, label: shownUrl(written) }];
    const advice = `Check the path${repository ? ', or for a remote chart run "helm repo add" first' : ''}.`;
    throw new InputError(`${written} does not exist. ${advice}`);
  }
  if (kind !== 'folder') {
    const chart = chartHolding(written);
    return [chart ? folderAt(chart) : { kind: 'archive', path: absolute(written), label: displayPath(written) }];
  }
  const charts = search(written, new Set(), 0);
  if (!charts.length)
    throw new InputError(
      `No Chart.yaml in or below ${written}. Name a chart's folder, a .tgz, or a folder that holds charts. For a Flux or Argo CD repository, pass --releases.`,
    );
  return charts;
}

const identity = (chart: ChartLocation): string => (chart.kind === 'remote' ? chart.label : realPath(chart.path));

export async function discoverCharts(helm: Helm, paths: string[], remote: Omit<RemoteChart, 'name'> = {}): Promise<Discovery> {
  const discovery: Discovery = { charts: [], failures: [] };
  for (const written of paths) {
    try {
      discovery.charts.push(...(await chartsAt(helm, written, remote)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      discovery.failures.push({ label: shownUrl(written), error });
    }
  }
  return { ...discovery, charts: uniqueBy(discovery.charts, identity) };
}

export async function isDeprecated(helm: Helm, chart: ChartLocation): Promise<boolean> {
  return chart.kind === 'folder' && (await metadataIn(helm, chart.path))?.metadata.deprecated === true;
}

/** The paths that `ct lint --all` would take. */
export function chartTestingPaths({ file, charts, chartDirs, excludedCharts }: ChartTestingConfig): string[] {
  if (charts.length) return charts;
  const candidates = chartDirs
    .filter((folder) => kindOf(folder) === 'folder')
    .flatMap(subfolders)
    .filter(isChart);
  if (candidates.length) return candidates.filter((folder) => !excludedCharts.includes(path.basename(folder)));
  if (isChart('.')) return ['.'];
  throw new InputError(
    `No Chart.yaml directly below ${chartDirs.join(', ')}, the chart-dirs of ${file}. Correct them, or name the charts.`,
  );
}
