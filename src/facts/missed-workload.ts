import { asText, getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import { isCopy } from '../cluster/owners.js';
import { hasLabeller } from '../cluster/pod-makers.js';
import { podsIn, type Pod } from '../cluster/pod-specs.js';
import { declaredPortFor, servicePortsOf } from '../cluster/ports.js';
import type { Resources } from '../cluster/resources.js';
import { isSelectedBy, selectorOf, selectsPod } from '../cluster/selectors.js';

export type Label = [key: string, value: string];

export const SERVING_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Rollout', 'Pod'];

/** A label that more pods have says nothing of which was meant. */
const MAX_ALIKE = 200;

/** Charts write these, and no program sets them on a running pod. */
const STATIC_LABEL =
  /^(?:app\.kubernetes\.io\/.*|helm\.sh\/chart|app|k8s-app|name|release|chart|heritage|component|control-plane)$/;

export const labelsOfSelector = (service: Manifest): Label[] =>
  Object.entries(selectorOf(service) ?? {}).map(([key, value]): Label => [key, String(value ?? '')]);

export const labelsLacking = (service: Manifest, pod: Pod): Label[] =>
  labelsOfSelector(service).filter(([key, value]) => !selectsPod({ matchLabels: { [key]: value } }, pod));

/** Such a hook does not run while the release serves its users. */
export function isOccasionalHook({ body }: Manifest): boolean {
  const events = asText(getIn(body, ['metadata', 'annotations', 'helm.sh/hook'])).match(/[\w-]+/g);
  return events?.every((event) => /^test|-delete$|^pre-install$/.test(event)) ?? false;
}

const runsToCompletion = ({ manifest, spec }: Pod): boolean =>
  manifest.kind.endsWith('Job') ||
  spec.restartPolicy === 'Never' ||
  spec.restartPolicy === 'OnFailure' ||
  isOccasionalHook(manifest);

/** A workload that a Service may be meant for, and does not select. */
export interface MissedWorkload {
  pod: Pod;
  lacking: Label[];
  /** It has the Service's name, or the Service's port while no Service selects it. */
  isMeant: boolean;
}

/**
 * The workloads that have the Service's name, or one of the labels that it selects by. The likeliest comes first.
 * Where the resources are one chart's, any that lacks a Service and has its port counts, or its labels in another namespace.
 */
export function missedWorkloads(resources: Resources, service: Manifest, isOneChart = false): MissedWorkload[] {
  const { namespace, name } = service;
  const labels = labelsOfSelector(service);
  const namesakes = unique([name, name.replace(/-(?:headless|hl|svc|service)$/, '')])
    .flatMap((each) => SERVING_KINDS.flatMap((kind) => resources.namedIn(kind, each, namespace)))
    .flatMap(podsIn);
  const alike = labels
    .map((label) => resources.podsLabelled(namespace, ...label))
    .flatMap((pods) => (pods.length > MAX_ALIKE ? [] : pods));
  const ports = servicePortsOf(service);
  const isUnserved = (pod: Pod): boolean =>
    !resources.servicesSelecting(pod).length &&
    (pod.manifest.namespace === namespace
      ? ports.some((port) => declaredPortFor(port, pod))
      : !labelsLacking(service, pod).length);
  return unique([...namesakes, ...alike, ...(isOneChart ? resources.pods.filter(isUnserved) : [])])
    .filter((pod) => !runsToCompletion(pod) && !isCopy(resources, pod.manifest) && !isSelectedBy(service, pod))
    .map((pod) => ({ pod, lacking: labelsLacking(service, pod), isMeant: namesakes.includes(pod) || isUnserved(pod) }))
    .sort((a, b) => Number(b.isMeant) - Number(a.isMeant) || a.lacking.length - b.lacking.length);
}

/** As the leader of a cluster marks itself, or a controller beside it does. */
export function mayGainLabels(resources: Resources, { pod, lacking }: Omit<MissedWorkload, 'isMeant'>): boolean {
  if (!lacking.length) return false;
  if (lacking.every(([key]) => key.endsWith('pod-template-hash'))) return true;
  return lacking.every(([key]) => !STATIC_LABEL.test(key)) && hasLabeller(resources, pod.manifest.namespace);
}
