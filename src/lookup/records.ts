import { isIP } from 'node:net';
import { asMaps, asText, getIn } from '../base/json.js';
import { corefileOf, isUnder, rewritten } from '../cluster/corefile.js';
import { listedEndpointsOf } from '../cluster/endpoints.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { hasEnded } from '../cluster/owners.js';
import type { Pod } from '../cluster/pod-specs.js';
import { servicePortsOf } from '../cluster/ports.js';
import { hasRecord, isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { selectorOf } from '../cluster/selectors.js';
import { AS_WRITTEN } from '../facts/installation.js';
import { publishesUnready } from '../facts/peer-names.js';
import { serviceSubject } from '../facts/services.js';

/** What cluster DNS does with one full name. */
export interface DnsAnswer {
  /** `forwarded` goes to the servers beyond it, and `unknown` rests on what could not be listed. */
  status: 'answered' | 'absent' | 'forwarded' | 'unknown';
  text: string;
  /** The Service that answers, or that the name lies under. */
  service?: Manifest;
  /** Set for the name of one pod. */
  hostname?: string;
  /** For an absent name below a Service, what would make it resolve. */
  remedy?: string;
}

const MAX_ALIASES = 7;

export const placeOf = (manifest: Manifest): string => `${resourceName(manifest)} in ${manifest.namespace}`;

const NO_SUCH_NAME: DnsAnswer = { status: 'absent', text: 'no such name' };

export const isUnready = ({ manifest }: Pod): boolean =>
  asMaps(getIn(manifest.body, ['status', 'conditions'])).some(({ type, status }) => type === 'Ready' && status !== 'True');

/** The pods that run behind a Service or, before any does, their templates. */
export function runningBehind(resources: Resources, service: Manifest): Pod[] {
  const pods = resources
    .podsBehind(service)
    .filter(({ manifest }) => !hasEnded(manifest) && getIn(manifest.body, ['spec', 'replicas']) !== 0);
  const running = pods.filter(({ manifest }) => manifest.kind === 'Pod' && manifest.body.status);
  return running.length ? running : pods;
}

/** A headless Service, and a pod's name below any Service, have the addresses of ready pods and no others. */
function addressesOf(resources: Resources, service: Manifest, hostname?: string): DnsAnswer {
  const listed = listedEndpointsOf(resources, service)?.filter(
    (each) => hostname === undefined || (each.hostname ?? each.address.replace(/[.:]/g, '-')) === hostname,
  );
  const pods = runningBehind(resources, service).filter((pod) => hostname === undefined || hasRecord(pod, hostname, service));
  const readiness = listed?.map(({ isReady }) => isReady) ?? pods.map((pod) => publishesUnready(service) || !isUnready(pod));
  const what = `${hostname === undefined ? 'the pods' : `the pod ${hostname}`} of ${isHeadless(service) ? 'the headless ' : ''}${placeOf(service)}`;
  if (readiness.includes(true)) return { status: 'answered', text: what, service, hostname };
  if (readiness.length) {
    const remedy = `Get the pod ready. If it needs the name to become so, add publishNotReadyAddresses: true to ${resourceName(service)}.`;
    return { status: 'absent', text: `no address: ${what} ${hostname ? 'is' : 'are'} not ready`, service, remedy };
  }
  if (!listed && resources.mayLack('Pod', service.namespace))
    return { status: 'unknown', text: `${what}, which could not be listed` };
  const { otherSource } = serviceSubject({ resources, provenance: AS_WRITTEN }, service).facts;
  if (!listed && (otherSource === 'operator' || otherSource === 'run-time-label'))
    return { status: 'answered', text: `${what}, once a program has brought or labelled them` };
  if (hostname === undefined) {
    const reason = selectorOf(service) ? 'selects no running pod' : 'has no selector and no endpoints';
    return { status: 'absent', text: `no address: the headless ${placeOf(service)} ${reason}`, service };
  }
  const remedy = `A pod has that name if its StatefulSet's serviceName, or its own subdomain, is ${service.name}, and the Service selects it.`;
  return { status: 'absent', text: `no address: ${placeOf(service)} has no pod called ${hostname}`, service, remedy };
}

function answerBelowSvc(resources: Resources, domain: string, labels: string[], depth: number): DnsAnswer {
  const [namespace = '', name, ...below] = labels.toReversed();
  if (name === undefined || below.length > 2) return NO_SUCH_NAME;
  const service = resources.service(name, namespace);
  if (!service) {
    if (name === 'kubernetes' && namespace === 'default' && !below.length) return { status: 'answered', text: 'the API server' };
    const isHidden = resources.mayLack('Service', namespace);
    return isHidden ? { status: 'unknown', text: `the Services of ${namespace} could not be listed` } : NO_SUCH_NAME;
  }
  if (below.length === 2) {
    const isOffered = servicePortsOf(service).some((port) => `_${port.protocol.toLowerCase()}._${port.name}` === below.join('.'));
    if (!isOffered) return { status: 'absent', text: `no SRV record: ${placeOf(service)} has no such named port`, service };
  }
  if (getIn(service.body, ['spec', 'type']) === 'ExternalName') {
    if (below.length) return NO_SUCH_NAME;
    return followAlias(resources, domain, service, depth);
  }
  if (below.length === 1 || isHeadless(service))
    return addressesOf(resources, service, below.length === 1 ? below[0] : undefined);
  return { status: 'answered', text: placeOf(service), service };
}

function followAlias(resources: Resources, domain: string, service: Manifest, depth: number): DnsAnswer {
  const target = asText(getIn(service.body, ['spec', 'externalName'])).replace(/\.$/, '');
  const alias = `${placeOf(service)}, an alias of ${target}`;
  const answer = depth < MAX_ALIASES ? askClusterDns(resources, domain, target, depth + 1) : NO_SUCH_NAME;
  if (answer.status !== 'forwarded') return { ...answer, text: `${alias}: ${answer.text}`, service: answer.service ?? service };
  if (!isIP(target) && isOutsideName(resources, target)) return { status: 'answered', text: alias };
  const remedy = `Write a full host name in the externalName of ${resourceName(service)}: DNS appends no search domain to it.`;
  return { status: 'absent', text: `${alias}, which no server knows`, service, remedy };
}

/** Whether the name can be one of the world outside, as opposed to a Service's that was not completed. */
export function isOutsideName(resources: Resources, name: string): boolean {
  const labels = name.split('.');
  const last = labels.at(-1) ?? '';
  if (labels.length < 2 || labels.includes('svc') || isUnder(name, 'cluster.local') || resources.hasAnythingIn(last))
    return false;
  return (
    /^(?:[a-z]{2}|com|net|org|edu|gov|int|info|biz|dev|app|cloud|xyz|internal|example)$/.test(last) ||
    (labels.length > 2 && !/-\d+$/.test(labels[0] ?? ''))
  );
}

/** Answers as CoreDNS does, by the Corefile if the input has one. */
export function askClusterDns(resources: Resources, domain: string, name: string, depth = 0): DnsAnswer {
  const corefile = corefileOf(resources);
  const stub = corefile?.stubDomains.find((zone) => isUnder(name, zone) && !isUnder(name, domain));
  const asked = rewritten(corefile, name);
  const shown = (answer: DnsAnswer): DnsAnswer =>
    asked === name ? answer : { ...answer, text: `rewritten to ${asked}: ${answer.text}` };
  const address = corefile?.hosts.get(asked);
  if (address) return shown({ status: 'answered', text: `${address}, from the hosts of the Corefile` });
  const zone = (corefile?.domains.includes(domain) ? corefile.domains : [domain]).find((each) => isUnder(asked, each));
  if (!zone) {
    if (stub) return shown({ status: 'answered', text: `left to the Corefile's server for ${stub}` });
    return shown({ status: asked === name ? 'forwarded' : 'answered', text: 'forwarded out of the cluster' });
  }
  const labels = asked.slice(0, -zone.length).split('.').slice(0, -1);
  const kind = labels.pop();
  if (kind === 'svc') return shown(answerBelowSvc(resources, domain, labels, depth));
  const podAddress = labels[0]?.replaceAll('-', '.') ?? '';
  const namesPod = kind === 'pod' && labels.length === 2 && isIP(podAddress) > 0 && corefile?.namesPods !== false;
  return shown(namesPod ? { status: 'answered', text: `the address ${podAddress}` } : NO_SUCH_NAME);
}
