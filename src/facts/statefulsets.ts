import { groupBy, lazy, remember } from '../base/collections.js';
import { asMap, asText, getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import { fieldOfHost, VARIABLE, type HostName } from '../cluster/host-names.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import { isHeadless, resolve, serviceOf } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { isSelectedBy } from '../cluster/selectors.js';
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

export function statefulSetSubject({ resources, provenance }: Installation, members: Pod): SubjectOf<'statefulset'> {
  const { manifest } = members;
  const serviceName = serviceNameOf(manifest);
  const service = resources.service(serviceName, manifest.namespace);
  const perPod = perPodNamesOf(resources, manifest);
  const stray = perPod.find(
    ({ host, below }) =>
      below !== serviceName &&
      serviceOf(resources, host.name, manifest.namespace)?.namespace === manifest.namespace &&
      !resolve(resources, host.name, manifest.namespace),
  )?.host;
  const declinesUnready = getIn(service?.body, UNREADY_FIELD) === false;
  const inJob = lazy(() => service && nameInFormingJob(resources, members, service));
  const facts: StatefulsetFacts = {
    resource: resourceName(manifest),
    replicas: Number(asMap(manifest.body.spec).replicas ?? 1),
    serviceName,
    perPodNames: unique(perPod.map(({ host }) => host.text)),
    strayName: stray?.text,
    hasReadinessProbe: hasReadinessProbe(members),
    isReadyAlone: isReadyAlone(members),
    isOfDependency: provenance.isVendored(manifest),
    service: {
      isRendered: Boolean(service),
      isHeadless: Boolean(service && isHeadless(service)),
      selectsPods: Boolean(service && isSelectedBy(service, members)),
      publishesUnready: Boolean(service && publishesUnready(service)),
      declinesUnready,
      idleRequest: service && idleRequestOf(service),
    },
  };
  return {
    kind: 'statefulset',
    anchor: { manifest, path: ['spec', 'serviceName'] },
    get fields() {
      const host = inJob();
      return {
        ...(service && { 'service.publishesUnready': { manifest: service, path: declinesUnready ? UNREADY_FIELD : ['spec'] } }),
        ...(stray && { strayName: fieldOfHost(stray) }),
        ...(host && { formingJob: fieldOfHost(host) }),
      };
    },
    evidence: [...perPod.slice(0, 1).map(({ host }) => fieldOfHost(host)), { manifest, path: ['spec', 'replicas'] }],
    facts: withLazyFacts(facts, {
      peerName: () => service && peerNameOf(resources, members, service),
      ordinaryPublisher: () => ordinaryPublisherOf(resources, members),
      formingJob: () => {
        const host = inJob();
        return host && { resource: resourceName(host.passage.manifest), name: host.text };
      },
    }),
  };
}
