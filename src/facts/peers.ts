import { lazy } from '../base/collections.js';
import { asMap, getIn } from '../base/json.js';
import { fieldOfHost } from '../cluster/host-names.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import { isHeadless } from '../cluster/resolve.js';
import type { Installation } from './installation.js';
import {
  governs,
  hasReadinessProbe,
  idleRequestOf,
  isReadyAlone,
  joinedNameOf,
  nameInFormingJob,
  ordinaryPublisherOf,
  peerNameOf,
  publishesUnready,
  UNREADY_FIELD,
} from './peer-names.js';
import { withLazyFacts, type SubjectOf } from './subject.js';
import type { PeersFacts } from './types.js';

/** A workload with each headless Service that selects it, and either governs it or is looked up by it. */
export function peersSubjects(installation: Installation, members: Pod): SubjectOf<'peers'>[] {
  return installation.resources
    .servicesSelecting(members)
    .filter(isHeadless)
    .flatMap((service) => {
      const subject = peersSubject(installation, members, service);
      return governs(service, members) || subject.facts.peerName ? [subject] : [];
    });
}

function peersSubject({ resources, provenance }: Installation, members: Pod, service: Manifest): SubjectOf<'peers'> {
  const { manifest } = members;
  const declinesUnready = getIn(service.body, UNREADY_FIELD) === false;
  const inJob = lazy(() => (governs(service, members) ? nameInFormingJob(resources, members, service) : undefined));
  const joined = lazy(() => joinedNameOf(resources, members, service));
  const peerName = lazy(() => peerNameOf(resources, members, service) ?? joined());
  const facts: PeersFacts = {
    resource: resourceName(manifest),
    replicas: Number(asMap(manifest.body.spec).replicas ?? 1),
    serviceName: service.name,
    publishesUnready: publishesUnready(service),
    declinesUnready,
    idleRequest: idleRequestOf(service),
    hasReadinessProbe: hasReadinessProbe(members),
    isReadyAlone: isReadyAlone(members),
    isOfDependency: provenance.isVendored(manifest),
  };
  return {
    kind: 'peers',
    anchor: { manifest, path: [...members.path, 'containers'] },
    get fields() {
      const host = inJob();
      return {
        publishesUnready: { manifest: service, path: declinesUnready ? UNREADY_FIELD : ['spec'] },
        ...(host && { formingJob: fieldOfHost(host) }),
      };
    },
    get evidence() {
      return [...[peerName()?.field ?? []].flat(), { manifest, path: ['spec', 'replicas'] }];
    },
    facts: withLazyFacts(facts, {
      peerName: () => {
        const found = peerName();
        return found && { name: found.name, purpose: found.purpose };
      },
      isToldToJoin: () => joined() !== undefined,
      ordinaryPublisher: () => ordinaryPublisherOf(resources, members),
      formingJob: () => {
        const host = inJob();
        return host && { resource: resourceName(host.passage.manifest), name: host.text };
      },
    }),
  };
}
