import { groupBy, remember } from '../base/collections.js';
import { asMap, asMaps, getIn } from '../base/json.js';
import { servicePortFor } from '../cluster/dialled-port.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import type { Pod } from '../cluster/pod-specs.js';
import { passagesReadBy } from '../cluster/pod-inputs.js';
import {
  containerPortsOf,
  declaredPortFor,
  lastingContainersOf,
  podPortFor,
  servicePortsOf,
  type ServicePort,
} from '../cluster/ports.js';
import { answerTo, confirmedReferences, type Reference } from '../cluster/references.js';
import { isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { matchesLabels } from '../cluster/selectors.js';
import { isOccasionalHook, missedWorkloads } from './missed-workload.js';
import { withLazyFacts } from './subject.js';
import type { ServiceFacts } from './types.js';

export type PortFacts = NonNullable<ServiceFacts['ports']>[number];

const known = new WeakMap<Resources, Map<Manifest | undefined, Reference[]>>();

/** The references that reach any pod of the Service, not one by its name. */
export function callsTo(resources: Resources, service: Manifest): Reference[] {
  const byService = remember(known, resources, () =>
    groupBy(confirmedReferences(resources), (each) => answerTo(resources, each)),
  );
  return (byService.get(service) ?? []).filter(
    ({ kind, host, name }) => kind !== 'service-name' && !host?.isCertificateName && resources.parse(name)?.pod === undefined,
  );
}

function monitorOf(resources: Resources, service: Manifest, { name }: ServicePort): Manifest | undefined {
  const labels = asMap(getIn(service.body, ['metadata', 'labels']));
  return resources.ofKindIn('ServiceMonitor', service.namespace).find(({ body }) => {
    const { selector, endpoints } = asMap(body.spec);
    return name && matchesLabels(asMap(selector), labels) && asMaps(endpoints).some(({ port }) => port === name);
  });
}

/** A container need not declare a port to listen on it, but a probe shows that it does. */
const isProbedOn = (pod: Pod, number: number): boolean =>
  lastingContainersOf(pod).some(({ container }) =>
    [container.readinessProbe, container.livenessProbe].some((probe) =>
      Object.values(asMap(probe)).some((action) => Number(asMap(action).port) === number),
    ),
  );

/** Of the selected pods, those that get requests for the port and do not serve it. */
function strangersAmong(port: ServicePort, pods: Pod[]): Pod[] {
  const servers = pods.filter((pod) => declaredPortFor(port, pod));
  const number = servers[0] && declaredPortFor(port, servers[0])?.port;
  if (number === undefined) return [];
  const hasNumber = (pod: Pod): boolean => containerPortsOf(pod).some((each) => each.port === number);
  return pods.filter((pod) => !servers.includes(pod) && !hasNumber(pod) && !isProbedOn(pod, number));
}

/** The workload that declares the port, where the selected ones do not and no other Service leads there. */
function leftOutServer(resources: Resources, service: Manifest, port: ServicePort, pods: Pod[]): Pod | undefined {
  const number = new RegExp(`(?<![\\w.])${port.targetPort}(?![\\w.])`);
  const mayListen = (pod: Pod): boolean =>
    typeof port.targetPort === 'number' &&
    (isProbedOn(pod, port.targetPort) || passagesReadBy(resources, pod).some(({ text }) => number.test(text)));
  const server = missedWorkloads(resources, service).find(
    ({ pod }) =>
      declaredPortFor(port, pod) &&
      !resources
        .servicesSelecting(pod)
        .some((other) =>
          servicePortsOf(other).some((each) => declaredPortFor(each, pod)?.port === declaredPortFor(port, pod)?.port),
        ),
  )?.pod;
  return server && !pods.some(mayListen) ? server : undefined;
}

/** `pods` are those that the Service selects, one for each workload. */
export function portFactsOf(resources: Resources, service: Manifest, port: ServicePort, pods: Pod[]): PortFacts {
  const isDeclared = pods.some((pod) => declaredPortFor(port, pod));
  const leadsNowhere = (each: ServicePort): boolean => pods.every((pod) => podPortFor(each, pod) === undefined);
  const facts: PortFacts = {
    name: port.name,
    port: port.port,
    protocol: port.protocol,
    targetPort: port.targetPort,
    isDeclared,
    isUnmatched: pods.length > 0 && !isHeadless(service) && leadsNowhere(port),
    isOnly: servicePortsOf(service).every((other) => other.path.at(-1) === port.path.at(-1) || leadsNowhere(other)),
  };
  return withLazyFacts(facts, {
    stranger: () => {
      const strangers = strangersAmong(port, pods);
      const stranger = (strangers.find(({ manifest }) => !isOccasionalHook(manifest)) ?? strangers[0])?.manifest;
      // A named port leaves them out of a Service's endpoints, and not out of a headless Service's addresses.
      const isReached = stranger && (isHeadless(service) ? facts.dialledBy : typeof port.targetPort === 'number');
      return isReached ? { resource: resourceName(stranger), isOccasional: isOccasionalHook(stranger) } : undefined;
    },
    dialledBy: () => {
      const caller =
        callsTo(resources, service).find((call) => servicePortFor(resources, call, service)?.path.at(-1) === port.path.at(-1))
          ?.manifest ?? (isDeclared ? undefined : monitorOf(resources, service, port));
      return caller && resourceName(caller);
    },
    leftOut: () => {
      const isUnserved =
        pods.length > 0 && !servicePortsOf(service).some((each) => pods.some((pod) => declaredPortFor(each, pod)));
      const server = isUnserved ? leftOutServer(resources, service, port, pods) : undefined;
      return server && resourceName(server.manifest);
    },
  });
}
