import { lazy } from '../base/collections.js';
import { getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { hasSvc } from '../cluster/host-forms.js';
import { mask, VARIABLE } from '../cluster/host-names.js';
import { resourceName } from '../cluster/manifest.js';
import { governingServiceOf, nearMissOf, operatorResourceFor, servicesOfItsOwn } from '../cluster/near-miss.js';
import {
  answerTo,
  fieldOfReference,
  isPassedWithVariable,
  portOf,
  purposeOf,
  referencesIn,
  referencesOf,
  type Reference,
} from '../cluster/references.js';
import { isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { specialLookups } from '../cluster/special-lookups.js';
import type { Installation } from './installation.js';
import { withLazyFacts, type Subject, type SubjectOf } from './subject.js';
import type { HostFacts } from './types.js';

/** The names that `dialling` holds, as the whole installation answers them. */
export function hostSubjects(installation: Installation, dialling = installation.resources): Subject[] {
  const { resources } = installation;
  const references = referencesIn(dialling).filter(({ host, name }) => host?.form !== 'pod' || mayNamePod(resources, name));
  return [
    ...references.map((reference) => referenceSubject(installation, reference)),
    ...specialLookups(dialling).map(({ use, name, field }) =>
      hostSubject(installation, use, name, mask(name).toLowerCase(), () => field),
    ),
  ];
}

/** `db-0.peers` is a pod's name even where no Service is called `peers`, unlike `file-1.txt`. */
export const mayNamePod = (resources: Resources, name: string): boolean =>
  resources.isServiceName(name) || /^[\w§-]+\.[a-z0-9]+-[a-z0-9-]+$/.test(name);

const USES = { host: 'program', backend: 'backend', webhook: 'reference', 'service-name': 'service-name' } as const;

/** `known` holds what only a comparison with another installation can tell. */
export function referenceSubject(installation: Installation, reference: Reference, known: HostFacts = {}): SubjectOf<'host'> {
  const { manifest, kind, text, name, host, namespacePath } = reference;
  const field = lazy(() => fieldOfReference(reference));
  const use = host?.isCertificateName ? 'certificate' : USES[kind];
  const subject = hostSubject(installation, use, text, name, namespacePath ? () => ({ manifest, path: namespacePath }) : field);
  if (namespacePath) subject.fields = { name: field() };
  Object.assign(subject.facts, { isInUrl: host?.form === 'url' }, known);
  if (!host?.isCertificateName) addAnswerFacts(subject.facts, installation, reference, field);
  return subject;
}

function addAnswerFacts(facts: HostFacts, installation: Installation, reference: Reference, field: () => FieldRef): void {
  const {
    resources,
    provenance,
    releaseName,
    isKnownWhole = (namespace): boolean => resources.hasAnythingIn(namespace),
  } = installation;
  const { manifest, name } = reference;
  const { pod, service = '', namespace = manifest.namespace } = resources.parse(name) ?? {};
  if (!/^[a-z0-9-]*[a-z][a-z0-9-]*$/.test(service) || service === 'localhost' || namespace.includes(VARIABLE)) return;
  facts.serviceName = service;
  facts.isAnswered = resources.aliasedHosts().has(name) || Boolean(answerTo(resources, reference));
  withLazyFacts(facts, {
    purpose: () => purposeOf(reference),
    isNamespaceKnown: () => isKnownWhole(namespace),
    nearMiss: () => {
      if (facts.isAnswered) return undefined;
      return (
        reference.kind === 'service-name'
          ? governingServiceOf(resources, manifest, service)
          : nearMissOf(resources, service, namespace, { port: portOf(reference), isOfPod: pod !== undefined })
      )?.name;
    },
    isOfLonePod: () =>
      Number(getIn(manifest.body, ['spec', 'replicas']) ?? 1) <= 1 &&
      !provenance.readsValues({ manifest, path: ['spec', 'replicas'] }),
    isHeadlessMeant: () => {
      if (reference.kind !== 'service-name') return undefined;
      const named = [facts.nearMiss, facts.otherNaming?.service].flatMap((meant) => resources.services(meant ?? ''));
      return [...named, ...servicesOfItsOwn(resources, manifest)].some(isHeadless);
    },
    isSharedByReleases: () => releaseName !== undefined && manifest.name.includes(releaseName) && !service.includes(releaseName),
    isLookedUpPerRequest: () => (facts.purpose === 'upstream' ? isPassedWithVariable(reference) : undefined),
    hasOtherBackends: () =>
      reference.kind === 'backend'
        ? referencesOf(manifest).some((other) => other.kind === 'backend' && other.name !== name)
        : undefined,
    helper: () => provenance.helperOf(field()),
    operatorResource: () => {
      const custom = facts.isAnswered ? undefined : operatorResourceFor(resources, service);
      return custom && resourceName(custom);
    },
    isOverridable: () => provenance.isSuppliedByValue(field(), service),
    replacedBy: () => provenance.replacementOf(field()),
    switchedOff: () => (facts.isAnswered ? undefined : provenance.switchHiding(service, field())),
  });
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
      isNamespaceDerived: () =>
        namespace !== undefined && renderedIn.some((home) => home !== namespace && `-${namespace}-`.includes(`-${home}-`)),
      isNamespaceFromValue: () => namespace !== undefined && provenance.isSuppliedByValue(field(), namespace),
      namespaceExplored: () => provenance.isNamespaceExplored(),
    }),
  };
}
