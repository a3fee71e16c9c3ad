import { asText, getIn } from '../base/json.js';
import { plural, unique } from '../base/text.js';
import { listedEndpointsOf } from '../cluster/endpoints.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { workloadOf } from '../cluster/owners.js';
import type { Pod } from '../cluster/pod-specs.js';
import type { Direction, Endpoint } from '../cluster/policies/policy.js';
import { mayLackPolicies, passes, policiesOn } from '../cluster/policies/traffic.js';
import { containerPortsOf, podPortFor, servicePortsOf } from '../cluster/ports.js';
import { hasRecord, isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { AS_WRITTEN } from '../facts/installation.js';
import { serviceSubject } from '../facts/services.js';
import { failing, type Step } from './account.js';
import { isUnready, placeOf, runningBehind } from './records.js';

/** Where a connection ends. */
interface Destination {
  pod: Pod;
  protocol: string;
  port: number;
}

const SOURCES = {
  endpoints: 'its EndpointSlices list some',
  unlisted: 'not all workloads could be listed',
  'run-time-label': 'a program may label some at run time',
  operator: 'an operator may bring some',
};

const workloadsOf = (resources: Resources, pods: Pod[]): string =>
  unique(pods.map(({ manifest }) => resourceName(workloadOf(resources, manifest)))).join(', ');

function podsStep(resources: Resources, service: Manifest, pods: Pod[]): Step {
  const listed = listedEndpointsOf(resources, service);
  const ready = listed ? listed.filter(({ isReady }) => isReady) : pods.filter((pod) => !isUnready(pod));
  const total = (listed ?? pods).length;
  const names = workloadsOf(resources, pods);
  if (ready.length)
    return {
      topic: 'pods',
      text: listed ? `${ready.length} of ${plural(total, 'endpoint')} ready${names && `: ${names}`}` : names,
    };
  if (total)
    return failing(
      'pods',
      `none of ${total} is ready`,
      `no pod behind ${placeOf(service)} is ready`,
      `See why with: kubectl describe pods -n ${service.namespace} -l ${selectorText(resources, service)}`,
    );
  return noPodsStep(resources, service, listed !== undefined);
}

const selectorText = (resources: Resources, service: Manifest): string =>
  serviceSubject({ resources, provenance: AS_WRITTEN }, service).facts.selector ?? '';

export function noPodsStep(resources: Resources, service: Manifest, isKnownEmpty: boolean): Step {
  const { selector, workloads = [], missed, otherSource } = serviceSubject({ resources, provenance: AS_WRITTEN }, service).facts;
  const reason = `${placeOf(service)} has no pod`;
  if (workloads.length)
    return failing(
      'pods',
      `none of ${workloads.join(', ')} is running`,
      reason,
      `Scale ${workloads[0]} up, or see why its pods do not start.`,
    );
  if (!selector) {
    const text = 'it has no selector, so its EndpointSlices decide';
    return isKnownEmpty ? failing('pods', text, reason, 'Give it a selector, or endpoints.') : { topic: 'pods', text };
  }
  const text = `none has the labels ${selector}`;
  if (!isKnownEmpty && otherSource && otherSource !== 'elsewhere')
    return { topic: 'pods', text: `${text}, but ${SOURCES[otherSource]}` };
  const remedy = missed
    ? `The pods of ${missed.resource} lack ${missed.lacks?.join(', ')}. Correct the selector, or their labels.`
    : 'Install the workload, or select by labels that its pods have.';
  return failing('pods', text, reason, remedy);
}

/** Whoever dials a headless Service, or one pod, reaches the pods' own port. */
function directPortStep(service: Manifest, pods: Pod[], port: number): [Step, Destination[]] {
  const declaring = pods.flatMap((pod) =>
    containerPortsOf(pod).flatMap((each) => (each.port === port ? [{ pod, ...each }] : [])),
  );
  if (declaring.length) return [{ topic: 'port', text: `${port} goes straight to the pods, which declare it` }, declaring];
  const mapped = servicePortsOf(service).find((each) => each.port === port);
  const target = mapped && pods.map((pod) => podPortFor(mapped, pod)).find((each) => each !== undefined && each !== port);
  if (target)
    return [
      failing(
        'port',
        `${port} goes straight to the pods, which listen on ${target}`,
        "a name that has the pods' own addresses maps no port",
        `Dial port ${target}.`,
      ),
      [],
    ];
  return [
    { topic: 'port', text: `${port} goes straight to the pods, which do not declare it` },
    pods.map((pod) => ({ pod, protocol: 'TCP', port })),
  ];
}

function portStep(service: Manifest, pods: Pod[], port: number | undefined): [Step, Destination[]] {
  const ports = servicePortsOf(service);
  const offered = ports.map((each) => `${each.port}/${each.protocol}`).join(', ') || 'no port';
  const chosen = ports.filter((each) => each.port === (port ?? each.port));
  const destinations = chosen.flatMap((each) =>
    pods.flatMap((pod) => {
      const target = podPortFor(each, pod);
      return target === undefined ? [] : [{ pod, protocol: each.protocol, port: target }];
    }),
  );
  const [first] = chosen;
  if (port !== undefined && !first) {
    const meant = ports.find((each) => each.targetPort === port || pods.some((pod) => podPortFor(each, pod) === port));
    const remedy = meant
      ? `Dial port ${meant.port}, which leads to the pods' ${port}.`
      : `Dial one of its ports, or add ${port} to them.`;
    return [failing('port', `the Service offers ${offered}`, `${placeOf(service)} has no port ${port}`, remedy), []];
  }
  if (first && pods.length && !destinations.length) {
    const names = unique(pods.flatMap(containerPortsOf).map((each) => asText(each.name ?? each.port))).join(', ') || 'none';
    const text = `${first.port}/${first.protocol} leads to the port ${first.targetPort}, and the pods have ${names}`;
    return [
      failing(
        'port',
        text,
        `the targetPort ${first.targetPort} of ${placeOf(service)} names no port of its pods`,
        "Write the name or the number of a container's port there.",
      ),
      [],
    ];
  }
  const text =
    port === undefined
      ? `the Service offers ${offered}`
      : `${port}/${first?.protocol} leads to the pods' port ${destinations[0]?.port ?? first?.targetPort}`;
  return [{ topic: 'port', text }, destinations];
}

function policyStep(resources: Resources, client: Pod, destinations: Destination[], direction: Direction): Step[] {
  const endpointOf = (pod: Pod): Endpoint => ({
    pod,
    namespaceLabels: resources.labelsOfNamespace(pod.manifest.namespace),
    address: asText(getIn(pod.manifest.body, ['status', 'podIP'])) || undefined,
  });
  const verdicts = destinations.map(({ pod, ...port }) => {
    const bound = direction === 'egress' ? client : pod;
    const policies = bound.spec.hostNetwork === true ? [] : policiesOn(resources, bound, direction);
    // Plugins differ in what they take a pod on the host network for.
    const isSure = !mayLackPolicies(resources, bound.manifest.namespace) && client.spec.hostNetwork !== true;
    const verdict = passes(policies, direction, { from: endpointOf(client), to: endpointOf(pod), ...port });
    return { policies, verdict: verdict || (isSure ? verdict : undefined) };
  });
  const names = unique(verdicts.flatMap(({ policies }) => policies.map(({ manifest }) => resourceName(manifest)))).join(', ');
  const way = direction === 'egress' ? 'out to those pods' : 'in to those pods';
  if (!names) return [];
  if (verdicts.some(({ verdict }) => verdict)) return [{ topic: 'policy', text: `${names} lets it ${way}` }];
  if (verdicts.some(({ verdict }) => verdict === undefined))
    return [
      {
        topic: 'policy',
        text: `${names} may not let it ${way}: that rests on addresses, labels or policies that are not in the input`,
      },
    ];
  const [{ pod, port, protocol }] = destinations as [Destination];
  const [owner, peer] = (direction === 'egress' ? [client, pod] : [pod, client]).map(({ manifest }) =>
    placeOf(workloadOf(resources, manifest)),
  );
  const remedy = `Give ${owner} an ${direction} rule for port ${port}/${protocol}, ${direction === 'egress' ? 'to' : 'from'} the pods of ${peer}.`;
  return [
    failing(
      'policy',
      `${names} does not let it ${way}`,
      `${names} blocks the connection, on clusters that enforce policies`,
      remedy,
    ),
  ];
}

/** What lies between a Service's address and a pod that answers. `hostname` narrows it to one pod. */
export function connectionSteps(resources: Resources, client: Pod, service: Manifest, hostname?: string, port?: number): Step[] {
  const pods = runningBehind(resources, service).filter((pod) => hostname === undefined || hasRecord(pod, hostname, service));
  const isDirect = isHeadless(service) || hostname !== undefined;
  const [ofPort, destinations] =
    isDirect && port !== undefined ? directPortStep(service, pods, port) : portStep(service, pods, port);
  const ofPolicies = (['egress', 'ingress'] as const).flatMap((direction) =>
    policyStep(resources, client, destinations, direction),
  );
  // DNS has given the addresses of ready pods already, whatever the ports are called.
  if (isDirect)
    return [
      ...ofPolicies,
      ...(port === undefined ? [] : [ofPort]),
      { topic: 'pods', text: workloadsOf(resources, pods) || 'those that its EndpointSlices list' },
    ];
  return [...ofPolicies, ofPort, podsStep(resources, service, pods)];
}
