import { groupBy, remember } from '../base/collections.js';
import type { Manifest } from '../cluster/manifest.js';
import { isService, type Resources } from '../cluster/resources.js';
import { declaredNameSubjects } from './declared-names.js';
import { hostSubjects } from './hosts.js';
import type { Installation } from './installation.js';
import { nameSubjects } from './names.js';
import { addressSubjects, kubeletClientSubjects } from './node-addresses.js';
import { peersSubjects } from './peers.js';
import { hostAliasSubjects, podSubject } from './pods.js';
import { serviceSubject } from './services.js';
import { statefulSetSubject } from './statefulsets.js';
import { isFieldRef, type Anchor, type Subject, type SubjectOf } from './subject.js';
import { tlsNameSubjects, withProvenance } from './tls-names.js';
import { webhookSubjects } from './webhooks.js';

/**
 * The subjects of the manifests `own`, other than those about the domain, with facts from the whole installation.
 * They point only into `own`. What is indexed is kept with `installation.resources`, so share that between calls.
 */
export function subjectsOf(installation: Installation, own?: Manifest[]): Subject[] {
  const { resources } = installation;
  const part = own ? resources.part(own) : resources;
  const { pods, manifests } = part;
  const { webhooks, tlsNames } = certificateSubjects(resources);
  const subjects = [
    ...pods.flatMap((pod) => [
      podSubject(installation, pod),
      ...hostAliasSubjects(resources, pod),
      ...kubeletClientSubjects(pod),
      ...peersSubjects(installation, pod),
    ]),
    ...pods.filter(({ manifest }) => manifest.kind === 'StatefulSet').map((pod) => statefulSetSubject(installation, pod)),
    ...manifests.flatMap((manifest) => [...(webhooks.get(manifest) ?? []), ...addressSubjects(manifest)]),
    ...(installation.isExplored ? [] : manifests.filter(isService)).map((service) => serviceSubject(installation, service)),
    ...hostSubjects(installation, part),
    ...manifests.flatMap((manifest) => tlsNames.get(manifest) ?? []).map((name) => withProvenance(installation, name)),
    ...nameSubjects(resources, part),
    ...declaredNameSubjects(installation, part),
    ...manifests.map(resourceSubject),
  ];
  const owned = new Set(own);
  return own ? subjects.map((subject) => confinedTo(owned, subject)) : subjects;
}

const indexCertificateSubjects = (resources: Resources) =>
  ({
    webhooks: groupBy(webhookSubjects(resources), ({ anchor }) => anchor.manifest),
    tlsNames: groupBy(tlsNameSubjects(resources), ({ anchor }) => anchor.manifest),
  }) as const;

const known = new WeakMap<Resources, ReturnType<typeof indexCertificateSubjects>>();

/** These stand at a certificate, and come from its callers, which may be anywhere. */
const certificateSubjects = (resources: Resources): ReturnType<typeof indexCertificateSubjects> =>
  remember(known, resources, () => indexCertificateSubjects(resources));

/** A fact that another manifest holds, such as a policy, is shown at the subject itself. */
function confinedTo(own: Set<Manifest>, subject: Subject): Subject {
  const isOwn = (anchor: Anchor): boolean => !isFieldRef(anchor) || own.has(anchor.manifest);
  return {
    kind: subject.kind,
    facts: subject.facts,
    get anchor() {
      return subject.anchor;
    },
    get fields() {
      return Object.fromEntries(Object.entries(subject.fields ?? {}).filter(([, anchor]) => isOwn(anchor)));
    },
    get evidence() {
      return subject.evidence?.filter(isOwn);
    },
  };
}

function resourceSubject(manifest: Manifest): SubjectOf<'resource'> {
  return { kind: 'resource', facts: manifest.body, anchor: { manifest, path: ['kind'] }, fields: { '': { manifest, path: [] } } };
}
