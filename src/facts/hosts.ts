import { lazy } from '../base/collections.js';
import { unique } from '../base/text.js';
import { dialledPortOf, portsMissedBy } from '../cluster/dialled-port.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { hasSvc } from '../cluster/host-forms.js';
import { mask, VARIABLE } from '../cluster/host-names.js';
import { resourceName } from '../cluster/manifest.js';
import { operatorResourceFor } from '../cluster/near-miss.js';
import { isAliased } from '../cluster/reference-faults.js';
import {
  answerTo,
  confirmedReferences,
  destinationOf,
  fieldOfReference,
  purposeOf,
  type Reference,
} from '../cluster/references.js';
import { specialLookups } from '../cluster/special-lookups.js';
import { diagnose, nearestServiceTo, type Comparison, type Diagnosis } from './broken-references.js';
import type { Installation } from './installation.js';
import { withLazyFacts, type Subject, type SubjectOf } from './subject.js';
import type { HostFacts } from './types.js';

/** The names that `dialling` holds, as the whole installation answers them. */
export function hostSubjects(installation: Installation, dialling = installation.resources): Subject[] {
  return [
    ...confirmedReferences(installation.resources, dialling).map((reference) => referenceSubject(installation, reference)),
    ...specialLookups(dialling).map(({ use, name, field }) =>
      hostSubject(installation, use, name, mask(name).toLowerCase(), () => field),
    ),
  ];
}

const USES = { host: 'program', backend: 'backend', webhook: 'reference', 'service-name': 'service-name' } as const;

export function referenceSubject(installation: Installation, reference: Reference, comparison?: Comparison): SubjectOf<'host'> {
  const { resources, provenance } = installation;
  const { manifest, kind, text, name, host, namespacePath } = reference;
  const field = lazy(() => fieldOfReference(reference));
  const isInNotes = manifest.kind === 'Notes';
  const use = isInNotes ? 'notes' : host?.isCertificateName ? 'certificate' : USES[kind];
  const subject = hostSubject(installation, use, text, name, namespacePath ? () => ({ manifest, path: namespacePath }) : field);
  const { facts } = subject;
  Object.assign(facts, { isInUrl: host?.form === 'url' }, isInNotes && { isInNotes });
  if (namespacePath) subject.fields = { name: field() };
  const destination = destinationOf(resources, reference);
  if (!destination || (host?.isCertificateName && !comparison)) return subject;

  // A chart's references are judged once all its installations have been compared.
  const isDeferred = provenance.renderedFor !== undefined && !installation.isAcrossReleases && !comparison;
  const diagnosis = isDeferred ? undefined : diagnose(installation, reference, comparison);
  const answer = answerTo(resources, reference);
  facts.serviceName = destination.service;
  facts.isAnswered = Boolean(answer) || isAliased(resources, reference);
  withLazyFacts(facts, {
    purpose: () => purposeOf(reference),
    isNamespaceKnown: () =>
      installation.isKnownWhole?.(destination.namespace, destination.service) ?? resources.hasAnythingIn(destination.namespace),
    nearMiss: () => (facts.isAnswered ? undefined : nearestServiceTo(resources, reference)?.name),
    helper: () => provenance.helperOf(field()),
    operatorResource: () => {
      const custom = facts.isAnswered ? undefined : operatorResourceFor(resources, destination.service);
      return custom && resourceName(custom);
    },
    isOverridable: () => provenance.isSuppliedByValue(field(), destination.service),
    switchedOff: () => {
      const off = facts.isAnswered ? undefined : (comparison?.partOff ?? provenance.switchHiding(destination.service));
      return off && { by: off.by };
    },
    port: () => {
      const { port, protocol, isImplied } = dialledPortOf(reference) ?? {};
      const offered = answer && portsMissedBy(resources, reference, answer);
      return port === undefined ? undefined : { dialled: String(port), protocol, isImplied, offered };
    },
  });
  if (diagnosis) addDiagnosis(subject, reference, destination.namespace, diagnosis, comparison);
  return subject;
}

function addDiagnosis(
  subject: SubjectOf<'host'>,
  reference: Reference,
  namespace: string,
  { broken, meant }: Diagnosis,
  comparison: Comparison = {},
): void {
  const { lostWith, alsoWith, answeredWith, subchart, otherRelease } = comparison;
  const isRenamed = broken.fault === 'name' || broken.fault === 'too-long';
  Object.assign(subject.facts, {
    broken: { ...broken, soughtIn: namespace, foundIn: meant?.namespace },
    otherNaming: isRenamed ? { service: meant?.name, lostWith, alsoWith, answeredWith, subchart } : undefined,
    otherRelease,
  });
  const port = dialledPortOf(reference)?.field;
  const isServiceLonger = meant && broken.fault === 'too-long' && meant.name.length > (subject.facts.serviceName?.length ?? 0);
  subject.fields = {
    ...subject.fields,
    ...(port && { port }),
    ...(isServiceLonger && { name: { manifest: meant, path: ['metadata', 'name'] } }),
  };
}

function hostSubject(
  installation: Installation,
  use: HostFacts['use'],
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
    isAcrossReleases: Boolean(installation.isAcrossReleases),
    isDeprecated: Boolean(installation.isDeprecated),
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
    }),
  };
}
