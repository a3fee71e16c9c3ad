import { groupBy, lazy } from '../base/collections.js';
import { asList, asMaps } from '../base/json.js';
import { unique } from '../base/text.js';
import { hasSvc } from './host-forms.js';
import { hostNamesOf, type HostName } from './host-names.js';
import { resourceName, type Manifest } from './manifest.js';
import { podsIn, type Pod } from './pod-specs.js';

/** A name taken apart as `[pod.]service[.namespace[.svc[.domain]]]`. */
export interface ServiceName {
  pod?: string;
  service: string;
  namespace?: string;
  domain?: string;
}

export const DEFAULT_DOMAIN = 'cluster.local';

/** Manifests that are installed together, and how they refer to each other. */
export class Resources {
  readonly pods: Pod[];
  private readonly byKind: Map<string, Manifest[]>;

  /** `homeNamespace` counts as a namespace even if nothing lies in it. */
  constructor(
    readonly manifests: Manifest[],
    private readonly homeNamespace: string,
  ) {
    this.byKind = groupBy(manifests, ({ kind }) => kind);
    this.pods = manifests.flatMap(podsIn);
  }

  readonly hostNames = lazy((): HostName[] => this.manifests.flatMap(hostNamesOf));

  private readonly byName = lazy(() => groupBy(this.manifests, resourceName));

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

  /** The Services of that name, in any namespace. Knative and others have a kind of the same name. */
  services(name: string): Manifest[] {
    return this.named('Service', name).filter(({ body }) => body.apiVersion === 'v1');
  }

  get serviceNames(): string[] {
    return unique(this.ofKind('Service').flatMap(({ name, body }) => (body.apiVersion === 'v1' ? [name] : [])));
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
