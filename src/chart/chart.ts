import type { JsonMap } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import type { RemoteChart } from '../helm/download.js';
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
  /** `sibling`: a `file://` dependency. `packaged`: a dependency in an archive, or a part of one. */
  origin: 'top' | 'folder' | 'sibling' | 'packaged';
}

export interface LoadedChart {
  location: ChartLocation;
  top: Chart;
  /** `ci/*-values.yaml`. */
  ciFiles: TextFile[];
  /** Dependencies that are declared but not there. */
  missing: string[];
  /** Plain Helm needs `helm dependency build` before it renders this chart. */
  needsBuild: boolean;
}

export const isLibrary = (chart: Chart): boolean => chart.metadata.type === 'library';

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
