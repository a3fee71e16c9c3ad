import path from 'node:path';
import { groupBy } from '../base/collections.js';
import { absolute, isInside, relativePath, statOf } from '../base/paths.js';
import type { Severity } from '../base/severity.js';
import { STANDARD_INPUT, type TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import { setFlagPairs } from '../config/set-flags.js';
import { DEFAULTS, type Settings } from '../config/settings.js';
import type { Rule } from '../rules/rule.js';
import type { ChartReport } from './chart-report.js';
import { isReleaseReport } from './release-report.js';

/** See schemas/baseline.json. */
export interface BaselineEntry {
  chart: string;
  rule: string;
  file: string;
  fingerprint: string;
  severity?: Severity;
  foundWith?: string;
  isRemote?: boolean;
}

/** What a run was asked to check. */
export interface RunScope {
  /** As the flags give them, without the config's. */
  flags: Omit<Settings, 'namespace' | 'isNamespaceGiven'>;
  destinationDomains: Map<string, string>;
  jobs: { rules: Rule[] }[];
  /** Where it looked for charts. None means the working directory. */
  paths: string[];
}

/** The flags that decide what a run can find. The values of `--set` are left out, as they may be secret. */
function decidingFlags({ flags, destinationDomains }: RunScope, folder: string): string {
  const named = (flag: string, files: TextFile[]): string[] =>
    files.map(({ name, disk }) => `${flag} ${disk ? relativePath(folder, disk) : name}`);
  const keys = flags.setFlags.flatMap(
    ({ flag, file, key }) => key ?? setFlagPairs(flag, file.data.toString()).map(([each]) => each),
  );
  const words = [
    flags.clusterDomain ? `--cluster-domain ${flags.clusterDomain}` : !flags.explore && '--no-explore',
    ...[...destinationDomains].map(([destination, domain]) => `--cluster-domain ${destination}=${domain}`),
    flags.exhaustive && '--exhaustive',
    flags.wholeCluster && '--whole-cluster',
    flags.releaseName !== DEFAULTS.releaseName && `--release-name ${flags.releaseName}`,
    flags.kubeVersion && `--kube-version ${flags.kubeVersion}`,
    ...flags.apiVersions.map((api) => `-a ${api}`),
    ...named('-f', flags.valuesFiles),
    ...keys.map((key) => `--set ${key}`),
    ...named(
      '--values-set',
      flags.valuesSets.flatMap(({ files }) => files),
    ),
  ];
  return unique(words.filter(Boolean)).join(' ');
}

/** A release is named by its file, a `#`, and its name. */
const isOnDisk = (chart: string): boolean =>
  [chart, chart.replace(/#.*$/, '')].some((place) => path.basename(place) === STANDARD_INPUT || statOf(place));

/** Tells the entries that a run would have found again, were their faults still there, from those that it did not check. */
export class BaselineCoverage {
  private readonly foundWith: string;
  private readonly reports: Map<string, ChartReport>;
  /** Those that were on for every chart. */
  private readonly rules: Map<string, Rule>;

  constructor(
    private readonly folder: string,
    private readonly scope: RunScope,
    reports: ChartReport[],
  ) {
    this.foundWith = decidingFlags(scope, folder);
    this.reports = new Map(reports.map((report) => [absolute(report.path), report]));
    this.rules = new Map(
      [
        ...groupBy(
          scope.jobs.flatMap(({ rules }) => rules),
          ({ id }) => id,
        ),
      ].flatMap(([id, uses]) => (uses.length === scope.jobs.length ? [[id, uses[0]]] : [])),
    );
  }

  /** What a new entry for the chart must hold, for a later run to tell the same. */
  marksFor(chart: string): Pick<BaselineEntry, 'foundWith' | 'isRemote'> {
    return { foundWith: this.foundWith || undefined, isRemote: isOnDisk(absolute(chart)) ? undefined : true };
  }

  includes(entry: BaselineEntry): boolean {
    const chart = path.resolve(this.folder, entry.chart);
    const report = this.reports.get(chart);
    if (!report) return this.isDeleted(entry, chart);
    const rule = this.rules.get(entry.rule);
    if (!rule || report.status !== 'checked' || report.boundHit) return false;
    const isOfCluster = report.manifests !== undefined || isReleaseReport(report);
    // An entry with no level does not tell its flags. For a cluster, only the domain would have mattered.
    if (isOfCluster && !entry.severity) return rule.subject !== 'domain' || this.scope.flags.clusterDomain !== undefined;
    return (entry.foundWith ?? '') === this.foundWith;
  }

  private isDeleted({ isRemote, severity }: BaselineEntry, chart: string): boolean {
    if (isRemote || isOnDisk(chart)) return false;
    if (chart.includes('#')) return true;
    // An entry with no level may be for a remote chart such as `repository/name`, and does not say so.
    if (!severity && !statOf(path.dirname(chart))) return false;
    return (this.scope.paths.length ? this.scope.paths : ['.']).some((searched) => isInside(searched, chart));
  }
}
