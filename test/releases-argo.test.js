import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart } from './support/charts.js';
import {
  application,
  applicationSet,
  applicationSpec,
  configMapOf,
  documents,
  hostsIn,
  OLD,
  REPO_URL,
  Repository,
  testWithKustomize,
} from './support/gitops.js';

const host = (name) => `${name}.data.svc.cluster.local`;
const checked = (...names) => Object.fromEntries(names.map((name) => [name, 'checked']));

test("an Application's values lie over each other as in Argo CD, and each is found at its line", async () => {
  const helm = {
    releaseName: 'web',
    valueFiles: ['prod.yaml', '$ops/values/web.yaml', 'absent.yaml'],
    ignoreMissingValueFiles: true,
    values: `dial:\n  text: ${host('text')}\n  parameter: ${host('overridden')}\n`,
    parameters: [{ name: 'dial.parameter', value: host('parameter') }],
  };
  const { statuses, shown } = await new Repository({
    'apps/web.yaml': application('shop-web', 'shop', [
      { repoURL: REPO_URL, path: 'charts/app', helm },
      { repoURL: REPO_URL, ref: 'ops' },
    ]),
    'apps/other.yaml': application('other', 'shop', {
      path: 'charts/app',
      helm: { values: `dial: {unused: ${OLD}}`, valuesObject: { dial: { object: host('object') } } },
    }),
    'charts/app/prod.yaml': { dial: { beside: host('beside'), ref: host('overridden') } },
    'values/web.yaml': { dial: { ref: host('ref') } },
  }).check('apps');
  assert.equal(statuses, checked('shop/web', 'shop/other'));
  assert.equal(shown, [
    `apps/other.yaml object: ${host('object')}`,
    `apps/web.yaml text: ${host('text')}`,
    `apps/web.yaml value: ${host('parameter')}`,
    `charts/app/prod.yaml beside: ${host('beside')}`,
    `values/web.yaml ref: ${host('ref')}`,
  ]);
});

testWithKustomize('apps of apps are followed through folders, kustomizations and charts', async () => {
  const child = documents(application('NAME', 'shop', { path: 'charts/app', helm: { valuesObject: { dial: { db: 'DB' } } } }));
  const { statuses, shown, status } = await new Repository({
    'root.yaml': application('root', 'argocd', { path: 'apps', directory: { recurse: true, exclude: '{old/*,*.txt}' } }),
    'apps/self.yaml': application('root-again', 'argocd', { path: 'apps', directory: { include: 'self.yaml' } }),
    'apps/old/gone.yaml': application('gone', 'shop', { path: 'charts/app' }),
    'apps/team/all.yaml': [
      application('built', 'tools', { path: 'built' }),
      application('parent', 'argocd', { path: 'charts/parent' }),
    ],
    'built/kustomization.yaml': { resources: ['cm.yaml'] },
    'built/cm.yaml': configMapOf('tool', { url: `http://${host('tool')}` }),
    ...chart(
      {
        'values.yaml': `children:\n  first: ${host('first')}\n  second: db.data.svc\n`,
        'templates/apps.yaml': `{{- range $name, $db := .Values.children }}\n---\n${child.replace('NAME', '{{ $name }}').replace('DB', '{{ $db }}')}{{- end }}\n`,
      },
      'charts/parent',
      'parent',
    ),
  }).check('root.yaml');
  assert.equal(statuses, checked('argocd/parent', 'shop/first', 'shop/second'));
  assert.equal(
    [shown, status],
    [[`built/cm.yaml url: http://${host('tool')}`, `charts/parent/values.yaml first: ${host('first')}`], 1],
  );
});

test('ApplicationSets: lists, folders, files, a matrix, and Go templates with Sprig', async () => {
  const template = (name, namespace, db = 'none') => ({
    metadata: { name },
    spec: applicationSpec(namespace, { path: 'charts/app', helm: { valuesObject: { dial: { db } } } }),
  });
  const git = (settings) => ({ git: { repoURL: REPO_URL, ...settings } });
  const { statuses, shown, reasons, status } = await new Repository({
    'apps/sets.yaml': [
      applicationSet('listed', {
        generators: [{ list: { elements: [{ name: 'one', db: host('listed') }] } }, { pullRequest: {} }],
        template: template('{{name}}', 'listed', '{{ db }}'),
      }),
      applicationSet('folders', {
        generators: [git({ directories: [{ path: 'teams/*' }, { path: 'teams/old', exclude: true }] })],
        template: template('{{path.basenameNormalized}}', '{{path[0]}}'),
      }),
      applicationSet('crossed', {
        goTemplate: true,
        generators: [{ matrix: { generators: [git({ files: [{ path: 'teams/**/app.json' }] }), { clusters: {} }] } }],
        template: template(
          '{{ .path.basename | normalize }}-{{ .name | trimPrefix "in-" }}',
          '{{ .space | default "go" }}',
          '{{ .db }}',
        ),
      }),
    ],
    'teams/Red_Team/app.json': `{\n"db": "${host('red')}"\n}`,
    'teams/old/README.md': '',
  }).check('apps');
  assert.equal(statuses, checked('listed/one', 'teams/red-team', 'go/red-team-cluster'));
  assert.equal(shown, [`apps/sets.yaml db: ${host('listed')}`, `teams/Red_Team/app.json "db": "${host('red')}"`]);
  assert.equal([status, /pullRequest generator/.test(reasons)], [2, true]);
});

testWithKustomize("Argo CD's build environment, empty blocks, hydrator, kustomize settings and last source", async () => {
  const parameters = [
    { name: 'dial.env', value: host('$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}$HOME') },
    { name: 'dial.twice', value: host('string'), forceString: true },
    { name: 'dial.twice', value: host('beaten') },
  ];
  const valueFiles = ['/values/last.yaml', '/values/*.yaml', '/by-name/$ARGOCD_APP_NAME.yaml'].reverse();
  const { spec, ...hydrated } = application('hydrated', 'dry', {
    path: 'charts/app',
    helm: { values: `dial: {a: ${host('dry')}}` },
  });
  const repository = new Repository({
    'values/last.yaml': { dial: { file: host('named') } },
    'values/z.yaml': { dial: { file: host('beaten'), glob: host('glob') } },
    'by-name/web.yaml': { dial: { own: host('own') } },
    'base/kustomization.yaml': { resources: ['../parts/cm.yaml'] },
    'parts/cm.yaml': configMapOf('built', { db: host('built') }),
    'before/cm.yaml': configMapOf('one', { db: host('beaten') }),
    'after/cm.yaml': configMapOf('two', { db: host('after') }),
    ...chart(
      { 'templates/cm.yaml': documents(configMapOf('one', { db: host('chart') }), configMapOf('two', { db: host('beaten') })) },
      'charts/two',
      'two',
    ),
    'apps/all.yaml': [
      application('web', 'shop', { path: 'charts/app', directory: { recurse: false }, helm: { parameters, valueFiles } }),
      application('zero', 'shop', {
        path: 'base',
        helm: { parameters: [] },
        kustomize: { components: ['absent'], ignoreMissingComponents: true },
      }),
      application(
        'three',
        'shop',
        ['before', 'charts/two', 'after'].map((path) => ({ repoURL: REPO_URL, path })),
      ),
      { ...hydrated, spec: { destination: spec.destination, sourceHydrator: { drySource: spec.source } } },
    ],
  });
  const { stdout, status, said } = await repository.lint(['--releases', 'apps', '--print-names']);
  assert.is(status, 0, said);
  assert.equal(hostsIn(stdout), ['after', 'built', 'chart', 'dry', 'glob', 'named', 'own', 'string', 'web-shop']);
});

test("a generator's patterns, template, selector and flat list are as in Argo CD", async () => {
  const set = (name, generator, rest) =>
    applicationSet(name, {
      generators: [generator],
      template: { metadata: { name: rest.name }, spec: applicationSpec(name, { path: 'charts/app' }) },
      goTemplate: rest.goTemplate,
    });
  const empty = { metadata: {}, spec: { source: { repoURL: '', helm: { releaseName: 'chosen' } }, destination: {} } };
  const { statuses, status } = await new Repository({
    'teams/red/deep/app.json': '{"name": "deep", "tier": {"is.live": "yes"}}',
    'teams/red/old/app.json': '{"name": "old", "tier": {"is.live": "yes"}}',
    'teams/_blue/app.json': '{"name": "idle"}',
    'apps/sets.yaml': [
      set(
        'folders',
        { git: { repoURL: REPO_URL, directories: [{ path: 'teams/**' }] } },
        { name: '{{path.basenameNormalized}}' },
      ),
      set(
        'files',
        {
          git: { repoURL: REPO_URL, files: [{ path: 'teams/*.json' }, { path: 'teams/*old*', exclude: true }] },
          selector: { matchLabels: { 'tier.is.live': 'yes' } },
        },
        { name: '{{name}}' },
      ),
      set('override', { list: { elements: [{ name: 'unused' }], template: empty } }, { name: '{{name}}' }),
      set(
        'flat',
        { clusters: { flatList: true } },
        { name: '{{ "Of/a.Lot" | slugify 6 }}-{{ slugify 3 false "clusters" }}-{{ len .clusters }}', goTemplate: true },
      ),
    ],
  }).check('apps');
  assert.equal(
    [statuses, status],
    [checked('folders/blue', 'folders/red', 'files/deep', 'override/chosen', 'flat/of-a-clu-1'), 0],
  );
});

test('a missing values file, a plugin and another repository are no pass', async () => {
  const { statuses, reasons, status } = await new Repository({
    'apps/all.yaml': [
      application('lacking', 'shop', { path: 'charts/app', helm: { valueFiles: ['absent.yaml'] } }),
      application('plugin', 'shop', { path: 'charts/app', plugin: { name: 'mine' } }),
      application('theirs', 'shop', { repoURL: 'https://me:swordfish@git.example.com/others/tools', path: 'deploy' }),
    ],
  }).check('apps');
  assert.equal([statuses, status], [{ 'shop/lacking': 'incomplete', 'shop/plugin': 'checked' }, 2]);
  for (const words of [
    'absent.yaml does not exist',
    'plugins are not run',
    'deploy of another repository, https://git.example.com/others/tools',
  ])
    assert.match(reasons, words);
});

test.run();
