import path from 'node:path';
import type { Job } from '../check/job.js';
import { unitOfManifests } from '../check/unit.js';
import { emptyReport } from '../findings/chart-report.js';
import { scopeInManifests } from '../findings/fingerprints.js';
import { withoutSuperseded } from '../findings/merge.js';
import { problemOf } from '../findings/problems.js';
import { toFindings } from '../findings/to-findings.js';
import { readManifests, type ManifestFile } from '../inputs/manifests.js';
import { YamlMap } from '../sourcemap/yaml-map.js';
import { judgeClusters, type Member } from './clusters.js';
import type { Checked } from './conclude.js';
import type { Session } from './session.js';
import { baselineOf } from './settings.js';

/** Checks the files as one cluster, and gives a report for each. */
export async function checkManifests({ helm, jobs, flags, options, hooks }: Session, paths: string[]): Promise<Checked> {
  const job = await jobs.forManifests(helm, flags, path.dirname(paths[0] ?? '.'));
  const baseline = baselineOf([job], options);
  const { namespace, clusterDomain } = job.settings;
  const members: Member[] = [];
  for (const written of paths) members.push(memberOf(job, await readManifests(helm, written, namespace)));
  const facts = { homeNamespace: namespace, isAcrossReleases: false, domainOf: () => clusterDomain };
  return { reports: judgeClusters(members, facts, hooks), jobs: [job], baseline };
}

function memberOf(job: Job, { name, documents, errors }: ManifestFile): Member {
  const { settings, config } = job;
  const manifests = [...documents.keys()];
  const source = { label: name, clean: (text: string): string => text, scopeOf: scopeInManifests, hasBaseline: false };
  return {
    path: name,
    destination: '',
    manifests,
    report: (judge) => {
      const { violations, usedIgnores } = judge(job, unitOfManifests(manifests, new YamlMap(documents), settings));
      return {
        ...emptyReport(name, '', !manifests.length ? 'failed' : errors.length ? 'incomplete' : 'checked'),
        manifests: { count: manifests.length, isDomainChecked: settings.clusterDomain !== undefined },
        isUnchecked: errors.length > 0,
        problems: errors.map((error) => problemOf(error)),
        findings: toFindings(source, withoutSuperseded(violations)).map(({ finding }) => finding),
        usedIgnores,
        failOn: config.failOn,
      };
    },
  };
}
