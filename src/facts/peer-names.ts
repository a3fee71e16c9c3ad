import { asMap, asMaps, getIn, type JsonMap } from '../base/json.js';
import { escapeRegExp, unique } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { fieldOfHost, VARIABLE, type HostName } from '../cluster/host-names.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { hostsReadBy, passagesReadBy } from '../cluster/pod-inputs.js';
import { podsIn, type Pod } from '../cluster/pod-specs.js';
import { lastingContainersOf } from '../cluster/ports.js';
import { isHeadless } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { contextAt, settingAt } from '../cluster/text-context.js';
import type { PeersFacts } from './types.js';

type Purpose = NonNullable<NonNullable<PeersFacts['peerName']>['purpose']>;

export interface PeerName {
  name: string;
  purpose: Purpose;
  field?: FieldRef;
}

export const UNREADY_FIELD = ['spec', 'publishNotReadyAddresses'];

const ALL_MEMBERS = /initial.?cluster|voters|quorum|ensemble|members|peers|servers|nodes/i;
const MEMBER_ADDRESS = /peer|raft|gossip|cluster.?addr/i;
const DISCOVERY = /seed|discovery|join|peers|gossip|members/i;
const JOINING = /seed|discover|join|dns.?(?:query|ping)/i;
const LOOKUP_TOOL = '(?:nslookup|getent|host|ping|nc)';
const FORMS_CLUSTER =
  /cluster[ -](?:create|meet|init)|rs\.initiate|replSetInitiate|\b(?:cockroach|operator) init\b|\badd-node\b/i;

/** Whose name it is: the Service's, the reading pod's, one member's, or that of each member in turn. */
type Whose = 'service' | 'own' | 'one' | 'each';

interface Use {
  host: HostName;
  whose: Whose;
  setting: string;
}

/** Whether the pods have names of their own below the Service. */
export const governs = (service: Manifest, { manifest }: Pod): boolean =>
  manifest.kind === 'StatefulSet' && getIn(manifest.body, ['spec', 'serviceName']) === service.name;

/** The names below a workload's Service that `reader` uses. */
function usesOf(resources: Resources, reader: Pod, members: Pod, service: Manifest): Use[] {
  const isVariable = (label: string): boolean => label.replaceAll(VARIABLE, '') === '';
  const whoseIs = (name: string): Whose | undefined => {
    const { pod, service: below = '', namespace = service.namespace } = resources.parse(name) ?? {};
    if (namespace !== service.namespace && !namespace.includes(VARIABLE)) return undefined;
    if (pod === undefined) return below === service.name ? 'service' : undefined;
    if (!governs(service, members)) return undefined;
    // A member that builds a per-pod name from variables alone means its own Service.
    if (below !== service.name && !(isVariable(below) && reader === members)) return undefined;
    if (isVariable(pod)) return 'own';
    const [, set = '', ordinal = ''] = /^(.*)-([^-]+)$/.exec(pod) ?? [];
    if (set !== members.manifest.name && !isVariable(set)) return undefined;
    return isVariable(ordinal) ? 'each' : 'one';
  };
  return hostsReadBy(resources, reader).flatMap((host) => {
    const whose = host.isCertificateName ? undefined : whoseIs(host.name);
    return whose ? [{ host, whose, setting: settingAt(host.passage.text, host.index) ?? host.passage.label }] : [];
  });
}

/** Whether an init container of the members loops until a lookup of their own Service succeeds. */
function isAwaited(resources: Resources, members: Pod, service: Manifest): boolean {
  const wait = new RegExp(
    String.raw`(?:\buntil|\bwhile\s+!)\s+${LOOKUP_TOOL}\s(?:[^\n;|&]{0,80}\s)?["']?${escapeRegExp(service.name)}(?![\w-])`,
  );
  const containers = members.containers.filter(
    ({ path, container }) => path.at(-2) === 'initContainers' && !container.restartPolicy,
  );
  return passagesReadBy(resources, { ...members, containers }).some(({ text }) => wait.test(text));
}

/** The name below the Service that the members are surest to need before they are ready. */
export function peerNameOf(resources: Resources, members: Pod, service: Manifest): PeerName | undefined {
  if (isAwaited(resources, members, service)) return { name: service.name, purpose: 'awaited' };
  const uses = usesOf(resources, members, members, service);
  const replicas = Number(asMap(members.manifest.body.spec).replicas ?? 1);
  const listed = unique(uses.flatMap(({ whose, host }) => (whose === 'one' ? [host.name.split('.')[0]] : [])));
  const tests: [Purpose, (use: Use) => boolean][] = [
    ['member-list', ({ whose }) => whose === 'each' || (whose === 'one' && listed.length > 1)],
    ['member-list', ({ whose, setting }) => whose === 'one' && listed.length >= replicas && ALL_MEMBERS.test(setting)],
    // An Erlang node is called name@host.
    ['identity', ({ whose, setting, host }) => whose === 'own' && (MEMBER_ADDRESS.test(setting) || isNodeName(host))],
    ['discovery', ({ whose, setting }) => whose === 'service' && DISCOVERY.test(setting)],
    ['own-address', ({ whose }) => whose === 'own'],
    ['one-member', ({ whose }) => whose === 'one'],
  ];
  for (const [purpose, test] of tests) {
    const use = uses.find(test);
    if (use) return { name: use.host.text.replace(/["']/g, ''), purpose, field: fieldOfHost(use.host) };
  }
  return undefined;
}

/** The Service's name, or one below it, in a setting that tells the members to join, seed or discover. */
export function joinedNameOf(resources: Resources, members: Pod, service: Manifest): PeerName | undefined {
  const { name, namespace } = service;
  const before = governs(service, members) ? String.raw`(?:[\w-]+\.)*` : String.raw`(?:_[\w-]+\.)*`;
  const pattern = new RegExp(
    String.raw`(?<![\w.-])${before}${escapeRegExp(name)}(?:\.([\w$({][\w.$(){}-]*))?(?![\w=-]|:\s)`,
    'g',
  );
  for (const { manifest, path, text, label, form } of passagesReadBy(resources, members)) {
    for (const { 0: written, 1: rest, index } of form !== 'key' && text.includes(name) ? text.matchAll(pattern) : []) {
      const { role, settings } = contextAt(text, index, label);
      const isHost = rest ? rest.startsWith('$') || rest.split('.')[0] === namespace : isBareHost(text, index, settings);
      if (isHost && role === 'setting' && settings.some((setting) => JOINING.test(setting)))
        return { name: written, purpose: 'discovery', field: { manifest, path, text: written } };
    }
  }
  return undefined;
}

/** A Service's name alone is often also that of a cluster, a label or a folder. */
const isBareHost = (text: string, index: number, [setting = '']: string[]): boolean =>
  (text[index - 1] !== '/' || text[index - 2] === '/') && !/label|selector|prefix|namespace|name$|id$|app$|token/i.test(setting);

const isNodeName = ({ form, passage, index }: HostName): boolean => form !== 'url' && passage.text[index - 1] === '@';

/** A member's name in a Job that joins the members into a cluster. */
export function nameInFormingJob(resources: Resources, members: Pod, service: Manifest): HostName | undefined {
  const formsCluster = (job: Pod): boolean =>
    FORMS_CLUSTER.test(
      passagesReadBy(resources, job)
        .map(({ text }) => text)
        .join(' '),
    );
  return resources
    .ofKindIn('Job', service.namespace)
    .flatMap(podsIn)
    .filter(formsCluster)
    .flatMap((job) => usesOf(resources, job, members, service))
    .find(({ whose }) => whose === 'each' || whose === 'one')?.host;
}

export const publishesUnready = ({ body }: Manifest): boolean => getIn(body, UNREADY_FIELD) === true;

/** An annotation or a field outside the spec that asks for unready pods to be published, and has no effect. */
export function idleRequestOf({ body }: Manifest): string | undefined {
  const metadata = asMap(body.metadata);
  return [body, metadata, asMap(metadata.annotations)]
    .flatMap((holder) => Object.entries(holder))
    .find(
      ([key, value]) => /tolerate-unready-endpoints|publishNotReadyAddresses/.test(key) && (value === true || value === 'true'),
    )?.[0];
}

/** A Service of the same pods that has a cluster IP and publishes them unready, which gives them no names. */
export function ordinaryPublisherOf(resources: Resources, members: Pod): string | undefined {
  const service = resources.servicesSelecting(members).find((other) => publishesUnready(other) && !isHeadless(other));
  return service && resourceName(service);
}

const probesOf = (members: Pod): JsonMap[] =>
  asMaps(
    lastingContainersOf(members).flatMap(({ container: { readinessProbe = null, startupProbe = null } }) => [
      readinessProbe,
      startupProbe,
    ]),
  );

export const hasReadinessProbe = (members: Pod): boolean => probesOf(members).length > 0;

/** A command is left out, as it may ask for a majority only once the cluster has had one. */
export function isReadyAlone(members: Pod): boolean {
  const { replicas, podManagementPolicy } = asMap(members.manifest.body.spec);
  const isStartedInTurn = members.manifest.kind === 'StatefulSet' && Number(replicas) > 1 && podManagementPolicy !== 'Parallel';
  return isStartedInTurn && hasReadinessProbe(members) && !probesOf(members).some(({ exec }) => exec);
}
