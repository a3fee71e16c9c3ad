import { isIP } from 'node:net';
import { asList, asMaps, asText, getIn } from '../base/json.js';
import { isInBlock } from '../cluster/addresses.js';
import { dnsServiceOf } from '../cluster/dns-pods.js';
import { listedEndpointsOf } from '../cluster/endpoints.js';
import { workloadOf } from '../cluster/owners.js';
import type { Pod } from '../cluster/pod-specs.js';
import { isHeadless } from '../cluster/resolve.js';
import { clusterSearches, hasOnlyPublicNameservers, namesTried, resolverOf, type Resolver } from '../cluster/resolver.js';
import type { Resources } from '../cluster/resources.js';
import { egressOf } from '../facts/egress.js';
import { failing, type LookUp, type Step } from './account.js';
import { connectionSteps, noPodsStep } from './connection.js';
import { askClusterDns, isOutsideName, placeOf, type DnsAnswer } from './records.js';
import { namesThatWork } from './remedies.js';

export interface Question {
  resources: Resources;
  domain: string;
  pod: Pod;
  name: string;
  port?: number;
}

/** Under `None`, a nameserver is taken for cluster DNS unless it is public, or the input shows that to have another address. */
function asksClusterDns(resources: Resources, pod: Pod, { kind, nameservers: [first = ''] }: Resolver): boolean {
  if (kind !== 'custom') return kind === 'cluster';
  const address = asText(getIn(dnsServiceOf(resources)?.body, ['spec', 'clusterIP']));
  return !hasOnlyPublicNameservers(pod) && (!address || first === address || isInBlock(first, '169.254.0.0/16'));
}

function resolverSteps({ spec }: Pod, { kind, nameservers, searches, ndots }: Resolver, isCluster: boolean): Step[] {
  const policy = `dnsPolicy ${asText(spec.dnsPolicy) || 'ClusterFirst'}${spec.hostNetwork === true ? ' on the host network' : ''}`;
  const custom = `${nameservers.join(', ')}${isCluster ? ', taken to be cluster DNS' : ''}`;
  const server = { cluster: 'cluster DNS', node: "the node's", custom, invalid: 'none' }[kind];
  const domains = [...searches, ...(kind === 'custom' ? [] : ["the node's"])].join(', ') || 'none';
  return [
    { topic: 'resolver', text: `${server} (${policy})` },
    { topic: 'search', text: searches.length ? `${domains}; ndots ${ndots}` : domains },
  ];
}

/** The pod's hosts file comes before DNS. */
function hostsEntryOf({ spec, manifest }: Pod, name: string): string | undefined {
  const alias = asMaps(spec.hostAliases).find(({ hostnames }) => asList(hostnames).includes(name));
  if (alias) return `${asText(alias.ip)}, from the pod's hostAliases`;
  const hostname = spec.hostNetwork === true ? '' : asText(spec.hostname) || (manifest.kind === 'Pod' ? manifest.name : '');
  return name === 'localhost' || name === hostname ? 'the pod itself, from its hosts file' : undefined;
}

function dnsPolicyStep(resources: Resources, pod: Pod): Step {
  const egress = pod.spec.hostNetwork === true ? undefined : egressOf(resources, pod)?.facts;
  if (!egress) return { topic: 'policy', text: 'none limits its egress' };
  const names = egress.policies?.join(', ');
  if (egress.allowsUdpDns)
    return {
      topic: 'policy',
      text: `${names} lets it reach DNS${egress.allowsDnsByAddressOnly ? ' by address, which Cilium would not' : ''}`,
    };
  if (egress.hasNamedDnsPort || egress.hasPluginPolicyForDns)
    return { topic: 'policy', text: `${names} may not let it reach DNS` };
  const remedy = 'Add an egress rule for port 53, over both UDP and TCP, to the namespace kube-system.';
  return failing(
    'policy',
    `${names} does not let it reach DNS`,
    `${names} blocks DNS, on clusters that enforce policies`,
    remedy,
  );
}

function dnsPodsSteps(resources: Resources): Step[] {
  const service = dnsServiceOf(resources);
  const listed = service && listedEndpointsOf(resources, service);
  if (!service || !listed || listed.some(({ isReady }) => isReady)) return [];
  return [
    failing(
      'resolver',
      `${placeOf(service)} has no ready pod`,
      'cluster DNS is down',
      `See why with: kubectl get pods -n ${service.namespace}`,
    ),
  ];
}

type Try = DnsAnswer & { name: string };

/** Up to the first that is answered. */
function triesOf({ resources, domain, name }: Question, resolver: Resolver, isCluster: boolean): Try[] {
  const tries: Try[] = [];
  for (const tried of namesTried(name, resolver)) {
    const answer = isCluster ? askClusterDns(resources, domain, tried) : { status: 'forwarded' as const, text: '' };
    if (answer.status !== 'forwarded') tries.push({ name: tried, ...answer });
    else if (!isOutsideName(resources, tried))
      tries.push({ name: tried, status: 'absent', text: 'no server outside the cluster knows it' });
    // Whether a search domain of the outside world has the name cannot be told, and most do not.
    else if (tried !== name.replace(/\.$/, ''))
      tries.push({ name: tried, status: 'absent', text: 'up to a server outside the cluster' });
    else tries.push({ name: tried, status: 'answered', text: 'a server outside the cluster, which was not asked' });
    if (tries.at(-1)?.status === 'answered') break;
  }
  return tries;
}

function faultOfName(question: Question, resolver: Resolver, isCluster: boolean, tries: Try[]): NonNullable<Step['fault']> {
  const { resources, domain, pod, name } = question;
  if (!isCluster) {
    const usual = { ...resolver, searches: clusterSearches(pod.manifest.namespace, domain), ndots: 5 };
    const wouldResolve = triesOf(question, usual, true).at(-1)?.status === 'answered';
    return {
      reason: `the pod asks ${resolver.kind === 'node' ? "the node's resolver" : resolver.nameservers.join(', ')}, which knows no Service`,
      remedies: [
        `Set dnsPolicy: ${pod.spec.hostNetwork === true ? 'ClusterFirstWithHostNet' : 'ClusterFirst'}.`,
        ...(wouldResolve ? [] : namesThatWork(resources, pod, usual, domain, name)),
      ],
    };
  }
  const others = namesThatWork(resources, pod, resolver, domain, name);
  const nearest = tries.find(({ service }) => service);
  if (nearest?.service) {
    const ofPods =
      isHeadless(nearest.service) && !nearest.remedy ? noPodsStep(resources, nearest.service, true).fault?.remedies : [];
    return {
      reason: nearest.text.replace(/^no [^:]*: /, ''),
      remedies: nearest.remedy ? [nearest.remedy, ...others] : [...(ofPods ?? []), ...others],
    };
  }
  const written = /\.svc\.(.+?)\.?$/.exec(name)?.[1];
  return {
    reason:
      written && written !== domain ? `the cluster's domain is ${domain}, not ${written}` : 'no Service has any of those names',
    remedies: others.length ? others : ['Install the Service, or add the file or release that has it to the input.'],
  };
}

function stepsOf(question: Question): { steps: Step[]; answer?: string; isUnknown?: boolean } {
  const { resources, domain, pod, name, port } = question;
  if (isIP(name)) return { steps: [], answer: 'that address, which needs no look-up' };
  const resolver = resolverOf(pod, domain);
  const isCluster = asksClusterDns(resources, pod, resolver);
  const steps = resolverSteps(pod, resolver, isCluster);
  if (resolver.kind === 'invalid')
    return {
      steps: [
        failing(
          'resolver',
          asText(pod.spec.dnsPolicy),
          'the API server refuses that dnsPolicy',
          'Write ClusterFirst, ClusterFirstWithHostNet, Default or None.',
        ),
      ],
    };
  const entry = hostsEntryOf(pod, name);
  const aliases = asMaps(pod.spec.hostAliases).flatMap(({ hostnames }) => asList(hostnames).map(asText));
  steps.push({
    topic: 'aliases',
    text: entry ? `${name} is ${entry}` : aliases.length ? `${aliases.join(', ')}, and not this name` : 'none',
  });
  if (entry) return { steps, answer: entry };

  const tries = triesOf(question, resolver, isCluster);
  const answer = tries.find(({ status }) => status === 'answered');
  const isUnknown = !answer && tries.some(({ status }) => status === 'unknown');
  const fault = answer || isUnknown ? undefined : faultOfName(question, resolver, isCluster, tries);
  steps.push(
    ...(isCluster ? dnsPodsSteps(resources) : []),
    ...tries.map((each): Step => ({
      topic: 'tries',
      name: each.name,
      text: each.text,
      fault: each === tries.at(-1) ? fault : undefined,
    })),
    dnsPolicyStep(resources, pod),
    ...(answer?.service && getIn(answer.service.body, ['spec', 'type']) !== 'ExternalName'
      ? connectionSteps(resources, pod, answer.service, answer.hostname, port)
      : []),
  );
  return { steps, answer: answer?.text, isUnknown };
}

/** Follows a name from a pod's resolver to the pods that answer it. */
export function lookUp(question: Question): LookUp {
  const { resources, pod, name, port } = question;
  const { steps, answer, isUnknown } = stepsOf({ ...question, name: name.toLowerCase() });
  const outcome = steps.some(({ fault }) => fault) ? 'failed' : isUnknown ? 'unknown' : 'answered';
  return { from: placeOf(workloadOf(resources, pod.manifest)), name, port, steps, answer, outcome };
}
