import { remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, type JsonMap } from '../base/json.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import type { PodFacts } from './types.js';

const DNS_PORTS = [53, 5353];
const DNS_NAMESPACE = 'kube-system';

const rulesOf = ({ body }: Manifest): JsonMap[] => asList(getIn(body, ['spec', 'egress'])).map(asMap);

function limitsEgress(policy: Manifest): boolean {
  const types = asList(getIn(policy.body, ['spec', 'policyTypes']));
  return types.length ? types.includes('Egress') : rulesOf(policy).length > 0;
}

function allowsDns(rule: JsonMap, protocol: string): boolean {
  const ports = asMaps(rule.ports);
  const covers = ({ port, endPort }: JsonMap): boolean =>
    !port || DNS_PORTS.some((dns) => dns >= Number(port) && dns <= Number(endPort ?? port));
  return !ports.length || ports.some((entry) => (entry.protocol || 'TCP') === protocol && covers(entry));
}

/** A peer with no namespace selector and no address block lies in the policy's own namespace. */
function staysIn(namespace: string, { to }: JsonMap): boolean {
  const isOwn = ({ namespaceSelector, ipBlock }: JsonMap): boolean =>
    namespaceSelector ? getIn(namespaceSelector, ['matchLabels', 'kubernetes.io/metadata.name']) === namespace : !ipBlock;
  return asMaps(to).length > 0 && asMaps(to).every(isOwn);
}

const pluginPolicies = new WeakMap<Resources, boolean>();

/** A network plugin's own policies add to the standard ones, in a language that we do not read. */
function hasPluginPolicyForDns(resources: Resources): boolean {
  const mentionsDns = ({ kind, body }: Manifest): boolean =>
    kind.endsWith('NetworkPolicy') &&
    /cilium|calico|antrea/.test(asText(body.apiVersion)) &&
    /\b53\b/.test(JSON.stringify(body.spec));
  return remember(pluginPolicies, resources, () => resources.manifests.some(mentionsDns));
}

const indexes = new WeakMap<Resources, Map<Pod, Manifest[]>>();

function policiesByPod(resources: Resources): Map<Pod, Manifest[]> {
  return remember(indexes, resources, () => {
    const byPod = new Map<Pod, Manifest[]>();
    for (const policy of resources.ofKind('NetworkPolicy')) {
      if (!/^(?:networking\.k8s\.io|extensions)\//.test(asText(policy.body.apiVersion)) || !limitsEgress(policy)) continue;
      for (const pod of resources.podsMatching(policy.namespace, asMap(getIn(policy.body, ['spec', 'podSelector']))))
        remember(byPod, pod, () => []).push(policy);
    }
    return byPod;
  });
}

/** What all the NetworkPolicies that select a pod let out, together. Undefined where none limits it. */
export function egressOf(resources: Resources, pod: Pod): { facts: PodFacts['egress']; field: FieldRef } | undefined {
  const policies = policiesByPod(resources).get(pod) ?? [];
  const shown = policies.find((policy) => rulesOf(policy).length) ?? policies[0];
  if (!shown) return undefined;
  const rules = policies.flatMap(rulesOf);
  const { namespace } = pod.manifest;
  const mayHaveDnsBeside = namespace === DNS_NAMESPACE || pod.spec.dnsPolicy === 'None';
  const outward = rules.filter((rule) => mayHaveDnsBeside || !staysIn(namespace, rule));
  const isNamedDns = ({ port, protocol }: JsonMap): boolean =>
    typeof port === 'string' && Number.isNaN(Number(port)) && (protocol === 'UDP' || port.includes('dns'));
  return {
    field: { manifest: shown, path: ['spec', rulesOf(shown).length ? 'egress' : 'policyTypes'] },
    facts: {
      policies: policies.map(resourceName),
      ruleCount: rules.length,
      allowsUdpDns: outward.some((rule) => allowsDns(rule, 'UDP')),
      allowsTcpDns: outward.some((rule) => allowsDns(rule, 'TCP')),
      allowsDnsInOwnNamespace: rules.some((rule) => staysIn(namespace, rule) && allowsDns(rule, 'UDP')),
      hasNamedDnsPort: outward.some((rule) => asMaps(rule.ports).some(isNamedDns)),
      hasPluginPolicyForDns: hasPluginPolicyForDns(resources),
    },
  };
}
