import type { X509Certificate } from 'node:crypto';
import { asMap, asMaps, asText, getIn, walk, type Path } from '../base/json.js';
import { certificatesInNamespace, certificatesOf, type Certificate } from './certificates.js';
import type { Manifest } from './manifest.js';
import { nearMissOf } from './near-miss.js';
import { certificatesIn, decodeBase64 } from './passages.js';
import type { Pod } from './pod-specs.js';
import type { Resources } from './resources.js';

export const INJECT_CA = 'cert-manager.io/inject-ca-from';

/** A Secret that a pod takes files or variables from. Without keys, it takes all. */
interface SecretUse {
  name: string;
  keys: string[];
}

export function secretsUsedBy({ spec }: Pod): SecretUse[] {
  const uses: SecretUse[] = [];
  walk(spec, (reference, path) => {
    if (!/^secret(?:Ref|KeyRef)?$/.test(String(path.at(-1)))) return;
    const { name, secretName, key, items } = asMap(reference);
    uses.push({ name: asText(name ?? secretName), keys: key ? [asText(key)] : asMaps(items).map((item) => asText(item.key)) });
  });
  return uses;
}

/** The certificates that the pods behind a Service mount or make. Some may be there for other uses. */
export function certificatesBehind(resources: Resources, service: Manifest): Certificate[] {
  const pods = resources.podsBehind(service);
  const uses = pods.flatMap(secretsUsedBy);
  const isMounted = ({ secrets, key }: Certificate): boolean =>
    uses.some(({ name, keys }) => secrets.includes(name) && (!key || !keys.length || keys.includes(key)));
  return certificatesInNamespace(resources, service.namespace).filter(
    (certificate) => isMounted(certificate) || (certificate.madeBy && pods.includes(certificate.madeBy)),
  );
}

/** The labels of a certificate's names that could be a Service's: `db` for `db`, `*.db.shop.svc` and `db.shop`. */
function serviceLabelsOf(resources: Resources, { names, commonName }: Certificate): string[] {
  return [...names, commonName ?? ''].flatMap((name) => {
    const label = resources.parse(name.toLowerCase().replace(/^\*\./, ''))?.service ?? '';
    return /^[a-z][a-z\d-]*$/.test(label) && label !== 'localhost' ? [label] : [];
  });
}

export const listsOnlyOutsideNames = (resources: Resources, certificate: Certificate): boolean =>
  certificate.names.length > 0 && !serviceLabelsOf(resources, { ...certificate, commonName: '' }).length;

/** Whether a certificate behind a Service is there to serve it, and not for a client or for a host outside. */
export function isMeantFor(resources: Resources, certificate: Certificate, service: Manifest): boolean {
  const labels = serviceLabelsOf(resources, certificate);
  const pods = resources.podsBehind(service);
  const others = pods.flatMap(secretsUsedBy).filter(({ name }) => !certificate.secrets.includes(name));
  const named = labels.flatMap((label) => resources.services(label));
  if (named.includes(service)) return true;
  if (listsOnlyOutsideNames(resources, certificate)) return false;
  if (named.length) {
    // One certificate may serve all the Services of its pods, unless these mount what could be another.
    const sharesPods = named.some((other) => resources.podsBehind(other).some((pod) => pods.includes(pod)));
    return sharesPods && !others.some(({ name }) => /tls|ssl|cert/.test(name));
  }
  // Its names have lost their Service, so it takes their likeness, or the lack of any other Secret.
  const words = service.name.split('-');
  const isAlike = (label: string): boolean =>
    label.split('-').every((word) => words.includes(word)) || nearMissOf(resources, label, service.namespace) === service;
  if (labels.some(isAlike)) return true;
  return !others.length && labels.length > 0 && certificate.names.length > 0;
}

/** The certificates that the API server would trust at a webhook. `config` is the path of its `clientConfig`. */
export function certificatesVouchedFor(resources: Resources, manifest: Manifest, config: Path): Certificate[] {
  const injected = underInjectedCa(resources, asText(getIn(manifest.body, ['metadata', 'annotations', INJECT_CA])));
  return injected.length ? injected : underBundle(resources, asText(getIn(manifest.body, [...config, 'caBundle'])));
}

/** The named Certificate and those of its issuer, or for a CA, those that it issues. */
function underInjectedCa(resources: Resources, from: string): Certificate[] {
  const spec = ({ body }: Manifest, ...path: Path): string => asText(getIn(body, ['spec', ...path]));
  const named = resources.ofKind('Certificate').find(({ namespace, name }) => `${namespace}/${name}` === from);
  if (!named) return [];
  const issuers = [...resources.ofKind('Issuer'), ...resources.ofKind('ClusterIssuer')]
    .filter((issuer) => spec(issuer, 'ca', 'secretName') === spec(named, 'secretName'))
    .map(({ name }) => name);
  if (getIn(named.body, ['spec', 'isCA']) !== true) issuers.push(spec(named, 'issuerRef', 'name'));
  const requested = certificatesOf(resources).filter(({ field }) => field.manifest.kind === 'Certificate');
  return [
    ...requested.filter(({ field }) => field.manifest === named),
    ...requested.filter(({ field, authority = '' }) => field.manifest !== named && issuers.includes(authority)),
  ];
}

function underBundle(resources: Resources, bundle: string): Certificate[] {
  const authorities = certificatesIn(decodeBase64(bundle) ?? '');
  const isTrusted = (leaf: X509Certificate): boolean =>
    authorities.some((ca) => ca.fingerprint === leaf.fingerprint || (leaf.checkIssued(ca) && leaf.verify(ca.publicKey)));
  return authorities.length ? certificatesOf(resources).filter(({ issued }) => issued && isTrusted(issued)) : [];
}
