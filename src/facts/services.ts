import { lazy, uniqueBy } from '../base/collections.js';
import { asMap, asText, getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import { listedEndpointsOf } from '../cluster/endpoints.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { hasEnded, hasOwner, isCopy, workloadOf } from '../cluster/owners.js';
import { mayCreatePods, operatorResourceBehind } from '../cluster/pod-makers.js';
import type { Pod } from '../cluster/pod-specs.js';
import { containerPortsOf, servicePortsOf } from '../cluster/ports.js';
import { isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import type { Installation } from './installation.js';
import {
  labelsLacking,
  labelsOfSelector,
  mayGainLabels,
  missedWorkloads,
  SERVING_KINDS,
  type MissedWorkload,
} from './missed-workload.js';
import { callsTo, portFactsOf } from './service-ports.js';
import { withLazyFacts, type SubjectOf } from './subject.js';
import type { ServiceFacts } from './types.js';

/** What the other installations of a chart showed of a Service. */
export interface ServiceElsewhere {
  /** Where it selects no pod here. */
  match?: ServiceFacts['otherInstallations'];
  /** The workload that it selects there and misses here. */
  workload?: Pod;
  /** By the index of a port whose name no container has here, the change of values that loses it. */
  losses?: Map<number, string>;
}

const isRunning = ({ manifest }: Pod): boolean => getIn(manifest.body, ['spec', 'replicas']) !== 0 && !hasEnded(manifest);

/** One pod for each workload. A running pod comes before its template, since it has the containers that were injected. */
export function workloadsBehind(resources: Resources, service: Manifest): Pod[] {
  const behind = resources.podsBehind(service).filter(({ manifest }) => manifest.kind === 'Pod' || !isCopy(resources, manifest));
  const running = behind.filter(isRunning);
  const pods = (running.length ? running : behind).toSorted(
    (a, b) => Number(b.manifest.kind === 'Pod') - Number(a.manifest.kind === 'Pod'),
  );
  return uniqueBy(pods, ({ manifest }) => workloadOf(resources, manifest));
}

function otherSourceOf(resources: Resources, service: Manifest, missed: MissedWorkload[]): ServiceFacts['otherSource'] {
  const { namespace } = service;
  if (listedEndpointsOf(resources, service)?.length) return 'endpoints';
  if (SERVING_KINDS.some((kind) => resources.mayLack(kind, namespace))) return 'unlisted';
  if (missed.some((each) => mayGainLabels(resources, each))) return 'run-time-label';
  if (hasOwner(service)) return 'operator';
  const [nearest] = missed;
  if (operatorResourceBehind(resources, namespace, nearest?.isMeant ? nearest.lacking : labelsOfSelector(service)))
    return 'operator';
  if (nearest?.isMeant) return undefined;
  if (missed.some(({ pod }) => mayCreatePods(resources, pod))) return 'operator';
  return nearest ? undefined : 'elsewhere';
}

export function serviceSubject(
  { resources, provenance, isDeprecated, isWholeCluster, isKnownWhole, isOthersChart }: Installation,
  service: Manifest,
  elsewhere: ServiceElsewhere = {},
): SubjectOf<'service'> {
  const at = (...path: (string | number)[]): FieldRef => ({ manifest: service, path });
  const type = asText(asMap(service.body.spec).type) || 'ClusterIP';
  const pods = workloadsBehind(resources, service);
  const ports = servicePortsOf(service);
  const selector = labelsOfSelector(service);
  const missed = lazy((): MissedWorkload[] => {
    const { workload: pod } = elsewhere;
    if (pod) return [{ pod, lacking: labelsLacking(service, pod), isMeant: true }];
    return pods.length || !selector.length ? [] : missedWorkloads(resources, service, elsewhere.match === 'never');
  });
  const facts: ServiceFacts = {
    resource: resourceName(service),
    name: service.name,
    type,
    isHeadless: isHeadless(service),
    selector: selector.length ? selector.map((label) => label.join('=')).join(',') : undefined,
    workloads: pods.map(({ manifest }) => resourceName(workloadOf(resources, manifest))),
    portNames: unique(
      pods
        .flatMap(containerPortsOf)
        .flatMap(({ name, protocol }) => (name ? [protocol === 'TCP' ? name : `${name}/${protocol}`] : [])),
    ),
    ports: ports.map((port, index) =>
      Object.assign(portFactsOf(resources, service, port, pods), {
        lostBy: elsewhere.losses?.get(index),
        mayBeIdle: Boolean(isOthersChart) && type === 'ClusterIP',
      }),
    ),
    otherInstallations: elsewhere.match,
    levelLimit: isDeprecated || provenance.isVendored(service) ? 'note' : undefined,
  };
  return {
    kind: 'service',
    anchor: at('spec', 'selector'),
    get fields() {
      const [key] = missed()[0]?.lacking[0] ?? [];
      return {
        ports: at('spec', 'ports'),
        selector: at('spec', 'selector'),
        missed: key ? at('spec', 'selector', key) : at('metadata', 'namespace'),
      };
    },
    get evidence() {
      return [
        ...pods,
        ...missed()
          .slice(0, 1)
          .map(({ pod }) => pod),
      ].map(({ manifest, path }) => ({ manifest, path: [...path, 'containers'] }));
    },
    facts: withLazyFacts(facts, {
      missed: () => {
        const [nearest] = missed();
        if (!nearest) return undefined;
        const { pod, lacking, isMeant } = nearest;
        const actual = lacking.flatMap(([key]) => (Object.hasOwn(pod.labels, key) ? [`${key}=${asText(pod.labels[key])}`] : []));
        const { namespace } = pod.manifest;
        return {
          resource: resourceName(pod.manifest),
          namespace: namespace === service.namespace ? undefined : namespace,
          lacks: lacking.map((label) => label.join('=')),
          has: actual,
          isMeant,
        };
      },
      isKnownEmpty: () =>
        listedEndpointsOf(resources, service)?.length === 0 ||
        Boolean(!pods.length && isWholeCluster && isKnownWhole?.(service.namespace) && callsTo(resources, service).length),
      otherSource: () => (pods.length || !selector.length ? undefined : otherSourceOf(resources, service, missed())),
    }),
  };
}
