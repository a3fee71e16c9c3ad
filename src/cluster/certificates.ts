import type { X509Certificate } from 'node:crypto';
import { groupBy, remember } from '../base/collections.js';
import { asList, asMap, asText, getIn, lastKey } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from './field-ref.js';
import { hasSvc } from './host-forms.js';
import { mask, VARIABLE } from './host-names.js';
import type { Manifest } from './manifest.js';
import { certificatesIn, dnsNamesOf, passagesOf, type Passage } from './passages.js';
import { passagesReadBy } from './pod-inputs.js';
import type { Pod } from './pod-specs.js';
import type { Resources } from './resources.js';
import { listsAltNames, wordsOf } from './setting-names.js';
import { contextAt } from './text-context.js';

/** A server's certificate that the manifests hold, or have someone make. */
export interface Certificate {
  /** Its DNS names, with run-time variables masked where a program is handed them. */
  names: string[];
  commonName?: string;
  /** Where its names come from. */
  field: FieldRef;
  /** The Secrets that it may be kept in, in the namespace of `field`, and its key there. */
  secrets: string[];
  key?: string;
  /** The same for certificates that one authority signs. */
  authority?: string;
  issued?: X509Certificate;
  /** The pod whose flags or scripts list its names. */
  madeBy?: Pod;
}

const known = new WeakMap<Resources, Certificate[]>();

export function certificatesOf(resources: Resources): Certificate[] {
  return remember(known, resources, () => [
    ...resources.ofKind('Certificate').filter(isForServers).map(requested),
    ...resources.ofKind('Secret').flatMap(passagesOf).flatMap(issuedIn),
    ...resources.pods.flatMap((pod) => madeAtRunTime(resources, pod) ?? []),
  ]);
}

const byNamespace = new WeakMap<Resources, Map<string, Certificate[]>>();

export function certificatesInNamespace(resources: Resources, namespace: string): Certificate[] {
  const all = remember(byNamespace, resources, () => groupBy(certificatesOf(resources), ({ field }) => field.manifest.namespace));
  return all.get(namespace) ?? [];
}

function isForServers({ body }: Manifest): boolean {
  const { isCA, dnsNames, usages } = asMap(body.spec);
  const isForClients = asList(usages).includes('client auth') && !asList(usages).includes('server auth');
  return /cert-?manager/.test(asText(body.apiVersion)) && !isForClients && (isCA !== true || asList(dnsNames).length > 0);
}

function requested(manifest: Manifest): Certificate {
  const { dnsNames, commonName, secretName } = asMap(manifest.body.spec);
  return {
    names: asList(dnsNames).map(asText),
    commonName: asText(commonName),
    field: { manifest, path: ['spec', 'dnsNames'] },
    secrets: [asText(secretName)],
    key: 'tls.crt',
    authority: asText(getIn(manifest.body, ['spec', 'issuerRef', 'name'])),
  };
}

function issuedIn({ manifest, path, text }: Passage): Certificate[] {
  const { rewriteDecoded = (name: string): string => name } = manifest;
  return certificatesIn(text)
    .filter((issued) => !issued.ca || dnsNamesOf(issued).length)
    .map((issued) => ({
      names: dnsNamesOf(issued).map(rewriteDecoded),
      commonName: /^CN=(.*)/m.exec(issued.subject ?? '')?.[1],
      field: { manifest, path },
      secrets: [manifest.name],
      key: lastKey(path),
      authority: issued.issuer,
      issued,
    }));
}

const LISTS_NAMES = /alt.?name|dns.?name|\bDNS[.:]|sans?\b|--secret-name/i;
const NAME = new RegExp(String.raw`(?<![\w.*${VARIABLE}-])[\w*${VARIABLE}][\w.${VARIABLE}-]*(?![\w.${VARIABLE}-]|\s*=)`, 'g');

/** The names that a pod hands to a program that makes a certificate. Only a list with a Service's name is taken as complete. */
function madeAtRunTime(resources: Resources, pod: Pod): Certificate | undefined {
  const passages = passagesReadBy(resources, pod).filter(({ form }) => form !== 'certificate');
  if (!passages.some(({ text, label }) => LISTS_NAMES.test(text) || LISTS_NAMES.test(label))) return undefined;
  const everything = passages.map(({ text }) => text).join(' ');
  // Generators for webhooks take the names as --host, beside the Secret to fill.
  const isList = (setting: string): boolean =>
    listsAltNames(setting) || (wordsOf(setting) === 'host' && everything.includes('--secret-name'));
  const listed = passages.flatMap((passage) => namesListedIn(passage, isList));
  const first = listed.find(({ name }) => hasSvc(name));
  if (!first) return undefined;
  const secrets = [...everything.matchAll(/(?:--secret(?:-name)?[= ]|\bsecret (?:tls|generic) )["']?([\w.-]+)/g)];
  return {
    names: listed.map(({ name }) => name),
    field: first.field,
    secrets: secrets.map(([, name = '']) => name),
    madeBy: pod,
  };
}

function namesListedIn(passage: Passage, isList: (setting: string) => boolean): { name: string; field: FieldRef }[] {
  const { manifest, path, text, label } = passage;
  if (!isList(label) && !/alt.?name|dns|san|host/i.test(text)) return [];
  const masked = mask(text);
  return [...masked.matchAll(NAME)].flatMap(({ 0: name, index }) => {
    const { role, settings } = contextAt(text, index, label);
    const isListed = role !== 'comment' && (settings.some(isList) || masked.endsWith('DNS:', index));
    return isListed ? [{ name, field: { manifest, path, text: text.slice(index, index + name.length) } }] : [];
  });
}

/** Which domain a name ends in is for the rules about the domain to judge. */
const comparable = (name: string): string =>
  name
    .toLowerCase()
    .replace(/\.$/, '')
    .replace(/\.svc\..+/, '.svc.domain');

/** Whether a client that dials `host` accepts the listed name. A wildcard stands for exactly one label. */
function matches(listed: string, host: string): boolean {
  const [ours, theirs] = [listed.split('.'), host.split('.')];
  const isSame = (label: string, index: number): boolean =>
    label === theirs[index] || (label === '*' && !index) || Boolean(theirs[index]?.includes(VARIABLE));
  if (ours.length === theirs.length && ours.every(isSame)) return true;
  return (
    listed.includes(VARIABLE) &&
    new RegExp(
      `^${listed
        .split(new RegExp(`${VARIABLE}+`))
        .map(escapeRegExp)
        .join('.*')}$`,
    ).test(host)
  );
}

export const covers = ({ names }: Certificate, host: string): boolean =>
  names.some((listed) => matches(comparable(listed), comparable(host)));
