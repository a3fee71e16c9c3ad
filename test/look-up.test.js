import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { stringify } from 'yaml';
import { lookUp } from '../src/lookup/look-up.ts';
import { lookUpText } from '../src/report/look-up.ts';
import { chart } from './support/charts.js';
import { podOf, resourcesOf, serviceOf, workloadOf } from './support/findings.js';
import { Workspace } from './support/workspace.js';

const yaml = (...bodies) => bodies.map((body) => stringify(body, { aliasDuplicateObjects: false })).join('---\n');
const running = (fields, spec) => ({ containers: [{ name: 'app', image: 'app', ...fields }], ...spec });
const placed = (namespace, body, more) => ({ ...body, metadata: { ...body.metadata, namespace, ...more } });
const policy = (namespace, spec) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'fence', namespace },
  spec: { podSelector: {}, ...spec },
});
const corefile = (...lines) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'coredns', namespace: 'kube-system' },
  data: { Corefile: `.:53 {\n${lines.join('\n')}\n}\n` },
});

const DB = [
  placed('data', serviceOf('db', { selector: { app: 'db' }, ports: [{ port: 5432, targetPort: 'sql' }] })),
  placed('data', podOf(running({ ports: [{ name: 'sql', containerPort: 15432 }] }), 'db')),
];
const fromNamespace = (matchLabels) => policy('data', { ingress: [{ from: [{ namespaceSelector: { matchLabels } }] }] });
const unready = placed(
  'data',
  { kind: 'EndpointSlice', endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: false } }] },
  { labels: { 'kubernetes.io/service-name': 'db' } },
);

for (const [title, spec, others, asked, outcome, said] of [
  [
    'an alias comes before DNS',
    { hostAliases: [{ ip: '192.0.2.9', hostnames: ['db.data'] }] },
    [],
    'db.data',
    'answered',
    '192.0.2.9',
  ],
  ["the pods' port", {}, [], 'db.data:15432', 'failed', 'Dial port 5432'],
  [
    'public resolvers',
    { dnsPolicy: 'None', dnsConfig: { nameservers: ['8.8.8.8'] } },
    [],
    'db.data',
    'failed',
    'Set dnsPolicy: ClusterFirst.',
  ],
  [
    'no search domain',
    { dnsPolicy: 'None', dnsConfig: { nameservers: ['10.0.0.10'] } },
    [],
    'db.data',
    'failed',
    'Use db.data.svc.cluster.local,',
  ],
  ['another domain', {}, [], 'db.data.svc.corp.example', 'failed', "the cluster's domain is cluster.local"],
  [
    'a policy that blocks DNS',
    {},
    [policy('shop', { egress: [{ ports: [{ port: 15432 }] }] })],
    'db.data:5432',
    'failed',
    'blocks DNS',
  ],
  [
    "a policy that names the Service's port",
    {},
    [policy('shop', { egress: [{ ports: [{ port: 5432 }, { port: 53, protocol: 'UDP' }] }] })],
    'db.data:5432',
    'failed',
    'an egress rule for port 15432/TCP',
  ],
  [
    'a policy of the other end',
    {},
    [fromNamespace({ 'kubernetes.io/metadata.name': 'admin' })],
    'db.data:5432',
    'failed',
    'an ingress rule',
  ],
  [
    'one that rests on labels that are not there',
    {},
    [fromNamespace({ team: 'shop' })],
    'db.data:5432',
    'answered',
    'may not let it in',
  ],
  ['no ready pod', {}, [unready], 'db.data', 'failed', 'no pod behind Service/db in data is ready'],
  ['a name of the outside world', {}, [], 'example.com:443', 'answered', 'was not asked'],
]) {
  test(`a look-up is explained: ${title}`, () => {
    const resources = resourcesOf([podOf(spec), ...DB, ...others]);
    const [name, port] = asked.split(':');
    const account = lookUp({ resources, domain: 'cluster.local', pod: resources.pods[0], name, port: port && Number(port) });
    assert.is(account.outcome, outcome, lookUpText(account));
    assert.match(lookUpText(account), said);
  });
}

test('--resolve takes a chart beside manifests, and refuses what is no question', async () => {
  const workspace = new Workspace({
    ...chart({ 'templates/web.yaml': yaml(workloadOf('Deployment', 'web')) }),
    'db.yaml': yaml(...DB),
  });
  const ask = (...args) => workspace.lint(['chart', 'db.yaml', ...args]);
  const [answered, unknown, alone, url] = await Promise.all([
    ask('--resolve', 'db.data:5432', '--from', 'deploy/web', '--format', 'json'),
    ask('--resolve', 'db', '--from', 'Deployment/wbe'),
    ask('--resolve', 'db'),
    ask('--resolve', 'postgres://me:s3cret@db', '--from', 'deploy/web'),
  ]);
  assert.equal([answered.status, JSON.parse(answered.stdout)[0].answer], [0, 'Service/db in data']);
  assert.equal([unknown.status, alone.status, url.status], [2, 2, 2]);
  assert.match(unknown.stderr, 'Name one of Deployment/web, Pod/db');
  assert.match(alone.stderr, 'Add --from');
  assert.not.match(url.said, 's3cret');
});

test('a dump repeats no finding, shows what a pod gained, and is judged by its Corefile', async () => {
  const hosts = ['db.data.svc.cluster.local', 'db.data.svc.second.example', 'db.data.svc.old.example', 'former.data.svc'];
  const spec = running({ args: hosts.map((host) => `--db=${host}:5432`) });
  const owned = (body, kind, name) => placed('shop', body, { ownerReferences: [{ kind, name }] });
  const gained = { ...spec, hostAliases: [{ ip: '192.0.2.9', hostnames: ['db.data.svc'] }] };
  const workspace = new Workspace({
    'pods.yaml': yaml(
      ...['a', 'b'].map((name) => owned(podOf(gained, name), 'ReplicaSet', 'web-1')),
      owned(workloadOf('ReplicaSet', 'web-1', spec), 'Deployment', 'web'),
      owned(workloadOf('ReplicaSet', 'web-0', { ...spec, dnsPolicy: 'Default' }, { replicas: 0 }), 'Deployment', 'web'),
    ),
    'rest.yaml': yaml(
      placed('shop', workloadOf('Deployment', 'web', spec)),
      ...DB,
      corefile(
        'rewrite name suffix .old.example .corp.example # while clients move',
        'rewrite name former.data.svc.corp.example db.data.svc.corp.example',
        'kubernetes corp.example second.example in-addr.arpa {',
        '}',
      ),
    ),
  });
  const { findings } = await workspace.report(['pods.yaml', 'rest.yaml', '--whole-cluster']);
  assert.equal(findings.map(({ rule, resources: [{ kind, name }] }) => `${rule} ${kind}/${name}`).sort(), [
    'cluster-domain-mismatch Deployment/web',
    'host-alias-shadows-service Pod/a',
  ]);
});

test.run();
