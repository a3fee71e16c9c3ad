import path from 'node:path';
import type { InputError } from '../base/errors.js';
import { Secrets } from '../base/secrets.js';
import type { Job } from '../check/job.js';
import { unitOfManifests } from '../check/unit.js';
import { corefileIn } from '../cluster/corefile.js';
import type { Manifest } from '../cluster/manifest.js';
import type { MayLack } from '../cluster/resources.js';
import { emptyReport, type ChartReport } from '../findings/chart-report.js';
import { scopeInManifests } from '../findings/fingerprints.js';
import { withoutSuperseded } from '../findings/merge.js';
import { problemOf } from '../findings/problems.js';
import { redacted } from '../findings/redact.js';
import { toFindings } from '../findings/to-findings.js';
import { readManifests } from '../inputs/manifests.js';
import type { SourceMap } from '../sourcemap/source-map.js';
import { YamlMap } from '../sourcemap/yaml-map.js';
import { judgeClusters, type Member } from './clusters.js';
import type { Checked } from './conclude.js';
import type { Hooks } from './hooks.js';
import type { Session } from './session.js';
import { baselineOf } from './settings.js';

/** Manifests that get one report: a file's, or a running cluster's. */
interface ManifestGroup {
  name: string;
  manifests: Manifest[];
  sourceMap: SourceMap;
  errors: InputError[];
  isUnchecked: boolean;
}

/** Checks the files as one cluster, and gives a report for each. */
export async function checkManifests({ helm, jobs, flags, options, hooks }: Session, paths: string[]): Promise<Checked> {
  const job = await jobs.forManifests(helm, flags, path.dirname(paths[0] ?? '.'));
  const baseline = baselineOf([job], options);
  const groups: ManifestGroup[] = [];
  for (const written of paths) {
    const { name, documents, errors } = await readManifests(helm, written, job.settings.namespace);
    groups.push({
      name,
      manifests: [...documents.keys()],
      sourceMap: new YamlMap(documents),
      errors,
      isUnchecked: errors.length > 0,
    });
  }
  return { reports: checkGroups(job, groups, hooks), jobs: [job], baseline };
}

/** `besides` are in the cluster too, and get no report. */
export function checkGroups(
  job: Job,
  groups: ManifestGroup[],
  hooks: Hooks,
  { besides = [], mayLack }: { besides?: Manifest[]; mayLack?: MayLack } = {},
): ChartReport[] {
  const { namespace, wholeCluster } = job.settings;
  const all = [...groups.flatMap(({ manifests }) => manifests), ...besides];
  const clusterDomain = job.settings.clusterDomain ?? corefileIn(all)?.domains[0];
  const withDomain = { ...job, settings: { ...job.settings, clusterDomain } };
  const members = [...groups.map((group) => memberOf(withDomain, group)), { path: '', destination: '', manifests: besides }];
  const facts = {
    homeNamespace: namespace,
    isAcrossReleases: false,
    isWhole: wholeCluster,
    mayLack,
    domainOf: () => clusterDomain,
  };
  return judgeClusters(members, facts, hooks);
}

function memberOf(job: Job, { name, manifests, sourceMap, errors, isUnchecked }: ManifestGroup): Member {
  const { settings, config } = job;
  const source = {
    label: name,
    clean: (text: string): string => text,
    scopeOf: scopeInManifests,
    hasBaseline: settings.hasBaseline,
  };
  return {
    path: name,
    destination: '',
    manifests,
    report: (judge) => {
      const { violations, usedIgnores } = judge(job, unitOfManifests(manifests, sourceMap, settings));
      const report = {
        ...emptyReport(name, '', !manifests.length ? 'failed' : errors.length ? 'incomplete' : 'checked'),
        manifests: { count: manifests.length, isDomainChecked: settings.clusterDomain !== undefined },
        isUnchecked,
        problems: errors.map((error) => problemOf(error)),
        findings: toFindings(source, withoutSuperseded(violations)).map(({ finding }) => finding),
        usedIgnores,
        failOn: config.failOn,
      };
      return redacted(report, new Secrets());
    },
  };
}
