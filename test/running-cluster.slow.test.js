import { mkdirSync, symlinkSync } from 'node:fs';
import { devNull } from 'node:os';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { root } from '../scripts/lib/project.js';
import { pathWith } from '../scripts/lib/tools.js';
import { Resources } from '../src/cluster/resources.ts';
import { manifestsIn } from '../src/cluster/manifest.ts';
import { lookUp } from '../src/lookup/look-up.ts';
import { Cluster, controlPlanePrograms } from './support/cluster.js';
import { podOf, serviceOf, workloadOf } from './support/findings.js';
import { read } from './support/recipes.js';
import { Workspace } from './support/workspace.js';

const DOMAIN = 'k8s.example';
const PLUGINS = [
  `rewrite name exact old.shop.svc.${DOMAIN} web.shop.svc.${DOMAIN}`,
  `rewrite stop {\nname regex ^([^.]+)\\.corp\\.example\\.$ {1}.data.svc.${DOMAIN}.\nanswer name ^([^.]+)\\.data\\.svc\\..* {1}.corp.example.\n}`,
  'hosts {\n192.0.2.200 pinned.example.com\nfallthrough\n}',
];

const programs = controlPlanePrograms();
const withCluster = programs ? test : test.skip;
const cluster = new Cluster(DOMAIN, PLUGINS);

const running = (fields, spec) => ({ containers: [{ name: 'app', image: 'app', ...fields }], ...spec });
const headless = (app, spec) => ({ clusterIP: 'None', selector: { app }, ...spec });
const rbac = (kind, name, rest) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind, metadata: { name }, ...rest });

const SCENE = {
  shop: [
    serviceOf('web', { selector: { app: 'web' } }),
    workloadOf('Deployment', 'web', running({ args: ['--pay=http://billing.data.svc:80', '--db=db.data:5432'] }), {
      replicas: 2,
    }),
    workloadOf('Deployment', 'agent', running({ args: ['--web=web.shop.svc:80'] }, { dnsPolicy: 'Default' }), { replicas: 2 }),
    serviceOf('stray', { selector: { app: 'gone' } }),
    serviceOf('alias', { type: 'ExternalName', externalName: `db.data.svc.${DOMAIN}` }),
    serviceOf('partial', { type: 'ExternalName', externalName: 'db.data.svc' }),
    serviceOf('waiting', headless('unready')),
    podOf({ hostname: 'first', subdomain: 'waiting' }, 'unready'),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { url: 'db.data.svc.cluster.local' } },
    rbac('Role', 'tenant', { rules: [{ apiGroups: ['', 'apps', 'discovery.k8s.io'], resources: ['*'], verbs: ['list'] }] }),
    rbac('RoleBinding', 'tenant', { roleRef: { kind: 'Role', name: 'tenant' }, subjects: [{ kind: 'User', name: 'tenant' }] }),
  ],
  data: [
    serviceOf('db', { selector: { app: 'db' }, ports: [{ port: 5432 }] }),
    serviceOf('web', headless('db')),
    serviceOf('peers', headless('db')),
    workloadOf('StatefulSet', 'db', running({ args: ['--self=db.data.svc.cluster.local:5432'] }), { serviceName: 'peers' }),
  ],
};

if (programs) {
  await cluster.start(programs);
  for (const [namespace, manifests] of Object.entries(SCENE))
    await cluster.install(namespace, manifests, ({ metadata }) => metadata.name !== 'unready');
}
test.after(() => cluster.stop());

/** A shell in which `helm lint-dns` is this plugin, and the kubeconfig names the cluster. */
function shell() {
  const workspace = new Workspace();
  mkdirSync(workspace.path('plugins'));
  symlinkSync(root, workspace.path('plugins/lint-dns'));
  const env = {
    HOME: workspace.root,
    HELM_PLUGINS: workspace.path('plugins'),
    KUBECONFIG: cluster.kubeconfig,
    KUBERNETES_SERVICE_HOST: '',
    PATH: pathWith(programs.kubectl),
  };
  return (command, more) => workspace.run('sh', ['-c', command], { env: { ...env, ...more } });
}

async function report(flags, env) {
  const { status, stdout, stderr } = await shell()(`helm lint-dns --live --format json ${flags}`, env);
  assert.ok(stdout, stderr);
  const { findings, charts } = JSON.parse(stdout);
  const found = findings.map(({ severity, rule, file }) => `${severity} ${rule} ${file}`).sort();
  return { status, found, problems: charts.flatMap(({ problems }) => problems.map(({ message }) => message)).join('\n') };
}

const WITHIN_SHOP = [
  'error service-name-needs-cluster-dns shop/Deployment/agent',
  'warning service-without-pods shop/Service/stray',
  'warning unqualified-service-name shop/Service/partial',
];
const IN_SHOP = [...WITHIN_SHOP, 'warning absent-service shop/Deployment/web'].sort();

withCluster('--live finds each fault once, under the domain of the Corefile, and -n narrows the findings', async () => {
  const inData = 'error cluster-domain-mismatch data/StatefulSet/db';
  assert.equal(await report('--kube-context viewer'), { status: 1, found: [...IN_SHOP, inData].sort(), problems: '' });
  assert.equal(await report('--kube-context viewer -n shop'), { status: 1, found: IN_SHOP, problems: '' });
  const requests = cluster.viewersRequests().filter(({ objectRef }) => objectRef);
  assert.equal([...new Set(requests.map(({ verb }) => verb))], ['list']);
  assert.not.ok(requests.some(({ objectRef }) => objectRef.resource === 'secrets'));
});

withCluster('a user who may list one namespace is told so, and nothing elsewhere is called absent', async () => {
  const narrowed = await report('-n shop', { HELM_KUBETOKEN: cluster.tokenOf('tenant') });
  assert.equal([narrowed.status, narrowed.found], [1, WITHIN_SHOP]);
  assert.match(narrowed.problems, /may not list .*networkpolicies/);
  assert.match(narrowed.problems, /services, .* only in the namespace shop/);
  assert.match(narrowed.problems, '--cluster-domain');

  const whole = await report('--kube-context tenant');
  assert.equal([whole.status, whole.found], [2, WITHIN_SHOP]);
  assert.match(whole.problems, 'add -n shop');

  const asked = await shell()('helm lint-dns --live --kube-context tenant -n shop --resolve db.data --from deploy/web');
  assert.is(asked.status, 2);
  assert.match(asked.stdout, 'the Services of data could not be listed');

  const elsewhere = await shell()('helm lint-dns --live --kube-context tenant -n data');
  assert.is(elsewhere.status, 2);
  assert.match(elsewhere.stderr, 'may list nothing in the cluster, nor in the namespace data');
});

withCluster('the commands of the docs print what the docs say', async () => {
  const run = shell();
  const blocks = [...read('docs/troubleshooting.md').matchAll(/```console\n([^]*?)```/g)].map(([, text]) => text);
  const statuses = [];
  for (const [, command, printed] of blocks.flatMap((text) => [...text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)])) {
    const { status, stdout } = await run(command);
    statuses.push(status);
    if (printed) assert.fixture(stdout, printed);
    if (command.endsWith('--whole-cluster')) assert.is(stdout.match(/^(?:error|warning) /gm).length, IN_SHOP.length + 1, stdout);
  }
  assert.equal(statuses, [1, 0, 1, 0, 1, 0]);
});

const searches = [
  `data.svc.${DOMAIN}`,
  `shop.svc.${DOMAIN}.`,
  `svc.${DOMAIN}`,
  DOMAIN,
  `peers.data.svc.${DOMAIN}`,
  'corp.example',
];
const dnsSettings = fc.record({
  namespace: fc.constantFrom('shop', 'data'),
  dnsPolicy: fc.constantFrom('ClusterFirst', 'ClusterFirst', 'ClusterFirstWithHostNet', 'None', 'None', 'Default'),
  hostNetwork: fc.constantFrom(false, false, false, true),
  searches: fc.shuffledSubarray(searches, { maxLength: 3 }),
  ndots: fc.constantFrom(undefined, 0, 1, 2, 6),
});
const hostName = fc
  .tuple(
    fc.constantFrom(
      'web',
      'web',
      'db',
      'db',
      'peers',
      'db-0',
      'db-0.peers',
      'db-1.peers',
      'alias',
      'partial',
      'old',
      'waiting',
      'first.waiting',
      'stray',
    ),
    fc.constantFrom(
      '',
      '',
      '',
      '.shop',
      '.data',
      '.data.svc',
      `.shop.svc.${DOMAIN}`,
      `.data.svc.${DOMAIN}.`,
      '.data.svc.cluster.local',
      '.corp.example',
    ),
  )
  .map((parts) => parts.join(''));

/** The first name that CoreDNS has addresses for, asked as the kubelet's resolv.conf has a C library ask. */
async function realAnswer({ namespace, dnsPolicy, hostNetwork, searches: own, ndots }, name) {
  if (dnsPolicy === 'Default' || (dnsPolicy === 'ClusterFirst' && hostNetwork)) return undefined;
  const list = [...(dnsPolicy === 'None' ? [] : cluster.searchesOf(namespace)), ...own];
  const searched = name.endsWith('.') ? [] : list.map((suffix) => `${name}.${suffix}`);
  const isFirst = name.split('.').length - 1 >= (ndots ?? (dnsPolicy === 'None' ? 1 : 5));
  for (const tried of isFirst ? [name, ...searched] : [...searched, name]) {
    const addresses = await cluster.addressesOf(tried);
    if (addresses) return tried.replace(/\.$/, '');
  }
  return undefined;
}

withCluster('--resolve says that a name is answered exactly where CoreDNS answers it, and by the same full name', async () => {
  const listed = await shell()('kubectl get services,endpointslices,pods,statefulsets,configmaps -A -o json');
  const written = Object.entries(SCENE).flatMap(([namespace, bodies]) => manifestsIn(bodies, { namespace }));
  const dumped = manifestsIn(JSON.parse(listed.stdout), {});
  const inputs = { dumped, written: [...written, ...dumped.filter(({ name }) => name === 'coredns')] };
  const pairs = fc.sample(
    fc.tuple(dnsSettings, fc.oneof({ arbitrary: hostName, weight: 20 }, fc.constant('pinned.example.com'))),
    { seed: 53, numRuns: 300 },
  );
  const disagreements = [];
  let answered = 0;
  for (const [settings, name] of pairs) {
    const { namespace, dnsPolicy, hostNetwork, ndots } = settings;
    const options = ndots === undefined ? [] : [{ name: 'ndots', value: String(ndots) }];
    const dnsConfig = { nameservers: dnsPolicy === 'None' ? ['192.0.2.53'] : [], searches: settings.searches, options };
    const client = manifestsIn(podOf({ dnsPolicy, hostNetwork, dnsConfig }, 'client'), { namespace });
    const theirs = await realAnswer(settings, name);
    answered += Number(Boolean(theirs));
    for (const [input, manifests] of Object.entries(inputs)) {
      const resources = new Resources([...client, ...manifests], namespace);
      const { steps, answer } = lookUp({ resources, domain: DOMAIN, pod: resources.pods[0], name });
      // No server stands behind this CoreDNS, and what is only written cannot tell that a pod will not get ready.
      const isInside = answer && !answer.includes('outside the cluster');
      if (input === 'written' && answer?.includes('Service/waiting')) continue;
      const ours = isInside ? steps.findLast(({ topic }) => topic === 'tries').name : undefined;
      if (ours !== theirs && (isInside || !answer || theirs === name))
        disagreements.push({ input, name, settings, ours, theirs });
    }
  }
  assert.equal(disagreements.slice(0, 3), []);
  assert.ok(answered >= 50 && pairs.length - answered >= 50, `${answered} names were answered`);
});

withCluster('no context, a wrong login and a server that is down each get a clear message', async () => {
  const run = shell();
  const refused = async (pattern, flags = '', env = {}) => {
    const { status, stderr } = await run(`helm lint-dns --live ${flags}`, env);
    assert.is(status, 2);
    assert.match(stderr, pattern);
  };
  await refused(/no kube context to read: none is current\. Choose one with --kube-context/, '', { KUBECONFIG: devNull });
  await refused(/no kube context to read: .*staging/, '--kube-context staging');
  await refused(/in the context test: .* Log in again\./, '', { HELM_KUBETOKEN: 'expired' });
  await cluster.stopServers();
  await refused(/in the context test: .*refused.* Check that its server is up/);
});

test.run();
