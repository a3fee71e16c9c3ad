import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chartWorkspace, configMap, pod, service } from './support/charts.js';
import { fluxKustomization, helmRelease, MINE, Repository, secretOf, testWithKustomize } from './support/gitops.js';

const READER = pod('containers: [{name: app, image: app, envFrom: [{configMapRef: {name: app}}]}]');
const rowsOf = ({ stdout }) =>
  JSON.parse(stdout).map(({ state, from, name, file, line }) => `${state} ${from} ${name} ${file}:${line}`);

test('--print-names shows which workload dials what and where, and marks what a finding reports', async () => {
  const workspace = chartWorkspace({
    'templates/service.yaml': service('{{ .Release.Name }}-db'),
    'templates/pod.yaml': READER,
    'templates/cm.yaml': configMap(
      'a: pg://{{ .Release.Name }}-db',
      'b: pg://app-db',
      'c: http://vault.tools.svc',
      'd: https://example.com',
    ),
  });
  const [table, graph, json] = await Promise.all(
    [[], ['mermaid'], ['json']].map((format) => workspace.lint(['chart', '--print-names', ...format])),
  );
  const { findings } = await workspace.report();
  assert.equal(rowsOf(json), [
    'broken Pod/app app-db chart/templates/cm.yaml:6',
    'answered Pod/app myrelease-db chart/templates/cm.yaml:5',
    'unknown Pod/app vault.tools.svc chart/templates/cm.yaml:7',
  ]);
  const [{ via, findings: marked }] = JSON.parse(json.stdout);
  assert.equal([via, marked], ['ConfigMap/app', findings.map(({ rule, severity }) => ({ rule, severity }))]);
  assert.is(table.status, 0);
  assert.match(table.stdout, /^! +Pod\/app +app-db +nothing.* templates\/cm\.yaml:6 +warning [\w-]+$/m);
  assert.match(table.stdout, /^ +Pod\/app +myrelease-db +Service\/myrelease-db +templates\/cm\.yaml:5$/m);
  for (const words of [/^flowchart LR\n/, '--x|"app-db"|', 'linkStyle 0 stroke:red']) assert.match(graph.stdout, words);

  workspace.write({ '.helm-lint-dns.yaml': `rules: {${findings[0].rule}: "off"}\n` });
  assert.not.match((await workspace.lint(['chart', '--print-names'])).stdout, '!');
});

test("among manifests, a name under another domain than the cluster's is broken", async () => {
  const workspace = new Repository({
    'all.yaml': [configMap('a: db.default.svc.cluster.local:80', 'b: http://db'), service('db'), READER].join('---\n'),
  });
  assert.equal(rowsOf(await workspace.lint(['all.yaml', ...MINE, '--print-names', 'json'])), [
    'answered Pod/app db all.yaml:6',
    'broken Pod/app db.default.svc.cluster.local all.yaml:5',
  ]);
});

testWithKustomize("across releases, a name stands at its line in git, and a Secret's is not shown", async () => {
  const repository = new Repository({
    'cluster/apps.yaml': [
      fluxKustomization('apps', 'apps', { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] } }),
      secretOf('flux-system/vars', { HIDDEN: 'zq7x' }),
    ],
    'apps/db.yaml': helmRelease('data/db'),
    'apps/web.yaml': helmRelease('shop/web', {
      values: { dial: { a: 'http://db.data.svc', b: 'http://db.shop.svc', c: 'http://${HIDDEN}.far.svc' } },
    }),
    'apps/plain.yaml': configMap('a: http://${HIDDEN}.far.svc'),
  });
  const listed = await repository.lint(['--releases', 'cluster', '--print-names', 'json']);
  const lineOf = (text) =>
    repository
      .read('apps/web.yaml')
      .split('\n')
      .findIndex((line) => line.includes(text)) + 1;
  assert.equal(
    rowsOf(listed).filter((row) => !row.includes('***')),
    [
      `answered Pod/web db.data.svc apps/web.yaml:${lineOf('db.data')}`,
      `broken Pod/web db.shop.svc apps/web.yaml:${lineOf('db.shop')}`,
    ],
  );
  assert.not.match(listed.said, 'zq7x');
});

test.run();
