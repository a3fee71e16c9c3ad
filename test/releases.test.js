import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse, parseAllDocuments } from 'yaml';
import { inRoot } from '../scripts/lib/project.js';
import { pathWith } from '../scripts/lib/tools.js';
import { chart, configMap, service } from './support/charts.js';
import {
  APP,
  documents,
  HELMFILE,
  helmRelease,
  MINE,
  OLD,
  Repository,
  source,
  STORE,
  testWithKustomize,
} from './support/gitops.js';
import { read, recipesIn } from './support/recipes.js';
import { HELM, LINTER, serving } from './support/workspace.js';

const RECIPES = recipesIn('docs/releases.md');

const runRecipe = (repository, name) =>
  repository.run('sh', ['-c', RECIPES[name].replace('helm lint-dns', '"$NODE" "$LINTER"')], {
    env: { NODE: process.execPath, LINTER },
  });

const published = (id, name, spec) =>
  helmRelease(id, {
    chart: {
      spec: { chart: name, version: '0.1.0', sourceRef: { kind: 'HelmRepository', name: 'shop', namespace: 'flux-system' } },
    },
    ...spec,
  });

testWithKustomize("the docs' cluster: charts are downloaded once, and the advice makes it clean", async () => {
  const repository = new Repository({
    ...chart(STORE, '../sources/store', 'store'),
    ...chart(APP, '../sources/cart', 'cart'),
    ...chart({ 'templates/cm.yaml': configMap(`db: ${OLD}`) }, '../sources/web', 'web'),
  });
  await repository.helm('package', ...['store', 'cart', 'web'].map((name) => `../sources/${name}`), '-d', '../site');
  await serving(repository.path('../site'), async (url, requests) => {
    await repository.helm('repo', 'index', '../site', '--url', url);
    repository.write({
      'clusters/prod/source.yaml': source('HelmRepository', 'flux-system/shop', { url }),
      'clusters/prod/store.yaml': published('data/store', 'store'),
      'clusters/prod/shop.yaml': [published('shop/cart', 'cart'), published('shop/web', 'web')],
    });
    const first = await runRecipe(repository, 'Flux or Argo CD');
    assert.is(first.status, 1, first.said);
    assert.ok(first.stdout.includes(/```text\n([^]*?)```/.exec(read('docs/releases.md'))[1]), first.stdout);

    const patches = await repository.lint(['--releases', 'clusters/prod', ...MINE, '--print-patch']);
    const [patch, ...others] = parseAllDocuments(patches.stdout).map((document) => document.toJS());
    assert.equal(others, []);
    const values = parse(/^# data\/store: .*\n([^]*?)\n\n/m.exec(first.stdout)[1]);
    repository.write({
      'clusters/prod/store.yaml': [published('data/store', 'store', { values }), published('data/twin', 'store', { values })],
      'clusters/prod/shop.yaml': [published('shop/cart', 'cart'), published('shop/web', 'web', patch)],
    });
    const after = await repository.check('clusters/prod');
    assert.equal([after.status, after.lines, Object.keys(after.statuses).length], [0, [], 4]);
    assert.equal(requests.filter((name) => name.endsWith('.tgz')).sort(), [
      '/cart-0.1.0.tgz',
      '/store-0.1.0.tgz',
      '/web-0.1.0.tgz',
    ]);
  });
});

(HELMFILE ? test : test.skip)(
  'real "helmfile build --embed-values" is piped in, and findings point into the helmfile',
  async () => {
    const repository = new Repository({
      ...chart(STORE, 'charts/store', 'store'),
      'helmfile.yaml': { helmfiles: ['team/helmfile.yaml'] },
      'team/web.yaml': { dial: { db: OLD } },
      'team/helmfile.yaml': {
        releases: [
          {
            name: 'web',
            namespace: 'shop',
            chart: '../charts/app',
            values: ['web.yaml'],
            set: [{ name: 'dial.set', value: `a.${OLD}` }],
          },
          { name: 'store', namespace: 'data', chart: '../charts/store', values: [{ clusterDomain: 'k8s.corp.example' }] },
          { name: 'gone', chart: '../charts/store', installed: false },
        ],
      },
    });
    repository.env.PATH = pathWith(HELM, HELMFILE);
    const { status, stdout, said } = await runRecipe(repository, 'Helmfile');
    assert.is(status, 1, said);
    assert.equal(stdout.match(/team\/\w+\.yaml:\d+/g), ['team/helmfile.yaml:9', 'team/web.yaml:2']);
    assert.match(stdout, /^data\/store .* sound\nshop\/web .* 2 findings\n/m);
    const direct = await repository.lint(['--releases', 'team/helmfile.yaml']);
    assert.equal([direct.status, direct.stderr.includes('helmfile build --embed-values')], [2, true]);
  },
);

test('a HelmRelease is read as a release when it is a path, and refused as values', async () => {
  const repository = new Repository({ 'web.yaml': helmRelease('shop/web', { values: { dial: { db: OLD } } }) });
  const report = await repository.report(['web.yaml', ...MINE]);
  assert.equal(report.lines, ['error cluster-domain-mismatch web.yaml:16']);
  const validate = new Ajv2020({ allowUnionTypes: true }).compile(
    JSON.parse(readFileSync(inRoot('schemas', 'report.json'), 'utf8')),
  );
  assert.ok(validate(JSON.parse(report.stdout)), JSON.stringify(validate.errors));
  for (const args of [
    ['charts/app', '-f', 'web.yaml'],
    ['--releases', 'web.yaml', '--set', 'a=b'],
    ['--releases', 'web.yaml', 'charts'],
  ]) {
    const { status, stderr } = await repository.lint(args);
    assert.equal([status, stderr.includes('--releases')], [2, true], stderr);
  }
  const plain = await repository.lint(['--releases', 'web.yaml']);
  assert.equal([plain.status, plain.stdout.includes('--cluster-domain')], [0, true]);
});

test('nothing to check is no pass', async () => {
  const repository = new Repository({
    'empty/README.md': '',
    'misspelt.yaml': { ...helmRelease('shop/web'), kind: 'Helmrelease' },
  });
  for (const entry of ['empty', 'absent', '-', 'misspelt.yaml'])
    assert.is((await repository.lint(['--releases', entry], { input: '' })).status, 2, entry);
});

test('names are resolved across releases and manifests, also from the cache, but not in a namespace that is not known whole', async () => {
  const dial = {
    good: 'http://logstore.logs.svc',
    typo: 'http://logstor.logs.svc',
    moved: 'http://gateway.logs.svc',
    operated: 'http://prometheus-operated.logs.svc',
  };
  const repository = new Repository({
    'cluster/agent.yaml': helmRelease('agents/agent', { values: { dial } }),
    'cluster/store.yaml': helmRelease('logs/logstore'),
    'cluster/gateway.yaml': service('gateway\n  namespace: edge'),
  });
  const check = async () => (await repository.check('cluster', ['--cache', '--offline'])).lines;
  assert.equal(await check(), [
    'warning absent-service cluster/agent.yaml:17',
    'warning wrong-service-namespace cluster/agent.yaml:18',
  ]);
  repository.write({ 'cluster/gateway.yaml': service('gateway\n  namespace: logs') });
  assert.equal(await check(), ['warning absent-service cluster/agent.yaml:17']);
  repository.write({ 'cluster/more.yaml': published('logs/more', 'more') });
  assert.equal(await check(), []);
});

test('a path with two clusters has both checked, and is no pass', async () => {
  const { shown, status, reasons } = await new Repository({
    'clusters/a/web.yaml': helmRelease('shop/web', { values: { dial: { db: OLD } } }),
    'clusters/b/web.yaml': helmRelease('shop/web'),
  }).check('clusters');
  assert.equal([shown, status, reasons.includes('defined twice')], [[`clusters/a/web.yaml db: ${OLD}`], 2, true]);
});

const FLEET = Object.fromEntries(
  ['a', 'b', 'c', 'd'].map((name) => [`cluster/${name}.yaml`, helmRelease(`shop/${name}`, { values: { dial: { db: OLD } } })]),
);

test('ignores, exclude, the baseline and shards', async () => {
  const repository = new Repository({
    ...FLEET,
    '.helm-lint-dns.yaml': { exclude: ['cluster/d.yaml'] },
  });
  repository.write({
    'cluster/a.yaml': repository.read('cluster/a.yaml').replace(OLD, `${OLD} # lint-dns-ignore cluster-domain-mismatch`),
  });
  const written = await repository.check('cluster', [...MINE, '--baseline', 'known.json', '--update-baseline']);
  assert.equal([written.baselined, Object.keys(written.statuses)], [2, ['shop/a', 'shop/b', 'shop/c']]);
  repository.write({ 'cluster/b.yaml': `# moved\n${repository.read('cluster/b.yaml')}` });
  const shards = await Promise.all(
    ['1/2', '2/2'].map((shard) => repository.check('cluster', [...MINE, '--baseline', 'known.json', '--shard', shard])),
  );
  assert.equal(shards.flatMap(({ statuses }) => Object.keys(statuses)).sort(), ['shop/a', 'shop/b', 'shop/c']);
  assert.equal([shards.flatMap(({ lines }) => lines), shards[0].baselined + shards[1].baselined], [[], 2]);
});

test('the cache answers for the releases that have not changed, and every format shows the line', async () => {
  const repository = new Repository(FLEET);
  const formats = ['sarif', 'github', 'gitlab', 'junit', 'markdown'];
  const args = ['--releases', 'cluster', ...MINE, '--cache'];
  await repository.lint([...args, ...formats.flatMap((format) => ['--output', `${format}=${path.join('..', format)}`])]);
  for (const format of formats) assert.match(repository.read(`../${format}`), 'cluster/a.yaml', format);
  repository.write({ 'cluster/b.yaml': `# moved\n${repository.read('cluster/b.yaml')}` });
  const { stdout } = await repository.lint(args);
  assert.match(stdout, '1 render, 3 from the cache');
  assert.equal(stdout.match(/[ab]\.yaml:\d+/g), ['a.yaml:16', 'b.yaml:17']);
});

testWithKustomize("a built release's row has the first line of its own document, however the file is laid out", async () => {
  const other = configMap('a: b').replace(/name: \w+/, 'name: NAME');
  const layouts = {
    alone: (own) => own,
    commented: (own) => `# a HelmRelease\n---\n\n# of ours\n${own}`,
    second: (own) => `---\n${other}---\n# ours\n${own}---\n`,
    windows: (own) => `\uFEFF${other}--- # ours\n${own}`.replaceAll('\n', '\r\n'),
    quoted: (own) => `${other}---\n${own.replace('HelmRelease', '"HelmRelease"')}`,
  };
  const texts = Object.entries(layouts).map(([name, layOut]) => [name, layOut(documents(helmRelease(`shop/${name}`)))]);
  const repository = new Repository({
    ...Object.fromEntries(texts.map(([name, text]) => [`cluster/${name}.yaml`, text.replace('NAME', name)])),
    'cluster/kustomization.yaml': { resources: texts.map(([name]) => `${name}.yaml`) },
  });
  const { releases } = await repository.check('cluster');
  assert.equal(
    Object.fromEntries(releases.map(({ name, line }) => [name, line])),
    Object.fromEntries(
      texts.map(([name, text]) => [name, text.split('\n').findIndex((line) => line.includes('helm.toolkit')) + 1]),
    ),
  );
});

test.run();
