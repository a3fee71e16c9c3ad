import { remember } from '../base/collections.js';
import { lineAround } from '../base/text.js';
import { certificatesOf, type Certificate } from './certificates.js';
import type { HostName } from './host-names.js';
import { passagesOf, type Passage } from './passages.js';
import { passagesReadBy } from './pod-inputs.js';
import type { Pod } from './pod-specs.js';
import type { Resources } from './resources.js';
import { secretsUsedBy } from './served-certificates.js';
import { lineBefore } from './text-context.js';

const SCHEME = /([a-z][\w+]*):\/\/[^\s/"']*$/i;
const TLS_SCHEME = /^(?:https|wss|ldaps|amqps|rediss|mqtts|grpcs|(?:\w+[+_])?(?:ssl|tls)|\w+\+s)$/i;

/** Each turns the check of the name off, or gives another name to check. */
const SKIPS_CHECK = [
  /(?:insecure|skip[\w.-]{0,12}verif|allow.?invalid|no.?check.?cert|no.?verify)[\w.-]*(?![\w.-]|["']?\s*[:=]\s*["']?(?:false|no|0)\b)/i,
  /(?:verif|validat|reject.?unauthorized|check.?hostname)[\w.-]*["']?\s*[:= ]\s*["']?(?:false|none|no|off|0|certificate)\b/i,
  /\bcurl\b.*\s-[a-zA-Z]*k/,
  /(?:server.?name|\bsni|name.?override)["']?\s*[:=]\s*["']?\w/i,
  /identification.algorithm["']?\s*[:=]\s*["']*$/im,
];

const DEMANDS_CHECK = /verify.(?:full|identity)|(?:verif\w*.?(?:mode|hostname)|hostname.?verif\w*)\W{1,4}(?:full|true)\b/i;

const readers = new WeakMap<Resources, Map<Passage, Pod[]>>();

function podsReading(resources: Resources, passage: Passage): Pod[] {
  const index = remember(readers, resources, () => {
    const byPassage = new Map<Passage, Pod[]>();
    for (const pod of resources.pods)
      for (const each of passagesReadBy(resources, pod)) remember(byPassage, each, () => []).push(pod);
    return byPassage;
  });
  return index.get(passage) ?? [];
}

export const schemeOf = ({ passage, index }: HostName): string | undefined => SCHEME.exec(lineBefore(passage.text, index))?.[1];

/** What the programs that read a passage are told, each as `label=text`. */
function settingsAround(resources: Resources, passage: Passage): string[] {
  const pods = podsReading(resources, passage);
  const passages = pods.length ? pods.flatMap((pod) => passagesReadBy(resources, pod)) : passagesOf(passage.manifest);
  // The name of a variable is a passage too, but says nothing without its value.
  return passages.flatMap(({ label, text }) => (label === 'name' ? [] : [`${label}=${text}`]));
}

/** A flag or a variable holds for the whole program, but another line of a script may be about another connection. */
function demandsCheck(resources: Resources, { passage, index }: HostName): boolean {
  const oneLiners = settingsAround(resources, passage).filter((setting) => !setting.includes('\n'));
  return [lineAround(passage.text, index), ...oneLiners].some((line) => DEMANDS_CHECK.test(line));
}

/** A client that is only given the server's authority may use no TLS for this host, or check no names. */
export function kindOfClient(
  resources: Resources,
  host: HostName,
  served: Certificate,
): 'tls-client' | 'trusting-client' | undefined {
  const scheme = schemeOf(host);
  if (scheme && TLS_SCHEME.test(scheme)) return 'tls-client';
  if (scheme === 'http' || !served.authority) return undefined;
  const kin = certificatesOf(resources).filter(({ authority }) => authority === served.authority);
  const uses = podsReading(resources, host.passage).flatMap(secretsUsedBy);
  if (!uses.some(({ name }) => kin.some(({ secrets }) => secrets.includes(name)))) return undefined;
  return demandsCheck(resources, host) ? 'tls-client' : 'trusting-client';
}

/** Whether nothing in the client's settings keeps it from checking the name. */
export function checksName(resources: Resources, { passage, index }: HostName): boolean {
  // nginx checks an upstream only when it is told to.
  if (/_pass\s+\S*$/.test(lineBefore(passage.text, index)) && !/_ssl_verify\s+on/.test(passage.text)) return false;
  const settings = settingsAround(resources, passage)
    .join('\n')
    .replace(/^[ \t]*#.*/gm, '');
  return !SKIPS_CHECK.some((pattern) => pattern.test(settings));
}
