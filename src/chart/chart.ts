import { asMap, asText, type JsonMap } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { allowsVersion } from '../base/versions.js';
import type { RemoteChart } from '../tools/download.js';
import type { Files } from './files.js';

/** A chart as the user named it. */
export type ChartLocation = { label: string } & (
  { kind: 'folder' | 'archive'; path: string } | { kind: 'remote'; remote: RemoteChart }
);

export interface Chart {
  name: string;
  metadata: JsonMap;
  /** Its folder in the scratch copy: empty for the top chart, else with a final slash. */
  folder: string;
  /** Its own files, without those of its subcharts. */
  files: Files;
  /** The entries of Chart.yaml or requirements.yaml. */
  dependencies: JsonMap[];
  subcharts: Chart[];
  /** `sibling`: a dependency in a folder outside the chart. `packaged`: a dependency in an archive, or a part of one. */
  origin: 'top' | 'folder' | 'sibling' | 'packaged';
}

/** Where a dependency came from, if that is not plain from charts/. */
export interface TakenChart {
  name: string;
  version: string;
  /** A path, or an address. */
  from: string;
  /** The version in Chart.lock, if that is another. */
  locked?: string;
  /** Why it may not be the one that is meant. */
  remark?: string;
}

export interface UnmetDependency {
  name: string;
  version: string;
  alias?: string;
  /** The chart that declares it, unless that is the top one. */
  of?: string;
  /** A chart on disk that has its name, but another version. */
  nearest?: string;
  /** It would have been downloaded. */
  isOffline: boolean;
}

export interface LoadedChart {
  location: ChartLocation;
  top: Chart;
  /** `ci/*-values.yaml`. */
  ciFiles: TextFile[];
  /** The names of the top chart's unmet dependencies. */
  missing: string[];
  unmet: UnmetDependency[];
  taken: TakenChart[];
  /** Subcharts that are there twice and differ: the one that is checked, and the other. Helm takes either at random. */
  twins?: [checked: string, other: string][];
  /** Plain Helm needs `helm dependency build` before it renders this chart. */
  needsBuild: boolean;
}

export const isLibrary = (chart: Chart): boolean => chart.metadata.type === 'library';

/** The dependencies of `parent` that the subchart meets by its name and version. */
export function entriesFor(parent: Chart, { name, metadata }: Chart): JsonMap[] {
  return parent.dependencies.filter(
    (entry) => entry.name === name && allowsVersion(asText(entry.version), asText(metadata.version)),
  );
}

/**
 * Whether a Service of this name may be one of a dependency that was left out: charts name theirs after the chart or its alias,
 * or after the overrides in `values`, which are the top chart's.
 */
export function mayBeOfUnmet({ unmet }: LoadedChart, values: JsonMap, service: string): boolean {
  return unmet.some(({ name, alias }) => {
    const own = asMap(values[alias ?? name]);
    const stems = [alias ?? name, name, own.nameOverride, own.fullnameOverride].map((stem) => asText(stem).toLowerCase());
    return stems.some((stem) => stem && `-${service}-`.includes(`-${stem}-`));
  });
}

export function allCharts(chart: Chart): Chart[] {
  return [chart, ...chart.subcharts.flatMap(allCharts)];
}

export function allFiles(chart: Chart): [path: string, file: TextFile][] {
  return allCharts(chart).flatMap(({ folder, files }) =>
    [...files].map(([inside, file]): [string, TextFile] => [folder + inside, file]),
  );
}

/** The same chart with other content in some files. */
export function withFiles(chart: Chart, change: (files: Files, chart: Chart) => Files): Chart {
  return {
    ...chart,
    files: change(chart.files, chart),
    subcharts: chart.subcharts.map((subchart) => withFiles(subchart, change)),
  };
}
