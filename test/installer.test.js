import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { chart, chartWorkspace, configMap, DOMAIN, expectMarked, FAULTY, metadata, pod, SOFT, SOUND } from './support/charts.js';
import { documents, helmRelease, source } from './support/gitops.js';
import { recipesIn } from './support/recipes.js';
import { servingRegistry } from './support/registry.js';
import { LINTER, serving } from './support/workspace.js';

const MINE = ['--cluster-domain', 'k8s.corp.example'];
const MISMATCH = '<<< error cluster-domain-mismatch';

test('a mismatch names the key, and neither ci files nor switches count', async () => {
  const { findings, charts } = await expectMarked(
    {
      'values.yaml': `dns:\n  suffix: cluster.local ${MISMATCH}\nold: other.example ${MISMATCH}\nunset: ""\n`,
      'ci/bad-values.yaml': 'extra: true\n',
      'templates/cm.yaml': configMap(
        'a: db.a.svc.{{ .Values.dns.suffix }}',
        'b: db.a.svc.{{ .Values.old }}',
        `c: db.a.svc.{{ .Values.unset | default "cluster.local" }} ${MISMATCH}`,
        '{{ if .Values.extra }}d: db.a.svc.cluster.local{{ end }}',
      ),
    },
    MINE,
  );
  assert.equal(
    findings.map(({ message }) => /Set (\S+)=k8s\.corp\.example/.exec(message)[1]),
    ['unset', 'dns.suffix', 'old'],
  );
  assert.is(charts[0].renders, 1);
});

test('the advice for a pod names the value to set, or else a post-renderer', async () => {
  const onHost = (...lines) => pod('hostNetwork: true', 'containers: [{name: app, image: app}]', ...lines);
  const advice = async (files) => (await chartWorkspace(files).report(['chart', ...MINE])).findings[0].message;
  assert.match(
    await advice({
      'values.yaml': 'agent: {dnsPolicy: ClusterFirst}\n',
      'templates/pod.yaml': onHost('dnsPolicy: {{ .Values.agent.dnsPolicy }}'),
    }),
    /set agent\.dnsPolicy: ClusterFirstWithHostNet\.$/,
  );
  assert.match(
    await advice({ 'templates/pod.yaml': onHost() }),
    /Add dnsPolicy: ClusterFirstWithHostNet\. .* use a post-renderer\.$/,
  );
});

test('an installer is not told to add a ci file', async () => {
  const { said } = await chartWorkspace({ 'templates/cm.yaml': configMap('a: {{ required "set a" .Values.a }}') }).lint([
    'chart',
    ...MINE,
  ]);
  assert.match(said, 'Give the values that it asks for.');
});

test("the user's own domain and addresses are compared with the cluster's, even where the values are handed on whole", async () => {
  const files = {
    'values.yaml': `${DOMAIN}url: ""\n`,
    'mine.yaml': `clusterDomain: old.example ${MISMATCH}\nurl: http://a.b.svc.older.example:80 ${MISMATCH}\n`,
    'templates/cm.yaml': configMap('all: {{ toYaml .Values | b64enc }}'),
  };
  const args = ['-f', 'chart/mine.yaml', ...MINE];
  const { workspace } = await expectMarked(files, args);
  const { status, stdout } = await workspace.lint(['chart', ...args, '--print-values']);
  assert.equal([status, parse(stdout)], [0, { clusterDomain: 'k8s.corp.example', url: 'http://a.b.svc.k8s.corp.example:80' }]);
});

test('a hardcoded default is right on a cluster that has it', async () => {
  assert.equal((await chartWorkspace(FAULTY).report(['chart', '--cluster-domain', 'cluster.local'])).lines, []);
});

test('--print-values moves the chart, its subcharts and lists', async () => {
  const workspace = chartWorkspace({
    'values.yaml': `${DOMAIN}trustDomain: cluster.local\npeers: ["yes", "a.b.svc.cluster.local"]\n`,
    'templates/cm.yaml': configMap(`a: ${SOFT}`, 'b: {{ join "," .Values.peers }}', 'c: spiffe://{{ .Values.trustDomain }}'),
    ...chart(
      { 'values.yaml': 'base: svc.cluster.local.\n', 'templates/cm.yaml': configMap('a: db.a.{{ .Values.base }}') },
      'charts/sub',
      'sub',
    ),
  });
  workspace.write({ 'mine.yaml': 'replicas: 2\n' });
  const recipe = recipesIn('docs/installers.md')['Values for one chart'].replace('helm lint-dns', '"$NODE" "$LINTER"');
  const { status, stdout } = await workspace.run('sh', ['-ec', recipe], { env: { NODE: process.execPath, LINTER } });
  assert.is(status, 0);
  assert.equal(parse(workspace.read('domain.yaml'), { version: '1.1' }), {
    clusterDomain: 'k8s.corp.example',
    peers: ['yes', 'a.b.svc.k8s.corp.example'],
    sub: { base: 'svc.k8s.corp.example.' },
  });
  assert.equal(stdout.match(/\S*cluster\.local/g), ['spiffe://cluster.local']);
});

test('what values cannot mend goes to standard error, with exit 1', async () => {
  const { status, stdout, stderr } = await chartWorkspace(FAULTY).lint(['chart', ...MINE, '--print-values']);
  assert.equal([status, stdout], [1, 'clusterDomain: k8s.corp.example\n']);
  assert.match(stderr, 'chart/templates/cm.yaml:5');
});

test("a fallback's value is printed, once the names that it is built from are given, and if it changes nothing else", async () => {
  const workspace = chartWorkspace({
    'values.yaml': 'api: ""\ndb: ""\nqueue: ""\n',
    'templates/cm.yaml': configMap(
      'api: {{ .Values.api | default "kubernetes.default.svc.cluster.local:443" }}',
      'db: {{ .Values.db | default (printf "db.%s.svc.cluster.local" .Release.Namespace) }}',
      'queue: {{ .Values.queue | default "queue.data.svc.cluster.local" }}',
      '{{ if .Values.queue }}external: "true"{{ end }}',
    ),
  });
  const print = (...flags) => workspace.lint(['chart', ...MINE, '--print-values', ...flags]);
  const [assumed, given] = await Promise.all([print(), print('--namespace', 'shop')]);
  const api = 'kubernetes.default.svc.k8s.corp.example:443';
  assert.equal([assumed.status, parse(assumed.stdout)], [1, { api }]);
  assert.match(assumed.stderr, /The value for db depends on .* Give --namespace to have it printed/);
  assert.equal(parse(given.stdout), { api, db: 'db.shop.svc.k8s.corp.example' });
  assert.match(given.stderr, 'To set queue changes more than the domain');
});

test('--print-values repeats no password and nothing that a Secret holds, and says what to edit', async () => {
  const workspace = chartWorkspace({
    'templates/cm.yaml': configMap('all: {{ list .Values.url .Values.env .Values.flag | toJson | quote }}'),
    'templates/secret.yaml':
      'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: "{{ .Values.hook }} {{ .Values.host }} {{ .Values.word }}"}\n',
    'values.yaml': 'host: db.data.svc.cluster.local\n',
  });
  workspace.write({
    'mine.yaml': `url: pg://app:zq7x1@db.data.svc.cluster.local
hook: http://hooks.data.svc.cluster.local/zq7x2
word: zq7x3zq7x
env: [zq7x3zq7x, a.data.svc.cluster.local]
`,
  });
  const flags = ['-f', 'mine.yaml', '--set', 'flag=b.data.svc.cluster.local', '--print-values'];
  const { status, stdout, said } = await workspace.lint(['chart', ...MINE, ...flags]);
  assert.equal([status, parse(stdout)], [1, { host: 'db.data.svc.k8s.corp.example' }]);
  assert.not.match(said, 'zq7x');
  for (const words of ['url holds a secret', 'hook holds a secret', 'env holds a secret', 'in your --set flag'])
    assert.match(said, words);
});

async function withRepository(files, work) {
  const workspace = chartWorkspace(files);
  await workspace.helm('package', 'chart', '--destination', 'repository');
  await serving(workspace.path('repository'), async (url, requests) => {
    await workspace.helm('repo', 'index', 'repository', '--url', url);
    await work(workspace, url, requests);
  });
}

test('remote charts are named as in Helm, and reproduced by that name', () =>
  withRepository(FAULTY, async (workspace, url) => {
    await workspace.helm('repo', 'add', 'mine', url);
    for (const args of [['app', '--repo', url, '--version', '0.1.0'], ['mine/app']]) {
      const { findings } = await workspace.report(args);
      assert.equal([findings[0].archive, findings[0].file], [args[0], `${args[0]}/templates/cm.yaml`]);
      assert.match((await workspace.helm(...findings[0].reproduce.slice(1))).stdout, 'svc.cluster.local');
    }
    const absent = await workspace.lint(['mine/app', '--version', '9.9.9']);
    assert.is(absent.status, 2);
    assert.match(absent.stdout, 'Cannot download mine/app');
  }));

test('an oci:// chart is pulled from its registry', () =>
  withRepository(FAULTY, async (workspace) => {
    await servingRegistry(workspace.path('repository/app-0.1.0.tgz'), async (registry) => {
      const { lines } = await workspace.report([`${registry}/app`, '--version', '0.1.0', '--plain-http']);
      assert.equal(lines, [`error hardcoded-cluster-domain ${registry}/app/templates/cm.yaml:5`]);
    });
  }));

test('a dependency and a Flux release are downloaded from a registry, and then come from the cache', () =>
  withRepository(FAULTY, async (workspace) => {
    const check = async (...flags) => {
      const parent = await workspace.report(['parent', '--plain-http', '--dependency-update', ...flags]);
      const cluster = await workspace.report(['--releases', 'cluster.yaml', ...MINE, ...flags]);
      assert.equal([parent.charts[0].status, cluster.releases[0].status], ['checked', 'checked']);
      for (const { lines } of [parent, cluster]) assert.match(lines.join(), 'hardcoded-cluster-domain');
    };
    await servingRegistry(workspace.path('repository/app-0.1.0.tgz'), (registry) => {
      workspace.write({
        'parent/Chart.yaml': metadata('parent', `dependencies: [{name: app, version: 0.1.0, repository: "${registry}"}]\n`),
        'cluster.yaml': documents(
          source('OCIRepository', 'shop/app', { url: `${registry}/app`, insecure: true, ref: { tag: '0.1.0' } }),
          helmRelease('shop/app', { chart: undefined, chartRef: { kind: 'OCIRepository', name: 'app' } }),
        ),
      });
      return check();
    });
    await check('--offline');
  }));

test('a remote reference in the values schema is not fetched, and a values URL is fetched once', () =>
  withRepository(SOUND, async (workspace, url, requests) => {
    workspace.write({
      'chart/values.schema.json': JSON.stringify({ properties: { clusterDomain: { $ref: `${url}/domain.json` } } }),
      'repository/mine.yaml': 'clusterDomain: corp.example\n',
    });
    assert.is((await workspace.lint(['chart', '--cluster-domain', 'corp.example', '-f', `${url}/mine.yaml`])).status, 0);
    assert.equal(requests, ['/mine.yaml']);
  }));

test.run();
