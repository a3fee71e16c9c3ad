import { lazy } from '../base/collections.js';
import { unique } from '../base/text.js';
import type { FieldRef } from '../resources/field-ref.js';
import { fieldOfHost, hasSvc, mask, VARIABLE, type HostName } from '../resources/host-names.js';
import { resourceName } from '../resources/manifest.js';
import { specialLookups, type HostUse } from '../resources/special-lookups.js';
import type { Installation } from './installation.js';
import { withLazyFacts, type Subject, type SubjectOf } from './subject.js';
import type { HostFacts } from './types.js';

/** What the same host does when the release has another name. */
export type OtherRelease = (host: HostName) => HostFacts['otherRelease'];

export function hostSubjects(installation: Installation, underOtherRelease?: OtherRelease): Subject[] {
  const { resources } = installation;
  const written = resources.hostNames().filter(({ form, name }) => form !== 'pod' || resources.isServiceName(name));
  return [
    ...written.map((host) => {
      const subject = hostSubject(
        installation,
        host.isCertificateName ? 'certificate' : 'program',
        host.text,
        host.name,
        lazy(() => fieldOfHost(host)),
      );
      Object.assign(subject.facts, { isInUrl: host.form === 'url', otherRelease: underOtherRelease?.(host) });
      return subject;
    }),
    ...specialLookups(resources).map(({ use, name, field }) =>
      hostSubject(installation, use, name, mask(name).toLowerCase(), () => field),
    ),
  ];
}

function hostSubject(
  installation: Installation,
  use: HostUse,
  text: string,
  name: string,
  field: () => FieldRef,
): SubjectOf<'host'> {
  const { resources, provenance, releaseName } = installation;
  const parsed = resources.parse(name);
  const services = parsed ? resources.services(parsed.service) : [];

  const namespace = parsed?.namespace?.includes(VARIABLE) ? undefined : parsed?.namespace;
  const renderedIn = unique(services.map((service) => service.namespace));
  const facts: HostFacts = {
    use,
    name: text,
    shape: name.replace(/§+/g, 'x').replace(/¤+/g, '<nil>'),
    isServiceName: resources.isServiceName(name),
    isFullName: /\.svc\.[^.]/.test(name),
    hasSvc: hasSvc(name),
    namespace,
    service: services[0] && { name: services[0].name, renderedIn, isInNamespace: !namespace || renderedIn.includes(namespace) },
  };

  return {
    kind: 'host',
    get anchor() {
      return field();
    },
    evidence: services.map((manifest) => ({ manifest, path: ['metadata', 'namespace'] })),
    facts: withLazyFacts(facts, {
      resource: () => resourceName(field().manifest),
      origin: () => provenance.originOf(field()),
      isConfigurable: () => provenance.isConfigurable(field()),
      hasReleaseName: () => releaseName !== undefined && name.includes(releaseName),
      isSameChart: () => services.some((service) => provenance.haveSameMaker(service, field().manifest)),
      namespaceExplored: () => provenance.isNamespaceExplored(),
    }),
  };
}
