import { asList, asMaps, asText, getIn, type JsonMap } from '../base/json.js';
import { unique } from '../base/text.js';
import { isPublicAddress } from './addresses.js';
import type { Pod } from './pod-specs.js';

export type ResolverKind = 'cluster' | 'node' | 'custom' | 'invalid';

/** What the kubelet writes into a pod's resolv.conf, less what it takes from the node's. */
export interface Resolver {
  kind: ResolverKind;
  /** Those of `dnsConfig`, which come after the policy's own. */
  nameservers: string[];
  searches: string[];
  ndots: number;
}

const MAX_NDOTS = 15;

export function resolverKindOf({ dnsPolicy, hostNetwork }: JsonMap): ResolverKind {
  if (dnsPolicy === 'None') return 'custom';
  if (dnsPolicy === 'Default') return 'node';
  if (!dnsPolicy || dnsPolicy === 'ClusterFirst') return hostNetwork === true ? 'node' : 'cluster';
  return dnsPolicy === 'ClusterFirstWithHostNet' ? 'cluster' : 'invalid';
}

export function hasOnlyPublicNameservers({ spec }: Pod): boolean {
  const nameservers = asList(getIn(spec, ['dnsConfig', 'nameservers'])).map(asText);
  return spec.dnsPolicy === 'None' && nameservers.length > 0 && nameservers.every(isPublicAddress);
}

export const clusterSearches = (namespace: string, domain: string): string[] => [
  `${namespace}.svc.${domain}`,
  `svc.${domain}`,
  domain,
];

export function resolverOf({ spec, manifest }: Pod, domain: string): Resolver {
  const kind = resolverKindOf(spec);
  const listed = (field: string): string[] => asList(getIn(spec, ['dnsConfig', field])).map(asText);
  const ndots = asText(asMaps(getIn(spec, ['dnsConfig', 'options'])).findLast(({ name }) => name === 'ndots')?.value);
  const own = listed('searches').map((search) => search.replace(/\.$/, ''));
  return {
    kind,
    nameservers: listed('nameservers'),
    searches: unique([...(kind === 'cluster' ? clusterSearches(manifest.namespace, domain) : []), ...own]).filter(Boolean),
    ndots: /^\d+$/.test(ndots) ? Math.min(Number(ndots), MAX_NDOTS) : kind === 'cluster' ? 5 : 1,
  };
}

/** The names that a look-up tries, in the order of glibc and Go. */
export function namesTried(name: string, { searches, ndots }: Pick<Resolver, 'searches' | 'ndots'>): string[] {
  if (name.endsWith('.')) return [name.slice(0, -1)];
  const searched = searches.map((search) => `${name}.${search}`);
  return name.split('.').length > ndots ? [name, ...searched] : [...searched, name];
}
