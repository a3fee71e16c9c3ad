import { BlockList, isIP } from 'node:net';
import { lazy } from '../base/collections.js';
import { asText, isMap, walk } from '../base/json.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { commandLine, type Pod } from '../cluster/pod-specs.js';
import type { SubjectOf } from './subject.js';

const FLAG = '--kubelet-preferred-address-types';

const privateRanges = lazy(() => {
  const ranges = new BlockList();
  for (const [network, bits] of [
    ['10.0.0.0', 8],
    ['172.16.0.0', 12],
    ['192.168.0.0', 16],
    ['100.64.0.0', 10],
  ] as const)
    ranges.addSubnet(network, bits);
  ranges.addSubnet('fc00::', 7, 'ipv6');
  return ranges;
});

export function addressSubjects(manifest: Manifest): SubjectOf<'node-address'>[] {
  const subjects: SubjectOf<'node-address'>[] = [];
  walk(manifest.body, (entry, path) => {
    if (!isMap(entry) || (entry.type !== 'ExternalIP' && entry.type !== 'InternalIP')) return;
    const address = asText(entry.address);
    const version = isIP(address);
    if (!version) return;
    const facts = {
      resource: resourceName(manifest),
      type: entry.type,
      address,
      isPrivate: privateRanges().check(address, version === 4 ? 'ipv4' : 'ipv6'),
    };
    subjects.push({ kind: 'node-address', facts, anchor: { manifest, path: [...path, 'address'] } });
  });
  return subjects;
}

/** How each program that calls kubelets picks their address. */
export function kubeletClientSubjects({ manifest, containers }: Pod): SubjectOf<'node-address'>[] {
  return containers.flatMap(({ path, container }): SubjectOf<'node-address'>[] => {
    const listed = new RegExp(`${FLAG}[= ]+["']?([\\w,$(){}]+)`).exec(commandLine(container).join(' '))?.[1];
    const isMetricsServer = /(?:^|\/)metrics-server(?:-(?:amd64|arm64|arm))?(?:[:@]|$)/.test(asText(container.image));
    if (!listed && !isMetricsServer) return [];
    const facts = {
      resource: resourceName(manifest),
      preferredTypes: (listed ?? 'Hostname,InternalDNS,InternalIP,ExternalDNS,ExternalIP').split(','),
      isProgramDefault: !listed,
    };
    const field = ['args', 'command', 'image'].find((name) => container[name]) ?? 'name';
    return [{ kind: 'node-address', facts, anchor: { manifest, path: [...path, field], text: listed && FLAG } }];
  });
}
