import { remember } from '../../base/collections.js';
import { asText } from '../../base/json.js';
import { isInBlock } from '../addresses.js';
import type { Manifest } from '../manifest.js';
import type { Pod } from '../pod-specs.js';
import { containerPortsOf } from '../ports.js';
import type { Resources } from '../resources.js';
import { calicoPolicy } from './calico.js';
import { ciliumPolicies } from './cilium.js';
import { either, type Direction, type Endpoint, type Maybe, type NetworkPolicy, type Peer, type PolicyRule } from './policy.js';
import { standardPolicy } from './standard.js';

function policiesIn(manifest: Manifest): NetworkPolicy[] {
  if (!/^(?:Global|Cilium(?:Clusterwide)?)?NetworkPolicy$/.test(manifest.kind)) return [];
  const [group] = asText(manifest.body.apiVersion).split('/');
  if (group === 'networking.k8s.io' || group === 'extensions') return [standardPolicy(manifest)];
  if (group === 'cilium.io') return ciliumPolicies(manifest);
  return group?.endsWith('projectcalico.org') ? [calicoPolicy(manifest)] : [];
}

const indexes = new WeakMap<Resources, { byPod: Map<Pod, NetworkPolicy[]>; unread: Manifest[] }>();

function indexOf(resources: Resources): { byPod: Map<Pod, NetworkPolicy[]>; unread: Manifest[] } {
  return remember(indexes, resources, () => {
    const byPod = new Map<Pod, NetworkPolicy[]>();
    const unread: Manifest[] = [];
    for (const manifest of resources.manifests.filter(({ kind }) => kind.endsWith('NetworkPolicy'))) {
      const policies = policiesIn(manifest);
      if (!policies.length && !/^(?:Staged|Cilium)/.test(manifest.kind)) unread.push(manifest);
      for (const policy of policies) for (const pod of policy.podsIn(resources)) remember(byPod, pod, () => []).push(policy);
    }
    return { byPod, unread };
  });
}

/** The policies that have a say in a pod's traffic in that direction. */
export const policiesOn = (resources: Resources, pod: Pod, direction: Direction): NetworkPolicy[] =>
  (indexOf(resources).byPod.get(pod) ?? []).filter(
    ({ isolates, rules }) => isolates.includes(direction) || rules[direction].length,
  );

/** Those in another language than the standard one, Cilium's and Calico's. */
export const unreadPolicies = (resources: Resources): Manifest[] => indexOf(resources).unread;

export const mayLackPolicies = (resources: Resources, namespace: string): boolean =>
  ['', 'Cilium', 'CiliumClusterwide', 'Global'].some((prefix) => resources.mayLack(`${prefix}NetworkPolicy`, namespace));

export const rulesInOrder = (policies: NetworkPolicy[], direction: Direction): PolicyRule[] =>
  policies.flatMap(({ rules }) => rules[direction]).sort((a, b) => (a.order === b.order ? 0 : a.order - b.order));

/** Whether an address block takes a pod is up to the network plugin. */
export function takesEndpoint(peer: Peer, { pod, namespaceLabels, address }: Endpoint): Maybe {
  if (peer.kind === 'anyone') return true;
  if (peer.kind === 'pods') return pod ? peer.takes(pod, namespaceLabels) : false;
  if (peer.kind === 'outside') return pod && pod.spec.hostNetwork !== true ? false : undefined;
  if (address === undefined) return undefined;
  const isInside = isInBlock(address, peer.cidr) && !peer.except.some((cidr) => isInBlock(address, cidr));
  return isInside && pod ? undefined : isInside;
}

export interface Connection {
  from: Endpoint;
  to: Endpoint;
  protocol: string;
  port: number;
}

/** Whether the policies of one end let a connection pass. */
export function passes(policies: NetworkPolicy[], direction: Direction, { from, to, protocol, port }: Connection): Maybe {
  const names = (to.pod ? containerPortsOf(to.pod) : []).filter((each) => each.port === port).map(({ name }) => name);
  let mayPass = false;
  for (const { allows, peers, ports } of rulesInOrder(policies, direction)) {
    const hasPort = (ports.length ? ports : [{}]).some(
      ({ protocol: only = protocol, first = port, last = port, name }) =>
        only === protocol && (name === undefined ? port >= first && port <= last : names.includes(name)),
    );
    const fits = hasPort && either(peers.map((peer) => takesEndpoint(peer, direction === 'egress' ? to : from)));
    if (fits) return allows || (mayPass ? undefined : false);
    mayPass ||= fits === undefined && allows;
  }
  return !policies.some(({ isolates }) => isolates.includes(direction)) || (mayPass ? undefined : false);
}
