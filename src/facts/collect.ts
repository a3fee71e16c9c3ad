import type { Manifest } from '../cluster/manifest.js';
import { declaredNameSubjects } from './declared-names.js';
import { hostSubjects } from './hosts.js';
import type { Installation } from './installation.js';
import { nameSubjects } from './names.js';
import { addressSubjects, kubeletClientSubjects } from './node-addresses.js';
import { hostAliasSubjects, podSubject } from './pods.js';
import { statefulSetSubject } from './statefulsets.js';
import type { Subject, SubjectOf } from './subject.js';
import { tlsNameSubjects } from './tls-names.js';
import { webhookSubjects } from './webhooks.js';

/** The subjects of an installation, other than those about the domain. */
export function subjectsOf(installation: Installation): Subject[] {
  const { resources } = installation;
  const { pods, manifests } = resources;
  return [
    ...pods.flatMap((pod) => [
      podSubject(installation, pod),
      ...hostAliasSubjects(resources, pod),
      ...kubeletClientSubjects(pod),
    ]),
    ...pods.filter(({ manifest }) => manifest.kind === 'StatefulSet').map((pod) => statefulSetSubject(installation, pod)),
    ...manifests.flatMap((manifest) => [...webhookSubjects(resources, manifest), ...addressSubjects(manifest)]),
    ...hostSubjects(installation),
    ...tlsNameSubjects(installation),
    ...nameSubjects(resources),
    ...declaredNameSubjects(installation),
    ...manifests.map(resourceSubject),
  ];
}

function resourceSubject(manifest: Manifest): SubjectOf<'resource'> {
  return { kind: 'resource', facts: manifest.body, anchor: { manifest, path: ['kind'] }, fields: { '': { manifest, path: [] } } };
}
