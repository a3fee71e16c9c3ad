import { symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart } from './support/charts.js';
import {
  application,
  configMapOf,
  documents,
  fluxKustomization,
  helmRelease,
  MINE,
  OLD,
  Repository,
  secretOf,
  source,
  STORE,
  testWithKustomize,
} from './support/gitops.js';
import { recipesIn } from './support/recipes.js';

/** Runs the command of ours that a report ends a line with. */
function follow(repository, stdout, ...more) {
  const [, args] = /: helm lint-dns ([^(\n]*)/.exec(stdout);
  return repository.report([...args.trim().split(' '), ...more]);
}

test('charts that are not at hand are one block, and the values of their releases are still checked', async () => {
  const published = (name, values) =>
    helmRelease(`shop/${name}`, { chart: { spec: { chart: name, sourceRef: { kind: 'HelmRepository', name: 'all' } } }, values });
  const repository = new Repository({
    'cluster/all.yaml': [
      source('HelmRepository', 'shop/all', { url: 'https://charts.example.invalid' }),
      published('a', { db: OLD, spare: { enabled: false, db: `spare.${OLD}` } }),
      published('b', { logs: 'http://logstor.logs.svc', short: 'http://anything:80' }),
      published('c'),
      helmRelease('logs/logstore'),
    ],
  });
  const { shown, status } = await repository.check('cluster', [...MINE, '--offline']);
  assert.equal([shown, status], [[`cluster/all.yaml db: ${OLD}`, 'cluster/all.yaml logs: http://logstor.logs.svc'], 2]);
  const { stdout } = await repository.lint(['--releases', 'cluster', ...MINE, '--offline']);
  assert.equal([stdout.match(/^not checked.*/gm), stdout.match(/--charts-from/g).length], [['not checked  3 releases'], 1]);
  assert.match(stdout, /^shop\/a .* not checked; 1 finding in its values$/m);
});

testWithKustomize(
  'at the root of a repository, bases count only through their overlays, and several clusters are named',
  async () => {
    const overlay = (name) => ({
      [`clusters/${name}/apps.yaml`]: fluxKustomization('apps', `./apps/${name}`, {
        postBuild: { substitute: { DB: `db-${name}` } },
      }),
      [`apps/${name}/kustomization.yaml`]: { namespace: 'shop', resources: ['../base'] },
    });
    const repository = new Repository({
      'apps/base/kustomization.yaml': { resources: ['web.yaml'] },
      'apps/base/web.yaml': helmRelease('web', { values: { dial: { db: '${DB}' } } }),
      ...overlay('prod'),
    });
    const one = await repository.check('.');
    assert.equal([one.statuses, one.status], [{ 'shop/web': 'checked' }, 0]);
    repository.write(overlay('test'));
    const two = await repository.lint(['--releases']);
    assert.equal([two.status, two.stdout.includes('--releases clusters/prod (then clusters/test)')], [2, true], two.stdout);
    assert.is((await follow(repository, two.stdout)).status, 0);
  },
);

test('a chart of Applications is pointed to, and takes -f and --set', async () => {
  const child = documents(application('NAME', 'shop', { path: 'charts/app', helm: { valuesObject: { dial: { db: 'DB' } } } }));
  const repository = new Repository({
    ...chart(
      { 'templates/app.yaml': child.replace('NAME', '{{ .Values.name }}').replace('DB', '{{ .Values.db }}') },
      'root',
      'root',
    ),
    'prod.yaml': { name: 'lost', db: OLD },
  });
  const first = await repository.lint(['--releases']);
  assert.is(first.status, 2);
  const { releases, lines } = await follow(repository, first.stdout, '-f', 'prod.yaml', '--set', 'name=web', ...MINE);
  assert.equal(
    [releases.map(({ name }) => name).sort(), lines],
    [['root', 'web'], ['error cluster-domain-mismatch prod.yaml:2']],
  );
});

test('the Applications that kubectl lists are read from standard input', async () => {
  const items = [application('argocd/web', 'shop', { path: 'charts/app', helm: { valuesObject: { dial: { db: OLD } } } })];
  const { lines } = await new Repository({}).report(['--releases', '-', ...MINE], {
    input: documents({ apiVersion: 'v1', items, kind: 'List' }),
  });
  assert.equal(lines, ['error cluster-domain-mismatch <stdin>:18']);
});

test('nothing is dropped in silence: a document after a BOM, one without apiVersion, a dangling symlink', async () => {
  const { apiVersion, ...rest } = helmRelease('shop/misspelt');
  const repository = new Repository({
    'cluster/joined.yaml': ['a', 'b'].map((name) => `\ufeff${documents(helmRelease(`shop/${name}`))}`).join('---\n'),
    'cluster/misspelt.yaml': { apiversion: apiVersion, ...rest },
  });
  symlinkSync('../moved.yaml', repository.path('cluster/linked.yaml'));
  const { statuses, charts, status } = await repository.check('cluster');
  assert.equal([statuses, status], [{ 'shop/a': 'checked', 'shop/b': 'checked' }, 2]);
  assert.equal(charts.flatMap(({ problems }) => problems.map(({ file }) => file)).sort(), [
    'cluster/linked.yaml',
    'cluster/misspelt.yaml',
  ]);
});

test('each destination has its own domain, by any of its names or from its Corefile', async () => {
  const to = (name, destination, clusterDomain) => {
    const { spec, ...rest } = application(name, 'shop', { path: 'charts/store', helm: { valuesObject: { clusterDomain } } });
    return { ...rest, spec: { ...spec, destination: { namespace: 'shop', ...destination } } };
  };
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
  const remote = (namespace, clusterDomain) =>
    helmRelease(`${namespace}/store`, {
      chart: { spec: { chart: 'charts/store', sourceRef: { kind: 'GitRepository', name: 'flux-system' } } },
      kubeConfig: { secretRef: { name: 'kubeconfig' } },
      targetNamespace: 'shop',
      releaseName: 'store',
      values: { clusterDomain },
    });
  const repository = new Repository({
    ...chart(STORE, 'charts/store', 'store'),
    ...chart(
      { 'templates/cm.yaml': documents(configMapOf('coredns', { Corefile: '.:53 {\n  kubernetes hub.example\n}\n' })) },
      'charts/dns',
      'dns',
    ),
    'apps/all.yaml': [
      secretOf('us', { name: 'us', server: 'https://us.example' }, { metadata: { name: 'us', labels } }),
      to('by-name', { name: 'us' }, 'us.example'),
      to('by-server', { server: 'https://us.example:443' }, 'us.example'),
      to('local', { name: 'in-cluster' }, 'cluster.local'),
      application('dns', 'kube-system', { path: 'charts/dns' }),
      remote('red', 'red.example'),
      remote('blue', 'cluster.local'),
    ],
  });
  const flags = ['--cluster-domain', 'https://us.example=us.example', '--cluster-domain', 'red=red.example'];
  const { stdout } = await repository.lint(['--releases', 'apps', ...flags]);
  assert.equal(
    stdout.match(/^shop\/.*/gm).map((row) => row.replace(/ +store 0\.1\.0 +/, ': ')),
    [
      'shop/by-name on us: sound',
      'shop/by-server on us: sound',
      'shop/local: 1 finding',
      'shop/store on blue/kubeconfig: sound',
      'shop/store on red/kubeconfig: sound',
    ],
  );
  assert.match(stdout, 'The domain was not checked on blue/kubeconfig.');
  const shared = await repository.lint(recipesIn('docs/releases.md')['A domain for each destination'].trim().split(' ').slice(2));
  assert.match(
    shared.stdout,
    'cluster.local was taken as the domain of 3 clusters: blue/kubeconfig, in-cluster, red/kubeconfig.',
  );
  const slip = await repository.lint(['--releases', 'apps', '--cluster-domain', 'eu=eu.example']);
  assert.equal(
    [slip.status, /eu, .* blue\/kubeconfig, in-cluster, red\/kubeconfig, us/.test(slip.stderr)],
    [2, true],
    slip.stderr,
  );
});

test.run();
