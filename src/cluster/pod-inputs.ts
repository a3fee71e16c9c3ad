import { groupBy } from '../base/collections.js';
import { asList, asMap, asMaps, asText, startsWith, walk, type JsonMap, type Path } from '../base/json.js';
import { hostNamesOf, type HostName } from './host-names.js';
import type { Manifest } from './manifest.js';
import { passagesOf, type Passage } from './passages.js';
import type { Pod } from './pod-specs.js';
import type { Resources } from './resources.js';

/** A part of a manifest that a pod's programs read. */
interface Input {
  manifest: Manifest;
  path: Path;
}

const SECTIONS = ['data', 'stringData', 'binaryData'];

/** The parts of ConfigMaps and Secrets that an env list or a volume refers to. */
function referredInputs(resources: Resources, namespace: string, referrer: JsonMap): Input[] {
  const inputs: Input[] = [];
  walk(referrer, (reference, at) => {
    const kind = /^(configMap|secret)(?:Ref|KeyRef)?$/.exec(String(at.at(-1)))?.[1];
    if (!kind) return;
    const { name, secretName, key, items } = asMap(reference);
    const keys = key ? [asText(key)] : asMaps(items).map((item) => asText(item.key));
    const paths = SECTIONS.flatMap((section) => (keys.length ? keys.map((each) => [section, each]) : [[section]]));
    for (const manifest of resources.namedIn(kind === 'secret' ? 'Secret' : 'ConfigMap', asText(name ?? secretName), namespace))
      inputs.push(...paths.map((path) => ({ manifest, path })));
  });
  return inputs;
}

/** A pod's env and commands, and the parts of ConfigMaps and Secrets that it mounts or refers to. */
export function inputsOf(resources: Resources, { manifest, spec, containers }: Pod): Input[] {
  return containers.flatMap(({ path, container }) => {
    const mounted = asMaps(container.volumeMounts).flatMap((mount) =>
      asMaps(spec.volumes).filter(({ name }) => name === mount.name),
    );
    return [
      ...['env', 'command', 'args'].map((field) => ({ manifest, path: [...path, field] })),
      ...[{ env: container.env, envFrom: container.envFrom }, ...mounted].flatMap((referrer) =>
        referredInputs(resources, manifest.namespace, referrer),
      ),
    ];
  });
}

function readBy<T>(resources: Resources, pod: Pod, itemsOf: (manifest: Manifest) => T[], pathOf: (item: T) => Path): T[] {
  return [...groupBy(inputsOf(resources, pod), ({ manifest }) => manifest)].flatMap(([manifest, inputs]) =>
    itemsOf(manifest).filter((item) => inputs.some(({ path }) => startsWith(pathOf(item), path))),
  );
}

export const passagesReadBy = (resources: Resources, pod: Pod): Passage[] =>
  readBy(resources, pod, passagesOf, ({ path }) => path);

export const hostsReadBy = (resources: Resources, pod: Pod): HostName[] =>
  readBy(resources, pod, hostNamesOf, ({ passage }) => passage.path);

/** The hosts that a pod's resolver is asked for: not those that an alias covers, nor those that only a certificate lists. */
export function lookupsOf(resources: Resources, pod: Pod): HostName[] {
  const aliases = new Set(asMaps(pod.spec.hostAliases).flatMap(({ hostnames }) => asList(hostnames)));
  return hostsReadBy(resources, pod).filter((host) => !host.isCertificateName && !aliases.has(host.name));
}
