import { remember } from '../base/collections.js';
import { asMap, asText, getIn, isMap, lastKey, walk, type Path } from '../base/json.js';
import type { FieldRef } from './field-ref.js';
import { fieldOfHost, hostNamesOf, type HostName } from './host-names.js';
import type { Manifest } from './manifest.js';
import { podsIn } from './pod-specs.js';
import { serviceOf } from './resolve.js';
import type { Resources } from './resources.js';
import { webhookServicePaths } from './special-lookups.js';
import { lineBefore, lineFrom } from './text-context.js';

/** A place where a manifest names something that may be a Service. */
export interface Reference {
  manifest: Manifest;
  path: Path;
  /** `webhook` also stands for an APIService, and `service-name` is a StatefulSet's. */
  kind: 'host' | 'backend' | 'webhook' | 'service-name';
  /** As written, or put together from its fields. */
  text: string;
  /** In lower case, with variables masked. */
  name: string;
  host?: HostName;
  /** Where the namespace has a field of its own. */
  namespacePath?: Path;
}

export const fieldOfReference = ({ manifest, path, host }: Reference): FieldRef =>
  host ? fieldOfHost(host) : { manifest, path };

export const hostReference = (host: HostName): Reference => ({
  ...host.passage,
  kind: 'host',
  text: host.text,
  name: host.name,
  host,
});

const known = new WeakMap<Manifest, Reference[]>();

export const referencesIn = ({ manifests }: Resources): Reference[] => manifests.flatMap(referencesOf);

export const answerTo = (resources: Resources, { name, manifest }: Reference): Manifest | undefined =>
  serviceOf(resources, name, manifest.namespace);

export function referencesOf(manifest: Manifest): Reference[] {
  return remember(known, manifest, () => [
    ...hostNamesOf(manifest).map(hostReference),
    ...backendPaths(manifest).flatMap((path) => fieldReference(manifest, 'backend', path)),
    ...webhookServicePaths(manifest).flatMap((path) => fieldReference(manifest, 'webhook', [...path, 'name'])),
    ...(manifest.kind === 'StatefulSet' ? fieldReference(manifest, 'service-name', ['spec', 'serviceName']) : []),
  ]);
}

function fieldReference(manifest: Manifest, kind: Reference['kind'], path: Path): Reference[] {
  const namespacePath = [...path.slice(0, -1), 'namespace'];
  const [service, namespace] = [path, namespacePath].map((at) => asText(getIn(manifest.body, at)));
  if (!service || (kind === 'webhook' && !namespace)) return [];
  const text = namespace ? `${service}.${namespace}.svc` : service;
  return [{ manifest, path, kind, text, name: text.toLowerCase(), namespacePath: namespace ? namespacePath : undefined }];
}

/** By kind, the keys under which a backend lies. */
const BACKEND_HOLDERS: [kind: RegExp, holder: RegExp][] = [
  [/^Ingress$/, /^(?:backend|defaultBackend)$/],
  [/^(?:HTTP|GRPC|TCP|TLS|UDP)Route$/, /^backendRefs?$/],
  [/^Route$/, /^(?:to|alternateBackends)$/],
  [/^(?:IngressRoute(?:TCP|UDP)?|HTTPProxy)$/, /^services$/],
];

function backendPaths({ kind, body }: Manifest): Path[] {
  const holder = BACKEND_HOLDERS.find(([pattern]) => pattern.test(kind))?.[1];
  const paths: Path[] = [];
  walk(holder && body, (backend, path) => {
    if (!isMap(backend) || !holder?.test(lastKey(path))) return;
    // A load balancer's own action is named as if it were a Service.
    const isAction = [backend.servicePort, getIn(backend, ['service', 'port', 'name'])].includes('use-annotation');
    if (isAction || (backend.kind ?? 'Service') !== 'Service' || backend.group) return;
    const inside = [['service', 'name'], ['serviceName'], ['name']].find((steps) => getIn(backend, steps));
    if (inside) paths.push([...path, ...inside]);
  });
  return paths;
}

/** The number or the name of the port that goes with it. */
export function portOf({ manifest, path, host }: Reference): string | undefined {
  if (host) return /^:(\d+)/.exec(host.passage.text.slice(host.index + host.text.length))?.[1];
  const beside = getIn(manifest.body, path.slice(0, -1));
  const port = getIn(beside, ['port']) ?? getIn(beside, ['servicePort']);
  return asText(isMap(port) ? (port.number ?? port.name) : port) || undefined;
}

/** How sure a name is to be looked up. A `setting` may lie idle, and a `link` is only shown or compared. */
export type Purpose = 'backend' | 'webhook' | 'service-name' | 'upstream' | 'test' | 'wait' | 'argument' | 'setting' | 'link';

const UPSTREAM = /(?:\b(?:proxy|grpc|fastcgi|uwsgi)_pass\s+\S*|^\s*server\s+(?:\S+\s+)?)$/;

/** Whether it is the target of an nginx `*_pass` that holds a variable. */
export const isPassedWithVariable = ({ host }: Reference): boolean =>
  host !== undefined &&
  /_pass\s+\S*$/.test(lineBefore(host.passage.text, host.index)) &&
  /^[^\s;]*\$[a-z_\d]/.test(lineFrom(host.passage.text, host.index + host.text.length));

const LINK = /(?:external|public|issuer)[-_.]?url\W*(?:\w+:\/\/)?$/i;

/** An init container that only writes the name into a config does not wait for it. */
function isInWaitingContainer({ body }: Manifest, path: Path): boolean {
  const at = path.indexOf('initContainers');
  const { name, image, command, args } = asMap(at < 0 ? undefined : getIn(body, path.slice(0, at + 2)));
  return /wait|until|while|check|ready|sleep|retr/i.test(JSON.stringify([name, image, command, args]));
}

export function purposeOf({ manifest, path, kind, host }: Reference): Purpose {
  if (kind !== 'host') return kind;
  const line = host ? lineBefore(host.passage.text, host.index) : '';
  const isCommand = path.includes('command') || path.includes('args');
  if (UPSTREAM.test(line)) return 'upstream';
  if (LINK.test(`${host?.passage.label} ${line}`)) return 'link';
  if (/\btest/.test(asText(getIn(manifest.body, ['metadata', 'annotations', 'helm.sh/hook']))) && podsIn(manifest).length)
    return 'test';
  if (isCommand && (isInWaitingContainer(manifest, path) || /\b(?:until|while)\s/.test(line))) return 'wait';
  return isCommand ? 'argument' : 'setting';
}
