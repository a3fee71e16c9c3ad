import { asText } from '../base/json.js';
import { Assessor } from '../check/assessor.js';
import type { Job } from '../check/job.js';
import type { Manifest } from '../cluster/manifest.js';
import { Resources } from '../cluster/resources.js';
import { installationOf, type RenderedChart } from '../domain/rendered-chart.js';
import { hostSubjects } from '../facts/hosts.js';
import type { Installation } from '../facts/installation.js';
import type { LocatedViolation } from '../findings/located.js';

/** What one release, or the plain manifests, can see of the rest of the cluster. It is plain data, and holds no Secret. */
export interface Neighbours {
  manifests: Manifest[];
  /** Something that installs there was not read or rendered. */
  unknownNamespaces: string[];
}

/** What of these manifests may answer a name: Services, and by their names alone Namespaces and what operators act on. */
export function answering(manifests: Manifest[], release: string): Manifest[] {
  return manifests.flatMap(({ kind, name, namespace, body: { apiVersion, spec } }) => {
    const isCustom = /\..*\//.test(asText(apiVersion)) && !/(?<!gateway\.networking)\.k8s\.io\//.test(asText(apiVersion));
    if (!isCustom && kind !== 'Service' && kind !== 'Namespace') return [];
    const body = { apiVersion, kind, metadata: { name, namespace }, spec: apiVersion === 'v1' ? spec : undefined };
    return [{ source: release, release, kind, name, namespace, body, pathInDocument: [] }];
  });
}

/** The part of an installation that the rest of the cluster decides. */
export function among(
  own: Manifest[],
  neighbours: Neighbours,
  home: string,
): Pick<Installation, 'resources' | 'isKnownWhole' | 'isAcrossReleases'> {
  const resources = new Resources([...own, ...neighbours.manifests], home);
  const isKnownWhole = (namespace: string): boolean =>
    resources.hasAnythingIn(namespace) &&
    !neighbours.unknownNamespaces.some((unknown) => unknown === namespace || unknown === '*');
  return { resources, isKnownWhole, isAcrossReleases: true };
}

/** The hosts of one release, judged against the Services of the whole cluster. */
export function hostViolations(job: Job, render: RenderedChart, neighbours: Neighbours): LocatedViolation[] {
  const cluster = among(render.resources.manifests, neighbours, render.set.world.namespace);
  return new Assessor(job).ofSubjects(hostSubjects({ ...installationOf(render), ...cluster }, render.resources), render);
}
