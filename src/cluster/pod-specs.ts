import { remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, isMap, lastKey, walk, type JsonMap, type Path } from '../base/json.js';
import type { Manifest } from './manifest.js';

export interface Pod {
  manifest: Manifest;
  path: Path;
  spec: JsonMap;
  labels: JsonMap;
  containers: { path: Path; container: JsonMap }[];
}

const NO_PODS = /^(?:CustomResourceDefinition|PodSecurityPolicy|ConfigMap|Secret|ClusterRole|Role|ClusterPolicy|Policy|Assign)$/;
const POD_FIELD =
  /^(?:containers|initContainers|volumes|host[A-Z]\w+|hostname|subdomain|dns\w+|restartPolicy|serviceAccount\w*|securityContext|nodeSelector|nodeName|affinity|tolerations|imagePullSecrets|priority\w*|termination\w+|automount\w+)$/;

const known = new WeakMap<Manifest, Pod[]>();

/** Every pod spec, in whatever kind of resource. */
export const podsIn = (manifest: Manifest): Pod[] => remember(known, manifest, () => findPods(manifest));

function findPods(manifest: Manifest): Pod[] {
  const pods: Pod[] = [];
  if (NO_PODS.test(manifest.kind)) return pods;
  walk(manifest.body, (spec, at) => {
    if (!isMap(spec) || !asMaps(spec.containers).length || !isPodSpec(manifest, spec, at)) return true;
    const path = [...at];
    const containers = ['initContainers', 'containers'].flatMap((list) =>
      asList(spec[list]).map((container, index) => ({ path: [...path, list, index], container: asMap(container) })),
    );
    pods.push({
      manifest,
      path,
      spec,
      containers,
      labels: asMap(getIn(manifest.body, [...path.slice(0, -1), 'metadata', 'labels'])),
    });
    return false;
  });
  return pods;
}

/** An operator's own spec may list extra containers too, and the operator then picks the policy. */
function isPodSpec({ kind }: Manifest, spec: JsonMap, path: Path): boolean {
  if (kind === 'Pod' || (path.length > 1 && /^(?:spec|template|pod\w*)$/i.test(lastKey(path)))) return true;
  return Object.keys(spec).every((field) => POD_FIELD.test(field));
}

export function commandLine(container: JsonMap): string[] {
  return [...asList(container.command), ...asList(container.args)].map(asText);
}
