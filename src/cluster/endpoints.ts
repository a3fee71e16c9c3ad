import { groupBy, remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn } from '../base/json.js';
import type { Manifest } from './manifest.js';
import type { Resources } from './resources.js';

/** One address behind a Service, as an EndpointSlice lists it. */
export interface ListedEndpoint {
  address: string;
  isReady: boolean;
  hostname?: string;
  podName?: string;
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
  return byService
    .get(`${namespace}/${name}`)
    ?.flatMap(({ body }) => asMaps(body.endpoints))
    .map(({ addresses, conditions, hostname, targetRef }) => ({
      address: asText(asList(addresses)[0]),
      isReady: asMap(conditions).ready !== false,
      hostname: asText(hostname) || undefined,
      podName: asText(asMap(targetRef).name) || undefined,
    }));
}
