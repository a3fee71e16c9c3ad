import type { X509Certificate } from 'node:crypto';
import { asList, asText, getIn, type Path } from '../base/json.js';
import type { FieldRef } from '../resources/field-ref.js';
import { resourceName, type Manifest } from '../resources/manifest.js';
import { certificatesIn, decodeBase64, dnsNamesOf, passagesOf } from '../resources/passages.js';
import type { Resources } from '../resources/resources.js';
import { referredName, webhookServicePaths } from '../resources/special-lookups.js';
import type { SubjectOf } from './subject.js';

interface Serving {
  names: string[];
  field: FieldRef;
}

const covers = (listed: string, name: string): boolean =>
  listed.toLowerCase() === name || listed.toLowerCase() === name.replace(/^[^.]+/, '*');

export function webhookSubjects(resources: Resources, manifest: Manifest): SubjectOf<'webhook'>[] {
  return webhookServicePaths(manifest).flatMap((path) => {
    const name = referredName(manifest, path);
    if (!name) return [];
    const config = path.slice(0, -1);
    const injected = fromCertManager(resources, manifest);
    const serving = injected ?? signedBy(resources, asText(getIn(manifest.body, [...config, 'caBundle'])));
    const shown = serving.find(({ names }) => names.some((listed) => covers(listed, name))) ?? serving[0];
    const reference: FieldRef = { manifest, path: [...path, 'name'] };
    const facts = {
      resource: resourceName(manifest),
      host: name,
      isVerified: getIn(manifest.body, [...config, 'insecureSkipTLSVerify']) !== true,
      certificate: shown && {
        heldBy: resourceName(shown.field.manifest),
        names: shown.names,
        coversHost: shown.names.some((listed) => covers(listed, name)),
      },
    };
    const evidence = [
      reference,
      { manifest, path: [...path, 'namespace'] },
      { manifest, path: injected ? ['metadata', 'annotations', INJECT] : [...config, 'caBundle'] },
    ];
    return [{ kind: 'webhook', facts, anchor: shown?.field ?? reference, evidence }];
  });
}

const INJECT = 'cert-manager.io/inject-ca-from';

/** The Certificates that the injected CA vouches for: the named one, or for a CA, those that it issues. */
function fromCertManager(resources: Resources, manifest: Manifest): Serving[] | undefined {
  const from = asText(getIn(manifest.body, ['metadata', 'annotations', INJECT]));
  if (!from) return undefined;
  const text = (of: Manifest, ...path: Path): string => asText(getIn(of.body, ['spec', ...path]));
  const certificates = resources.ofKind('Certificate');
  const named = certificates.find((certificate) => `${certificate.namespace}/${certificate.name}` === from);
  if (!named) return [];
  const isCa = (certificate: Manifest): boolean => getIn(certificate.body, ['spec', 'isCA']) === true;
  const issuers = [...resources.ofKind('Issuer'), ...resources.ofKind('ClusterIssuer')]
    .filter((issuer) => text(issuer, 'ca', 'secretName') === text(named, 'secretName'))
    .map(({ name }) => name);
  const isVouchedFor = (other: Manifest): boolean =>
    issuers.includes(text(other, 'issuerRef', 'name')) ||
    (!isCa(named) && text(other, 'issuerRef', 'name') === text(named, 'issuerRef', 'name'));
  const namesOf = (certificate: Manifest): string[] => asList(getIn(certificate.body, ['spec', 'dnsNames'])).map(asText);
  const serving = [
    ...(isCa(named) && !namesOf(named).length ? [] : [named]),
    ...certificates.filter((other) => other !== named && isVouchedFor(other)),
  ];
  return serving.map((certificate) => ({
    names: namesOf(certificate),
    field: { manifest: certificate, path: ['spec', 'dnsNames'] },
  }));
}

/** The certificates in the release's Secrets that the bundle vouches for. */
function signedBy(resources: Resources, bundle: string): Serving[] {
  const authorities = certificatesIn(decodeBase64(bundle) ?? '');
  if (!authorities.length) return [];
  const isVouchedFor = (leaf: X509Certificate): boolean =>
    authorities.some((ca) => ca.fingerprint === leaf.fingerprint || (leaf.checkIssued(ca) && leaf.verify(ca.publicKey)));
  return resources
    .ofKind('Secret')
    .flatMap(passagesOf)
    .flatMap(({ manifest, path, text }) =>
      certificatesIn(text)
        .filter((leaf) => (!leaf.ca || dnsNamesOf(leaf).length) && isVouchedFor(leaf))
        .map((leaf) => ({ names: dnsNamesOf(leaf), field: { manifest, path } })),
    );
}
