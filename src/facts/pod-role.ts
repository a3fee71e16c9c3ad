import { remember } from '../base/collections.js';
import { asMaps, asText, getIn, type JsonMap } from '../base/json.js';
import { passagesReadBy } from '../cluster/pod-inputs.js';
import { commandLine, type Pod } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import { wordsOf } from '../cluster/setting-names.js';
import type { Installation } from './installation.js';

/** What a new cluster needs the pod for. */
export type PodRole = 'cloud-controller' | 'cluster-dns' | 'cni' | 'workload';

const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';
const NETWORK_UNAVAILABLE = 'node.kubernetes.io/network-unavailable';
const CNI_FOLDER = /(?:\/cni\/(?:net\.d|bin|config)|^(?:c:)?\/(?:etc|opt|k)\/cni)\/?$/i;
const CSI = /--csi-address|csi-node-driver-registrar|csi-provisioner|csi\.sock/;
const CLOUD_CONTROLLER = /cloud-?controller|cloud-provider|\b(?:ccm|cpi)\b/;
const NETWORK_AGENT =
  /\b(?:cni|calico\/node|calico-node|cilium|flannel|kube-router|weave-kube|antrea-agent|kindnetd?|ovnkube|kube-proxy|kube-vip)\b/;

const programsOf = ({ containers }: Pod): string =>
  containers.map(({ container }) => [asText(container.image), ...commandLine(container)].join(' ')).join('\n');

/** The images and the programs that they start, without their arguments. */
const programNamesOf = ({ containers }: Pod): string =>
  containers
    .flatMap(({ container }) => [asText(container.image), commandLine(container)[0]?.replace(/^-.*/s, '') ?? ''])
    .join('\n');

const tolerates = ({ spec }: Pod, taint: string): boolean => asMaps(spec.tolerations).some(({ key }) => key === taint);

export function roleOf(resources: Resources, pod: Pod): PodRole {
  if (CSI.test(programsOf(pod))) return 'workload';
  if (isCloudController(pod)) return managesAnotherCluster(pod) ? 'workload' : 'cloud-controller';
  const passages = passagesReadBy(resources, pod);
  if (passages.some(({ path, text }) => /corefile/i.test(String(path.at(-1))) && /^\s*kubernetes\b/m.test(text)))
    return 'cluster-dns';
  return installsCni(pod) ? 'cni' : 'workload';
}

function installsCni(pod: Pod): boolean {
  const hostPaths = asMaps(pod.spec.volumes).map((volume) => asText(getIn(volume, ['hostPath', 'path'])).replaceAll('\\', '/'));
  return pod.manifest.kind === 'DaemonSet' && (hostPaths.some((path) => CNI_FOLDER.test(path)) || isWindowsCniAgent(pod));
}

/** A host process sees the node's files without a volume, so only what it runs tells that it installs a plugin. */
function isWindowsCniAgent({ spec, containers }: Pod): boolean {
  const isHostProcess = (holder: JsonMap): boolean =>
    getIn(holder, ['securityContext', 'windowsOptions', 'hostProcess']) === true;
  return containers.some(
    ({ container }) =>
      (isHostProcess(spec) || isHostProcess(container)) &&
      [container.name, container.image, ...commandLine(container), ...asMaps(container.env).map(({ name }) => name)].some(
        (text) => /\bcni\b/.test(wordsOf(asText(text))),
      ),
  );
}

/** It must be able to start on a node that no cloud controller has initialised yet, and look like one by more than a word. */
function isCloudController(pod: Pod): boolean {
  const programs = programsOf(pod);
  const hasFlag = /--cloud-provider[= ](?!external\b)/.test(programs) && !/autoscaler|kubelet|kube-apiserver/.test(programs);
  const hasName = CLOUD_CONTROLLER.test(programs.replace(/--\S+/g, ''));
  if (tolerates(pod, UNINITIALIZED)) return hasFlag || hasName;
  return hasFlag && hasName && asMaps(pod.spec.tolerations).some(({ key, operator }) => !key && operator === 'Exists');
}

/** A controller reaches its own cluster by its service account or a file of the node's, and another by a Secret. */
function managesAnotherCluster({ spec, containers }: Pod): boolean {
  const secrets = new Set(asMaps(spec.volumes).flatMap(({ name, secret, projected }) => (secret || projected ? [name] : [])));
  const hasKubeconfigFromSecret = (container: JsonMap): boolean => {
    const file =
      /--kubeconfig[= ](\S+)/.exec(commandLine(container).join(' '))?.[1] ??
      asText(asMaps(container.env).find(({ name }) => name === 'KUBECONFIG')?.value);
    return asMaps(container.volumeMounts).some(({ name, mountPath }) => secrets.has(name) && file.startsWith(asText(mountPath)));
  };
  return spec.hostNetwork !== true && containers.some(({ container }) => hasKubeconfigFromSecret(container));
}

const networkAgents = new WeakMap<Resources, Pod[]>();

/** Weaker signs than a role's that a pod on the host network must run before the pod network does. */
export function mayPrecedePodNetwork({ resources, provenance }: Installation, pod: Pod): boolean {
  if (pod.spec.hostNetwork !== true || CSI.test(programsOf(pod))) return false;
  const names = programNamesOf(pod);
  if (CLOUD_CONTROLLER.test(names) || NETWORK_AGENT.test(names) || tolerates(pod, NETWORK_UNAVAILABLE)) return true;
  // A plugin that is chained to another runs on the pod network itself, so its chart's other pods can wait.
  const agents = remember(networkAgents, resources, () =>
    resources.pods.filter((other) => other.spec.hostNetwork === true && installsCni(other)),
  );
  const instanceOf = ({ labels }: Pod): string => asText(labels['app.kubernetes.io/instance']);
  return agents.some(
    (agent) =>
      provenance.haveSameMaker(agent.manifest, pod.manifest) &&
      agent.manifest.namespace === pod.manifest.namespace &&
      (!instanceOf(agent) || !instanceOf(pod) || instanceOf(agent) === instanceOf(pod)),
  );
}
