import { lastKey, type Path } from '../base/json.js';
import { escapeRegExp, lineAround } from '../base/text.js';
import { passagesOf, type Passage } from './passages.js';
import { isCertificateName, isInComment, isProse, isProxyException, lineBefore, settingAt } from './text-context.js';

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
  | 'issuer'
  | 'run-time-fallback';

export interface Surroundings {
  text: string;
  index: number;
  length: number;
  label: string;
  path: Path;
  isKey: boolean;
  isCertificate: boolean;
  namespace: string;
  /** The texts that could hold the same name under the configured domain. */
  neighbours: () => string[];
  /** Whether a word is a configured domain: a probe, the user's own, or an action in a template's source. */
  isConfigured: (text: string) => boolean;
}

const NAME_BEFORE = /(?:[\w.*\\-]|\[\.\]|\$\{[^}\s]*\}|\$\([^)]*\)|\$)*$/;

/** As in `${DOMAIN:-`, `getenv("DOMAIN", "` and `process.env.DOMAIN || "`. */
const ENV_FALLBACK =
  /(?:\$\{\w+:?[-=]|(?:getenv|environ\.get|ENV\.fetch)\(\s*["']\w+["'](?:\s*,|\)\s*or)\s*["']|\benv\.\w+\s*(?:\|\||\?\?)\s*["'])\.?(?:svc\.)?$/;

/** The labels that stand before the domain, with their final dot. */
export const labelsBefore = (text: string, index: number): string => NAME_BEFORE.exec(lineBefore(text, index))?.[0] ?? '';

export function classifyDomain(place: Surroundings): DomainUse {
  const { text, index, length, path } = place;
  const before = lineBefore(text, index);
  const after = text.slice(index + length, index + length + 40);
  const written = labelsBefore(text, index);
  const labels = written
    .replace(/\\[nt]/g, ' ')
    .replace(/^.* /, '')
    .replace(/\\|\[(\.)\]/g, '$1')
    .toLowerCase();
  const settings = [settingAt(text, index - written.length) ?? '', place.label];
  const isBare = !/[\w*})]/.test(labels);

  if (isInComment(text, index)) return 'comment';
  if (settings.some(isProse)) return 'description';
  if (ENV_FALLBACK.test(before)) return 'run-time-fallback';
  if (isObjectName(place)) return 'object-name';
  if (settings.some(isProxyException) || /no_proxy=\S*$/i.test(before)) return 'proxy-exception';
  if (
    /spiffe:\/\/$/.test(before) ||
    [...settings, lastKey(path)].some((setting) => /trust[._-]?domain/i.test(setting)) ||
    /^\/ns\//.test(after)
  )
    return 'identity';
  if (isBare && /^\/[\w{*$]/.test(after) && !before.endsWith('//')) return 'object-name';
  if (/^(?:\w|-\w|\\?\.[a-z])/i.test(after) && !/^\\?\.[a-z]{1,4}\b(?<!com|org|net|io)/i.test(after)) return 'other-name';
  if (/^\.(?:crt|key|pem|conf|json|ya?ml|db|zone)\b/.test(after)) return 'object-name';
  if (!isBare && !isClusterName(labels, place.namespace)) return 'other-name';
  if (isSpare(place, written, isBare, settings)) return 'spare';
  return settings.some((setting) => /issuer|audience|^(?:aud|iss)$/i.test(setting)) ? 'issuer' : 'lookup';
}

/** `app.cluster.local` and `prod-cluster.local` are names of their own. */
function isClusterName(labels: string, namespace: string): boolean {
  return /(?:^|[^\w-])(?:svc|pod)\.$|[*})]\.$|\$\w+\.$/.test(labels) || labels.endsWith(`.${namespace}.`);
}

function isObjectName({ path, isKey, label }: Surroundings): boolean {
  const holder = path.at(-2);
  if (holder === 'labels' || holder === 'matchLabels' || holder === 'nodeSelector') return true;
  if (isKey) return /^(?:annotations|selector|data|stringData|binaryData)$/.test(label);
  return (
    /^(?:secretName|configMapName|claimName|serviceAccountName|provisioner)$/.test(label) ||
    (path.at(-1) === 'name' && /^(?:metadata|configMap|\w+Ref)$/.test(String(holder)))
  );
}

function isSpare(place: Surroundings, labels: string, isBare: boolean, settings: string[]): boolean {
  const { text, index, length } = place;
  if (isBare) {
    const namesZones = (line: string): boolean => /^\s*kubernetes\s|^[^=(]*\{\s*$/.test(line);
    return (
      namesZones(lineAround(text, index)) &&
      text
        .split('\n')
        .filter(namesZones)
        .some((line) => line.split(/\s+/).some((word) => place.isConfigured(word)))
    );
  }
  const isCertificate =
    place.isCertificate ||
    settings.some((setting) => isCertificateName(setting) || (setting === 'hosts' && /"(?:CN|algo)"/.test(text)));
  if (!isCertificate && !/\bDNS:$/.test(text.slice(0, index - labels.length).slice(-5))) return false;
  const twin = new RegExp(`(?<![\\w.-])${escapeRegExp(labels)}([^\\s,"']+)`, 'g');
  const own = text.slice(index, index + length);
  return place
    .neighbours()
    .some((neighbour) =>
      [...neighbour.matchAll(twin)].some(([, domain = '']) => !domain.startsWith(own) && place.isConfigured(domain)),
    );
}

/** The use of a domain in a manifest. */
export function useInPassage(
  passage: Passage,
  { index, length }: { index: number; length: number },
  isConfigured: Surroundings['isConfigured'],
): DomainUse {
  const { manifest, text, label, path, form } = passage;
  if (manifest.kind === 'CustomResourceDefinition' && !path.includes('clientConfig')) return 'description';
  return classifyDomain({
    text,
    index,
    length,
    label,
    path,
    isKey: form === 'key',
    isCertificate: form === 'certificate' || manifest.kind === 'Certificate',
    namespace: manifest.namespace,
    neighbours: () => passagesOf(manifest).map((other) => other.text),
    isConfigured,
  });
}
