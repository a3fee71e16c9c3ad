import { groupBy } from '../base/collections.js';
import { asText } from '../base/json.js';
import { Assessor } from '../check/assessor.js';
import type { Job } from '../check/job.js';
import type { Cluster, JudgeInCluster, Unit } from '../check/unit.js';
import { corefileOf, servesAnyway } from '../cluster/corefile.js';
import type { Manifest } from '../cluster/manifest.js';
import { Resources, type MayLack } from '../cluster/resources.js';
import type { Subject } from '../facts/subject.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';
import { withoutCopies, withoutRepeats } from './copies.js';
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
  /** The members are all that their clusters have. */
  isWhole?: boolean;
  mayLack?: MayLack;
  domainOf: (destination: string) => string | undefined;
}

function clusterOf(members: Member[], destination: string, facts: ClusterFacts): Cluster {
  const resources = new Resources(
    members.flatMap(({ manifests }) => manifests),
    facts.homeNamespace,
    facts.mayLack,
  );
  const unknown = new Set([...members.map(({ unknownNamespace }) => unknownNamespace), ...(facts.unknownNamespaces ?? [])]);
  return {
    resources,
    isKnownWhole: (namespace) =>
      (facts.isWhole || resources.hasAnythingIn(namespace)) &&
      !unknown.has(namespace) &&
      !unknown.has('*') &&
      !resources.mayLack('Service', namespace),
    isAcrossReleases: facts.isAcrossReleases,
    clusterDomain: facts.domainOf(destination) ?? corefileOf(resources)?.domains[0],
  };
}

function violationsIn(cluster: Cluster, unit: Unit, assessor: Assessor, { rules }: Job): LocatedViolation[] {
  const { resources, clusterDomain } = cluster;
  const own = withoutCopies(resources, unit.installation.resources.manifests);
  const installation = { ...unit.installation, resources: unit.installation.resources.part(own) };
  const isServed = ({ subject: { kind, facts } }: LocatedViolation): boolean =>
    kind === 'domain' && clusterDomain !== undefined && servesAnyway(corefileOf(resources), asText(facts.host), clusterDomain);
  const violations = assessor.ofUnit({ ...unit, installation }, cluster).filter((violation) => !isServed(violation));
  return withoutRepeats({ ...installation, ...cluster }, rules, violations);
}

/** Judges each member by every rule, against all that is installed beside it. */
export function judgeClusters(all: Member[], facts: ClusterFacts, { inspect }: Hooks): ChartReport[] {
  return [...groupBy(all, ({ destination }) => destination)].flatMap(([destination, members]) => {
    const cluster = clusterOf(members, destination, facts);
    inspect?.cluster?.(cluster, destination);
    return members.flatMap(
      ({ path, report }) =>
        report?.((job, unit) => {
          const subjects: Subject[] = [];
          const assessor = new Assessor(job, inspect && ((subject) => subjects.push(subject)));
          const violations = violationsIn(cluster, unit, assessor, job);
          inspect?.unit?.(path, unit, subjects, violations);
          return { violations, usedIgnores: [...assessor.ignores.usedEntries] };
        }) ?? [],
    );
  });
}
