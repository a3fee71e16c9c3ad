import { lazy } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, isMap, startsWith, type Json, type JsonMap } from '../base/json.js';
import { lineAround, unique } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { fieldOfHost, VARIABLE, type HostName } from '../cluster/host-names.js';
import { resourceName } from '../cluster/manifest.js';
import { lookupsOf } from '../cluster/pod-inputs.js';
import { commandLine, type Pod } from '../cluster/pod-specs.js';
import { hasOnlyPublicNameservers, resolverKindOf } from '../cluster/resolver.js';
import { DEFAULT_DOMAIN, type Resources } from '../cluster/resources.js';
import { advertisedName } from './advertised-name.js';
import { addressFacts, kubeMinorOf } from './declared-names.js';
import { egressOf } from './egress.js';
import type { Installation } from './installation.js';
import { busyBoxLookups, hostnameCommand } from './pod-commands.js';
import { mayPrecedePodNetwork, roleOf } from './pod-role.js';
import { withLazyFacts, type SubjectOf } from './subject.js';
import type { PodFacts } from './types.js';

const DNS_FIELDS = ['dnsPolicy', 'dnsConfig', 'hostname', 'subdomain', 'hostnameOverride', 'setHostnameAsFQDN'];
const LOOPBACK = /\b(?:127\.0\.0\.1|localhost)\b/;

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

export function podSubject(installation: Installation, pod: Pod): SubjectOf<'pod'> {
  const { resources, provenance, clusterDomain = DEFAULT_DOMAIN } = installation;
  const { manifest, path } = pod;
  const spec = asMap(withoutBlanks(pod.spec));
  const lookups = lazy(() => lookupsOf(resources, pod).filter((host) => !asksItself(pod, host)));
  const services = lazy(() => lookups().filter(({ name }) => resources.isServiceName(name)));
  const names = (hosts: HostName[]): string[] => unique(hosts.map(({ text }) => text));
  const egress = egressOf(resources, pod);
  const command = hostnameCommand(resources, pod);
  const advertised = advertisedName(resources, pod);
  const lookupLoops = busyBoxLookups(resources, pod);
  const searches = asList(getIn(spec, ['dnsConfig', 'searches']));
  const at = (field: string): FieldRef => ({ manifest, path: [...path, field] });
  const facts: PodFacts = {
    resource: resourceName(manifest),
    kind: manifest.kind,
    name: manifest.name,
    labels: pod.labels,
    spec,
    written: Object.fromEntries(
      Object.entries(pod.spec).filter(([field, value]) => DNS_FIELDS.includes(field) && value !== null),
    ),
    resolver: resolverKindOf(spec),
    hasOnlyPublicNameservers: hasOnlyPublicNameservers(pod),
    searchCharacters: searches.join(' ').length,
    nameservers: asList(getIn(spec, ['dnsConfig', 'nameservers'])).map(addressFacts),
    fqdn: fqdnOf(pod, spec, clusterDomain),
    kubeMinor: kubeMinorOf(installation),
    hostnameCommand: command?.text,
    egress: egress?.facts,
    advertisedName: advertised?.facts,
    busyBoxLookups: lookupLoops.map(({ name }) => name),
  };
  return {
    kind: 'pod',
    anchor: at('containers'),
    fields: {
      spec: { manifest, path },
      written: { manifest, path },
      nameservers: { manifest, path: [...path, 'dnsConfig', 'nameservers'] },
      ...(egress && { egress: egress.field }),
      ...(command && { hostnameCommand: command }),
      ...(advertised && { advertisedName: advertised.field }),
      ...Object.fromEntries(lookupLoops.map(({ field }, index) => [`busyBoxLookups[${index}]`, field])),
    },
    get evidence() {
      const hosts = facts.resolver === 'node' || facts.hasOnlyPublicNameservers ? services().slice(0, 8).map(fieldOfHost) : [];

      const needsService = hosts.sort((a, b) => provenance.conditionsOn(a) - provenance.conditionsOn(b)).slice(0, 1);
      return [
        ...['containers', 'hostNetwork', 'dnsPolicy', ...(spec.dnsPolicy === 'None' ? ['dnsConfig'] : [])]
          .filter((field) => spec[field] !== undefined)
          .map(at),
        ...needsService,
      ];
    },
    facts: withLazyFacts(facts, {
      role: () => roleOf(resources, pod),
      mayPrecedePodNetwork: () => mayPrecedePodNetwork(installation, pod),
      serviceNames: () => names(services()),
      outsideHosts: () => names(lookups().filter((host) => !services().includes(host) && isOutside(host))),
      policyValue: () => provenance.policyValueOf(pod) ?? null,
      isPolicyValueOffered: () => typeof facts.policyValue === 'string' && provenance.isOffered(facts.policyValue),
      hostNetworkExplored: () => provenance.isHostNetworkExplored(pod),
    }),
  };
}

const isOutside = ({ name, form }: HostName): boolean =>
  form !== 'pod' &&
  /^[^.]+(?:\.[^.]+)*\.[a-z]{2,}$/.test(name) &&
  !name.includes(VARIABLE) &&
  !/(?:^|\.)localhost$|\.(?:sock|conf|json|ya?ml)$/.test(name);

/** The longest full name that a pod of this spec gets, if it has a subdomain. */
function fqdnOf({ manifest }: Pod, spec: JsonMap, domain: string): string | undefined {
  const workload = asMap(manifest.body.spec);
  const isStatefulSet = manifest.kind === 'StatefulSet';
  const subdomain = asText(isStatefulSet ? workload.serviceName : spec.subdomain);
  const lastOrdinal = Number(getIn(workload, ['ordinals', 'start']) ?? 0) + Math.max(Number(workload.replicas ?? 1), 1) - 1;
  // Controllers add at least this much to the name: a Deployment's hash is rarely under nine characters.
  const generated = { Pod: '', Deployment: '-xxxxxxxxx-xxxxx', CronJob: '-00000000-xxxxx' }[manifest.kind] ?? '-xxxxx';
  const hostname = isStatefulSet
    ? `${manifest.name}-${lastOrdinal}`
    : asText(spec.hostname) || (manifest.name + generated).slice(0, 63);
  return subdomain ? `${hostname}.${subdomain}.${manifest.namespace}.svc.${domain}` : undefined;
}

/** A DNS server's health check names a host, and asks the server beside it rather than the pod's resolver. */
function asksItself({ manifest, containers }: Pod, { passage, index }: HostName): boolean {
  const servesDns = containers.some(({ container }) =>
    asMaps(container.ports).some(({ containerPort, protocol }) => protocol === 'UDP' && asText(containerPort).endsWith('53')),
  );
  if (!servesDns) return false;
  const holder = containers.find(({ path }) => passage.manifest === manifest && startsWith(passage.path, path));
  const words = holder ? commandLine(holder.container) : [];
  return LOOPBACK.test(
    /(?:^|\/)(?:nslookup|dig|drill)$/.test(words[0] ?? '') ? words.join(' ') : lineAround(passage.text, index),
  );
}

export function hostAliasSubjects(resources: Resources, { manifest, path, spec }: Pod): SubjectOf<'host-alias'>[] {
  return asList(spec.hostAliases).map((alias, index) => {
    const hostnames = asList(asMap(alias).hostnames).map(asText);
    const serviceNames = hostnames.filter((name) => name === 'kubernetes' || resources.isServiceName(name));
    const facts = { resource: resourceName(manifest), ip: asText(asMap(alias).ip), hostnames, serviceNames };
    return { kind: 'host-alias', facts, anchor: { manifest, path: [...path, 'hostAliases', index, 'hostnames'] } };
  });
}
