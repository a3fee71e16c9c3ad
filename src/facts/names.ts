import { asText, getIn } from '../base/json.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { hasSvc } from '../cluster/host-forms.js';
import { fieldOfHost, VARIABLE } from '../cluster/host-names.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Resources } from '../cluster/resources.js';
import type { Subject, SubjectOf } from './subject.js';
import type { NameFacts } from './types.js';

/** The names that DNS or X.509 limits in length. */
export function nameSubjects(resources: Resources, own: Resources): Subject[] {
  const subject = (use: NameFacts['use'], name: string, manifest: Manifest, field: () => FieldRef): SubjectOf<'name'> => ({
    kind: 'name',
    facts: { resource: resourceName(manifest), use, name, length: name.length },
    get anchor() {
      return field();
    },
  });
  const ofKind = (kind: string, use: NameFacts['use'], path: string[]): Subject[] =>
    own.ofKind(kind).flatMap((manifest) => {
      const name = asText(getIn(manifest.body, path));
      return name ? [subject(use, name, manifest, () => ({ manifest, path }))] : [];
    });
  const labels = own.hostNames().flatMap((host) => {
    const longest = host.name
      .split('.')
      .filter((label) => !label.includes(VARIABLE))
      .reduce((a, b) => (b.length > a.length ? b : a), '');
    // A Service's own name is judged once, at the Service.
    const isJudgedElsewhere = resources.services(longest).length > 0;
    const isHost = hasSvc(host.name) || host.form === 'url';
    return isHost && longest && !isJudgedElsewhere && !host.isCertificateName
      ? [subject('host-label', longest, host.passage.manifest, () => fieldOfHost(host))]
      : [];
  });
  return [
    ...ofKind('Service', 'service', ['metadata', 'name']),
    ...ofKind('StatefulSet', 'statefulset', ['metadata', 'name']),
    ...ofKind('Certificate', 'common-name', ['spec', 'commonName']),
    ...labels,
  ];
}
