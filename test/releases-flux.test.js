import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart } from './support/charts.js';
import {
  APP,
  configMapOf,
  documents,
  fluxKustomization,
  fromGit,
  helmRelease,
  hostsIn,
  MINE,
  OLD,
  REPO_URL,
  Repository,
  secretOf,
  source,
  testWithKustomize,
} from './support/gitops.js';
import { HELM, serving } from './support/workspace.js';

const dialling = (dial) => ({ values: { dial } });
const host = (name) => `${name}.data.svc.cluster.local`;

testWithKustomize(
  'a value is found where it is written: in the release, a patch, a generated ConfigMap or a variable',
  async () => {
    const repository = new Repository({
      'cluster/apps.yaml': [
        fluxKustomization('apps', './apps/prod', {
          targetNamespace: 'shop',
          components: ['../extra'],
          postBuild: { substitute: { QUEUE: host('queue') }, substituteFrom: [{ kind: 'ConfigMap', name: 'settings' }] },
          patches: [
            { target: { kind: 'HelmRelease' }, patch: `- op: add\n  path: /spec/values/dial/flux\n  value: ${host('flux')}\n` },
          ],
        }),
        fluxKustomization('settings', './settings'),
      ],
      'settings/settings.yaml': configMapOf('flux-system/settings', { SUFFIX: 'cluster.local' }),
      'apps/base/kustomization.yaml': {
        resources: ['web.yaml'],
        configMapGenerator: [{ name: 'web-values', files: ['values.yaml=web-values.yaml'] }],
        configurations: ['names.yaml'],
      },
      'apps/base/names.yaml': {
        nameReference: [{ kind: 'ConfigMap', fieldSpecs: [{ kind: 'HelmRelease', path: 'spec/valuesFrom/name' }] }],
      },
      'apps/base/web-values.yaml': { dial: { generated: host('generated'), base: host('overridden') } },
      'apps/base/web.yaml': helmRelease('web', {
        valuesFrom: [{ kind: 'ConfigMap', name: 'web-values' }],
        ...dialling({ base: host('base'), patched: host('replaced'), whole: '${QUEUE}', part: 'part.data.svc.${SUFFIX}' }),
      }),
      'apps/prod/kustomization.yaml': { resources: ['../base'], patches: [{ path: 'web.yaml' }] },
      'apps/prod/web.yaml': helmRelease('web', dialling({ patched: host('patched') })),
      'apps/extra/kustomization.yaml': {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        resources: ['probe.yaml'],
      },
      'apps/extra/probe.yaml': configMapOf('probe', { config: `retries: 3\nurl: http://${host('plain')}\n` }),
    });
    const before = repository.snapshot();
    const { shown, statuses, status } = await repository.check('cluster');
    assert.equal(shown, [
      `apps/base/web-values.yaml generated: ${host('generated')}`,
      `apps/base/web.yaml base: ${host('base')}`,
      `apps/extra/probe.yaml url: http://${host('plain')}`,
      `apps/prod/web.yaml patched: ${host('patched')}`,
      `cluster/apps.yaml QUEUE: ${host('queue')}`,
      `cluster/apps.yaml value: ${host('flux')}`,
      'settings/settings.yaml SUFFIX: cluster.local',
    ]);
    assert.equal([statuses, status], [{ 'shop/web': 'checked' }, 1]);
    assert.equal(repository.snapshot(), before);
  },
);

test('names, valuesFiles and targetPath are as in helm-controller', async () => {
  const long = 'a-very-long-name-for-a-release-that-does-not-fit';
  const { statuses, shown } = await new Repository({
    'charts/app/values.yaml': { dial: { default: host('default') } },
    'charts/app/prod.yaml': { dial: { file: host('file') } },
    'cluster/all.yaml': [
      helmRelease('ops/a', { targetNamespace: 'shop', ...fromGit('charts/app', { valuesFiles: ['charts/app/prod.yaml'] }) }),
      helmRelease(`ops/${long}`, { targetNamespace: 'payments', ...dialling(null) }),
      helmRelease('ops/c', {
        releaseName: 'chosen',
        valuesFrom: [
          { kind: 'ConfigMap', name: 'one', valuesKey: 'address', targetPath: 'dial.default' },
          { kind: 'ConfigMap', name: 'absent', optional: true },
        ],
      }),
      configMapOf('ops/one', { address: host('target'), unused: host('unused') }),
    ],
  }).check('cluster');
  const [shortened] = Object.keys(statuses).filter((name) => name.startsWith('payments/'));
  assert.match(shortened, /^payments\/payments-a-very-long-name-for-a-release--[\da-f]{12}$/);
  assert.equal(statuses, { 'shop/shop-a': 'checked', 'ops/chosen': 'checked', [shortened]: 'checked' });
  assert.equal(shown, [`charts/app/prod.yaml file: ${host('file')}`, `cluster/all.yaml address: ${host('target')}`]);
});

testWithKustomize("an ArtifactGenerator's files keep their own names, and a cycle ends", async () => {
  const { shown, status } = await new Repository({
    'cluster/all.yaml': [
      fluxKustomization('flux-system', './cluster'),
      fluxKustomization('apps', './live', { sourceRef: { kind: 'ExternalArtifact', name: 'apps' } }),
      {
        ...source('ArtifactGenerator', 'flux-system/split', {
          artifacts: [
            {
              name: 'apps',
              copy: [
                { from: '@git/apps/base/**', to: '@artifact/shared/' },
                { from: '@git/apps/prod.yaml', to: '@artifact/live/kustomization.yaml' },
              ],
            },
          ],
        }),
        apiVersion: 'source.extensions.fluxcd.io/v1beta1',
      },
    ],
    'apps/prod.yaml': { resources: ['../shared/web.yaml', '../shared/back.yaml'] },
    'apps/base/back.yaml': fluxKustomization('back', './cluster'),
    'apps/base/web.yaml': helmRelease('shop/web', dialling({ db: OLD })),
  }).check('cluster');
  assert.equal([shown, status], [[`apps/base/web.yaml db: ${OLD}`], 1]);
});

testWithKustomize('what cannot be read is said, is not fetched, and does not stop the rest', async () => {
  const repository = new Repository({ '../outside/web.yaml': helmRelease('shop/outside') });
  await serving(repository.root, async (url, requests) => {
    repository.write({
      'cluster/all.yaml': [
        ...['remote', 'broken', 'linked', 'loop', 'missing', 'plugin', 'remote-patch'].map((name) =>
          fluxKustomization(name, name),
        ),
        fluxKustomization('above', '../outside'),
        source('GitRepository', 'flux-system/flux-system', { url: 'ssh://git@git.example.com/team/ops' }),
        source('GitRepository', 'flux-system/theirs', { url: 'https://git.example.com/others/tools' }),
        fluxKustomization('theirs', './', { sourceRef: { kind: 'GitRepository', name: 'theirs' } }),
        helmRelease('shop/lacking', { valuesFrom: [{ kind: 'ConfigMap', name: 'made-elsewhere' }] }),
        helmRelease('shop/sourceless', { chartRef: { kind: 'OCIRepository', name: 'nowhere' } }),
      ],
      'remote/kustomization.yaml': {
        resources: [`${url}/base.yaml`, 'web.yaml'],
        patches: [{ patch: documents(configMapOf('theirs', { a: 'b' })) }],
        configMapGenerator: [{ name: 'also-theirs', behavior: 'merge', literals: ['a=b'] }],
      },
      'remote/web.yaml': helmRelease('shop/web'),
      'remote-patch/kustomization.yaml': { resources: ['../remote/web.yaml'], patches: [{ path: `${url}/patch.yaml` }] },
      'broken/a.yaml': 'kind: [\n',
      'linked/kustomization.yaml': { resources: ['web.yaml'] },
      'loop/kustomization.yaml': { resources: ['.'] },
      'plugin/kustomization.yaml': { generators: ['run.yaml'] },
      'plugin/run.yaml': { apiVersion: 'example.com/v1', kind: 'Decrypt', metadata: { name: 'run' } },
    });
    symlinkSync(repository.path('../outside/web.yaml'), repository.path('linked/web.yaml'));
    const { statuses, reasons, status } = await repository.check('cluster');
    assert.equal(
      [statuses, status, requests],
      [{ 'shop/web': 'checked', 'shop/lacking': 'incomplete', 'shop/sourceless': 'failed' }, 2, []],
    );
    const expected = [
      'Remote bases are not fetched',
      'needs a remote file',
      'is not valid YAML',
      'linked/web.yaml leads out of the repository',
      'includes itself',
      'Its path missing is not a folder',
      'plugin Decrypt',
      '../outside leaves the repository',
      'the root of another repository, https://git.example.com/others/tools',
      'ConfigMap shop/made-elsewhere',
      'OCIRepository shop/nowhere',
    ];
    for (const words of expected) assert.match(reasons, words);
  });
});

testWithKustomize("a root's variables reach its own folder, and artifacts and ResourceSets are followed", async () => {
  const { statuses, reasons } = await new Repository({
    'kubernetes/cluster/all.yaml': [
      fluxKustomization('flux-system', './kubernetes/cluster', { postBuild: { substitute: { SPACE: 'shop' } } }),
      source('GitRepository', 'flux-system/flux-system', { url: 'https://git.example.com/team/ops' }),
      fluxKustomization('apps', 'apps', { sourceRef: { kind: 'OCIRepository', name: 'pushed' }, targetNamespace: '${SPACE}' }),
      source('GitRepository', 'flux-system/theirs', { url: 'https://git.example.com/others/tools' }),
      fluxKustomization('theirs', 'kubernetes', { sourceRef: { kind: 'GitRepository', name: 'theirs' } }),
      {
        apiVersion: 'fluxcd.controlplane.io/v1',
        kind: 'ResourceSet',
        metadata: { name: 'tenants' },
        spec: { inputs: [{ team: 'red' }, { team: 'blue' }], resources: [helmRelease('<< inputs.team >>/cache')] },
      },
    ],
    'kubernetes/apps/web.yaml': helmRelease('web'),
    'kubernetes/staging/web.yaml': helmRelease('staging/web'),
  }).check('kubernetes/cluster');
  assert.equal(statuses, { 'shop/web': 'checked', 'red/cache': 'checked', 'blue/cache': 'checked' });
  assert.match(reasons, /^It needs kubernetes of another repository.*\n.*git clone \S+others\/tools \S+$/);
});

test("an OCI source's chart is taken from --charts-from by its version, with the values files inside it", async () => {
  const version = (number, db) =>
    chart(
      { ...APP, 'Chart.yaml': { apiVersion: 'v2', name: 'cart', version: number }, 'prod.yaml': { dial: { db } } },
      `../charts/${number}`,
    );
  const fromRepository = {
    chart: 'cart',
    version: '2.x',
    valuesFiles: ['values.yaml', 'prod.yaml'],
    sourceRef: { kind: 'HelmRepository', name: 'all' },
  };
  const { releases, shown } = await new Repository({
    ...version('1.4.0', 'none'),
    ...version('2.1.0', OLD),
    'sources/all.yaml': [
      source('OCIRepository', 'shop/cart', { url: 'oci://registry.example.com/charts/cart', ref: { semver: '^1.0.0' } }),
      source('HelmRepository', 'shop/all', { type: 'oci', url: 'oci://registry.example.com/charts' }),
    ],
    'apps/a.yaml': helmRelease('shop/a', { chartRef: { kind: 'OCIRepository', name: 'cart' } }),
    'apps/b.yaml': helmRelease('shop/b', { chart: { spec: fromRepository } }),
  }).check('apps', [...MINE, '--offline', '--charts-from', '../charts']);
  assert.equal(
    releases.map(({ version: number, status }) => `${number} ${status}`),
    ['1.4.0 checked', '2.1.0 checked'],
  );
  assert.equal(shown, ['apps/b.yaml apiVersion: helm.toolkit.fluxcd.io/v2']);
});

test("Flux's ignores, includes, targetPath and defaults of variables", async () => {
  const named = (name, spec) => helmRelease(`shop/${name}`, { ...dialling({ db: host(name) }), ...spec });
  const target = (valuesKey) => ({ kind: 'ConfigMap', name: 'paths', valuesKey, targetPath: `dial.${valuesKey}` });
  const repository = new Repository({
    '.sourceignore': '/*\n!/cluster/\n!/charts/app\n!/apps/live/\n!/shared\n',
    'apps/live/.sourceignore': '# Not yet\r\n*.draft.yaml\r\n',
    'cluster/all.yaml': [
      source('GitRepository', 'flux-system/flux-system', { url: REPO_URL }),
      source('GitRepository', 'flux-system/apps', {
        url: REPO_URL,
        ignore: 'retired/',
        include: [{ repository: { name: 'flux-system' }, fromPath: 'shared', toPath: 'apps/mounted' }],
      }),
      fluxKustomization('apps', 'apps', {
        sourceRef: { kind: 'GitRepository', name: 'apps' },
        postBuild: { substituteFrom: [{ kind: 'Secret', name: 'absent' }] },
      }),
    ],
    'apps/other.yaml': named('outside'),
    'apps/live/web.draft.yaml': named('draft'),
    'apps/live/retired/web.yaml': named('retired'),
    'apps/live/.hidden/web.yaml': named('hidden'),
    'shared/web.yaml': named('included'),
    'apps/live/web.yaml': [
      configMapOf('shop/paths', { first: host('first'), second: host('beaten') }),
      named('paths', {
        valuesFrom: [target('first'), target('second')],
        ...dialling({ first: host('beaten'), second: host('second') }),
      }),
      named('${NAME:=defaulted}', dialling({ db: `\${DB:=${host('guessed')}}` })),
    ],
  });
  const { statuses, shown } = await repository.check('cluster');
  assert.equal(Object.keys(statuses).sort(), ['shop/defaulted', 'shop/hidden', 'shop/included', 'shop/paths']);
  assert.equal(hostsIn(shown.join()), ['first', 'hidden', 'included', 'second']);
});

testWithKustomize("kustomize's error does not quote a Secret", async () => {
  const repository = new Repository({
    'cluster/kustomization.yaml': { secretGenerator: [{ name: 'db', literals: ['A=swordfish', 'B: marlin'] }] },
  });
  const { status, said } = await repository.lint(['--releases', 'cluster']);
  assert.equal([status, /literal source/.test(said), /swordfish|marlin/.test(said)], [2, true, false], said);
});

test("a chart's tests count only where Flux runs them", async () => {
  const { shown, findings } = await new Repository({
    'charts/app/templates/test.yaml': {
      ...configMapOf('test', { db: OLD }),
      metadata: { name: 'test', annotations: { 'helm.sh/hook': 'test' } },
    },
    'cluster/all.yaml': [helmRelease('shop/a'), helmRelease('shop/b', { test: { enable: true } })],
  }).check('cluster');
  assert.equal([shown, findings[0].chart], [[`charts/app/templates/test.yaml db: ${OLD}`], 'cluster/all.yaml#shop/b']);
});

test('without kustomize, the report says how to get it', async () => {
  const repository = new Repository({ 'cluster/kustomization.yaml': { resources: [] } });
  const { status, said } = await repository.lint(['--releases', 'cluster'], { env: { PATH: path.dirname(HELM) } });
  assert.is(status, 2);
  assert.match(said, /Neither kustomize nor kubectl .*\n.* https:/);
});

test("a Secret's values are used and never shown, and an unreadable one causes no finding", async () => {
  const encrypted = { sops: { version: '3.9.0' } };
  const repository = new Repository({
    'cluster/all.yaml': [
      fluxKustomization('apps', 'apps', {
        postBuild: { substituteFrom: ['plain', 'locked', 'absent'].map((name) => ({ kind: 'Secret', name })) },
      }),
      secretOf('flux-system/plain', { TOKEN: 'hunter2token', WHOLE: host('hiddenwhole') }),
      secretOf('flux-system/locked', { SUFFIX: 'ENC[AES256_GCM,data:AAAA,type:str]' }, encrypted),
    ],
    'charts/app/values.schema.json': JSON.stringify({
      properties: { dial: { properties: { a: { pattern: '^\\{|\\.example$' } } } },
    }),
    'apps/all.yaml': [
      secretOf('shop/web', { 'values.yaml': `dial:\n  db: postgres://me:swordfish@${host('hiddenhost')}/x\n` }),
      secretOf('shop/locked', { 'values.yaml': 'ENC[AES256_GCM,data:AAAA,type:str]' }, encrypted),
      helmRelease('shop/web', {
        valuesFrom: [{ kind: 'Secret', name: 'web' }],
        ...dialling({ api: `http://${OLD}/?key=\${TOKEN}`, whole: '${WHOLE}' }),
      }),
      helmRelease('shop/unknown', {
        valuesFrom: ['locked', 'external'].map((name) => ({ kind: 'Secret', name })),
        ...dialling({ a: 'http://db.data.svc.${SUFFIX}', b: 'http://db.${SPACE}.svc' }),
      }),
      helmRelease('shop/failing', dialling({ a: '{{ fail "${TOKEN}" }}' })),
    ],
  });
  const report = await repository.check('cluster');
  assert.equal(report.statuses, { 'shop/web': 'checked', 'shop/unknown': 'checked', 'shop/failing': 'failed' });
  assert.equal(
    report.findings.map(({ chart: release, file }) => `${release} ${file}`),
    ['apps/all.yaml', 'apps/all.yaml', 'cluster/all.yaml'].map((file) => `apps/all.yaml#shop/web ${file}`),
  );
  const text = await repository.lint(['--releases', 'cluster', ...MINE, '--verbose']);
  assert.match(text.stdout, /shop\/unknown .* sound \(unknown here: .*SUFFIX.*Secret shop\/locked, Secret shop\/external/);
  assert.not.match(report.said + text.said, /swordfish|hidden|hunter2|lintdns/);
});

testWithKustomize('files with a byte order mark, CRLF or in UTF-16 give the same findings', async () => {
  const files = {
    'cluster/kustomization.yaml': documents({
      resources: ['web.yaml'],
      configMapGenerator: [{ name: 'c', files: ['app.conf'] }],
    }),
    'cluster/app.conf': `a = 1\nurl = http://${OLD}\n`,
    'cluster/web.yaml': documents(helmRelease('shop/web', dialling({ db: OLD }))),
  };
  const savings = [
    (text) => text,
    (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  ];
  for (const save of savings) {
    const saved = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)]));
    const { lines } = await new Repository(saved).report(['--releases', 'cluster', ...MINE]);
    assert.equal(lines, [
      'error cluster-domain-mismatch cluster/app.conf:2',
      'error cluster-domain-mismatch cluster/web.yaml:16',
    ]);
  }
});

testWithKustomize("kustomize's helmCharts are releases, with the patches around them", async () => {
  const { statuses, shown } = await new Repository({
    ...chart(
      { 'templates/cm.yaml': documents(configMapOf('fixed', { db: OLD, queue: '{{ .Values.queue }}' })) },
      'cluster/charts/fixed',
      'fixed',
    ),
    'cluster/kustomization.yaml': {
      namespace: 'shop',
      helmCharts: [{ name: 'fixed', releaseName: 'one', valuesInline: { queue: host('queue') } }],
      patches: [{ patch: documents(configMapOf('fixed', { db: 'db.data.svc' })) }],
    },
  }).check('cluster');
  assert.equal([statuses, shown], [{ 'shop/one': 'checked' }, [`cluster/kustomization.yaml queue: ${host('queue')}`]]);
});

test.run();
