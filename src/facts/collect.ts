import { asMap, mapStrings, type JsonMap } from '../base/json.js';
import type { Manifest } from '../render/output.js';
import { hostSubjects } from './hosts.js';
import { nameSubjects } from './names.js';
import { addressSubjects, kubeletClientSubjects } from './node-addresses.js';
import { decodeBase64 } from '../resources/passages.js';
import { hostAliasSubjects, podSubject } from './pods.js';
import type { Release } from '../resources/resources.js';
import { statefulSetSubject } from './statefulsets.js';
import type { Subject } from './subject.js';
import { webhookSubjects } from './webhooks.js';

/** The subjects of one render, other than those about the domain. */
export function subjectsOf(release: Release, withResources: boolean): Subject[] {
  const { pods, manifests } = release;
  return [
    ...pods.flatMap((pod) => [podSubject(release, pod), ...hostAliasSubjects(release, pod), ...kubeletClientSubjects(pod)]),
    ...pods.filter(({ manifest }) => manifest.kind === 'StatefulSet').map((pod) => statefulSetSubject(release, pod)),
    ...manifests.flatMap((manifest) => [...webhookSubjects(release, manifest), ...addressSubjects(manifest)]),
    ...hostSubjects(release),
    ...nameSubjects(release),
    ...(withResources ? manifests.map((manifest) => resourceSubject(release, manifest)) : []),
  ];
}

function resourceSubject(release: Release, manifest: Manifest): Subject {
  const facts: JsonMap = asMap(mapStrings(manifest.body, (text) => release.restore(text)));
  if (manifest.kind === 'Secret' && facts.data) {
    facts.data = mapStrings(facts.data, (encoded) => {
      const decoded = decodeBase64(encoded) ?? '';
      return release.restore(decoded) === decoded ? encoded : Buffer.from(release.restore(decoded)).toString('base64');
    });
  }
  return { kind: 'resource', facts, anchor: { manifest, path: ['kind'] }, fields: { '': { manifest, path: [] } } };
}
