import { remember } from '../base/collections.js';
import { asMap, asText } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { Manifest } from './manifest.js';
import type { Resources } from './resources.js';

export const DNS_NAMESPACE = 'kube-system';

interface Directive {
  words: string[];
  block: Directive[];
}

interface Rewrite {
  from: RegExp;
  to: (groups: string[]) => string;
  continues: boolean;
}

/** What the ConfigMap `kube-system/coredns` says of a cluster's DNS. */
export interface Corefile {
  /** The domains under which Services have names. The first is the cluster's. */
  domains: string[];
  rewrites: Rewrite[];
  /** By name, the addresses that the `hosts` plugin gives. */
  hosts: Map<string, string>;
  /** The domains that have a server block of their own. */
  stubDomains: string[];
  /** Whether `1-2-3-4.NAMESPACE.pod.DOMAIN` is answered. */
  namesPods: boolean;
}

function parse(text: string): Directive[] {
  const top: Directive[] = [];
  const open = [top];
  for (const line of text.split('\n')) {
    let directive: Directive | undefined;
    for (const token of line.match(/"[^"]*"|#.*|\S+/g) ?? []) {
      if (token === '{') open.push(open.at(-1)?.at(-1)?.block ?? []);
      else if (token === '}' && open.length > 1) open.pop();
      if (/^(?:[{}]$|#)/.test(token)) directive = undefined;
      else {
        if (!directive) open.at(-1)?.push((directive = { words: [], block: [] }));
        directive?.words.push(token.replace(/^"(.*)"$/, '$1'));
      }
    }
  }
  return top;
}

const plain = (name: string): string => name.toLowerCase().replace(/\.$/, '');

const zoneOf = (address: string): string => plain(address.replace(/^\w+:\/\/|(?::\d+)?,?$/g, ''));

/** CoreDNS matches a name with its final dot. */
function rewriteOf({ words: [, ...given], block }: Directive): Rewrite[] {
  const words = [...given, ...(block[0]?.words ?? [])];
  const continues = words[0] === 'continue';
  if (continues || words[0] === 'stop') words.shift();
  if (words.shift() !== 'name') return [];
  const kind = /^(?:exact|prefix|suffix|substring|regex)$/.test(words[0] ?? '') ? words.shift() : 'exact';
  const [from = '', to = ''] = words.map((word) => (kind === 'exact' || kind === 'suffix' ? `${plain(word)}.` : word));
  if (kind !== 'regex') {
    const [before, after] = [
      kind === 'exact' || kind === 'prefix' ? '' : '.*?',
      kind === 'exact' || kind === 'suffix' ? '' : '.*',
    ];
    const pattern = new RegExp(`^(${before})${escapeRegExp(from)}(${after})$`);
    return [{ from: pattern, to: ([, start, end]) => `${start}${to}${end}`, continues }];
  }
  try {
    const fill = (groups: string[]): string => to.replace(/\{(\d+)\}/g, (_, index) => groups[Number(index)] ?? '');
    return [{ from: new RegExp(from.replace(/^\(\?i\)/, '').replaceAll('(?P<', '(?<')), to: fill, continues }];
  } catch {
    // A pattern that only Go reads rewrites nothing here.
    return [];
  }
}

/** k3s and AKS import their users' additions from a second ConfigMap. */
export function corefileIn(manifests: Manifest[]): Corefile | undefined {
  const dataOf = (wanted: string): [string, string][] =>
    manifests
      .filter(({ kind, name, namespace }) => kind === 'ConfigMap' && name === wanted && namespace === DNS_NAMESPACE)
      .flatMap(({ body }) => Object.entries(asMap(body.data)).map(([key, text]): [string, string] => [key, asText(text)]));
  const text = dataOf('coredns').find(([key]) => key === 'Corefile')?.[1];
  if (text === undefined) return undefined;
  const imported = (ending: string): Directive[] =>
    text.includes(`*${ending}`)
      ? dataOf('coredns-custom').flatMap(([key, more]) => (key.endsWith(ending) ? parse(more) : []))
      : [];
  const servers = [...parse(text), ...imported('.server')].filter(({ block }) => block.length);
  const directives = [...servers.flatMap(({ block }) => block), ...imported('.override')];
  const named = (name: string, among = directives): Directive[] => among.filter(({ words }) => words[0] === name);
  const isDomain = (zone: string): boolean =>
    /^[a-z0-9][a-z0-9.-]*$/.test(zone) && !/(?:in-addr|ip6)\.arpa$|^clusterset\.local$/.test(zone);
  return {
    domains: servers
      .flatMap(({ words, block }) =>
        named('kubernetes', block).flatMap(({ words: [, ...zones] }) => (zones.length ? zones : words)),
      )
      // A word in capitals is a placeholder that an installer fills in.
      .flatMap((zone) => (/^[A-Z_]+$/.test(zone) ? [] : [zoneOf(zone)]))
      .filter(isDomain),
    rewrites: named('rewrite').flatMap(rewriteOf),
    hosts: new Map(
      named('hosts')
        .flatMap(({ block }) => block)
        .flatMap(({ words: [address = '', ...names] }) =>
          /[.:]/.test(address) ? names.map((name) => [plain(name), address] as const) : [],
        ),
    ),
    stubDomains: servers
      .flatMap(({ words, block }) => (named('kubernetes', block).length ? [] : words.map(zoneOf)))
      .filter(isDomain),
    namesPods: named('kubernetes').some(({ block }) => named('pods', block).some(({ words }) => words[1] !== 'disabled')),
  };
}

const known = new WeakMap<Resources, Corefile | undefined>();

export const corefileOf = (resources: Resources): Corefile | undefined =>
  remember(known, resources, () => corefileIn(resources.ofKindIn('ConfigMap', DNS_NAMESPACE)));

/** The name that CoreDNS looks for when it is asked for this one. */
export function rewritten(corefile: Corefile | undefined, name: string): string {
  let asked = plain(name);
  for (const { from, to, continues } of corefile?.rewrites ?? []) {
    const groups = from.exec(`${asked}.`);
    if (!groups) continue;
    asked = plain(to(groups));
    if (!continues) break;
  }
  return asked;
}

export const isUnder = (name: string, domain: string): boolean => `.${name}`.endsWith(`.${domain}`);

/** Whether DNS answers for a name of another domain all the same: it serves that too, or rewrites the name into one that it serves. */
export function servesAnyway(corefile: Corefile | undefined, name: string, domain: string): boolean {
  if (!corefile) return false;
  const asked = rewritten(corefile, name);
  const served = corefile.domains.includes(domain) ? corefile.domains : [domain];
  return corefile.hosts.has(asked) || served.some((each) => isUnder(asked, each) && (each !== domain || asked !== plain(name)));
}
