import { remember } from '../base/collections.js';
import type { JsonMap } from '../base/json.js';
import { DNS_NAMESPACE } from './corefile.js';
import type { Manifest } from './manifest.js';
import type { Endpoint } from './policies/policy.js';
import type { Resources } from './resources.js';

/** How the common distributions label the pods of cluster DNS. */
const USUAL_DNS_PODS: [namespace: string, labels: JsonMap][] = [
  [DNS_NAMESPACE, { 'k8s-app': 'kube-dns', 'kubernetes.io/cluster-service': 'true', 'eks.amazonaws.com/component': 'coredns' }],
  [DNS_NAMESPACE, { 'k8s-app': 'coredns', 'app.kubernetes.io/name': 'coredns', 'app.kubernetes.io/instance': 'coredns' }],
  [DNS_NAMESPACE, { 'k8s-app': 'kube-dns', 'app.kubernetes.io/name': 'rke2-coredns' }],
  [DNS_NAMESPACE, { 'k8s-app': 'node-local-dns' }],
  ['openshift-dns', { 'dns.operator.openshift.io/daemonset-dns': 'default' }],
];

const USUAL_ENDPOINTS = USUAL_DNS_PODS.map(([namespace, labels]): Endpoint => {
  const manifest: Manifest = { source: '', kind: 'Pod', name: 'dns', namespace, body: {}, pathInDocument: [] };
  // Before namespaces had a label with their name, it was usual to give them this one.
  return { pod: { manifest, path: [], spec: {}, labels, containers: [] }, namespaceLabels: { name: namespace } };
});

/** The Service that the kubelet gives pods as their nameserver, if it is in the input. */
export const dnsServiceOf = (resources: Resources): Manifest | undefined =>
  resources.service('kube-dns', DNS_NAMESPACE) ??
  resources.service('coredns', DNS_NAMESPACE) ??
  resources.service('dns-default', 'openshift-dns');

const known = new WeakMap<Resources, Endpoint[]>();

/** The pods of cluster DNS, or where the input lacks them, all that they are likely to be. */
export function dnsEndpointsOf(resources: Resources): Endpoint[] {
  return remember(known, resources, () => {
    const service = dnsServiceOf(resources);
    const pods = service ? resources.podsBehind(service) : [];
    const real = pods.map((pod) => ({ pod, namespaceLabels: resources.labelsOfNamespace(pod.manifest.namespace) }));
    return real.length ? real : USUAL_ENDPOINTS;
  });
}
