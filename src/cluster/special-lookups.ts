import { asMaps, asText, getIn, walk, type Path } from '../base/json.js';
import type { FieldRef } from './field-ref.js';
import { fieldOfHost } from './host-names.js';
import type { Manifest } from './manifest.js';
import { nginxLookups } from './nginx.js';
import { passagesOf, type Passage } from './passages.js';
import { lookupsOf } from './pod-inputs.js';
import type { Pod } from './pod-specs.js';
import { hasOnlyPublicNameservers, namesTried, resolverOf } from './resolver.js';
import { DEFAULT_DOMAIN, type Resources } from './resources.js';
import { matchesInCode } from './text-context.js';

/** Who uses a name. `program` stands for any that asks the pod's resolver. */
export type HostUse =
  | 'program'
  | 'certificate'
  | 'dns-server'
  | 'nginx'
  | 'haproxy'
  | 'istio'
  | 'external-name'
  | 'without-search'
  | 'image-registry'
  | 'nfs-server'
  | 'probe'
  | 'webhook-url';

export interface SpecialLookup {
  use: HostUse;
  name: string;
  field: FieldRef;
}

const NAME = String.raw`[\w.-]+`;

/** The names whose meaning comes from the directive or field that they stand in. */
export function specialLookups(resources: Resources): SpecialLookup[] {
  const passages = resources.manifests.flatMap(passagesOf).filter(({ form, text }) => form !== 'key' && text.length > 12);
  const inText = (passage: Passage, use: HostUse, names: string[]): SpecialLookup[] =>
    names.map((name) => ({ use, name, field: { manifest: passage.manifest, path: passage.path, text: name } }));
  return [
    ...passages.flatMap((passage) => [
      ...inText(passage, 'dns-server', dnsServers(passage.text)),
      ...inText(passage, 'haproxy', haproxyServers(passage.text)),
    ]),
    ...nginxLookups(resources, passages).flatMap(({ passage, text }) => inText(passage, 'nginx', [text])),
    ...resources.manifests.flatMap(istioDestinations),
    ...resources.ofKind('Service').flatMap(externalName),
    ...resources.pods.flatMap((pod) => lookupsWithoutSearch(resources, pod)),
    ...nodeLookups(resources),
  ];
}

function dnsServers(text: string): string[] {
  if (!/resolver|nameserver/.test(text)) return [];
  return matchesInCode(text, /(?:^|[\s;{"'])(resolver|nameserver)[ \t]+([^;\n"']+)/g).flatMap(([, directive, rest = '']) => {
    const words = rest.trim().split(/\s+/);
    // HAProxy gives each nameserver a label first.
    const servers = directive === 'resolver' ? words : [words[1]?.includes(':') ? words[1] : words[0]];
    return servers.flatMap((word) => new RegExp(`^(${NAME})(?::\\d+)?$`).exec(word ?? '')?.[1] ?? []);
  });
}

function haproxyServers(text: string): string[] {
  if (!/^\s*resolvers\s/m.test(text)) return [];
  const sections = text.split(/^(?=[ \t]*(?:backend|listen|defaults|frontend)\b)/m);
  const resolvesAll = (section: string): boolean => /^\s*default-server\b.*\sresolvers\s/m.test(section);
  const byDefault = sections.some((section) => /^\s*defaults/.test(section) && resolvesAll(section));
  return sections.flatMap((section) =>
    matchesInCode(
      section,
      new RegExp(String.raw`^[ \t]*server(?:-template\s+\S+)?\s+\S+\s+(${NAME})(?=[:\s]|$)(.*)`, 'gm'),
    ).flatMap(([, name = '', options = '']) =>
      byDefault || resolvesAll(section) || /\sresolvers\s/.test(options) ? [name] : [],
    ),
  );
}

function istioDestinations(manifest: Manifest): SpecialLookup[] {
  if (!asText(manifest.body.apiVersion).startsWith('networking.istio.io/')) return [];
  const found: SpecialLookup[] = [];
  walk(manifest.body, (value, path) => {
    const isDestination =
      path.at(-1) === 'host' &&
      (manifest.kind === 'DestinationRule' ? path.length === 2 : /^(?:destination|mirror)$/.test(String(path.at(-2))));
    if (isDestination && typeof value === 'string')
      found.push({ use: 'istio', name: value, field: { manifest, path: [...path] } });
  });
  return found;
}

/** The paths at which a manifest tells the API server to call a Service. */
export function webhookServicePaths({ kind, body }: Manifest): Path[] {
  if (kind === 'APIService') return [['spec', 'service']];
  if (kind === 'CustomResourceDefinition') return [['spec', 'conversion', 'webhook', 'clientConfig', 'service']];
  return kind.endsWith('WebhookConfiguration')
    ? asMaps(body.webhooks).map((_, index) => ['webhooks', index, 'clientConfig', 'service'])
    : [];
}

export function referredName({ body }: Manifest, path: Path): string | undefined {
  const [name, namespace] = ['name', 'namespace'].map((field) => asText(getIn(body, [...path, field])));
  return name && namespace ? `${name}.${namespace}.svc` : undefined;
}

function lookupAt(use: HostUse, manifest: Manifest, path: Path, pattern = /^(.+)$/): SpecialLookup[] {
  const name = pattern.exec(asText(getIn(manifest.body, path)))?.[1];
  return name ? [{ use, name, field: { manifest, path, text: name } }] : [];
}

/** DNS takes the target of a CNAME as complete. */
const externalName = (service: Manifest): SpecialLookup[] =>
  getIn(service.body, ['spec', 'type']) === 'ExternalName' ? lookupAt('external-name', service, ['spec', 'externalName']) : [];

/** Under `None`, the names that none of the pod's own search domains turns into the full name of a Service. */
function lookupsWithoutSearch(resources: Resources, pod: Pod): SpecialLookup[] {
  if (pod.spec.dnsPolicy !== 'None' || hasOnlyPublicNameservers(pod)) return [];
  const resolver = resolverOf(pod, DEFAULT_DOMAIN);
  return lookupsOf(resources, pod)
    .filter(({ name }) => !namesTried(name, resolver).some((tried) => /^(?:[^.]+\.){2,}svc\../.test(tried)))
    .map((host) => ({ use: 'without-search', name: host.text, field: fieldOfHost(host) }));
}

const KUBELET_CALLS = [
  ['livenessProbe'],
  ['readinessProbe'],
  ['startupProbe'],
  ['lifecycle', 'postStart'],
  ['lifecycle', 'preStop'],
].flatMap((handler) => ['httpGet', 'tcpSocket'].map((action) => [...handler, action, 'host']));

/** The kubelet, the container runtime and the API server resolve these on the node. */
function nodeLookups(resources: Resources): SpecialLookup[] {
  const registry = /^([\w-]+(?:\.[\w.-]+|(?=:\d+\/)))(?::\d+)?\//;
  return [
    ...resources.ofKind('PersistentVolume').flatMap((manifest) => lookupAt('nfs-server', manifest, ['spec', 'nfs', 'server'])),
    ...resources.manifests.flatMap((manifest) =>
      webhookServicePaths(manifest).flatMap((path) =>
        lookupAt('webhook-url', manifest, [...path.slice(0, -1), 'url'], /^https:\/\/([\w.-]+)/),
      ),
    ),
    ...resources.pods.flatMap(({ manifest, path, spec, containers }) => [
      ...containers.flatMap((container) => [
        ...lookupAt('image-registry', manifest, [...container.path, 'image'], registry),
        ...KUBELET_CALLS.flatMap((call) => lookupAt('probe', manifest, [...container.path, ...call])),
      ]),
      ...asMaps(spec.volumes).flatMap((_, index) =>
        lookupAt('nfs-server', manifest, [...path, 'volumes', index, 'nfs', 'server']),
      ),
    ]),
  ];
}
