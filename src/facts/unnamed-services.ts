import { groupBy } from '../base/collections.js';
import { unique } from '../base/text.js';
import { certificatesOf, covers, type Certificate } from '../cluster/certificates.js';
import { dialledPortOf, servicePortFor } from '../cluster/dialled-port.js';
import { hasSvc } from '../cluster/host-forms.js';
import type { Manifest } from '../cluster/manifest.js';
import { nearMissOf } from '../cluster/near-miss.js';
import { isPlainText } from '../cluster/plain-text.js';
import { servicePortsOf } from '../cluster/ports.js';
import { answerTo, confirmedReferences, type Reference } from '../cluster/references.js';
import { isHeadless } from '../cluster/resolve.js';
import { isService, type Resources } from '../cluster/resources.js';
import { certificatesBehind, isMeantFor, listsOnlyOutsideNames } from '../cluster/served-certificates.js';
import { checksName, kindOfClient, schemeOf } from '../cluster/tls-clients.js';

export const fullNameOf = ({ name, namespace }: Manifest): string => `${name}.${namespace}.svc`;

/** For a headless Service, the names of its pods will do. */
function listsFullName(certificate: Certificate, service: Manifest): boolean {
  const full = fullNameOf(service);
  const isBelow = (name: string): boolean => `${name}.`.includes(`.${full}.`);
  return (
    covers(certificate, full) || covers(certificate, `${full}.domain`) || (isHeadless(service) && certificate.names.some(isBelow))
  );
}

/** The Services that a full name of the certificate has just missed. */
function nearlyNamed(resources: Resources, { names, field }: Certificate): Manifest[] {
  return names.filter(hasSvc).flatMap((name) => {
    const { service: label = '', namespace = '' } = resources.parse(name.replace(/^\*\./, '')) ?? {};
    if (!/^[a-z0-9-]+$/.test(label) || resources.service(label, namespace)) return [];
    const home = field.manifest.namespace;
    return resources.service(label, home) ?? nearMissOf(resources, label, home) ?? [];
  });
}

/** A server mounts its clients' certificate to trust it. */
const isCalledAClients = ({ secrets, key = '' }: Certificate): boolean =>
  [key, ...secrets].some((name) => /\bclient\b/.test(name));

/** A client that is judged by itself, or that shows the certificate to be enough or not to matter. */
function speaksFor(resources: Resources, reference: Reference, service: Manifest, certificate: Certificate): boolean {
  const { host, kind, name } = reference;
  if (!host) return kind === 'webhook';
  const port = dialledPortOf(reference) && servicePortFor(resources, reference, service);
  const isPlain = schemeOf(host) === 'http' || (port && isPlainText(resources, service, port));
  const client = kindOfClient(resources, host, certificate);
  const isJudged = client === 'tls-client' || (client === 'trusting-client' && checksName(resources, host));
  return !host.isCertificateName && Boolean(isPlain || covers(certificate, name) || isJudged);
}

/** Each certificate that no client in the input speaks for, with a Service that it is meant for and has no full name of. */
export function unnamedServices(resources: Resources): { certificate: Certificate; service: Manifest }[] {
  const services = resources.ofKind('Service').filter(isService);
  const behind = new Map(services.map((service) => [service, certificatesBehind(resources, service)]));
  const served = groupBy(
    services.flatMap((service) => (behind.get(service) ?? []).map((certificate) => ({ certificate, service }))),
    ({ certificate }) => certificate,
  );
  const calls = groupBy(confirmedReferences(resources), (reference) => answerTo(resources, reference));
  return certificatesOf(resources).flatMap((certificate) => {
    if (listsOnlyOutsideNames(resources, certificate) || isCalledAClients(certificate)) return [];
    const using = (served.get(certificate) ?? []).map(({ service }) => service);
    const meant = unique([
      ...nearlyNamed(resources, certificate).filter((service) => !using.length || using.includes(service)),
      ...using.filter((service) => isMeantFor(resources, certificate, service)),
    ]);
    const isSettled = (service: Manifest): boolean =>
      [certificate, ...(behind.get(service) ?? [])].some((each) => listsFullName(each, service)) ||
      (calls.get(service) ?? []).some((reference) => speaksFor(resources, reference, service, certificate));
    const mayServeTls = (service: Manifest): boolean =>
      !servicePortsOf(service).length || servicePortsOf(service).some((port) => !isPlainText(resources, service, port));
    const service = unique([...meant, ...using]).some(isSettled) ? undefined : meant.find(mayServeTls);
    return service ? [{ certificate, service }] : [];
  });
}
