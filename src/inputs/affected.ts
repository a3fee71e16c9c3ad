import path from 'node:path';
import { InputError } from '../base/errors.js';
import { realPath, statOf } from '../base/paths.js';
import type { ChartLocation } from '../chart/chart.js';
import type { ChartSupply } from '../chart/supply.js';
import { chartTestingPlaces } from '../config/chart-testing.js';
import { configPlaces, listOf, matchesPath, type Config } from '../config/config-file.js';
import type { Settings } from '../config/settings.js';
import { isVersioned, overlapping, type GitChange } from '../tools/git.js';
import { chartSources, withLinkTargets } from './chart-sources.js';

/** A chart with what it is checked under. */
export interface CheckedChart {
  location: ChartLocation;
  job: { supply: ChartSupply; config: Config; settings: Settings };
}

/** The options that name a file which every chart's result rests on. */
export interface SharedFiles {
  config?: string;
  rulesDir?: string[];
  baseline?: string | false;
  postRenderer?: string;
}

/** Up to the first that exists: one before it would take its place. */
function placesTried(places: string[]): string[] {
  const found = places.findIndex((place) => statOf(place));
  return found < 0 ? places : places.slice(0, found + 1);
}

/** The real paths of the files and folders that the check of a chart reads, or would read if they were there. */
export async function pathsReadBy({ location, job }: CheckedChart, options: SharedFiles): Promise<string[]> {
  if (location.kind === 'remote') return [];
  const { supply, config, settings } = job;
  const values = [settings, settings.ciValues ?? []]
    .flat()
    .flatMap(({ valuesFiles, setFlags }) => [...valuesFiles, ...setFlags.map(({ file }) => file)]);
  const ofConfig = (written: string | string[] | undefined): string[] =>
    listOf(written).map((each) => path.resolve(config.folder, each));
  return withLinkTargets([
    ...(await chartSources(supply, location.path)),
    ...[...values, ...settings.valuesSets.flatMap(({ files }) => files)].flatMap(({ disk }) => disk ?? []),
    ...placesTried(options.config ? [options.config] : configPlaces(location.path)),
    ...placesTried(chartTestingPlaces()),
    ...ofConfig(config.rulesDirs),
    ...(options.baseline === undefined ? ofConfig(config.baseline) : listOf(options.baseline || undefined)),
    ...listOf(options.rulesDir),
    ...listOf(options.postRenderer),
  ]);
}

/** Makes the test of whether a change touches anything that a chart reads. What cannot be known counts as touched. */
export function affectedBy(change: GitChange, options: SharedFiles): (chart: CheckedChart) => Promise<boolean> {
  const { files } = change;
  const isTouched = overlapping(files);
  const deleted = files.filter((file) => !statOf(file));
  return async (chart) => {
    const { location, job } = chart;
    if (location.kind === 'remote' || !isVersioned(change, location.path)) return true;
    if (!files.length) return false;
    const setGlobs = Object.values(job.config.valuesSets ?? {}).flat();
    if (setGlobs.length && deleted.some((file) => matchesPath(job.config, setGlobs, file))) return true;
    try {
      return isTouched(realPath(location.path)) || (await pathsReadBy(chart, options)).some(isTouched);
    } catch (error) {
      if (error instanceof InputError) return true;
      throw error;
    }
  };
}
