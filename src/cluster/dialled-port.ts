import { remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, isMap, type Path } from '../base/json.js';
import { lineStart, unique } from '../base/text.js';
import type { FieldRef } from './field-ref.js';
import { upstreamGroups, type HostName } from './host-names.js';
import type { Manifest } from './manifest.js';
import { passagesOf } from './passages.js';
import { containerPortsOf, podPortFor, servicePortsOf, type ServicePort } from './ports.js';
import { fieldOfReference, type Reference } from './references.js';
import { isHeadless } from './resolve.js';
import type { Resources } from './resources.js';
import { wordsOf } from './setting-names.js';
import { lineBefore, lineFrom, settingAt } from './text-context.js';

/** The port that goes with a reference. */
export interface DialledPort {
  /** A number, or the name of one of the Service's ports. */
  port: number | string;
  /** Absent where nothing tells. */
  protocol?: string;
  /** It follows from a scheme or an API's default, and is not written. */
  isImplied: boolean;
  /** Where it is written, or where it would have to be. */
  field: FieldRef;
}

type Written = Pick<DialledPort, 'field'> & { text: string };

const PORT_OF_SCHEME: Record<string, number | undefined> = { http: 80, ws: 80, https: 443, wss: 443 };
const WEBHOOK_PORT = 443;
const MAX_BLOCK = 600;

const known = new WeakMap<Reference, DialledPort | undefined>();

export const dialledPortOf = (reference: Reference): DialledPort | undefined =>
  remember(known, reference, () => (reference.host ? portOfHost(reference, reference.host) : portOfField(reference)));

function portOfField({ manifest, path, kind }: Reference): DialledPort | undefined {
  if (kind === 'service-name') return undefined;
  const protocol = manifest.kind.includes('UDP') ? 'UDP' : 'TCP';
  for (const steps of [['port', 'number'], ['port', 'name'], ['port'], ['servicePort']]) {
    const field = { manifest, path: [...path.slice(0, -1), ...steps] };
    const text = asText(getIn(manifest.body, field.path));
    if (text) return { port: /^\d+$/.test(text) ? Number(text) : text, protocol, isImplied: false, field };
  }
  return kind === 'webhook' ? { port: WEBHOOK_PORT, protocol, isImplied: true, field: { manifest, path } } : undefined;
}

function portOfHost(reference: Reference, host: HostName): DialledPort | undefined {
  const { passage, index, text, name } = host;
  const field = fieldOfReference(reference);
  const [, portName, srvProtocol] = /^_([a-z0-9-]+)\._(tcp|udp|sctp)\./.exec(name) ?? [];
  if (portName) return { port: portName, protocol: srvProtocol?.toUpperCase(), isImplied: false, field };

  const after = lineFrom(passage.text, index + text.length);
  const scheme = /([a-z]+):\/\/(?:[^\s/@]*@)?$/i.exec(lineBefore(passage.text, index))?.[1]?.toLowerCase() ?? '';
  const implied = Object.hasOwn(PORT_OF_SCHEME, scheme) ? PORT_OF_SCHEME[scheme] : undefined;
  const protocol = scheme === 'udp' ? 'UDP' : implied || scheme === 'tcp' ? 'TCP' : undefined;
  const [attached] = /^:\d+(?![\w$%{-])/.exec(after) ?? [];
  if (attached)
    return { port: Number(attached.slice(1)), protocol, isImplied: false, field: { ...field, text: text + attached } };
  // A variable stands for the port, or the text goes on at run time.
  if (/^["']?\s*[:+]|^["']?[$%{]/.test(after)) return undefined;

  const beside = /^[/?]/.test(after) ? undefined : (portInCommand(host, after) ?? portInText(host) ?? portInNeighbour(host));
  if (beside)
    return /^\d+$/.test(beside.text) ? { port: Number(beside.text), protocol, isImplied: false, field: beside.field } : undefined;
  return implied && !getsPortAppended(host) ? { port: implied, protocol, isImplied: true, field } : undefined;
}

/** As in `nc -z db 5432` or `pg_isready -h db -p 5432`. */
function portInCommand({ passage: { manifest, path, text: whole }, index }: HostName, after: string): Written | undefined {
  const before = lineBefore(whole, index);
  const pattern = /\b(?:nc|ncat|telnet)\b[^;|&]*$/.test(before)
    ? /^["']? +["']?(\d+)\b/
    : /(?:-h|\bhost)[ =]["']?$/.test(before) && /^[^;|&]*?\s(?:-p|-P|--port|port)[ =]["']?(\d+)\b/;
  const text = pattern && pattern.exec(after)?.[1];
  return text ? { text, field: { manifest, path, text } } : undefined;
}

const HOST_WORD = /(?:^| )(?:host ?name|host|address|addr|server|service|url|endpoint|name)$/;

/** Whether `other` is called as the port that goes with the setting `name`: `DB_PORT` with `DB_HOST`. */
function isPortOf(name: string, other: string): boolean {
  const words = wordsOf(name);
  return [`${words.replace(HOST_WORD, '')} port`.trim(), `${words} port`].includes(wordsOf(other));
}

const SETTING_LINE = /^([ \t]*(?:- )?)(?:export )?["']?(-{0,2}[\w.-]+)["']?[ \t]*[=: ][ \t]*["']?([^\s"',;]*)/;

/** In a config file: a line of the same block, before or after the host's. */
function portInText({ passage: { manifest, path, text: whole }, index }: HostName): Written | undefined {
  const start = lineStart(whole, index);
  const [own = '', ...below] = whole.slice(start, start + MAX_BLOCK).split('\n');
  const [, indent = '', name] = SETTING_LINE.exec(own) ?? [];
  if (!name) return undefined;
  const above = whole
    .slice(Math.max(0, start - MAX_BLOCK), start)
    .split('\n')
    .slice(start > MAX_BLOCK ? 1 : 0, -1);
  const sides = indent.includes('-') ? [below] : [below, above.reverse()];
  for (const lines of sides) {
    for (const line of lines) {
      const [, lead, key = '', text = ''] = SETTING_LINE.exec(line) ?? [];
      if (
        lead === undefined ||
        lead.length < indent.length ||
        (lines === below && lead.length === indent.length && lead.includes('-'))
      )
        break;
      if (lead.length === indent.length && isPortOf(name, key)) return { text, field: { manifest, path, text } };
      if (lead.length === indent.length && lead.includes('-')) break;
    }
  }
  return undefined;
}

const portSettings = new WeakMap<object, string[]>();

/** Among the variables of a container, its arguments, or the keys of a map. */
function portInNeighbour({ passage: { manifest, path, text: whole, label }, index }: HostName): Written | undefined {
  if (whole.trim().includes('\n')) return undefined;
  const name = settingAt(whole, index) ?? label;
  const at = (where: Path, text = asText(getIn(manifest.body, where))): Written => ({ text, field: { manifest, path: where } });
  const isVariable = path.at(-1) === 'value' && typeof path.at(-2) === 'number';
  const holderPath = path.slice(0, isVariable ? -2 : -1);
  const holder = getIn(manifest.body, holderPath);
  // A program's own HOST and PORT are where it listens.
  if (/^(?:HOST|URL|ADDRESS)$/.test(name)) return undefined;
  if (isVariable) {
    const found = asMaps(holder).findIndex((variable) => isPortOf(name, asText(variable.name)));
    return found < 0 ? undefined : at([...holderPath, found, 'value']);
  }
  if (isMap(holder)) {
    const keys = remember(portSettings, holder, () => Object.keys(holder).filter((key) => /port$/i.test(key)));
    const key = keys.find((each) => isPortOf(name, each));
    return key === undefined ? undefined : at([...holderPath, key]);
  }
  const words = asList(holder).map(asText);
  const found = words.findIndex((word) => word.startsWith('-') && isPortOf(name, word.replace(/=.*/, '')));
  const [, inline] = /=(.*)/.exec(words[found] ?? '') ?? [];
  return found < 0 ? undefined : at([...holderPath, inline === undefined ? found + 1 : found], inline);
}

const portTakers = new WeakMap<Manifest, Set<string>>();

/** As in `$(API):8080`, where API holds the URL. */
function getsPortAppended({ passage, index }: HostName): boolean {
  const { manifest, text, label } = passage;
  const variable = /\bset\s+\$(\w+)\s+\S*$/.exec(lineBefore(text, index))?.[1] ?? settingAt(text, index) ?? label;
  const namesIn = (each: string): string[] => [...each.matchAll(/\$[({]?(\w+)[)}]?"?:[\d$]/g)].map(([, name = '']) => name);
  return remember(portTakers, manifest, () => new Set(passagesOf(manifest).flatMap((each) => namesIn(each.text)))).has(variable);
}

const upstreams = new WeakMap<Resources, Set<string>>();

/** Whether the name is also that of an nginx upstream, which another ConfigMap may declare. */
function namesUpstream(resources: Resources, { text }: Reference): boolean {
  const groups = (): string[] =>
    resources
      .ofKind('ConfigMap')
      .flatMap(passagesOf)
      .flatMap((passage) => upstreamGroups(passage.text));
  return remember(upstreams, resources, () => new Set(groups())).has(text);
}

/** Whoever dials a headless Service reaches the pods themselves. A backend gives the Service's port all the same. */
export const reachesPods = ({ kind }: Reference, service: Manifest): boolean => kind === 'host' && isHeadless(service);

/** The entry of the Service's ports that the reference dials. */
export function servicePortFor(resources: Resources, reference: Reference, service: Manifest): ServicePort | undefined {
  const { port, protocol } = dialledPortOf(reference) ?? {};
  const numbersOf = (each: ServicePort): (number | undefined)[] =>
    reachesPods(reference, service) && resources.podsBehind(service).length
      ? resources.podsBehind(service).map((pod) => podPortFor(each, pod) ?? each.port)
      : [each.port];
  return servicePortsOf(service).find(
    (each) =>
      (protocol ?? each.protocol) === each.protocol &&
      (typeof port === 'string' ? each.name === port : numbersOf(each).includes(port)),
  );
}

/** The ports that the reference could dial, if it dials none of them. */
export function portsMissedBy(resources: Resources, reference: Reference, service: Manifest): string[] | undefined {
  const dialled = dialledPortOf(reference);
  if (!dialled || asMap(service.body.spec).type === 'ExternalName' || servicePortFor(resources, reference, service))
    return undefined;
  if (dialled.isImplied && namesUpstream(resources, reference)) return undefined;
  const ports = servicePortsOf(service);
  const spell = ({ name, port, protocol }: Omit<ServicePort, 'path' | 'targetPort'>): string =>
    `${typeof dialled.port === 'string' ? (name ?? `${port} with no name`) : port}${protocol === 'TCP' ? '' : `/${protocol}`}`;
  if (!reachesPods(reference, service) || typeof dialled.port === 'string') return ports.map(spell);
  // A pod need not declare what it listens on, so only a port that the Service maps to another is known to be wrong.
  const declared = resources.podsBehind(service).flatMap(containerPortsOf);
  const isMapped = ports.some(({ port }) => port === dialled.port);
  return isMapped && declared.length && !declared.some(({ port }) => port === dialled.port)
    ? unique(declared.map(spell))
    : undefined;
}
