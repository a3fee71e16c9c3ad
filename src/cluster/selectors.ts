import { remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, type JsonMap } from '../base/json.js';
import type { Manifest } from './manifest.js';
import type { Pod } from './pod-specs.js';

/** Whether one of a workload's pods may have that value under a label. */
type MayBe = (value: string) => boolean;

const anyValue: MayBe = () => true;

/** Whether a StatefulSet has a pod of that ordinal. */
export function hasOrdinal({ body }: Manifest, ordinal: string): boolean {
  const { replicas, ordinals } = asMap(body.spec);
  const index = Number(/^(?:0|[1-9]\d*)$/.exec(ordinal)?.[0]) - Number(asMap(ordinals).start ?? 0);
  return index >= 0 && index < Number(replicas ?? 1);
}

/** The labels that a workload's controller adds to those of its template. */
function controllerLabelsOf(workload: Manifest): Record<string, MayBe> {
  const { kind, name } = workload;
  const ofJob = (jobName: MayBe): Record<string, MayBe> => ({
    'job-name': jobName,
    'controller-uid': anyValue,
    'batch.kubernetes.io/job-name': jobName,
    'batch.kubernetes.io/controller-uid': anyValue,
    'batch.kubernetes.io/job-completion-index': anyValue,
  });
  switch (kind) {
    case 'Deployment':
      return { 'pod-template-hash': anyValue };
    case 'Rollout':
      return { 'rollouts-pod-template-hash': anyValue };
    case 'DaemonSet':
      return { 'controller-revision-hash': anyValue, 'pod-template-generation': anyValue };
    case 'StatefulSet':
      return {
        'statefulset.kubernetes.io/pod-name': (value) =>
          value.startsWith(`${name}-`) && hasOrdinal(workload, value.slice(name.length + 1)),
        'apps.kubernetes.io/pod-index': (value) => hasOrdinal(workload, value),
        'controller-revision-hash': anyValue,
      };
    case 'Job':
      return ofJob((value) => value === name);
    case 'CronJob':
      return ofJob((value) => value.startsWith(`${name}-`));
    default:
      return {};
  }
}

function meets({ key, operator, values }: JsonMap, labels: JsonMap, added: Record<string, MayBe>): boolean {
  const name = asText(key);
  const listed = asList(values).map(String);
  const mayBe = Object.hasOwn(added, name) ? added[name] : undefined;
  if (mayBe) return operator === 'In' ? listed.some(mayBe) : operator !== 'DoesNotExist';
  const value = Object.hasOwn(labels, name) ? String(labels[name] ?? '') : undefined;
  const isListed = value !== undefined && listed.includes(value);
  return operator === 'In' ? isListed : operator === 'NotIn' ? !isListed : (value !== undefined) === (operator === 'Exists');
}

/** A label selector as one list of expressions. */
export const requirementsOf = ({ matchLabels, matchExpressions }: JsonMap): JsonMap[] => [
  ...Object.entries(asMap(matchLabels)).map(([key, value]) => ({ key, operator: 'In', values: [value ?? ''] })),
  ...asMaps(matchExpressions),
];

export const matchesLabels = (selector: JsonMap, labels: JsonMap): boolean =>
  requirementsOf(selector).every((requirement) => meets(requirement, labels, {}));

/** Whether a label selector takes one of the pods that are made from this spec, in whatever namespace. */
export function selectsPod(selector: JsonMap, { manifest, labels }: Pod): boolean {
  const added = controllerLabelsOf(manifest);
  return requirementsOf(selector).every((requirement) => meets(requirement, labels, added));
}

/** A Service with no selector, an empty one or an `externalName` selects no pod. */
export function selectorOf({ body }: Manifest): JsonMap | undefined {
  const labels = asMap(getIn(body, ['spec', 'selector']));
  return Object.keys(labels).length && getIn(body, ['spec', 'type']) !== 'ExternalName' ? labels : undefined;
}

export function isSelectedBy(service: Manifest, pod: Pod): boolean {
  const matchLabels = selectorOf(service);
  return service.namespace === pod.manifest.namespace && matchLabels !== undefined && selectsPod({ matchLabels }, pod);
}

/** Finds the pods of a selector by its rarest label, so that the cost does not grow with the other pods. */
export class PodIndex {
  private readonly byKey = new Map<string, Pod[]>();

  constructor(pods: Pod[]) {
    for (const pod of pods) {
      const { manifest, labels } = pod;
      const added = controllerLabelsOf(manifest);
      const written = Object.entries(labels).filter(([label]) => !Object.hasOwn(added, label));
      const keys = [[], ...written.map(([label, value]) => [label, value ?? '']), ...Object.keys(added).map((label) => [label])];
      for (const key of keys) remember(this.byKey, [manifest.namespace, ...key].join('\n'), () => []).push(pod);
    }
  }

  /** Those in whose template or metadata the label is written. */
  labelled(namespace: string, key: string, value: string): Pod[] {
    return this.byKey.get([namespace, key, value].join('\n')) ?? [];
  }

  matching(namespace: string, selector: JsonMap): Pod[] {
    const under = (...key: unknown[]): Pod[] => this.byKey.get([namespace, ...key].join('\n')) ?? [];
    const size = (lists: Pod[][]): number => lists.reduce((sum, { length }) => sum + length, 0);
    const fewest = requirementsOf(selector)
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values }) => [under(key), ...[...new Set(asList(values).map(String))].map((value) => under(key, value))])
      .reduce((best, lists) => (size(lists) < size(best) ? lists : best), [under()]);
    return fewest.flat().filter((pod) => selectsPod(selector, pod));
  }
}
