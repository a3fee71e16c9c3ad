import { asList, asMap, asMaps, asText, getIn, isMap, type JsonMap, type Path } from '../../base/json.js';
import type { Manifest } from '../manifest.js';
import type { Pod } from '../pod-specs.js';
import type { Resources } from '../resources.js';
import { requirementsOf, selectsPod } from '../selectors.js';
import {
  ANYONE,
  DIRECTIONS,
  NAMESPACE_LABEL,
  portRange,
  STANDARD_ORDER,
  type Direction,
  type NetworkPolicy,
  type Peer,
  type PolicyRule,
} from './policy.js';
import { podsPeer, selectsNamespace } from './standard.js';

const NAMESPACE_KEY = 'io.kubernetes.pod.namespace';
const NAMESPACE_LABELS = 'io.cilium.k8s.namespace.labels.';

/** Cilium selects by the labels of a pod, of its namespace and of its own making, all in one selector. */
function splitSelector(selector: unknown): { pods: JsonMap; namespaces?: JsonMap } {
  const ofPods: JsonMap[] = [];
  const ofNamespaces: JsonMap[] = [];
  for (const requirement of requirementsOf(asMap(selector))) {
    const key = asText(requirement.key).replace(/^(?:k8s|any):/, '');
    if (key === NAMESPACE_KEY) ofNamespaces.push({ ...requirement, key: NAMESPACE_LABEL });
    else if (key.startsWith(NAMESPACE_LABELS)) ofNamespaces.push({ ...requirement, key: key.slice(NAMESPACE_LABELS.length) });
    else if (!key.startsWith('io.cilium.k8s.policy.')) ofPods.push({ ...requirement, key });
  }
  return { pods: { matchExpressions: ofPods }, namespaces: ofNamespaces.length ? { matchExpressions: ofNamespaces } : undefined };
}

/** The pods behind a Service are not known here, so any pod of its namespace may be one. */
function servicePeer(home: string, { k8sService, k8sServiceSelector }: JsonMap): Peer {
  const namespace = asText(asMap(k8sService ?? k8sServiceSelector).namespace);
  return {
    kind: 'pods',
    isInOwnNamespace: namespace === home,
    takes: ({ manifest }) => (namespace && namespace !== manifest.namespace ? false : undefined),
  };
}

function entityPeer(home: string, entity: string): Peer {
  if (entity === 'all') return ANYONE;
  return entity === 'cluster' ? podsPeer(home, {}, {}) : { kind: 'outside' };
}

function ruleOf({ kind, namespace }: Manifest, rule: JsonMap, direction: Direction, allows: boolean): PolicyRule {
  const listed = (what: string): unknown[] => asList(rule[(direction === 'egress' ? 'to' : 'from') + what]);
  const peers: Peer[] = [
    ...listed('Endpoints')
      .map(splitSelector)
      .map(({ pods, namespaces }) => podsPeer(namespace, pods, namespaces ?? (kind.includes('Clusterwide') ? {} : undefined))),
    ...listed('Entities').map((entity) => entityPeer(namespace, asText(entity))),
    ...listed('Services').map((service) => servicePeer(namespace, asMap(service))),
    ...[...listed('CIDR').map((cidr) => ({ cidr })), ...listed('CIDRSet')]
      .map(asMap)
      .map(({ cidr, except }): Peer => ({ kind: 'addresses', cidr: asText(cidr), except: asList(except).map(asText) })),
    ...['FQDNs', 'Groups', 'Nodes'].flatMap(listed).map((): Peer => ({ kind: 'outside' })),
  ];
  const ports = asMaps(rule.toPorts)
    .flatMap((each) => asMaps(each.ports))
    .map(({ protocol, port, endPort }) =>
      portRange(asText(protocol).toUpperCase().replace('ANY', '') || undefined, asText(port), asText(endPort)),
    );
  // Unlike a standard policy's, an empty rule matches nothing.
  return { allows, order: allows ? STANDARD_ORDER : -Infinity, peers: peers.length || !ports.length ? peers : [ANYONE], ports };
}

function policyAt(manifest: Manifest, specPath: Path): NetworkPolicy[] {
  const spec = getIn(manifest.body, specPath);
  if (!isMap(spec) || !spec.endpointSelector) return [];
  const rulesOf = (direction: Direction): PolicyRule[] => [
    ...asMaps(spec[direction]).map((rule) => ruleOf(manifest, rule, direction, true)),
    ...asMaps(spec[`${direction}Deny`]).map((rule) => ruleOf(manifest, rule, direction, false)),
  ];
  const rules = { egress: rulesOf('egress'), ingress: rulesOf('ingress') };
  const { pods, namespaces = {} } = splitSelector(spec.endpointSelector);
  const podsIn = (resources: Resources): Pod[] =>
    manifest.kind.includes('Clusterwide')
      ? resources.pods.filter(
          (pod) =>
            selectsPod(pods, pod) &&
            selectsNamespace(namespaces, pod.manifest.namespace, resources.labelsOfNamespace(pod.manifest.namespace)),
        )
      : resources.podsMatching(manifest.namespace, pods);
  const isolates = DIRECTIONS.filter((each) => rules[each].length && asMap(spec.enableDefaultDeny)[each] !== false);
  return [{ manifest, specPath, podsIn, isolates, rules }];
}

export const ciliumPolicies = (manifest: Manifest): NetworkPolicy[] =>
  [['spec'], ...asList(manifest.body.specs).map((_, index) => ['specs', index])].flatMap((path) => policyAt(manifest, path));
