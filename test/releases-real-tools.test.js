import { tmpdir } from 'node:os';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart } from './support/charts.js';
import { configMapOf, documents, HELMFILE, hostsIn, KUSTOMIZE, MINE, Repository, testWithKustomize } from './support/gitops.js';
import { pathWith } from '../scripts/lib/tools.js';
import { HELM } from './support/workspace.js';

const host = (name) => `${name}.data.svc.cluster.local`;

/** Prints each value under `dial`, and a host that tells the release's name and namespace. */
const ECHO = {
  'values.yaml': { dial: { kept: host('default'), lost: host('lost-default') } },
  'templates/cm.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  self: {{ .Release.Name }}-in-{{ .Release.Namespace }}.data.svc.cluster.local
  {{- range $key, $value := .Values.dial }}
  {{ $key }}: {{ $value }}
  {{- end }}
`,
};

/** The hosts that the plugin takes to be installed. */
async function hostsSeen(repository, entry, options) {
  const { stdout, status, said } = await repository.lint(['--releases', entry, '--offline', '--print-names'], options);
  assert.is(status, 0, said);
  return hostsIn(stdout);
}

testWithKustomize('helmCharts give the names that "kustomize build --enable-helm" gives', async () => {
  const replace = (name, key) => ({
    target: { kind: 'ConfigMap', name },
    patch: JSON.stringify([{ op: 'replace', path: `/data/${key}`, value: host(`patched-${key}`) }]),
  });
  const repository = new Repository({
    ...chart(ECHO, 'base/charts/echo', 'echo'),
    ...chart(ECHO, 'top/pulled/echo-0.1.0/echo', 'echo'),
    'base/kustomization.yaml': { helmCharts: [{ name: 'echo', releaseName: 'shared', valuesInline: { dial: { lost: null } } }] },
    'red/kustomization.yaml': { namespace: 'red', namePrefix: 'red-', resources: ['../base'] },
    'blue/kustomization.yaml': { namespace: 'blue', namePrefix: 'blue-', resources: ['../base'] },
    'mend/kustomization.yaml': {
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      patches: [replace('merged', 'kept')],
    },
    'top/more.yaml': { dial: { more: host('more') } },
    'top/kustomization.yaml': {
      resources: ['../red', '../blue'],
      components: ['../mend'],
      helmGlobals: { chartHome: 'pulled' },
      helmCharts: [
        {
          name: 'echo',
          repo: 'oci://127.0.0.1:1/unused',
          version: '0.1.0',
          nameTemplate: 'merged',
          valuesMerge: 'merge',
          valuesInline: { dial: { lost: host('beaten'), added: host('added'), more: host('beaten-too') } },
          additionalValuesFiles: ['more.yaml'],
        },
      ],
    },
  });
  const real = await repository.run(KUSTOMIZE, ['build', '--enable-helm', '--helm-command', HELM, 'top']);
  assert.is(real.status, 0, real.said);
  assert.ok(hostsIn(real.stdout).includes('shared-in-blue') && !hostsIn(real.stdout).includes('beaten'), real.stdout);
  assert.equal(await hostsSeen(repository, 'top'), hostsIn(real.stdout));
  const { shown } = await repository.check('top', [...MINE, '--offline']);
  for (const line of [`top/kustomization.yaml added: ${host('added')}`, `top/more.yaml more: ${host('more')}`])
    assert.ok(shown.includes(line), shown.join('\n'));
});

(HELMFILE && KUSTOMIZE ? test : test.skip)('a helmfile gives the names that "helmfile template" gives', async () => {
  const repository = new Repository({
    ...chart(ECHO, 'charts/echo', 'echo'),
    ...chart(
      { 'values.yaml': { db: 'none' }, 'templates/cm.yaml': documents(configMapOf('sub', { db: '{{ .Values.db }}' })) },
      'charts/sub',
      'sub',
    ),
    'raw/cm.yaml': configMapOf('raw', { db: host('raw') }),
    'patch.yaml': configMapOf('patched', { lost: host('from-a-file') }),
    'helmfile.yaml': {
      helmDefaults: { args: [`--set dial.args=${host('args')}`] },
      releases: [
        {
          name: 'plain',
          namespace: 'shop',
          chart: './charts/echo',
          set: [
            { name: 'dial.kept' },
            { name: 'dial.args', value: host('beaten') },
            { name: 'dial.lost', value: host('beaten-too') },
          ],
          setString: [{ name: 'dial.lost', value: host('string') }],
        },
        {
          name: 'patched',
          chart: './charts/echo',
          values: [{ extra: { db: host('aliased') } }],
          dependencies: [{ chart: './charts/sub', version: '0.1.0', alias: 'extra' }],
          strategicMergePatches: ['patch.yaml'],
          transformers: [
            {
              apiVersion: 'builtin',
              kind: 'PatchTransformer',
              metadata: { name: 'mine' },
              target: { name: 'patched' },
              patch: JSON.stringify([{ op: 'add', path: '/data/more', value: host('transformed') }]),
            },
          ],
        },
        { name: 'raw', namespace: 'shop', chart: './raw' },
        { name: 'off', chart: './charts/echo', installed: false },
      ],
    },
  });
  Object.assign(repository.env, {
    PATH: pathWith(HELM, HELMFILE, KUSTOMIZE),
    HELMFILE_UPGRADE_NOTICE_DISABLED: '1',
    HELMFILE_CACHE_HOME: repository.temp,
  });
  // Helmfile splits a temporary path at its spaces.
  const helmfile = (...args) => repository.run(HELMFILE, args, { env: { TMPDIR: tmpdir() } });
  const real = await helmfile('template');
  assert.is(real.status, 0, real.said);
  const expected = hostsIn(real.stdout);
  assert.ok(
    ['aliased', 'args', 'from-a-file', 'raw', 'transformed'].every((name) => expected.includes(name)),
    real.stdout,
  );
  const built = await helmfile('build', '--embed-values');
  assert.equal(await hostsSeen(repository, '-', { input: built.stdout }), expected);
});

test.run();
