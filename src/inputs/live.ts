import pLimit from 'p-limit';
import { InputError } from '../base/errors.js';
import { asMap, asMaps, asText, type JsonMap } from '../base/json.js';
import { DNS_NAMESPACE } from '../cluster/corefile.js';
import { manifestsIn, type Manifest } from '../cluster/manifest.js';
import type { Kubectl } from '../tools/kubectl.js';

/** The kinds that the rules read, by the names that `kubectl api-resources` gives them. Never a Secret. */
const KINDS: Record<string, string> = {
  services: 'Service',
  'endpointslices.discovery.k8s.io': 'EndpointSlice',
  pods: 'Pod',
  'deployments.apps': 'Deployment',
  'replicasets.apps': 'ReplicaSet',
  'statefulsets.apps': 'StatefulSet',
  'daemonsets.apps': 'DaemonSet',
  'jobs.batch': 'Job',
  'cronjobs.batch': 'CronJob',
  'rollouts.argoproj.io': 'Rollout',
  configmaps: 'ConfigMap',
  'ingresses.networking.k8s.io': 'Ingress',
  'httproutes.gateway.networking.k8s.io': 'HTTPRoute',
  'grpcroutes.gateway.networking.k8s.io': 'GRPCRoute',
  'routes.route.openshift.io': 'Route',
  'ingressroutes.traefik.io': 'IngressRoute',
  'virtualservices.networking.istio.io': 'VirtualService',
  'destinationrules.networking.istio.io': 'DestinationRule',
  'certificates.cert-manager.io': 'Certificate',
  'networkpolicies.networking.k8s.io': 'NetworkPolicy',
  'ciliumnetworkpolicies.cilium.io': 'CiliumNetworkPolicy',
  'networkpolicies.crd.projectcalico.org': 'NetworkPolicy',
};

const CLUSTER_KINDS: Record<string, string> = {
  namespaces: 'Namespace',
  'validatingwebhookconfigurations.admissionregistration.k8s.io': 'ValidatingWebhookConfiguration',
  'mutatingwebhookconfigurations.admissionregistration.k8s.io': 'MutatingWebhookConfiguration',
  'apiservices.apiregistration.k8s.io': 'APIService',
  'ciliumclusterwidenetworkpolicies.cilium.io': 'CiliumClusterwideNetworkPolicy',
  'globalnetworkpolicies.crd.projectcalico.org': 'GlobalNetworkPolicy',
};

const CALLS_AT_ONCE = 4;

/** A kind that the user may not list in the whole cluster. */
export interface Refusal {
  resource: string;
  kind: string;
  /** The one namespace where they may. */
  listedIn?: string;
}

export interface LiveCluster {
  manifests: Manifest[];
  refusals: Refusal[];
  /** Set if the ConfigMap of CoreDNS may be there, and could not be listed. */
  isCorefileHidden: boolean;
}

export const isClusterWide = ({ kind }: { kind: string }): boolean => Object.values(CLUSTER_KINDS).includes(kind);

/** Leaves out kubectl's copy of the resource, and a status whose messages would be read as settings. */
function essenceOf({ metadata, status, ...body }: JsonMap): JsonMap {
  const { annotations, ...rest } = asMap(metadata);
  const kept = Object.entries(asMap(annotations)).filter(([key]) => !key.endsWith('/last-applied-configuration'));
  const { phase, podIP, conditions } = asMap(status);
  const ready = asMaps(conditions).flatMap(({ type, status: holds }) => (type === 'Ready' ? [{ type, status: holds }] : []));
  return {
    ...body,
    metadata: { ...(kept.length > 0 && { annotations: Object.fromEntries(kept) }), ...rest },
    ...(body.kind === 'Pod' && { status: { conditions: ready, phase, podIP } }),
  };
}

/**
 * Lists what the rules read. Where a kind is forbidden in the whole cluster, it is listed in `home`.
 * With `isNarrowed`, the ConfigMaps of other namespaces, which are the bulk of a cluster, are left out.
 */
export async function readLiveCluster(kubectl: Kubectl, home: string, isNarrowed: boolean): Promise<LiveCluster> {
  const served = await kubectl.resources();
  const refusals: Refusal[] = [];
  const list = async ([resource, kind]: [string, string]): Promise<JsonMap[]> => {
    const isHomeEnough = isNarrowed && kind === 'ConfigMap';
    const everywhere = isHomeEnough ? undefined : await kubectl.list(resource);
    if (everywhere) return everywhere;
    const atHome = isClusterWide({ kind }) ? undefined : await kubectl.list(resource, home);
    if (!atHome || !isHomeEnough) refusals.push({ resource, kind, listedIn: atHome && home });
    return atHome ?? [];
  };
  const wanted = Object.entries({ ...KINDS, ...CLUSTER_KINDS }).filter(([resource]) => served.includes(resource));
  const items = (await pLimit(CALLS_AT_ONCE).map(wanted, list)).flat();
  const lacksCorefile = home !== DNS_NAMESPACE && (isNarrowed || refusals.some(({ kind }) => kind === 'ConfigMap'));
  const ofDns = lacksCorefile ? await kubectl.list('configmaps', DNS_NAMESPACE) : [];
  if (!items.length && refusals.length)
    throw new InputError(
      `${kubectl.contextName}: this user may list nothing in the cluster, nor in the namespace ${home}. Name one where they may with -n, or another context with --kube-context.`,
    );
  const corefiles = (ofDns ?? []).filter(({ metadata }) => asText(asMap(metadata).name).startsWith('coredns'));
  return {
    manifests: [...items, ...corefiles].flatMap((item) =>
      manifestsIn(essenceOf(item), { source: kubectl.contextName, namespace: home }),
    ),
    refusals: wanted.flatMap(([resource]) => refusals.filter((each) => each.resource === resource)),
    isCorefileHidden: !ofDns,
  };
}
