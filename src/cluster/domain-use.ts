import { remember } from '../base/collections.js';
import { lastKey, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import { isCertificateName, wordsOf } from './setting-names.js';
import { contextAt, lineBefore } from './text-context.js';

/** What a default domain is there for. Only `lookup` must resolve on every cluster. */
export type DomainUse =
  | 'lookup'
  | 'comment'
  | 'description'
  | 'identity'
  | 'proxy-exception'
  | 'object-name'
  | 'other-name'
  | 'spare'
  | 'own-zone'
  | 'issuer'
  | 'run-time-fallback';

/** A default domain in a text, and what is known of that text. */
export interface Surroundings {
  text: string;
  index: number;
  length: number;
  namespace: string;
  /** What the text is the value of. */
  label?: string;
  path?: Path;
  isKey?: boolean;
  isCertificate?: boolean;
  /** The texts that could hold the same name under another domain, where there are more than this one. */
  neighbours?: () => string[];
  /** Whether a word is a configured domain: a probe, the user's own, or an action in a template's source. */
  isConfigured: (word: string) => boolean;
}

/** The surroundings, taken apart. */
interface DomainContext extends Surroundings {
  /** The line up to the domain, and the start of what follows it. */
  before: string;
  after: string;
  /** The name's labels before the domain: as written, and in lower case without escapes. */
  written: string;
  labels: string;
  /** No label stands before the domain. */
  isBare: boolean;
  context: ReturnType<typeof contextAt>;
}

const NAME_BEFORE = /(?:[\w.*\\-]|\[\.\]|\$\{[^}\s]*\}|\$\([^)]*\)|\$)*$/;

/** The labels that stand before the domain, with their final dot. */
export const labelsBefore = (text: string, index: number): string => NAME_BEFORE.exec(lineBefore(text, index))?.[0] ?? '';

function read(place: Surroundings): DomainContext {
  const { text, index, length, label } = place;
  const written = labelsBefore(text, index);
  const afterEscapedSpace = written.replace(/^.*(?:\\[nt]| )/, '');
  const labels = afterEscapedSpace.replace(/\\|\[(\.)\]/g, '$1').toLowerCase();
  return {
    ...place,
    before: lineBefore(text, index),
    after: text.slice(index + length, index + length + 40),
    written,
    labels,
    isBare: !/[\w*})]/.test(labels),
    context: contextAt(text, index - afterEscapedSpace.length, label),
  };
}

/** The first that applies decides. */
const USES: [DomainUse, (reading: DomainContext) => boolean][] = [
  ['comment', ({ context }) => context.role === 'comment'],
  ['description', ({ context }) => context.role === 'prose'],
  ['run-time-fallback', isFallbackOfVariable],
  ['object-name', namesObject],
  ['proxy-exception', ({ context }) => context.role === 'proxy-exception'],
  ['identity', isIdentity],
  ['object-name', isPartOfPath],
  ['other-name', isPartOfOtherName],
  ['spare', (reading) => (reading.isBare ? isSpareZone(reading) : isSpareCertificateName(reading))],
  ['issuer', ({ context }) => context.settings.some((setting) => /issuer|audience|^(?:aud|iss)$/.test(wordsOf(setting)))],
];

export function classifyDomain(place: Surroundings): DomainUse {
  const reading = read(place);
  return USES.find(([, applies]) => applies(reading))?.[0] ?? 'lookup';
}

/** As in `${DOMAIN:-`, `getenv("DOMAIN", "` and `process.env.DOMAIN || "`. */
const FALLBACK_OPENERS = [
  /\$\{\w+:?[-=]$/,
  /(?:getenv|environ\.get|ENV\.fetch)\(\s*["']\w+["'](?:\s*,|\)\s*or)\s*["']$/,
  /\benv\.\w+\s*(?:\|\||\?\?)\s*["']$/,
];

function isFallbackOfVariable({ before }: DomainContext): boolean {
  const opening = before.replace(/\.?(?:svc\.)?$/, '');
  return FALLBACK_OPENERS.some((opener) => opener.test(opening));
}

function namesObject({ path = [], isKey, label = '' }: DomainContext): boolean {
  const holder = String(path.at(-2));
  if (/^(?:labels|matchLabels|nodeSelector)$/.test(holder)) return true;
  if (isKey) return /^(?:annotations|selector|data|stringData|binaryData)$/.test(label);
  if (/^(?:secretName|configMapName|claimName|serviceAccountName|provisioner)$/.test(label)) return true;
  return path.at(-1) === 'name' && /^(?:metadata|configMap|\w+Ref)$/.test(holder);
}

function isIdentity({ before, after, context, path = [] }: DomainContext): boolean {
  const isTrustDomain = [...context.settings, lastKey(path)].some((setting) => /trust ?domain/.test(wordsOf(setting)));
  return isTrustDomain || before.endsWith('spiffe://') || after.startsWith('/ns/');
}

/** As in `cluster.local/nfs` and `db.svc.cluster.local.crt`. */
function isPartOfPath({ isBare, before, after }: DomainContext): boolean {
  const isPrefix = isBare && /^\/[\w{*$]/.test(after) && !before.endsWith('//');
  return isPrefix || /^\.(?:crt|key|pem|conf|json|ya?ml|db|zone)\b/.test(after);
}

/** `app.cluster.local`, `prod-cluster.local` and `cluster.local.example.com` are names of their own. */
function isPartOfOtherName({ isBare, labels, after, namespace }: DomainContext): boolean {
  const goesOn = /^(?:-?\w|\\?\.(?:[a-z]\w{4}|[a-z]+\d|(?:com|org|net|io)\b))/i.test(after);
  const followsServiceLabel = /(?:^|[^\w-])(?:svc|pod)\.$/.test(labels) || labels.endsWith(`.${namespace}.`);
  const followsVariable = /(?:[*})]|\$\w+)\.$/.test(labels);
  return goesOn || !(isBare || followsServiceLabel || followsVariable);
}

/** A line of a Corefile that names zones: the `kubernetes` plugin's, or the head of a server block. */
const namesZones = (line: string): boolean => /^\s*kubernetes\s|^[^=(]*\{\s*$/.test(line);

/** A DNS server that serves the configured domain may serve the default one too. */
function isSpareZone({ text, index, length, before, isConfigured }: DomainContext): boolean {
  const line = before + (/^.*/.exec(text.slice(index, index + length + 400))?.[0] ?? '');
  return namesZones(line) && text.split('\n').some((other) => namesZones(other) && other.split(/\s+/).some(isConfigured));
}

function isListedInCertificate({ isCertificate, context, text, before, written }: DomainContext): boolean {
  const isInSigningRequest = context.settings.includes('hosts') && /"(?:CN|algo)"/.test(text);
  return (
    Boolean(isCertificate) || isInSigningRequest || context.settings.some(isCertificateName) || before.endsWith(`DNS:${written}`)
  );
}

/** What follows `start` in each word of the neighbours that starts with it. */
function endingsOf(start: string, { text, neighbours = () => [text] }: DomainContext): string[] {
  const word = new RegExp(`(?<![\\w.-])${escapeRegExp(start)}([^\\s,"']*)`, 'g');
  return neighbours().flatMap((neighbour) => [...neighbour.matchAll(word)].map(([, ending = '']) => ending));
}

/** The certificate has the same name under the configured domain. */
function isSpareCertificateName(reading: DomainContext): boolean {
  const { text, index, length, written, isConfigured } = reading;
  const own = text.slice(index, index + length);
  return (
    isListedInCertificate(reading) &&
    endingsOf(written, reading).some((domain) => !domain.startsWith(own) && isConfigured(domain))
  );
}

const secretNamers = new WeakMap<string[], boolean>();

/** Asked once for each literal of a manifest, which may have thousands. */
const namesSecret = (texts: string[]): boolean =>
  remember(secretNamers, texts, () => texts.some((text) => /--secret-name\b/.test(text)));

/** For a full name in a certificate that also lists it as `name.namespace.svc`, that shorter name. */
export function shorterCertificateName(place: Surroundings): string | undefined {
  const reading = read(place);
  const shorter = /[^.]+\.[^.]+\.svc(?=\.$)/.exec(reading.written)?.[0];
  if (!shorter || !(isListedInCertificate(reading) || namesSecret(reading.neighbours?.() ?? []))) return undefined;
  return endingsOf(shorter, reading).some((ending) => !/^[\w.-]/.test(ending)) ? shorter : undefined;
}
