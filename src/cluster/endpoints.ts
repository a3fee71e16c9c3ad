import { groupBy, remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn } from '../base/json.js';
import type { Manifest } from './manifest.js';
import type { Resources } from './resources.js';

/** One address behind a Service, as an EndpointSlice lists it. */
export interface ListedEndpoint {
  address: string;
  isReady: boolean;
  hostname?: string;
}

const known = new WeakMap<Resources, Map<string, Manifest[]>>();

/** Undefined where the input has no EndpointSlice of the Service, as before it is installed. */
export function listedEndpointsOf(resources: Resources, { namespace, name }: Manifest): ListedEndpoint[] | undefined {
  const byService = remember(known, resources, () =>
    groupBy(
      resources.ofKind('EndpointSlice'),
      (slice) => `${slice.namespace}/${asText(getIn(slice.body, ['metadata', 'labels', 'kubernetes.io/service-name']))}`,
    ),
  );
  const sliced = byService
    .get(`${namespace}/${name}`)
    ?.flatMap(({ body }) => asMaps(body.endpoints))
    .map(({ addresses, conditions, hostname }) => listed(asList(addresses)[0], hostname, asMap(conditions).ready !== false));
  return sliced ?? olderEndpoints(resources.namedIn('Endpoints', name, namespace)[0]);
}

const listed = (address: unknown, hostname: unknown, isReady: boolean): ListedEndpoint => ({
  address: asText(address),
  hostname: asText(hostname) || undefined,
  isReady,
});

/** Charts write an Endpoints with no subsets for a program to fill. */
function olderEndpoints(endpoints: Manifest | undefined): ListedEndpoint[] | undefined {
  const all = asMaps(endpoints?.body.subsets).flatMap(({ addresses, notReadyAddresses }) => [
    ...asMaps(addresses).map(({ ip, hostname }) => listed(ip, hostname, true)),
    ...asMaps(notReadyAddresses).map(({ ip, hostname }) => listed(ip, hostname, false)),
  ]);
  return all.length ? all : undefined;
}
