import { groupBy, lazy, remember } from '../base/collections.js';
import { asList, asMap, asMaps, getIn, type JsonMap } from '../base/json.js';
import { hasSvc } from './host-forms.js';
import { hostNamesOf, type HostName } from './host-names.js';
import { resourceName, type Manifest } from './manifest.js';
import { podsIn, type Pod } from './pod-specs.js';
import { PodIndex, selectorOf } from './selectors.js';

/** A name taken apart as `[pod.]service[.namespace[.svc[.domain]]]`. */
export interface ServiceName {
  pod?: string;
  service: string;
  namespace?: string;
  domain?: string;
}

/** Whether a running cluster may have resources of that kind there that were not listed. */
export type MayLack = (kind: string, namespace: string) => boolean;

export const DEFAULT_DOMAIN = 'cluster.local';

/** Knative and others have a kind of the same name. */
export const isService = ({ kind, body }: Manifest): boolean => kind === 'Service' && body.apiVersion === 'v1';

/** Manifests that are installed together, and how they refer to each other. */
export class Resources {
  readonly pods: Pod[];
  private readonly byKind: Map<string, Manifest[]>;

  /** `homeNamespace` counts as a namespace even if nothing lies in it. */
  constructor(
    readonly manifests: Manifest[],
    private readonly homeNamespace: string,
    readonly mayLack: MayLack = () => false,
  ) {
    this.byKind = groupBy(manifests, ({ kind }) => kind);
    this.pods = manifests.flatMap(podsIn);
  }

  /** Only these, as if nothing else were installed. */
  part(manifests: Manifest[]): Resources {
    return new Resources(manifests, this.homeNamespace, this.mayLack);
  }

  readonly hostNames = lazy((): HostName[] => this.manifests.flatMap(hostNamesOf));

  private readonly byName = lazy(() => groupBy(this.manifests, resourceName));

  private readonly byFullName = lazy(() =>
    groupBy(this.manifests, ({ kind, name, namespace }) => `${namespace}/${kind}/${name}`),
  );

  private readonly byNamespace = lazy(() => groupBy(this.manifests, ({ kind, namespace }) => `${namespace}/${kind}`));

  private readonly servicesByName = lazy(() => groupBy(this.ofKind('Service').filter(isService), ({ name }) => name));

  private readonly podIndex = lazy(() => new PodIndex(this.pods));

  private readonly selected = new Map<Manifest, Pod[]>();

  private readonly servicesByPod = lazy(() => {
    const byPod = new Map<Pod, Manifest[]>();
    for (const service of this.ofKind('Service').filter(isService))
      for (const pod of this.podsBehind(service)) remember(byPod, pod, () => []).push(service);
    return byPod;
  });

  private readonly namespaces = lazy(
    () => new Set([this.homeNamespace, 'default', 'kube-system', ...this.manifests.map(({ namespace }) => namespace)]),
  );

  private readonly occupied = lazy(() => new Set(this.manifests.map(({ namespace }) => namespace)));

  hasAnythingIn(namespace: string): boolean {
    return this.occupied().has(namespace);
  }

  /** The names in any pod's `hostAliases`. */
  readonly aliasedHosts = lazy(
    () => new Set(this.pods.flatMap(({ spec }) => asMaps(spec.hostAliases).flatMap(({ hostnames }) => asList(hostnames)))),
  );

  ofKind(kind: string): Manifest[] {
    return this.byKind.get(kind) ?? [];
  }

  /** In any namespace. */
  named(kind: string, name: string): Manifest[] {
    return this.byName().get(`${kind}/${name}`) ?? [];
  }

  ofKindIn(kind: string, namespace: string): Manifest[] {
    return this.byNamespace().get(`${namespace}/${kind}`) ?? [];
  }

  namedIn(kind: string, name: string, namespace: string): Manifest[] {
    return this.byFullName().get(`${namespace}/${kind}/${name}`) ?? [];
  }

  /** The Services of that name, in any namespace. */
  services(name: string): Manifest[] {
    return this.servicesByName().get(name) ?? [];
  }

  service(name: string, namespace: string): Manifest | undefined {
    return this.namedIn('Service', name, namespace).find(isService);
  }

  get serviceNames(): string[] {
    return [...this.servicesByName().keys()];
  }

  /** Undefined where the Namespace is not among the manifests. */
  labelsOfNamespace(name: string): JsonMap | undefined {
    const [namespace] = this.named('Namespace', name);
    return namespace && asMap(getIn(namespace.body, ['metadata', 'labels']));
  }

  /** The pods of a namespace that a label selector takes. */
  podsMatching(namespace: string, selector: JsonMap): Pod[] {
    return this.podIndex().matching(namespace, selector);
  }

  podsLabelled(namespace: string, key: string, value: string): Pod[] {
    return this.podIndex().labelled(namespace, key, value);
  }

  podsBehind(service: Manifest): Pod[] {
    return remember(this.selected, service, () => {
      const matchLabels = selectorOf(service);
      return matchLabels ? this.podsMatching(service.namespace, { matchLabels }) : [];
    });
  }

  servicesSelecting(pod: Pod): Manifest[] {
    return this.servicesByPod().get(pod) ?? [];
  }

  /** How `name` would read if it is a Service's. Without `.svc`, that is a guess. */
  parse(name: string): ServiceName | undefined {
    const [, short = name, domain] = /^(.*?)\.svc(?:\.(.*))?$/.exec(name) ?? [];
    const labels = short.split('.').filter((label, index) => !label.startsWith('_') && (label || index));
    const [last = '', second, third] = labels.toReversed();
    if (hasSvc(name))
      return second === undefined || labels.length > 3 ? undefined : { pod: third, service: second, namespace: last, domain };
    if (second === undefined) return { service: last };
    if (labels.length <= 3 && this.namespaces().has(last)) return { pod: third, service: second, namespace: last };
    return labels.length === 2 && /(?:-\d+|§)$/.test(second) ? { pod: second, service: last } : undefined;
  }

  /** Whether only cluster DNS can resolve it. */
  isServiceName(name: string): boolean {
    if (hasSvc(name)) return !name.startsWith('.');
    const parsed = this.parse(name);
    return Boolean(
      parsed && (this.services(parsed.service).length || (parsed.service === 'kubernetes' && parsed.namespace === 'default')),
    );
  }
}
