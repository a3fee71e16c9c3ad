import type { FailOn } from '../base/severity.js';
import type { TakenChart } from '../chart/chart.js';
import type { Tried } from '../explore/render-log.js';
import type { Finding } from './finding.js';

export interface Problem {
  message: string;
  /** The part of the message that Helm wrote. `redacted` decides how much of it is shown. */
  quote?: string;
  valuesSet: string | null;
  file: string | null;
  line: number | null;
}

/** The distinct pod specs and host names that the rules were shown. */
export interface Counts {
  pods: number;
  names: number;
}

/** The result for one chart, or one file of manifests. It is plain data, as the cache stores it. */
export interface ChartReport {
  path: string;
  /** Set for a file of manifests. */
  manifests?: { count: number; isDomainChecked: boolean };
  name: string;
  version?: string;
  counts?: Counts;
  status: 'checked' | 'skipped' | 'incomplete' | 'failed';
  /** Something was not checked, and the user did not ask for that. */
  isUnchecked: boolean;
  domainValues: string[];
  renders: number;
  problems: Problem[];
  findings: Finding[];
  boundHit: boolean;
  tried: Tried[];
  unreached: string[];
  /** Indexes into the config's `ignore`. */
  usedIgnores: number[];
  taken?: TakenChart[];
  failOn?: FailOn;
  isCached?: boolean;
  /** What `--fix` repaired, the patch that does so, and what that leaves to the maintainer. */
  fixed?: { count: number; patch: string; remarks?: string[]; findings?: Finding[] };
}

export function emptyReport(path: string, name: string, status: ChartReport['status']): ChartReport {
  return {
    path,
    name,
    status,
    isUnchecked: false,
    domainValues: [],
    renders: 0,
    problems: [],
    findings: [],
    boundHit: false,
    tried: [],
    unreached: [],
    usedIgnores: [],
  };
}
