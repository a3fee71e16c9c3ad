import { test } from 'uvu';
import { podOf, serviceOf, workloadOf } from './support/findings.js';
import { table } from './support/rule-table.js';

const running = (fields) => ({ containers: [{ name: 'app', image: 'app', ...fields }] });
const shell = (script, fields) => ({ name: 'wait', image: 'busybox', command: ['sh', '-c', script], ...fields });
const env = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
const fromField = (name, fieldPath = 'metadata.name') => ({ name, valueFrom: { fieldRef: { fieldPath } } });

const onHost = (fields, spec) => ({ hostNetwork: true, ...running(fields), ...spec });
const cni = (hostNetwork) => workloadOf('DaemonSet', 'agent', { hostNetwork, volumes: [{ hostPath: { path: '/opt/cni' } }] });
const windowsAgent = (script) =>
  workloadOf('DaemonSet', 'agent', onHost({ command: [script] }, { securityContext: { windowsOptions: { hostProcess: true } } }));
const tolerating = (key) => ({ tolerations: [{ key, operator: 'Exists' }] });
const UNINITIALIZED = tolerating('node.cloudprovider.kubernetes.io/uninitialized');

table('host-network-dns-policy', [
  ['beside a CNI agent', [cni(true), podOf(onHost())], 'note'],
  ['beside a chained plugin', [cni(false), podOf(onHost())], 'warning'],
  [
    'in another namespace than the agent',
    [cni(true), { ...podOf(onHost()), metadata: { name: 'a', namespace: 'b' } }],
    'warning',
  ],
  ['a CNI agent for Windows', [windowsAgent('Install-CniPlugin.ps1')], ''],
  ['another host process', [windowsAgent('Export-Metrics.ps1')], 'warning'],
  ['a network agent by its image', [podOf(onHost({ image: 'example.com/flannel:1' }))], 'note'],
  ['a network agent by its toleration', [podOf(onHost({}, tolerating('node.kubernetes.io/network-unavailable')))], 'note'],
  ['an agent named only in an argument', [podOf(onHost({ args: ['--scrape=kube-proxy'] }))], 'warning'],
  ['a cloud controller by its name alone', [podOf(onHost({ image: 'acme-ccm' }))], 'note'],
  ['a cloud controller that tolerates a new node', [podOf(onHost({ image: 'acme-cloud-provider' }, UNINITIALIZED))], ''],
]);

const controller = (volume, spec) =>
  podOf({
    ...UNINITIALIZED,
    ...running({
      args: ['--cloud-provider=acme', '--kubeconfig', '/etc/kube/config'],
      volumeMounts: [{ name: 'kube', mountPath: '/etc/kube' }],
    }),
    volumes: [{ name: 'kube', ...volume }],
    ...spec,
  });

table('bootstrap-dns-deadlock', [
  ['a kubeconfig from a Secret', [controller({ secret: { secretName: 'guest' } })], ''],
  ["the node's kubeconfig", [controller({ hostPath: { path: '/etc/kubernetes' } })], 'error'],
  [
    'a Secret on the host network',
    [controller({ secret: { secretName: 'own' } }, { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' })],
    'error',
  ],
]);

const DNS_PORT = [{ containerPort: 53, protocol: 'UDP' }];
const onNodeResolver = (fields) => [podOf({ dnsPolicy: 'Default', ...running(fields) })];

const underNone = (host, nameservers, searches) => [
  serviceOf('db'),
  podOf({ dnsPolicy: 'None', dnsConfig: { nameservers, searches }, ...running({ args: [`--db=${host}:80`] }) }),
];

table('service-name-needs-cluster-dns', [
  ['a DNS server that asks itself', onNodeResolver({ ports: DNS_PORT, args: ['--probe=127.0.0.1:53,a.b.svc'] }), ''],
  ['the same with a lookup tool', onNodeResolver({ ports: DNS_PORT, command: ['dig', 'a.b.svc', '@localhost'] }), ''],
  ['a DNS server with a backend', onNodeResolver({ ports: DNS_PORT, args: ['--web=127.0.0.1', '--db=a.b.svc'] }), 'error'],
  ['a proxy on loopback', onNodeResolver({ args: ['--forward=127.0.0.1:80,a.b.svc'] }), 'error'],
  ['public resolvers alone', underNone('a.b.svc', ['8.8.8.8', '2606:4700::1111']), 'error'],
  ['a private one among them', underNone('a.b.svc', ['10.0.0.10', '8.8.8.8']), ''],
]);

const alias = (externalName) => [serviceOf('db'), serviceOf('alias', { type: 'ExternalName', externalName })];

table('unqualified-service-name', [
  ['a partial externalName', alias('db.shop'), 'warning'],
  ['a full one', alias('db.shop.svc.corp.example'), ''],
  ['None with no search domain', underNone('db', ['10.0.0.10']), 'warning'],
  [
    "None with another namespace's name, and the search domain for it",
    underNone('db.shop', ['10.0.0.10'], ['svc.corp.example']),
    '',
  ],
  ['None with public resolvers, where a full name would not help', underNone('db', ['8.8.8.8']), ''],
]);

const probing = (host) => [serviceOf('db'), podOf(running({ livenessProbe: { httpGet: { host, port: 80 } } }))];
const calling = (url) => [{ kind: 'ValidatingWebhookConfiguration', webhooks: [{ clientConfig: { url } }] }];

table('node-resolved-service-name', [
  ["a probe's host", probing('db'), 'warning'],
  ['a probe of loopback', probing('localhost'), ''],
  ["a webhook's url", calling('https://gate.shop.svc:8443/check'), 'warning'],
  ['a url outside', calling('https://gate.example.com/check'), ''],
]);

const BOTH = ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol }));
const inNamespace = (name) => ({ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } });
const lettingOut = (...to) => [
  podOf(),
  { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec: { podSelector: {}, egress: [{ to, ports: BOTH }] } },
];

table('network-policy-blocks-dns', [
  ['DNS pods with no namespace', lettingOut({ podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } } }), 'warning'],
  ['the same in kube-system', lettingOut({ podSelector: {} }), '', { namespace: 'kube-system' }],
  ['its own namespace by name', lettingOut(inNamespace('shop')), 'warning'],
  ['a second peer beyond it', lettingOut({ podSelector: {} }, inNamespace('kube-system')), ''],
  ['an address block', lettingOut({ ipBlock: { cidr: '0.0.0.0/0' } }), 'note'],
]);

const HEADLESS = { clusterIP: 'None', selector: { app: 'db' } };
const members = (podSpec, spec) => workloadOf('StatefulSet', 'db', podSpec, { serviceName: 'peers', replicas: 3, ...spec });
const joining = running({ args: ['--join=db-0.peers:7000'] });
const ordinary = serviceOf('peers', { selector: { app: 'db' } });

table('statefulset-headless-service', [
  ['no Service', [members(joining)], 'error'],
  ['an ordinary Service', [ordinary, members(joining)], 'warning'],
  ['past the last ordinal', [serviceOf('peers', HEADLESS), members(running({ args: ['db-3.peers:1'] }))], 'warning'],
  [
    'the same, scaled by another',
    [serviceOf('peers', HEADLESS), members(running({ args: ['db-3.peers:1'] }), { replicas: null })],
    '',
  ],
  ['its own headless Service passed over', [ordinary, serviceOf('own', HEADLESS), members()], 'warning'],
  ['a headless Service for another port', [ordinary, serviceOf('own', { ...HEADLESS, ports: [{ port: 9 }] }), members()], ''],
  ['an ordinary Service, and no per-pod name', [ordinary, members()], ''],
  ['below another Service', [ordinary, serviceOf('own', HEADLESS), members(joining, { serviceName: 'own' })], 'error'],
  [
    'a namesake may have a name with a variable',
    [
      ordinary,
      members(),
      serviceOf('own', HEADLESS),
      members(running({ args: ['db-0.$(SERVICE).shop.svc'] }), { serviceName: 'own' }),
    ],
    '',
  ],
  ['no Service, and no per-pod name', [members()], 'note'],
  ['a namesake has the name', [serviceOf('peers', HEADLESS), members(joining), members({}, { serviceName: 'other' })], 'note'],
]);

const probed = (fields) => running({ readinessProbe: { exec: { command: ['has-quorum'] } }, ...fields });
const cluster = (podSpec, spec, service) => [serviceOf('peers', { ...HEADLESS, ...service }), members(podSpec, spec)];
const listing = { args: ['--members=db-0.peers:1,db-1.peers:1'] };
const overHttp = probed({ ...listing, readinessProbe: { httpGet: { port: 80 } } });
const job = (script) => ({ ...workloadOf('Job', 'setup', { containers: [shell(script)] }), apiVersion: 'batch/v1' });
const ring = (arg) => [serviceOf('ring', HEADLESS), workloadOf('Deployment', 'db', probed({ args: [arg] }))];
const annotations = { 'service.alpha.kubernetes.io/tolerate-unready-endpoints': 'true' };

table('unready-peer-names', [
  ['a list of members', cluster(probed(listing)), 'warning'],
  ['the same, published', cluster(probed(listing), {}, { publishNotReadyAddresses: true }), ''],
  ['the same, declined', cluster(probed(listing), {}, { publishNotReadyAddresses: false }), 'note'],
  ['the same with no probe', cluster(running(listing)), ''],
  ['the same, ready over HTTP one by one', cluster(overHttp), 'note'],
  ['the same, started together', cluster(overHttp, { podManagementPolicy: 'Parallel' }), 'warning'],
  [
    'told to join, though declined',
    cluster(probed({ args: ['--join=db-0.peers:1'] }), {}, { publishNotReadyAddresses: false }),
    'warning',
  ],
  [
    'a probe of a sidecar',
    cluster({ initContainers: [{ ...probed(listing).containers[0], restartPolicy: 'Always' }] }),
    'warning',
  ],
  ['a Deployment that joins', ring('join_members:\n  - ring\n'), 'warning'],
  ['the same by SRV records', ring('--seeds=dnssrv+_gossip._tcp.ring.shop.svc'), 'warning'],
  ['a Deployment that finds its peers by a label', ring('--discovery-label=ring'), ''],
  ['a Deployment that joins a namesake elsewhere', ring('--join=ring.other.svc:1'), ''],
  ['a range of members', cluster(probed({ args: ['http://db-{0...3}.peers.shop.svc/data'] })), 'warning'],
  ['a quorum of one', cluster(probed({ env: env({ VOTERS: 'db-0.peers:1' }) }), { replicas: 1 }), 'warning'],
  ['replicas that follow the first pod', cluster(probed({ env: env({ PRIMARY: 'db-0.peers:1' }) })), ''],
  ['an Erlang node', cluster(probed({ env: env({ NAME: 'db@$(POD).$(SERVICE).$(SPACE).svc' }) })), 'warning'],
  ['an address for clients', cluster(probed({ env: env({ PUBLIC_URL: 'http://$(POD).peers.shop.svc' }) })), 'note'],
  ['discovery through the Service', cluster(probed({ env: env({ 'discovery.seed_hosts': 'peers' }) })), 'warning'],
  ['an init container that waits', cluster({ initContainers: [shell('until getent hosts peers; do sleep 1; done')] }), 'warning'],
  ['the old annotation', [serviceOf('peers', HEADLESS, { annotations }), members(probed({ args: ['db-0.peers:1'] }))], 'warning'],
  ['the same with no name in use', [serviceOf('peers', HEADLESS, { annotations }), members(probed())], 'note'],
  [
    'the field on the wrong Service',
    [...cluster(joining), serviceOf('db', { selector: { app: 'db' }, publishNotReadyAddresses: true })],
    'warning',
  ],
  ['a Job that forms the cluster', [...cluster(probed()), job('db cluster create db-0.peers:1 db-1.peers:1')], 'warning'],
  ['a Job that makes a backup', [...cluster(probed()), job('dump db-0.peers:1')], ''],
]);

const deployment = (fields, spec, replicas = 2) => workloadOf('Deployment', 'web', { ...running(fields), ...spec }, { replicas });
const advertising = { env: [fromField('ADVERTISED_HOST')] };
const through = (...args) => ({ env: [fromField('POD')], args });

table('pod-name-as-host', [
  ['in a variable', [deployment(advertising)], 'warning'],
  ['at one replica', [deployment(advertising, {}, 1)], 'note'],
  ['in a flag', [deployment(through('--advertise-url=http://$(POD):80'))], 'warning'],
  ['after a flag', [deployment({ args: ['--announce-addr', '${HOSTNAME}'] })], 'warning'],
  ['below a Service', [serviceOf('web'), deployment(through('--advertise-host=$(POD).web'))], 'warning'],
  ['below an outside domain', [deployment(through('--advertise-host=$(POD).example.com'))], ''],
  ['as an id', [deployment(through('--node-id=$(POD)', '--advertise-host=$(POD_IP)'))], ''],
  ["the node's name", [deployment({ args: ['--advertise-host=$HOSTNAME'] }, { hostNetwork: true })], ''],
  ['in a StatefulSet', [members(running(advertising))], ''],
]);

const waiting = (script, fields) => [serviceOf('db'), podOf({ initContainers: [shell(script, fields)] })];
const until = (command, fields) => waiting(`until ${command}; do sleep 1; done`, fields);

table('lookup-tool-short-name', [
  ['a short name', until('nslookup db'), 'warning'],
  ['a name with its namespace', until('nslookup -type=a db.shop >/dev/null 2>&1'), 'warning'],
  ['a name that stops at svc', until('nslookup db.$(NAMESPACE).svc'), 'warning'],
  ['a name from env', until('nslookup "$DB"', { env: env({ DB: 'db' }) }), 'warning'],
  ['a counted loop', waiting('for i in 1 2 3; do nslookup db && exit 0; done; exit 1'), 'warning'],
  ['on Alpine', until('nslookup db', { image: 'docker.io/library/alpine:3.20' }), 'warning'],
  ['a full name', until('nslookup db.shop.svc.corp.example'), ''],
  ['an outside name', until('nslookup example.com'), ''],
  ['an unknown variable', until('nslookup $DB'), ''],
  ['its output decides', until('nslookup db 2>&1 | grep Name'), ''],
  ['nothing decides', waiting('while true; do nslookup db; sleep 1; done'), ''],
  ['an old BusyBox', until('nslookup db', { image: 'busybox:1.28.4' }), ''],
  ['another image', until('nslookup db', { image: 'example.com/dnsutils' }), ''],
]);

const zeros = [podOf({ dnsConfig: { nameservers: ['010.0.0.1'] } })];
const underscore = [podOf({ dnsConfig: { searches: ['_sip.example.com'] } })];

table('invalid-dns-config', [
  ['leading zeros', zeros, 'note'],
  ['leading zeros on 1.35', zeros, '', { kubeVersion: '1.35.0' }],
  ['leading zeros on 1.36', zeros, 'error', { kubeVersion: 'v1.36.0' }],
  ['an underscore', underscore, ''],
  ['an underscore on 1.32', underscore, 'error', { kubeVersion: '1.32.0' }],
  ['an unknown field', [podOf({ dnsConfig: { search: ['a'] } })], 'error'],
  ['a text for a list', [podOf({ dnsConfig: { searches: 'a' } })], 'error'],
]);

table('invalid-dns-name', [
  ['an address as externalName', alias('192.0.2.7'), 'error'],
  ['a leading digit', [serviceOf('3scale')], 'error'],
  ['a leading digit on 1.36', [serviceOf('3scale')], '', { kubeVersion: '1.36.0' }],
  ["another group's Service", [{ ...serviceOf('a.b'), apiVersion: 'serving.knative.dev/v1' }], ''],
  ['a wildcard alias with no address', [podOf({ hostAliases: [{ hostnames: ['*.example.com'] }] })], 'error error'],
]);

table('invalid-pod-hostname', [
  ['dots in a StatefulSet', [members({ hostname: 'a.b', subdomain: 'a.b' })], ''],
  ['dots in a Deployment', [deployment({}, { hostname: 'a.b', subdomain: null })], 'error'],
]);

test.run();
