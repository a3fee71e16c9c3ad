import { groupBy, lazy } from '../base/collections.js';
import { asMap, asMaps, asText, getIn, startsWith, walk, type JsonMap, type Path } from '../base/json.js';
import type { Manifest } from '../render/output.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { ValuesSet } from '../values/values-set.js';
import { hasSvc, hostNamesOf, type HostName } from './host-names.js';
import { TemplateMap } from '../sourcemap/template-map.js';
import { podsIn, type Pod } from './pod-specs.js';
import { keysOf, type FieldRef } from '../facts/subject.js';

/** A name taken apart as `[pod.]service[.namespace[.svc[.domain]]]`. */
export interface ServiceName {
  pod?: string;
  service: string;
  namespace?: string;
  domain?: string;
}

/** A part of a manifest that a pod's programs read. */
interface Input {
  manifest: Manifest;
  path: Path;
}

/** What one render holds, and how its parts refer to each other. */
export class Release {
  readonly sourceMap: TemplateMap;
  readonly pods: Pod[];
  private readonly byKind: Map<string, Manifest[]>;

  constructor(
    readonly analysis: ChartAnalysis,
    readonly set: ValuesSet,
    readonly manifests: Manifest[],
  ) {
    this.sourceMap = new TemplateMap(analysis.program, set);
    this.byKind = groupBy(manifests, ({ kind }) => kind);
    this.pods = manifests.flatMap(podsIn);
  }

  readonly hostNames = lazy((): HostName[] => this.manifests.flatMap(hostNamesOf));

  private readonly servicesByName = lazy(() =>
    groupBy(
      this.ofKind('Service').filter(({ body }) => body.apiVersion === 'v1'),
      ({ name }) => name,
    ),
  );

  private readonly namespaces = lazy(
    () =>
      new Set([
        this.set.world.namespace,
        'default',
        'kube-system',
        ...this.manifests.map((manifest) => this.namespaceOf(manifest)),
      ]),
  );

  restore(text: string): string {
    return this.analysis.program.markers.restore(text);
  }

  ofKind(kind: string): Manifest[] {
    return this.byKind.get(kind) ?? [];
  }

  namespaceOf({ body }: Manifest): string {
    return asText(getIn(body, ['metadata', 'namespace'])) || this.set.world.namespace;
  }

  /** The rendered Services of that name, in any namespace. */
  services(name: string): Manifest[] {
    return this.servicesByName().get(name) ?? [];
  }

  get serviceNames(): string[] {
    return [...this.servicesByName().keys()];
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

  fieldOfHost(host: HostName): FieldRef {
    const { manifest, path } = host.passage;
    const all = hostNamesOf(manifest);
    const text = this.restore(host.text);
    const leadOf = ({ passage, index }: HostName): string | undefined => /[/@=]/.exec(passage.text.charAt(index - 1))?.[0];
    const lead = leadOf(host);
    const isAlike = (other: HostName): boolean =>
      other.text === host.text && (!lead || leadOf(other) === lead) && keysOf(other.passage.path) === keysOf(path);
    return { manifest, path, text, lead, repeat: all.slice(0, all.indexOf(host)).filter(isAlike).length };
  }

  /** A pod's env and commands, and the parts of ConfigMaps and Secrets that it mounts or refers to. */
  inputsOf({ manifest, spec, containers }: Pod): Input[] {
    const inputs: Input[] = [];
    const refer = (kind: string, name: string, keys: string[]): void => {
      for (const config of this.ofKind(kind).filter(
        (other) => other.name === name && this.namespaceOf(other) === this.namespaceOf(manifest),
      )) {
        const sections = ['data', 'stringData', 'binaryData'];
        inputs.push(
          ...sections
            .flatMap((section) => (keys.length ? keys.map((key) => [section, key]) : [[section]]))
            .map((path) => ({ manifest: config, path })),
        );
      }
    };
    const referFrom = (source: JsonMap): void =>
      walk(source, (value, path) => {
        const kind = /^(configMap|secret)(?:Ref|KeyRef)?$/.exec(String(path.at(-1)))?.[1];
        const { name, secretName, key, items } = asMap(value);
        if (kind)
          refer(
            kind === 'secret' ? 'Secret' : 'ConfigMap',
            asText(name ?? secretName),
            key ? [asText(key)] : asMaps(items).map((item) => asText(item.key)),
          );
      });
    for (const { path, container } of containers) {
      inputs.push(...['env', 'command', 'args'].map((field) => ({ manifest, path: [...path, field] })));
      referFrom({ env: container.env, envFrom: container.envFrom });
      for (const mount of asMaps(container.volumeMounts))
        asMaps(spec.volumes)
          .filter(({ name }) => name === mount.name)
          .forEach(referFrom);
    }
    return inputs;
  }

  /** The items of `of`, such as passages or host names, that lie in a pod's inputs. */
  readBy<T>(pod: Pod, of: (manifest: Manifest) => T[], pathOf: (item: T) => Path): T[] {
    const byManifest = groupBy(this.inputsOf(pod), ({ manifest }) => manifest);
    return [...byManifest].flatMap(([manifest, inputs]) =>
      of(manifest).filter((item) => inputs.some(({ path }) => startsWith(pathOf(item), path))),
    );
  }
}
