import { remember } from '../base/collections.js';
import { certificatesOf, covers, type Certificate } from '../cluster/certificates.js';
import { servicePortFor } from '../cluster/dialled-port.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { fieldOfHost, VARIABLE } from '../cluster/host-names.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { isPlainText } from '../cluster/plain-text.js';
import { hostReference } from '../cluster/references.js';
import { isHeadless, serviceOf } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { certificatesBehind, isMeantFor } from '../cluster/served-certificates.js';
import { checksName, kindOfClient } from '../cluster/tls-clients.js';
import type { Installation } from './installation.js';
import { withLazyFacts, type SubjectOf } from './subject.js';
import type { TlsNameFacts } from './types.js';
import { fullNameOf, unnamedServices } from './unnamed-services.js';
import { apiServerCalls } from './webhooks.js';

type TlsName = SubjectOf<'tls-name'> & { anchor: FieldRef };

/** The names by which a Service is dialled, each beside the certificate that answers. */
export function tlsNameSubjects(resources: Resources): TlsName[] {
  if (!certificatesOf(resources).length) return [];
  const ofCallers = [...calledByApiServer(resources), ...dialledByClients(resources), ...aboveWildcards(resources)];
  // One that merely mounts the authority, and checks no name, says nothing of those who do.
  const judged = new Set(
    ofCallers.flatMap(({ anchor, facts }) => (facts.caller === 'trusting-client' && !facts.isVerified ? [] : anchor)),
  );
  return [...ofCallers, ...withoutClients(resources).filter(({ anchor }) => !judged.has(anchor))];
}

/** Adds what only the maker of the certificate's manifest knows. */
export function withProvenance({ provenance }: Installation, subject: TlsName): TlsName {
  const { anchor, facts } = subject;
  withLazyFacts(facts, { isSupplied: () => anchor.manifest.kind === 'Secret' && provenance.originOf(anchor) === 'user' });
  return subject;
}

function tlsName(certificate: Certificate, facts: TlsNameFacts, evidence: FieldRef[]): TlsName {
  const { field, names } = certificate;
  const shown = names.map((name) => name.replace(new RegExp(`${VARIABLE}+`, 'g'), '$VARIABLE'));
  return {
    kind: 'tls-name',
    anchor: field,
    evidence,
    facts: { certificate: resourceName(field.manifest), names: shown, ...facts },
  };
}

const nameOf = (service: Manifest): FieldRef => ({ manifest: service, path: ['metadata', 'name'] });

const listsService = (resources: Resources, { names, field }: Certificate): boolean =>
  names.some((name) => serviceOf(resources, name, field.manifest.namespace));

function calledByApiServer(resources: Resources): TlsName[] {
  return apiServerCalls(resources).flatMap(({ host, service, isVerified, reference, certificate, evidence }) => {
    // Where the certificate has a Service and the reference has none, the reference is at fault.
    if (!certificate || (!service && listsService(resources, certificate) && !covers(certificate, host))) return [];
    const facts: TlsNameFacts = {
      host,
      caller: 'api-server',
      resource: resourceName(reference.manifest),
      isListed: covers(certificate, host),
      isVerified,
    };
    return [tlsName(certificate, facts, evidence)];
  });
}

function dialledByClients(resources: Resources): TlsName[] {
  const known = new Map<Manifest, { behind: Certificate[]; meant?: Certificate }>();
  return resources.hostNames().flatMap((host) => {
    const { manifest } = host.passage;
    const isDialled = !host.isCertificateName && !host.name.startsWith('.');
    const service = isDialled && serviceOf(resources, host.name, manifest.namespace);
    if (!service) return [];
    const { behind, meant } = remember(known, service, () => {
      const behind = certificatesBehind(resources, service);
      return { behind, meant: behind.find((certificate) => isMeantFor(resources, certificate, service)) };
    });
    const certificate = behind.find((each) => covers(each, host.name)) ?? meant;
    const caller = certificate && kindOfClient(resources, host, certificate);
    if (!certificate || !caller) return [];
    const port = servicePortFor(resources, hostReference(host), service);
    if (caller === 'trusting-client' && port && isPlainText(resources, service, port)) return [];
    const facts: TlsNameFacts = {
      host: host.text,
      caller,
      isIdentity: certificate.names.every((name) => name === certificate.commonName) && certificate.commonName !== host.name,
      resource: resourceName(manifest),
      isListed: covers(certificate, host.name),
    };
    const subject = tlsName(certificate, facts, [fieldOfHost(host), nameOf(service)]);
    withLazyFacts(subject.facts, {
      listsService: () => listsService(resources, certificate),
      isVerified: () => checksName(resources, host),
    });
    return [subject];
  });
}

/** No name lies below a Service that is not headless, so a wildcard there can only be meant for the Service itself. */
function aboveWildcards(resources: Resources): TlsName[] {
  return certificatesOf(resources).flatMap((certificate) =>
    certificate.names.flatMap((name) => {
      const host = /^\*\.(.*\.svc\b.*)/.exec(name)?.[1];
      const service = host && serviceOf(resources, host, certificate.field.manifest.namespace);
      if (!service || isHeadless(service)) return [];
      const behind = certificatesBehind(resources, service);
      const isListed = behind.some((each) => covers(each, host));
      const facts: TlsNameFacts = { host, caller: 'unknown', resource: resourceName(service), isListed, isVerified: true };
      return behind.includes(certificate) ? [tlsName(certificate, facts, [nameOf(service)])] : [];
    }),
  );
}

/** A client that is not in the input may dial any Service by its full name. */
function withoutClients(resources: Resources): TlsName[] {
  return unnamedServices(resources).map(({ certificate, service }) => {
    const facts: TlsNameFacts = {
      host: fullNameOf(service),
      caller: 'none',
      resource: resourceName(service),
      isListed: false,
      isVerified: true,
    };
    const mounts = resources.podsBehind(service).map(({ manifest, path }) => ({ manifest, path: [...path, 'volumes'] }));
    return tlsName(certificate, facts, [nameOf(service), ...mounts]);
  });
}
