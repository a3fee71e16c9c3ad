import { asList, asMap, asMaps, asText, type JsonMap } from '../../base/json.js';
import type { Manifest } from '../manifest.js';
import type { Pod } from '../pod-specs.js';
import { calicoSelector } from './calico-selector.js';
import {
  ANYONE,
  both,
  NAMESPACE_LABEL,
  portRange,
  type Direction,
  type Maybe,
  type NetworkPolicy,
  type Peer,
  type PolicyRule,
} from './policy.js';
import { isolatedBy } from './standard.js';

const NAME_LABEL = 'projectcalico.org/name';
const PROTOCOLS: Record<string, string> = { 6: 'TCP', 17: 'UDP', 132: 'SCTP' };

/** With neither a namespace selector nor a `home`, the pods may lie anywhere. */
function podTest({ selector, namespaceSelector }: JsonMap, home?: string): (pod: Pod, namespaceLabels?: JsonMap) => Maybe {
  const [ofPod, ofNamespace] = [selector, namespaceSelector].map((text) => calicoSelector(asText(text)));
  const readsLabels = /[\w./-]+/.test(
    asText(namespaceSelector).replace(
      /'[^']*'|"[^"]*"|\b(?:all|has|not|in|projectcalico\.org\/name|kubernetes\.io\/metadata\.name)\b/g,
      '',
    ),
  );
  return ({ labels, manifest: { namespace } }, namespaceLabels) =>
    both(
      ofPod?.({ ...labels, 'projectcalico.org/namespace': namespace, 'projectcalico.org/orchestrator': 'k8s' }),
      !namespaceSelector
        ? (home ?? namespace) === namespace
        : readsLabels && !namespaceLabels
          ? undefined
          : ofNamespace?.({ ...namespaceLabels, [NAME_LABEL]: namespace, [NAMESPACE_LABEL]: namespace }),
    );
}

function peersOf(end: JsonMap, home?: string): Peer[] {
  if (end.services) {
    const namespace = asText(asMap(end.services).namespace) || home;
    const takes = ({ manifest }: Pod): Maybe => (manifest.namespace === namespace ? undefined : false);
    return [{ kind: 'pods', isInOwnNamespace: namespace === home, takes }];
  }
  if (end.selector || end.namespaceSelector)
    return [{ kind: 'pods', isInOwnNamespace: home !== undefined && !end.namespaceSelector, takes: podTest(end, home) }];
  if (end.domains) return [{ kind: 'outside' }];
  const except = asList(end.notNets).map(asText);
  const nets = end.nets ? asList(end.nets).map(asText) : except.length ? ['0.0.0.0/0'] : [];
  return nets.length ? nets.map((cidr) => ({ kind: 'addresses', cidr, except })) : [ANYONE];
}

export function calicoPolicy(manifest: Manifest): NetworkPolicy {
  const spec = asMap(manifest.body.spec);
  const home = manifest.kind === 'NetworkPolicy' ? manifest.namespace : undefined;
  const ruleOf = (rule: JsonMap, direction: Direction): PolicyRule[] => {
    const [source, destination] = [asMap(rule.source), asMap(rule.destination)];
    const [near, far] = direction === 'egress' ? [source, destination] : [destination, source];
    const allows = rule.action !== 'Deny';
    // A denial counts only where all its conditions are read, so that nothing is called blocked in doubt.
    const isNarrower =
      rule.notProtocol ?? destination.notPorts ?? far.notSelector ?? far.serviceAccounts ?? near.selector ?? near.nets;
    if (rule.action === 'Log' || (!allows && isNarrower)) return [];
    const protocol = PROTOCOLS[asText(rule.protocol)] ?? (asText(rule.protocol).toUpperCase() || undefined);
    const listed = asList(destination.ports).map((port) => asText(port).split(':'));
    const ports = listed.length ? listed.map(([first = '', last]) => portRange(protocol, first, last)) : [{ protocol }];
    return [{ allows, order: Number(spec.order ?? Number.MAX_SAFE_INTEGER), peers: peersOf(far, home), ports }];
  };
  const has = (direction: Direction): boolean => asList(spec[direction]).length > 0;
  const isolates = isolatedBy(spec.types, (direction) => has(direction) || (direction === 'ingress' && !has('egress')));
  const rulesOf = (direction: Direction): PolicyRule[] =>
    isolates.includes(direction) ? asMaps(spec[direction]).flatMap((rule) => ruleOf(rule, direction)) : [];
  const takes = podTest(spec, home);
  return {
    manifest,
    specPath: ['spec'],
    podsIn: (resources) =>
      (home === undefined ? resources.pods : resources.podsMatching(home, {})).filter(
        (pod) => !spec.serviceAccountSelector && takes(pod, resources.labelsOfNamespace(pod.manifest.namespace)),
      ),
    isolates,
    rules: { egress: rulesOf('egress'), ingress: rulesOf('ingress') },
  };
}
