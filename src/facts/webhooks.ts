import { remember } from '../base/collections.js';
import { getIn, type Path } from '../base/json.js';
import { certificatesOf, covers, type Certificate } from '../cluster/certificates.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { serviceOf } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { certificatesBehind, certificatesVouchedFor, INJECT_CA, isMeantFor } from '../cluster/served-certificates.js';
import { referredName, webhookServicePaths } from '../cluster/special-lookups.js';
import type { SubjectOf } from './subject.js';

/** A Service that the API server calls. */
export interface ApiServerCall {
  host: string;
  service?: Manifest;
  isVerified: boolean;
  reference: FieldRef;
  /** One that has the name if there is one, and else the likeliest to be served. */
  certificate?: Certificate;
  evidence: FieldRef[];
}

const known = new WeakMap<Resources, ApiServerCall[]>();

export const apiServerCalls = (resources: Resources): ApiServerCall[] =>
  remember(known, resources, () => resources.manifests.flatMap((manifest) => callsAskedBy(resources, manifest)));

function callsAskedBy(resources: Resources, manifest: Manifest): ApiServerCall[] {
  return webhookServicePaths(manifest).flatMap((path) => {
    const host = referredName(manifest, path);
    if (!host) return [];
    const config = path.slice(0, -1);
    const service = serviceOf(resources, host, manifest.namespace);
    const at = (...steps: Path): FieldRef => ({ manifest, path: steps });
    const trust = [at('metadata', 'annotations', INJECT_CA), at(...config, 'caBundle')].filter((field) =>
      getIn(manifest.body, field.path),
    );
    const reference = at(...path, 'name');
    const isVerified = getIn(manifest.body, [...config, 'insecureSkipTLSVerify']) !== true;
    const certificate = certificatesOf(resources).length
      ? servedTo(resources, host, certificatesVouchedFor(resources, manifest, config), service)
      : undefined;
    return [{ host, service, isVerified, reference, certificate, evidence: [reference, at(...path, 'namespace'), ...trust] }];
  });
}

function servedTo(resources: Resources, host: string, vouchedFor: Certificate[], service?: Manifest): Certificate | undefined {
  const behind = service ? certificatesBehind(resources, service) : [];
  // Where the pods mount one that the API server trusts, a certificate of another authority does not help.
  const candidates = vouchedFor.some((certificate) => behind.includes(certificate)) ? vouchedFor : [...vouchedFor, ...behind];
  const fitting = candidates.find((certificate) => covers(certificate, host));
  return fitting ?? vouchedFor[0] ?? behind.find((certificate) => service && isMeantFor(resources, certificate, service));
}

export function webhookSubjects(resources: Resources): (SubjectOf<'webhook'> & { anchor: FieldRef })[] {
  return apiServerCalls(resources).map(({ host, isVerified, reference, certificate, evidence }) => ({
    kind: 'webhook',
    anchor: certificate?.field ?? reference,
    evidence,
    facts: {
      resource: resourceName(reference.manifest),
      host,
      isVerified,
      certificate: certificate && {
        heldBy: resourceName(certificate.field.manifest),
        names: certificate.names,
        coversHost: covers(certificate, host),
      },
    },
  }));
}
