import { groupBy, remember } from '../base/collections.js';
import { asMap, asText, getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import { fieldOfHost, VARIABLE, type HostName } from '../cluster/host-names.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import { servicePortsOf } from '../cluster/ports.js';
import { isHeadless, resolve, serviceOf } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { isSelectedBy, selectorOf } from '../cluster/selectors.js';
import type { Installation } from './installation.js';
import {
  hasReadinessProbe,
  idleRequestOf,
  isReadyAlone,
  nameInFormingJob,
  ordinaryPublisherOf,
  peerNameOf,
  publishesUnready,
  UNREADY_FIELD,
} from './peer-names.js';
import { withLazyFacts, type SubjectOf } from './subject.js';
import type { StatefulsetFacts } from './types.js';

interface PerPodName {
  host: HostName;
  /** The StatefulSet's name in it, or nothing where a variable stands for that. */
  set: string;
  below: string;
}

const known = new WeakMap<Resources, Map<string, PerPodName[]>>();

function perPodNamesBySet(resources: Resources): Map<string, PerPodName[]> {
  return remember(known, resources, () => {
    const names = resources.hostNames().flatMap((host) => {
      const { pod = '', service: below = '' } = (!host.isCertificateName && resources.parse(host.name)) || {};
      const set = /^§+(?:-(?:\d+|§+))?$/.test(pod) ? '' : /^(.+)-(?:\d+|§+)$/.exec(pod)?.[1];
      return set === undefined ? [] : [{ host, set, below }];
    });
    return groupBy(names, ({ set }) => set);
  });
}

const serviceNameOf = ({ body }: Manifest): string => asText(getIn(body, ['spec', 'serviceName']));

function perPodNamesOf(resources: Resources, manifest: Manifest): PerPodName[] {
  const bySet = perPodNamesBySet(resources);
  const serviceName = serviceNameOf(manifest);
  const isOfNamesake = (below: string): boolean =>
    resources
      .named('StatefulSet', manifest.name)
      .some((other) => other !== manifest && (serviceNameOf(other) === below || below.includes(VARIABLE)));
  return [...(bySet.get(manifest.name) ?? []), ...(bySet.get('') ?? [])].filter(
    ({ host, set, below }) => below === serviceName || (set && resources.isServiceName(host.name) && !isOfNamesake(below)),
  );
}

/** Whether it is for these pods alone, and for what they serve, unlike a gossip ring's or an exporter's. */
function isMeantToGovern(resources: Resources, service: Manifest, members: Pod, named?: Manifest): boolean {
  const offered = servicePortsOf(service).map(({ port }) => port);
  return (
    isHeadless(service) &&
    resources.podsBehind(service).every(({ manifest }) => manifest === members.manifest) &&
    !selectsOneMember(service) &&
    !/metrics|exporter|prometheus|monitor/.test(service.name.replace(members.manifest.name, '')) &&
    (!named || !offered.length || servicePortsOf(named).some(({ port }) => offered.includes(port)))
  );
}

const selectsOneMember = (service: Manifest): boolean =>
  Object.keys(selectorOf(service) ?? {}).some((key) => /pod-(?:name|index)$/.test(key));

export function statefulSetSubject({ resources, provenance }: Installation, members: Pod): SubjectOf<'statefulset'> {
  const { manifest } = members;
  const { replicas } = asMap(manifest.body.spec);
  const serviceName = serviceNameOf(manifest);
  const service = resources.service(serviceName, manifest.namespace);
  const perPod = perPodNamesOf(resources, manifest);
  const unanswered = perPod.filter(
    ({ host }) =>
      serviceOf(resources, host.name, host.passage.manifest.namespace)?.namespace === manifest.namespace &&
      !resolve(resources, host.name, host.passage.manifest.namespace),
  );
  const stray = unanswered.find(({ below }) => below !== serviceName)?.host;
  // Where the replicas are left out or zero, something else scales the pods.
  const surplus = Number(replicas) > 0 ? unanswered.find(({ set, below }) => set && below === serviceName)?.host : undefined;
  const facts: StatefulsetFacts = {
    resource: resourceName(manifest),
    replicas: Number(replicas ?? 1),
    serviceName,
    perPodNames: unique(perPod.map(({ host }) => host.text)),
    strayName: stray?.text,
    surplusName: surplus?.text,
    hasReadinessProbe: hasReadinessProbe(members),
    isReadyAlone: isReadyAlone(members),
    isOfDependency: provenance.isVendored(manifest),
    service: {
      isRendered: Boolean(service),
      isUnlisted: !service && resources.mayLack('Service', manifest.namespace),
      isHeadless: Boolean(service && isHeadless(service)),
      selectsPods: Boolean(service && isSelectedBy(service, members)),
      publishesUnready: Boolean(service && publishesUnready(service)),
      declinesUnready: getIn(service?.body, UNREADY_FIELD) === false,
      idleRequest: service && idleRequestOf(service),
    },
  };
  const passedOver = resources
    .servicesSelecting(members)
    .find((other) => other !== service && isMeantToGovern(resources, other, members, service));
  return {
    kind: 'statefulset',
    anchor: { manifest, path: ['spec', 'serviceName'] },
    get fields() {
      return {
        ...(service && { 'service.publishesUnready': { manifest: service, path: ['spec'] } }),
        ...(stray && { strayName: fieldOfHost(stray) }),
        ...(surplus && { surplusName: fieldOfHost(surplus) }),
      };
    },
    evidence: [
      ...perPod.slice(0, 1).map(({ host }) => fieldOfHost(host)),
      { manifest, path: ['spec', 'replicas'] },
      ...(passedOver ? [{ manifest: passedOver, path: ['spec', 'clusterIP'] }] : []),
    ],
    facts: withLazyFacts(facts, {
      passedOver: () => passedOver?.name,
      peerName: () => {
        const found = service && peerNameOf(resources, members, service);
        return found && { name: found.name, purpose: found.purpose };
      },
      ordinaryPublisher: () => ordinaryPublisherOf(resources, members),
      formingJob: () => {
        const host = service && nameInFormingJob(resources, members, service);
        return host && { resource: resourceName(host.passage.manifest), name: host.text };
      },
    }),
  };
}
