import { asMaps, asText, getIn } from '../base/json.js';
import type { Manifest } from './manifest.js';
import { podsIn } from './pod-specs.js';
import type { Resources } from './resources.js';

const MAX_DEPTH = 4;

export const hasOwner = ({ body }: Manifest): boolean => asMaps(getIn(body, ['metadata', 'ownerReferences'])).length > 0;

/** The workload in the input whose pod spec this one is a copy of. */
function ownerOf(resources: Resources, { body, namespace }: Manifest): Manifest | undefined {
  return asMaps(getIn(body, ['metadata', 'ownerReferences']))
    .flatMap(({ kind, name }) => resources.namedIn(asText(kind), asText(name), namespace))
    .find((owner) => podsIn(owner).length > 0);
}

/** A pod's Deployment, by way of its ReplicaSet, and so on. What has no owner in the input is its own workload. */
export function workloadOf(resources: Resources, manifest: Manifest): Manifest {
  let workload = manifest;
  for (
    let depth = 0;
    depth < MAX_DEPTH && /^(?:Pod|ReplicaSet|ReplicationController|Job|ControllerRevision)$/.test(workload.kind);
    depth++
  )
    workload = ownerOf(resources, workload) ?? workload;
  return workload;
}

/** Whether it only repeats its owner, which is in the input too. */
export const isCopy = (resources: Resources, manifest: Manifest): boolean => workloadOf(resources, manifest) !== manifest;

export const hasEnded = ({ kind, body }: Manifest): boolean =>
  kind === 'Pod' && /^(?:Succeeded|Failed)$/.test(asText(getIn(body, ['status', 'phase'])));
