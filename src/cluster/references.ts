import { remember } from '../base/collections.js';
import { asMap, asMaps, asText, getIn, isMap, lastKey, walk, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from './field-ref.js';
import { fieldOfHost, hostNamesOf, VARIABLE, type HostName } from './host-names.js';
import type { Manifest } from './manifest.js';
import { commandLine, podsIn } from './pod-specs.js';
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
  name: withOwnNamespace(host),
  host,
});

const NAMESPACE_VARIABLE = /\.\$[({]?(\w+)[)}]?(?=\.svc\b|$)/;
const USUAL_FOR_OWN = /^(?:MY_)?(?:POD|K8S|KUBERNETES)_NAMESPACE$/;

/** The name, with the pod's namespace in place of a variable that holds it. A script in a ConfigMap tells only by the variable's name. */
function withOwnNamespace({ text, name, passage: { manifest } }: HostName): string {
  const match = NAMESPACE_VARIABLE.exec(text);
  if (!match) return name;
  const { 0: written, 1: variable = '', index } = match;
  const definitions = podsIn(manifest)
    .flatMap(({ containers }) => containers.flatMap(({ container }) => asMaps(container.env)))
    .filter((each) => each.name === variable);
  const isOwn = definitions.length
    ? definitions.every(
        (each) =>
          getIn(each, ['valueFrom', 'fieldRef', 'fieldPath']) === 'metadata.namespace' || each.value === manifest.namespace,
      )
    : USUAL_FOR_OWN.test(variable);
  return isOwn ? `${name.slice(0, index)}.${manifest.namespace}${name.slice(index + written.length)}` : name;
}

const known = new WeakMap<Manifest, Reference[]>();

export const referencesIn = ({ manifests }: Resources): Reference[] => manifests.flatMap(referencesOf);

export const answerTo = (resources: Resources, { name, manifest }: Reference): Manifest | undefined =>
  serviceOf(resources, name, manifest.namespace);

/** A certificate may list a name that nothing answers, beside the Service's own in the same form. */
export function isNameToSpare(resources: Resources, { manifest, name, host }: Reference, service: Manifest): boolean {
  const formOf = (text: string): string => text.replace(/[^.]+(?=\.|$)/g, (label) => /-\d+$/.exec(label)?.[0] ?? '');
  return (
    Boolean(host?.isCertificateName) &&
    referencesOf(manifest).some(
      (other) => other.host?.isCertificateName && formOf(other.name) === formOf(name) && answerTo(resources, other) === service,
    )
  );
}

/** What a reference asks cluster DNS for. */
export interface Destination {
  service: string;
  /** The one in the name, or else that of whoever dials. */
  namespace: string;
  namesNamespace: boolean;
  pod?: string;
}

/** What ends the name of an outside host or of a file, and so is no namespace. */
const OUTSIDE_ENDING =
  /^(?:[a-z]{2}|com|org|net|edu|gov|info|biz|dev|tech|cloud|xyz|lan|home|local(?:host|domain)?|internal|corp|example|test|invalid|consul|conf|cfg|ini|json|ya?ml|xml|sock|log|txt|crt|key|pem)$/;

export function destinationOf(resources: Resources, { name, manifest }: Reference): Destination | undefined {
  const [second = '', first = '', third, fourth] = name.split('.').toReversed();
  const isPartial = fourth === undefined && resources.services(first).length > 0 && /^[a-z0-9-]+$/.test(second);
  const parsed =
    resources.parse(name) ??
    (isPartial && !OUTSIDE_ENDING.test(second) ? { pod: third, service: first, namespace: second } : undefined);
  const { pod, service = '', namespace = manifest.namespace } = parsed ?? {};
  if (!/^[a-z0-9-]+$/.test(service) || !/[a-z]/.test(service) || service === 'localhost' || namespace.includes(VARIABLE))
    return undefined;
  return { pod, service, namespace, namesNamespace: parsed?.namespace !== undefined };
}

/** `db-0.peers` is a pod's name even where no Service is called `peers`, unlike `file-1.txt`. */
export const mayNamePod = (resources: Resources, name: string): boolean =>
  resources.isServiceName(name) || /^[\w§-]+\.[a-z0-9]+-[a-z0-9-]+$/.test(name);

/** Without the words that only look like a pod's name. */
export const confirmedReferences = (resources: Resources, dialling = resources): Reference[] =>
  referencesIn(dialling).filter(({ host, name }) => host?.form !== 'pod' || mayNamePod(resources, name));

/** The first half of `s|old|new|` is what gets replaced, so nothing dials it. */
const isReplacedBySed = ({ passage, index }: HostName): boolean =>
  /\bsed\s.*["'\s;]s([|#,@/~])(?:\\.|(?!\1)[^\\\s])*$/.test(lineBefore(passage.text, index));

/** What a script only prints is a message, unless it goes into a file or another command. */
function isEchoed({ passage, index }: HostName): boolean {
  const [, quote] =
    /(?:^|[;&|]|\b(?:do|then|else))\s*(?:echo|printf)(?: -\w+)* (["']?)(?:(?!\$\()[^"';|&`])*$/.exec(
      lineBefore(passage.text, index),
    ) ?? [];
  const rest = lineFrom(passage.text, index);
  const afterQuote = quote ? rest.slice(rest.indexOf(quote) + 1) : rest;
  return quote !== undefined && (!quote || rest.includes(quote)) && !/^[^;&]*(?:>(?!&)|\||\\$)/.test(afterQuote);
}

export function referencesOf(manifest: Manifest): Reference[] {
  return remember(known, manifest, () => [
    ...hostNamesOf(manifest)
      .filter((host) => !isReplacedBySed(host) && !isEchoed(host))
      .map(hostReference),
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

/** How sure a name is to be looked up. A `setting` may lie idle, and a `link` is only shown or compared. */
export type Purpose = 'backend' | 'webhook' | 'service-name' | 'upstream' | 'test' | 'wait' | 'argument' | 'setting' | 'link';

const UPSTREAM = /(?:\b(?:proxy|grpc|fastcgi|uwsgi)_pass\s+\S*|(?:^|[{;])\s*server\s+(?:[\w-]+\s+)?)$/;
const LINK = /(?:external|public|issuer|redirect|callback|root)[-_.]?ur[il]s?\W*(?:\w+:\/\/)?$/i;
/** The fields in which an Ingress, a route or a gateway says what it answers to. */
const isServedName = ({ kind }: Manifest, path: Path): boolean =>
  /^(?:Ingress|Gateway|\w*Route|VirtualService)$/.test(kind) &&
  /^(?:hosts|hostnames?)$|^host$/.test(lastKey(path)) &&
  !path.includes('destination') &&
  !path.includes('mirror');

export const hooksOf = ({ body }: Manifest): string[] =>
  asText(getIn(body, ['metadata', 'annotations', 'helm.sh/hook'])).match(/[\w-]+/g) ?? [];

/** Whether an init container waits for it, and does not only write it into a config or share the main container's env. */
function isAwaited({ manifest, path, host }: Reference): boolean {
  const at = path.indexOf('initContainers');
  const container = asMap(at < 0 ? undefined : getIn(manifest.body, path.slice(0, at + 2)));
  const command = commandLine(container).join(' ');
  const isUsed = path[at + 2] !== 'env' || new RegExp(`\\$[({]?${escapeRegExp(host?.passage.label ?? '')}\\b`).test(command);
  return (
    isUsed && /wait|until|while|check|ready|sleep|retr/i.test(`${asText(container.name)} ${asText(container.image)} ${command}`)
  );
}

export function purposeOf(reference: Reference): Purpose {
  const { manifest, path, kind, host } = reference;
  if (kind !== 'host') return kind;
  const line = host ? lineBefore(host.passage.text, host.index) : '';
  const isCommand = path.includes('command') || path.includes('args');
  // With a variable in it, nginx looks the name up only for a request that takes this way.
  const isPerRequest =
    host !== undefined && /^[^\s;]*\$[a-z_]/.test(lineFrom(host.passage.text, host.index)) && /_pass\s/.test(line);
  if (UPSTREAM.test(line) && !isPerRequest) return 'upstream';
  if (LINK.test(`${host?.passage.label} ${line}`) || isServedName(manifest, path)) return 'link';
  if (host?.form === 'word') return isCommand ? 'argument' : 'setting';
  if (hooksOf(manifest).some((hook) => hook.startsWith('test')) && podsIn(manifest).length) return 'test';
  if (isAwaited(reference) || (isCommand && /\b(?:until|while)\s/.test(line))) return 'wait';
  return isCommand ? 'argument' : 'setting';
}
