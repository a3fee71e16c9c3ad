import { asText, getIn } from '../base/json.js';
import type { Manifest } from '../render/output.js';
import { hasSvc, VARIABLE } from '../resources/host-names.js';
import type { Release } from '../resources/resources.js';
import { resourceName, type FieldRef, type Subject } from './subject.js';

/** The names that DNS or X.509 limits in length. */
export function nameSubjects(release: Release): Subject[] {
  const subject = (use: string, name: string, manifest: Manifest, field: () => FieldRef): Subject => ({
    kind: 'name',
    facts: { resource: resourceName(manifest), use, name: release.restore(name), length: name.length },
    get anchor() {
      return field();
    },
  });
  const ofKind = (kind: string, use: string, path: string[]): Subject[] =>
    release.ofKind(kind).flatMap((manifest) => {
      const name = asText(getIn(manifest.body, path));
      return name ? [subject(use, name, manifest, () => ({ manifest, path }))] : [];
    });
  const labels = release.hostNames().flatMap((host) => {
    const longest = host.name
      .split('.')
      .filter((label) => !label.includes(VARIABLE))
      .reduce((a, b) => (b.length > a.length ? b : a), '');
    // A Service's own name is judged once, at the Service.
    const isJudgedElsewhere = release.services(longest).length > 0;
    const isHost = hasSvc(host.name) || host.form === 'url';
    return isHost && longest && !isJudgedElsewhere && !host.isCertificateName
      ? [subject('host-label', longest, host.passage.manifest, () => release.fieldOfHost(host))]
      : [];
  });
  return [
    ...ofKind('Service', 'service', ['metadata', 'name']),
    ...ofKind('StatefulSet', 'statefulset', ['metadata', 'name']),
    ...ofKind('Certificate', 'common-name', ['spec', 'commonName']),
    ...labels,
  ];
}
