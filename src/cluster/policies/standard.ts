import { asList, asMap, asMaps, asText, type JsonMap } from '../../base/json.js';
import type { Manifest } from '../manifest.js';
import { matchesLabels, requirementsOf, selectsPod } from '../selectors.js';
import {
  ANYONE,
  both,
  DIRECTIONS,
  NAMESPACE_LABEL,
  portRange,
  STANDARD_ORDER,
  type Direction,
  type Maybe,
  type NetworkPolicy,
  type Peer,
  type PolicyRule,
} from './policy.js';

export function selectsNamespace(selector: JsonMap, name: string, labels?: JsonMap): Maybe {
  return requirementsOf(selector)
    .map((requirement): Maybe => {
      if (!labels && requirement.key !== NAMESPACE_LABEL) return undefined;
      return matchesLabels({ matchExpressions: [requirement] }, { ...labels, [NAMESPACE_LABEL]: name });
    })
    .reduce(both, true);
}

/** With no namespace selector, the pods lie in `home`. */
export function podsPeer(home: string, podSelector: JsonMap, namespaceSelector?: JsonMap): Peer {
  const namespaces = namespaceSelector ?? { matchLabels: { [NAMESPACE_LABEL]: home } };
  return {
    kind: 'pods',
    isInOwnNamespace: requirementsOf(namespaces).some(
      ({ key, operator, values }) =>
        key === NAMESPACE_LABEL && operator === 'In' && asList(values).every((name) => name === home),
    ),
    takes: (pod, labels) => both(selectsPod(podSelector, pod), selectsNamespace(namespaces, pod.manifest.namespace, labels)),
  };
}

function peerOf(home: string, { ipBlock, podSelector, namespaceSelector }: JsonMap): Peer {
  if (!ipBlock) return podsPeer(home, asMap(podSelector), namespaceSelector ? asMap(namespaceSelector) : undefined);
  const { cidr, except } = asMap(ipBlock);
  return { kind: 'addresses', cidr: asText(cidr), except: asList(except).map(asText) };
}

export function standardPolicy(manifest: Manifest): NetworkPolicy {
  const { namespace, body } = manifest;
  const spec = asMap(body.spec);
  const rulesOf = (direction: Direction): PolicyRule[] =>
    asList(spec[direction])
      .map(asMap)
      .map((rule) => {
        const peers = asMaps(direction === 'egress' ? rule.to : rule.from).map((peer) => peerOf(namespace, peer));
        return {
          allows: true,
          order: STANDARD_ORDER,
          peers: peers.length ? peers : [ANYONE],
          ports: asMaps(rule.ports).map(({ protocol, port, endPort }) =>
            portRange(asText(protocol) || 'TCP', asText(port), asText(endPort)),
          ),
        };
      });
  const isolates = isolatedBy(spec.policyTypes, (direction) => direction === 'ingress' || asList(spec.egress).length > 0);
  return {
    manifest,
    specPath: ['spec'],
    podsIn: (resources) => resources.podsMatching(namespace, asMap(spec.podSelector)),
    isolates,
    rules: {
      egress: isolates.includes('egress') ? rulesOf('egress') : [],
      ingress: isolates.includes('ingress') ? rulesOf('ingress') : [],
    },
  };
}

/** The directions that a list of types names, or with an empty one, those that hold by default. */
export function isolatedBy(types: unknown, byDefault: (direction: Direction) => boolean): Direction[] {
  const named = asList(types).map((type) => asText(type).toLowerCase());
  return DIRECTIONS.filter((direction) => (named.length ? named.includes(direction) : byDefault(direction)));
}
