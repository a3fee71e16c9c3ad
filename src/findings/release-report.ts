import type { JsonMap } from '../base/json.js';
import type { ChartReport } from './chart-report.js';

export interface ReleaseSummary {
  namespace: string;
  name: string;
  /** Empty for the cluster that the tool runs in. */
  cluster: string;
  chart: string;
  version: string;
  file: string;
  line: number;
  /** The key under which its tool takes values. */
  valuesKey: string;
  /** The values to add there. */
  values: JsonMap;
  needsPatch: boolean;
  /** What only the cluster knows. */
  unknowns: string[];
}

/** The result for one release. It is plain data, as the cache stores it. */
export interface ReleaseReport extends ChartReport {
  release: ReleaseSummary;
}

export const isReleaseReport = (report: ChartReport): report is ReleaseReport => 'release' in report;
