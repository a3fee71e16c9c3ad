import { asMap, getIn } from '../base/json.js';
import { corefileOf, isUnder, rewritten, type Corefile } from './corefile.js';
import { VARIABLE } from './host-names.js';
import type { Manifest } from './manifest.js';
import type { Pod } from './pod-specs.js';
import { clusterSearches, namesTried } from './resolver.js';
import { DEFAULT_DOMAIN, type Resources, type ServiceName } from './resources.js';
import { hasOrdinal } from './selectors.js';

/** What cluster DNS answers a name with. */
export interface Answer {
  service: Manifest;
  /** For a per-pod name, the label before the Service's. */
  pod?: string;
  /** The name has no address until a pod behind it is ready. */
  needsReadyPod: boolean;
}

type Reading = Required<Pick<ServiceName, 'service' | 'namespace'>> & Pick<ServiceName, 'pod'>;

/** What a name can mean to a pod in `from`, in the order of its search domains. Without `domain`, any domain will do. */
function readingsOf(name: string, from: string, domain?: string): Reading[] {
  const [, short = name, svc, written] = /^(.*?)(\.svc)(?:\.(.*))?$/.exec(name) ?? [];
  const isFull = written !== undefined;
  if (isFull ? domain !== undefined && written.replace(/\.$/, '') !== domain : name.endsWith('.')) return [];
  // The first labels of an SRV name stand for a port.
  const labels = short.split('.').filter((label) => !label.startsWith('_'));
  return (svc ? [labels] : [[...labels, from], labels]).flatMap((whole) => {
    const [namespace, service, pod, tooMany] = whole.toReversed();
    return namespace && service && tooMany === undefined ? [{ namespace, service, pod }] : [];
  });
}

/** What the Corefile turns the name into, under any of the search domains. */
function rewrittenNames(resources: Resources, name: string, from: string): string[] {
  const corefile = corefileOf(resources);
  if (!corefile?.rewrites.length) return [];
  return triedInCluster(corefile, name, from)
    .flatMap((tried) => (rewritten(corefile, tried) === tried ? [] : [rewritten(corefile, tried)]))
    .map((target) => `${target}.`);
}

const triedInCluster = ({ domains: [domain = DEFAULT_DOMAIN] }: Corefile, name: string, from: string): string[] =>
  namesTried(name.toLowerCase(), { searches: clusterSearches(from, domain), ndots: 5 });

/** Whether the Corefile has an address for the name, or sends it out of the cluster under another. */
export function isAnsweredWithoutService(resources: Resources, name: string, from: string): boolean {
  const corefile = corefileOf(resources);
  if (!corefile) return false;
  return triedInCluster(corefile, name, from).some((tried) => {
    const asked = rewritten(corefile, tried);
    return corefile.hosts.has(asked) || (asked !== tried && !corefile.domains.some((domain) => isUnder(asked, domain)));
  });
}

function answersTo(resources: Resources, name: string, from: string, domain?: string): Answer[] {
  const readings = [...rewrittenNames(resources, name, from), name.toLowerCase()].flatMap((each) =>
    readingsOf(each, from, domain),
  );
  return readings.flatMap(({ service: label, namespace, pod }) => {
    const service = resources.service(label, namespace);
    if (!service) return [];
    const isOfPods = pod !== undefined || isHeadless(service);
    return [{ service, pod, needsReadyPod: isOfPods && asMap(service.body.spec).publishNotReadyAddresses !== true }];
  });
}

/** The Service that a name lies under, whether or not the pod that it may name is there. */
export const serviceOf = (resources: Resources, name: string, from: string): Manifest | undefined =>
  answersTo(resources, name, from)[0]?.service;

/** Answers a pod in the namespace `from` as cluster DNS would, or with nothing. */
export function resolve(resources: Resources, name: string, from: string, domain?: string): Answer | undefined {
  return answersTo(resources, name, from, domain).find(
    ({ service, pod }) =>
      pod === undefined || resources.podsBehind(service).some((candidate) => hasRecord(candidate, pod, service)),
  );
}

export function hasRecord(pod: Pod, hostname: string, service: Manifest): boolean {
  const { manifest, spec } = pod;
  if (manifest.kind !== 'StatefulSet')
    return spec.subdomain === service.name && (spec.hostname === hostname || hostname.includes(VARIABLE));
  if (asMap(manifest.body.spec).serviceName !== service.name) return false;
  if (hostname.includes(VARIABLE)) return true;
  return hostname.startsWith(`${manifest.name}-`) && hasOrdinal(manifest, hostname.slice(manifest.name.length + 1));
}

export const isHeadless = ({ body }: Manifest): boolean =>
  getIn(body, ['spec', 'clusterIP']) === 'None' || getIn(body, ['spec', 'clusterIPs', 0]) === 'None';
