import { groupBy } from '../base/collections.js';
import { Assessor } from '../check/assessor.js';
import type { Cluster, JudgeInCluster } from '../check/unit.js';
import type { Manifest } from '../cluster/manifest.js';
import { Resources } from '../cluster/resources.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Hooks } from './hooks.js';

/** A release, or a group of plain manifests, in the cluster that it is installed in. */
export interface Member {
  path: string;
  /** Empty for the only cluster, or the one that the releases' tool runs in. */
  destination: string;
  manifests: Manifest[];
  /** Set if it may install more than `manifests` in that namespace, or with `*` in any. */
  unknownNamespace?: string;
  /** Absent if it is excluded, or another shard's. */
  report?: (judge: JudgeInCluster) => ChartReport;
}

interface ClusterFacts {
  /** It counts as a namespace even if nothing lies in it. */
  homeNamespace: string;
  isAcrossReleases: boolean;
  /** Namespaces that have more than the members tell, in any destination. */
  unknownNamespaces?: string[];
  domainOf: (destination: string) => string | undefined;
}

function clusterOf(members: Member[], destination: string, facts: ClusterFacts): Cluster {
  const resources = new Resources(
    members.flatMap(({ manifests }) => manifests),
    facts.homeNamespace,
  );
  const unknown = new Set([...members.map(({ unknownNamespace }) => unknownNamespace), ...(facts.unknownNamespaces ?? [])]);
  return {
    resources,
    isKnownWhole: (namespace) => resources.hasAnythingIn(namespace) && !unknown.has(namespace) && !unknown.has('*'),
    isAcrossReleases: facts.isAcrossReleases,
    clusterDomain: facts.domainOf(destination),
  };
}

/** Judges each member by every rule, against all that is installed beside it. */
export function judgeClusters(all: Member[], facts: ClusterFacts, { inspect }: Hooks): ChartReport[] {
  return [...groupBy(all, ({ destination }) => destination)].flatMap(([destination, members]) => {
    const cluster = clusterOf(members, destination, facts);
    inspect?.cluster?.(cluster, destination);
    return members.flatMap(
      ({ path, report }) =>
        report?.((job, unit) => {
          const assessor = new Assessor(job, (subject) => inspect?.subject?.(subject, path));
          return { violations: assessor.ofUnit(unit, cluster), usedIgnores: [...assessor.ignores.usedEntries] };
        }) ?? [],
    );
  });
}
