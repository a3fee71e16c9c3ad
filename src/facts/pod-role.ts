import { asMaps, asText, getIn } from '../base/json.js';
import { passagesReadBy } from '../resources/pod-inputs.js';
import { commandLine, type Pod } from '../resources/pod-specs.js';
import type { Resources } from '../resources/resources.js';

/** What a new cluster needs the pod for. */
export type PodRole = 'cloud-controller' | 'cluster-dns' | 'cni' | 'workload';

const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';

export function roleOf(resources: Resources, pod: Pod): PodRole {
  const programs = pod.containers
    .map(({ container }) => [asText(container.image), ...commandLine(container)].join(' '))
    .join('\n');
  if (/--csi-address|csi-node-driver-registrar|csi-provisioner|csi\.sock/.test(programs)) return 'workload';
  if (isCloudController(pod, programs)) return 'cloud-controller';
  const passages = passagesReadBy(resources, pod);
  if (passages.some(({ path, text }) => /corefile/i.test(String(path.at(-1))) && /^\s*kubernetes\b/m.test(text)))
    return 'cluster-dns';
  const mountsCni = asMaps(pod.spec.volumes).some((volume) =>
    /\/cni\/(?:net\.d|bin)\/?$/.test(asText(getIn(volume, ['hostPath', 'path']))),
  );
  return pod.manifest.kind === 'DaemonSet' && mountsCni ? 'cni' : 'workload';
}

/** It must be able to start on a node that no cloud controller has initialised yet, and look like one by more than a word. */
function isCloudController({ spec }: Pod, programs: string): boolean {
  const tolerations = asMaps(spec.tolerations);
  const hasFlag = /--cloud-provider[= ](?!external\b)/.test(programs) && !/autoscaler|kubelet|kube-apiserver/.test(programs);
  const hasName = /cloud-controller|cloud-provider-\w/.test(programs.replace(/--\S+/g, ''));
  if (tolerations.some(({ key }) => key === UNINITIALIZED)) return hasFlag || hasName;
  return hasFlag && hasName && tolerations.some(({ key, operator }) => !key && operator === 'Exists');
}
