import type { FailOn } from '../base/severity.js';
import type { Config } from '../config/config-file.js';
import type { Settings } from '../config/settings.js';
import type { Helm } from '../helm/process.js';
import type { Finding } from '../findings/finding.js';
import type { Rule } from '../rules/rule.js';

/** What the check of one chart runs with. */
export interface Job {
  helm: Helm;
  settings: Settings;
  config: Config;
  /** Without those that the config turns off. */
  rules: Rule[];
  /** Every id that an ignore may name. */
  ruleIds: string[];
}

export interface Problem {
  message: string;
  valuesSet: string | null;
  file: string | null;
  line: number | null;
}

/** The result for one chart. It is plain data, as the cache stores it. */
export interface ChartReport {
  path: string;
  name: string;
  status: 'checked' | 'skipped' | 'incomplete' | 'failed';
  /** Something was not checked, and the user did not ask for that. */
  isUnchecked: boolean;
  domainValues: string[];
  renders: number;
  problems: Problem[];
  findings: Finding[];
  boundHit: boolean;
  /** Each set that Helm was given, with its error if it failed. */
  tried: { name: string; error?: string }[];
  unreached: string[];
  /** Indexes into the config's `ignore`. */
  usedIgnores: number[];
  failOn?: FailOn;
  isCached?: boolean;
  /** What `--fix` repaired, and the patch that does so. */
  fixed?: { count: number; patch: string };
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
