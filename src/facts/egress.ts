import { lazy, remember } from '../base/collections.js';
import { asMap, getIn, type JsonMap } from '../base/json.js';
import { unique } from '../base/text.js';
import { isInBlock, isPublicAddress } from '../cluster/addresses.js';
import { DNS_NAMESPACE } from '../cluster/corefile.js';
import { dnsEndpointsOf } from '../cluster/dns-pods.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { resourceName } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import type { NetworkPolicy, Peer, PolicyRule, PortRange } from '../cluster/policies/policy.js';
import { mayLackPolicies, policiesOn, rulesInOrder, takesEndpoint, unreadPolicies } from '../cluster/policies/traffic.js';
import { resolverKindOf } from '../cluster/resolver.js';
import type { Resources } from '../cluster/resources.js';
import type { PodFacts } from './types.js';

/** OpenShift's DNS pods listen on it. */
const UNPRIVILEGED_DNS_PORT = 5353;

/** An address from each range that pods, Services or a node's cache commonly get. */
const CLUSTER_ADDRESSES = ['10.96.0.10', '172.20.0.10', '192.168.0.10', '100.64.0.10', 'fd00::a'];

const namesDnsPort = ({ first, last }: PortRange): boolean => first === last && (first === 53 || first === UNPRIVILEGED_DNS_PORT);

const holdsDnsPort = (range: PortRange): boolean =>
  range.name === undefined && (namesDnsPort(range) || ((range.first ?? 53) <= 53 && (range.last ?? 53) >= 53));

const dnsPortsOf = ({ ports }: PolicyRule, protocol: string): PortRange[] =>
  (ports.length ? ports : [{}]).filter((range) => (range.protocol ?? protocol) === protocol && holdsDnsPort(range));

function mayHoldClusterAddresses({ cidr, except }: Extract<Peer, { kind: 'addresses' }>): boolean {
  const [network = '', bits = '32'] = cidr.split('/');
  // A block of a few addresses is some server's, not the range of the pods.
  const candidates = [...CLUSTER_ADDRESSES, ...(Number(bits) <= 24 && !isPublicAddress(network) ? [network] : [])];
  return candidates.some((address) => isInBlock(address, cidr) && !except.some((other) => isInBlock(address, other)));
}

/** How far a rule gets a pod towards its nameserver. */
type Reach = 'dns' | 'address-block' | 'own-namespace' | 'none';

/** Whoever names port 53 is trusted to know where their DNS runs. Any other rule must be able to take the DNS pods. */
function reachOf(resources: Resources, pod: Pod, peer: Peer, isForDns: boolean): Reach {
  if (peer.kind === 'anyone') return 'dns';
  const resolver = resolverKindOf(pod.spec);
  const asksOutside = resolver === 'node' || resolver === 'custom';
  if (peer.kind === 'outside') return asksOutside ? 'dns' : isForDns ? 'address-block' : 'none';
  if (peer.kind === 'addresses')
    return asksOutside ? 'dns' : isForDns || mayHoldClusterAddresses(peer) ? 'address-block' : 'none';
  if (resolver === 'custom' || dnsEndpointsOf(resources).some((dns) => takesEndpoint(peer, dns) !== false)) return 'dns';
  if (peer.isInOwnNamespace && pod.manifest.namespace !== DNS_NAMESPACE) return 'own-namespace';
  return isForDns ? 'dns' : 'none';
}

/** What the rules allow, up to the first that surely denies DNS. */
function reachesOf(resources: Resources, pod: Pod, rules: PolicyRule[], protocol: string): Set<Reach | 'denied'> {
  const reaches = new Set<Reach | 'denied'>();
  for (const rule of rules) {
    const ports = dnsPortsOf(rule, protocol);
    if (!ports.length) continue;
    if (rule.allows) for (const peer of rule.peers) reaches.add(reachOf(resources, pod, peer, ports.some(namesDnsPort)));
    else if (dnsEndpointsOf(resources).every((dns) => rule.peers.some((peer) => takesEndpoint(peer, dns))))
      return reaches.add('denied');
  }
  return reaches;
}

const unreadForDns = new WeakMap<Resources, boolean>();

const hasUnreadPolicyForDns = (resources: Resources): boolean =>
  remember(unreadForDns, resources, () => unreadPolicies(resources).some(({ body }) => /\b53\b/.test(JSON.stringify(body.spec))));

function fieldOf({ manifest, specPath, rules }: NetworkPolicy): FieldRef {
  const spec: JsonMap = asMap(getIn(manifest.body, specPath));
  const key = rules.egress.length ? (spec.egress ? 'egress' : 'egressDeny') : spec.types ? 'types' : 'policyTypes';
  return { manifest, path: [...specPath, key] };
}

/** What all the policies that select a pod let out, together. Undefined where none limits it. */
export function egressOf(resources: Resources, pod: Pod): { facts: PodFacts['egress']; field: FieldRef } | undefined {
  const policies = policiesOn(resources, pod, 'egress');
  const rules = rulesInOrder(policies, 'egress');
  const [udp, tcp] = [reachesOf(resources, pod, rules, 'UDP'), lazy(() => reachesOf(resources, pod, rules, 'TCP'))];
  const allowing = rules.filter(({ allows, peers }) => allows && peers.length);
  const shown = policies.find((policy) => policy.rules.egress.some((rule) => allowing.includes(rule))) ?? policies[0];
  if (!shown || !(udp.has('denied') || policies.some(({ isolates }) => isolates.includes('egress')))) return undefined;
  const allows = (reaches: Set<string>): boolean => reaches.has('dns') || reaches.has('address-block');
  const hasNamedDnsPort = ({ ports, peers }: PolicyRule): boolean =>
    ports.some(({ name, protocol }) => name !== undefined && (protocol === 'UDP' || name.includes('dns'))) &&
    peers.some((peer) => reachOf(resources, pod, peer, true) !== 'own-namespace');
  return {
    field: fieldOf(shown),
    facts: {
      policies: unique(policies.map(({ manifest }) => resourceName(manifest))),
      ruleCount: allowing.length,
      allowsUdpDns: allows(udp),
      allowsTcpDns: allows(tcp()),
      allowsDnsByAddressOnly: udp.has('address-block') && !udp.has('dns'),
      allowsDnsInOwnNamespace: udp.has('own-namespace'),
      hasNamedDnsPort: allowing.some(hasNamedDnsPort),
      hasPluginPolicyForDns: hasUnreadPolicyForDns(resources) || mayLackPolicies(resources, pod.manifest.namespace),
    },
  };
}
