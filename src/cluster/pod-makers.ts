import { groupBy, remember } from '../base/collections.js';
import { asList, asMap, asMaps, asText, getIn, walk } from '../base/json.js';
import type { Manifest } from './manifest.js';
import type { Pod } from './pod-specs.js';
import type { Resources } from './resources.js';

const bindings = new WeakMap<Resources, Map<string, { binding: Manifest }[]>>();

function bindingsOf(resources: Resources, { spec, manifest }: Pod): Manifest[] {
  const byAccount = remember(bindings, resources, () => {
    const granted = [...resources.ofKind('RoleBinding'), ...resources.ofKind('ClusterRoleBinding')].flatMap((binding) =>
      asMaps(binding.body.subjects).map(({ name, namespace }) => ({
        binding,
        account: `${asText(namespace) || binding.namespace}/${asText(name)}`,
      })),
    );
    return groupBy(granted, ({ account }) => account);
  });
  const account = asText(spec.serviceAccountName ?? spec.serviceAccount) || 'default';
  return (byAccount.get(`${manifest.namespace}/${account}`) ?? []).map(({ binding }) => binding);
}

/** Whether a pod's service account may do one of these to one of those. A role that is not in the input may allow anything. */
function isAllowed(resources: Resources, pod: Pod, verbs: string[], kinds: string[]): boolean {
  const holds = (listed: unknown, wanted: string[]): boolean =>
    asList(listed).some((each) => each === '*' || wanted.includes(asText(each)));
  return bindingsOf(resources, pod).some(({ body, namespace }) => {
    const [kind, name] = [asText(getIn(body, ['roleRef', 'kind'])), asText(getIn(body, ['roleRef', 'name']))];
    const roles = kind === 'Role' ? resources.namedIn(kind, name, namespace) : resources.named(kind, name);
    if (!roles.length) return name !== 'view' && !/^system:|-reader$/.test(name);
    return roles.some(
      (role) =>
        role.body.aggregationRule ??
        asMaps(role.body.rules).some((rule) => holds(rule.verbs, verbs) && holds(rule.resources, kinds)),
    );
  });
}

const labellers = new WeakMap<Resources, Map<string, boolean>>();

/** Whether a pod of the namespace may change the labels of pods, or the selector of a Service. */
export const hasLabeller = (resources: Resources, namespace: string): boolean =>
  remember(
    remember(labellers, resources, () => new Map<string, boolean>()),
    namespace,
    () =>
      resources.mayLack('RoleBinding', namespace) ||
      resources.podsMatching(namespace, {}).some((pod) => isAllowed(resources, pod, ['patch', 'update'], ['pods', 'services'])),
  );

export const mayCreatePods = (resources: Resources, pod: Pod): boolean =>
  isAllowed(resources, pod, ['create'], ['pods', 'deployments', 'statefulsets', 'daemonsets', 'replicasets']);

/** Kinds that make no pods, though their names and selectors are often a workload's. */
const MAKES_NO_PODS =
  /Monitor$|Monitoring$|Rule$|Route(?:TCP|UDP)?$|Polic(?:y|ies)$|Secret$|Issuer$|Scrape$|Autoscaler$|^(?:Certificate|VirtualService|HTTPProxy|Middleware|ScaledObject|BackendConfig|FrontendConfig|SecurityContextConstraints|NetworkAttachmentDefinition|Grafana\w+)$/;

function mayMakePods({ kind, body }: Manifest): boolean {
  const group = asText(body.apiVersion).replace(/\/?v\w+$/, '');
  return group.includes('.') && (!group.endsWith('.k8s.io') || kind === 'Gateway') && !MAKES_NO_PODS.test(kind);
}

const customResources = new WeakMap<Resources, Map<string, Manifest[]>>();

/** The custom resource whose operator may give its pods these labels: they hold its name or kind, or it holds them. */
export function operatorResourceBehind(
  resources: Resources,
  namespace: string,
  labels: [string, string][],
): Manifest | undefined {
  const byNamespace = remember(customResources, resources, () =>
    groupBy(resources.manifests.filter(mayMakePods), (each) => each.namespace),
  );
  return byNamespace.get(namespace)?.find(({ kind, name, body }) => {
    let isHeld = false;
    walk(body.spec, (value) => void (isHeld ||= labels.some(([key, text]) => asMap(value)[key] === text)));
    const group = asText(body.apiVersion).split('/')[0]?.split('.').slice(-2).join('.') ?? '';
    return (
      isHeld ||
      labels.some(
        ([key, text]) =>
          `-${text}-`.includes(`-${name}-`) || key.includes(group) || `${key} ${text}`.toLowerCase().includes(kind.toLowerCase()),
      )
    );
  });
}
