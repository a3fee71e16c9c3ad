import { isIP } from 'node:net';
import { lazy } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, isMap, mapStrings, type Json, type JsonMap } from '../base/json.js';
import { unique } from '../base/text.js';
import { DEFAULT_DOMAIN } from '../chart/markers.js';
import { egressOf } from './egress.js';
import { hostNamesOf, VARIABLE, type HostName } from '../resources/host-names.js';
import { passagesOf } from '../resources/passages.js';
import { roleOf } from './pod-role.js';
import { commandLine, type Pod } from '../resources/pod-specs.js';
import { isHostNetworkOurs, policyValueOf } from '../sourcemap/policy-source.js';
import type { Release } from '../resources/resources.js';
import { resourceName, withLazyFacts, type FieldRef, type Subject } from './subject.js';

const SETS_HOSTNAME =
  /(?:^|[;&|(]|\b(?:then|do|sudo|exec)\s)[ \t]*(?:(?:\/usr)?\/s?bin\/)?(hostname[ \t]+(?![-|;&)<>#`=:\\]|\d?>)[^\s;&|)]+)/m;

/** The API server takes a null or an empty string for an absent field. */
function withoutBlanks(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) =>
      item === undefined || item === null || item === '' ? [] : [[key, withoutBlanks(item)]],
    ),
  );
}

function resolverOf({ dnsPolicy, hostNetwork }: JsonMap): string {
  if (dnsPolicy === 'None') return 'custom';
  if (dnsPolicy === 'Default') return 'node';
  if (dnsPolicy === undefined || dnsPolicy === 'ClusterFirst') return hostNetwork === true ? 'node' : 'cluster';
  return dnsPolicy === 'ClusterFirstWithHostNet' ? 'cluster' : 'invalid';
}

export function podSubject(release: Release, pod: Pod): Subject {
  const { manifest, path } = pod;
  const spec = asMap(withoutBlanks(mapStrings(pod.spec, (text) => release.restore(text))));
  const aliases = new Set(asMaps(spec.hostAliases).flatMap(({ hostnames }) => asList(hostnames)));
  const lookups = lazy(() =>
    release
      .readBy(pod, hostNamesOf, ({ passage }) => passage.path)
      .filter(({ name, isCertificateName }) => !isCertificateName && !aliases.has(release.restore(name))),
  );
  const services = lazy(() => lookups().filter(({ name }) => release.isServiceName(name)));
  const names = (hosts: HostName[]): string[] => unique(hosts.map(({ text }) => release.restore(text)));
  const egress = egressOf(release, pod);
  const command = hostnameCommand(release, pod);
  const searches = asList(getIn(spec, ['dnsConfig', 'searches']));
  const at = (field: string): FieldRef => ({ manifest, path: [...path, field] });
  const facts: JsonMap = {
    resource: resourceName(manifest),
    kind: manifest.kind,
    name: manifest.name,
    labels: pod.labels,
    spec,
    resolver: resolverOf(spec),
    searchCharacters: searches.join(' ').length,
    nameservers: asList(getIn(spec, ['dnsConfig', 'nameservers'])).map((address) => ({
      address,
      isIp: isIP(asText(address)) > 0,
    })),
    fqdn: fqdnOf(release, pod, spec),
    kubeMinor: kubeMinorOf(release),
    hostnameCommand: command?.text,
    egress: egress?.facts,
  };
  return {
    kind: 'pod',
    anchor: at('containers'),
    fields: {
      spec: { manifest, path },
      nameservers: { manifest, path: [...path, 'dnsConfig', 'nameservers'] },
      ...(egress && { egress: egress.field }),
      ...(command && { hostnameCommand: command }),
    },
    get evidence() {
      const hosts =
        facts.resolver === 'node'
          ? services()
              .slice(0, 8)
              .map((host) => release.fieldOfHost(host))
          : [];
      const conditions = (field: FieldRef): number => release.sourceMap.trace(field).strokes[0]?.guards.length ?? Infinity;
      const needsService = hosts.sort((a, b) => conditions(a) - conditions(b)).slice(0, 1);
      return [
        ...['containers', 'hostNetwork', 'dnsPolicy'].filter((field) => spec[field] !== undefined).map(at),
        ...needsService,
      ];
    },
    facts: withLazyFacts(facts, {
      role: () => roleOf(release, pod),
      serviceNames: () => names(services()),
      outsideHosts: () => names(lookups().filter((host) => !services().includes(host) && isOutside(host))),
      policyValue: () => policyValueOf(release, pod) ?? null,
      hostNetworkExplored: () => isHostNetworkOurs(release, pod),
    }),
  };
}

const isOutside = ({ name, form }: HostName): boolean =>
  form !== 'pod' &&
  /^[^.]+(?:\.[^.]+)*\.[a-z]{2,}$/.test(name) &&
  !name.includes(VARIABLE) &&
  !/(?:^|\.)localhost$|\.(?:sock|conf|json|ya?ml)$/.test(name);

/** Known only where the user names the version. */
function kubeMinorOf({ analysis }: Release): number | undefined {
  return Number(/^v?1\.(\d+)/.exec(analysis.settings.kubeVersion ?? '')?.[1]) || undefined;
}

/** The longest full name that a pod of this spec gets, if it has a subdomain. */
function fqdnOf(release: Release, { manifest }: Pod, spec: JsonMap): string | undefined {
  const workload = asMap(manifest.body.spec);
  const isStatefulSet = manifest.kind === 'StatefulSet';
  const subdomain = asText(isStatefulSet ? workload.serviceName : spec.subdomain);
  const lastOrdinal = Number(getIn(workload, ['ordinals', 'start']) ?? 0) + Math.max(Number(workload.replicas ?? 1), 1) - 1;
  // Controllers add at least this much to the name: a Deployment's hash is rarely under nine characters.
  const generated = { Pod: '', Deployment: '-xxxxxxxxx-xxxxx', CronJob: '-00000000-xxxxx' }[manifest.kind] ?? '-xxxxx';
  const hostname = isStatefulSet
    ? `${manifest.name}-${lastOrdinal}`
    : asText(spec.hostname) || (manifest.name + generated).slice(0, 63);
  return subdomain
    ? `${hostname}.${subdomain}.${release.namespaceOf(manifest)}.svc.${release.analysis.settings.clusterDomain ?? DEFAULT_DOMAIN}`
    : undefined;
}

function hostnameCommand(release: Release, pod: Pod): FieldRef | undefined {
  for (const { path, container } of pod.containers) {
    const words = commandLine(container);
    const isDirect = /(?:^|\/)hostname$/.test(words[0] ?? '');
    const text = SETS_HOSTNAME.exec(words.join(isDirect ? ' ' : '\n'))?.[1];
    if (text)
      return { manifest: pod.manifest, path: [...path, container.command ? 'command' : 'args'], text: release.restore(text) };
  }
  for (const { manifest, path, text: script } of release.readBy(pod, passagesOf, (passage) => passage.path)) {
    const text = script.startsWith('#!') && SETS_HOSTNAME.exec(script.replace(/^\s*#.*/gm, ''))?.[1];
    if (text) return { manifest, path, text: release.restore(text) };
  }
  return undefined;
}

export function hostAliasSubjects(release: Release, { manifest, path, spec }: Pod): Subject[] {
  return asList(spec.hostAliases).map((alias, index) => {
    const hostnames = asList(asMap(alias).hostnames).map((name) => release.restore(asText(name)));
    const serviceNames = hostnames.filter((name) => name === 'kubernetes' || release.isServiceName(name));
    const facts = { resource: resourceName(manifest), ip: asText(asMap(alias).ip), hostnames, serviceNames };
    return { kind: 'host-alias', facts, anchor: { manifest, path: [...path, 'hostAliases', index, 'hostnames'] } };
  });
}
