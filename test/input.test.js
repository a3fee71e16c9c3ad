import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packChart } from '../src/tools/archive.ts';
import {
  chart,
  chartWorkspace,
  configMap,
  DOMAIN,
  expectMarked,
  FAULTY,
  HARD,
  metadata,
  pod,
  SOFT,
  SOUND,
} from './support/charts.js';
import { LINTER, Workspace } from './support/workspace.js';

const FAULT = 'error hardcoded-cluster-domain chart/templates/cm.yaml:5';
const ENDLESS = '{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}';
const archiveOf = (files) =>
  packChart(Object.entries({ 'Chart.yaml': metadata('app'), ...files }).map(([name, text]) => [name, Buffer.from(text)]));

/** Files, arguments, and what the message must say. */
const REFUSED = {
  'a path that is not there': [{}, ['nowhere/'], 'nowhere/ does not exist'],
  'a folder without charts': [{ 'docs/a.md': '' }, ['docs'], 'No Chart.yaml'],
  'a misspelt flag': [{}, ['--formt', 'json'], '--format'],
  'a missing values file': [chart(SOUND), ['chart', '-f', 'absent.yaml'], 'absent.yaml'],
  'a glob that matches nothing': [chart(SOUND), ['chart', '--values-set', 'envs/*.yaml'], 'matches no file'],
  'a --set without a value': [chart(SOUND), ['chart', '--set', 'oops'], 'KEY=VALUE'],
  'broken values': [chart({ 'values.yaml': 'a: [1\nb: 2' }), ['chart'], 'chart/values.yaml is not valid YAML'],
  'values that are a list': [chart({ 'values.yaml': '- a' }), ['chart'], 'must be a map'],
  'a broken template': [chart({ ...FAULTY, 'templates/bad.yaml': '\n{{ if }}' }), ['chart'], 'chart/templates/bad.yaml:2'],
  'a failure that quotes a literal': [
    chart({ 'templates/a.yaml': '{{ fail "no a.b.svc.cluster.local" }}' }),
    ['chart'],
    'no a.b.svc.cluster.local',
  ],
  'a missing dependency': [
    chart({ 'Chart.yaml': metadata('app', 'dependencies: [{name: db, version: 1.0.0, repository: "@a"}]') }),
    ['chart'],
    /helm dependency build.*--dependency-update.*--skip-missing-dependencies/,
  ],
  'a dependency on itself': [
    chart({ 'Chart.yaml': metadata('app', 'dependencies: [{name: app, version: 0.1.0, repository: "file://."}]') }),
    ['chart'],
    'depends on itself',
  ],
  'a damaged archive': [{ 'a.tgz': archiveOf(SOUND).subarray(0, 700) }, ['a.tgz'], 'a.tgz is not a whole'],
  'an archive that points outside': [{ 'a.tgz': archiveOf({ '../../escaped': 'x' }) }, ['a.tgz'], 'points outside the chart'],
  'an archive that unpacks too large': [{ 'a.tgz': gzipSync(Buffer.alloc(101 << 20)) }, ['a.tgz'], 'limit of 100 MiB'],
  'aliases that unfold without end': [
    chart({
      'values.yaml': `k0: &k0 [a]\n${Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]\n`).join('')}`,
    }),
    ['chart'],
    'fewer aliases',
  ],
  'output past the limit': [chart({ 'templates/a.yaml': 'a: {{ repeat 135000000 "a" }}' }), ['chart'], 'limit of 128 MiB'],
  'a render that does not end': [chart({ 'templates/a.yaml': ENDLESS }), ['chart', '--timeout', '1'], '--timeout'],
};

for (const [name, [files, args, message]] of Object.entries(REFUSED)) {
  test(`${name} gets exit 2 and a clear message`, async () => {
    const workspace = new Workspace(files);
    const before = workspace.snapshot();
    const { status, said } = await workspace.lint(args);
    assert.is(status, 2, said);
    assert.match(said, message);
    assert.not.match(said, /^\s+at .*:\d+:\d+|helm-lint-dns-|clq[a-z]{4}|No findings/m);
    assert.equal([workspace.snapshot(), readdirSync(workspace.temp)], [before, []]);
  });
}

test('no Helm gets exit 2', async () => {
  const { status, stderr } = await chartWorkspace(SOUND).lint(['chart'], { env: { HELM_BIN: 'no-such-helm' } });
  assert.is(status, 2);
  assert.match(stderr, 'Install Helm');
});

test('a broken set or chart does not hide the rest', async () => {
  const workspace = new Workspace({
    ...chart({ ...FAULTY, 'ci/bad-values.yaml': 'a: [' }),
    ...chart({ 'Chart.yaml': 'name: [' }, 'broken'),
    ...chart({ 'Chart.yaml': metadata('lib', 'type: library') }, 'lib'),
  });
  const { status, charts, lines } = await workspace.report(['.']);
  assert.equal([status, charts.map((each) => each.status), lines], [2, ['failed', 'incomplete', 'skipped'], [FAULT]]);
});

test('files as people save them give the same findings', async () => {
  const forms = {
    crlf: (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
    unicode: (text) => text.replace('{name: app}', '{name: app} # Zoë 日本'),
    documents: (text) => `---\n${text}`.replace('---\napiVersion: v1\nkind', 'apiVersion: v1\nkind'),
  };
  for (const [name, save] of Object.entries(forms)) {
    assert.equal(
      (await chartWorkspace(Object.fromEntries(Object.entries(FAULTY).map(([file, text]) => [file, save(text)]))).report()).lines,
      [FAULT],
      name,
    );
  }
  assert.equal((await chartWorkspace({ ...FAULTY, 'values.yaml': Buffer.from(`\ufeff${DOMAIN}`, 'utf16le') }).report()).lines, [
    FAULT,
  ]);
});

test('YAML that only Helm accepts is read by Helm', async () => {
  await expectMarked({
    'values.yaml': `${DOMAIN}a: 1\na: 2\nlist: ["one,\ntwo"]\nbase: &base {on: yes}\npod: {<<: *base}\n`,
    'templates/pod.yaml': pod(
      'hostNetwork: false',
      'hostNetwork: yes <<< warning host-network-dns-policy',
      'containers: [{name: a, args: ["one,\ntwo"]}]',
    ),
    'templates/cm.yaml': configMap(`a: "one,\n${HARD}" <<< error hardcoded-cluster-domain`, `b: ${SOFT}`),
  });
});

test('.helmignore hides a template but not a ci file, and symlinks are followed', async () => {
  const workspace = new Workspace({
    ...chart({
      ...SOUND,
      '.helmignore': 'draft.yaml\nci/\n',
      'templates/draft.yaml': configMap(`a: ${HARD}`),
      'ci/.on-values.yaml': 'enabled: true',
    }),
    'shared/linked.yaml': configMap(`{{ if .Values.enabled }}a: ${HARD}{{ end }}`),
  });
  symlinkSync('../../shared/linked.yaml', workspace.path('chart/templates/linked.yaml'));
  assert.equal((await workspace.report(['chart', '--no-explore'])).lines, [
    'error hardcoded-cluster-domain chart/templates/linked.yaml:5',
  ]);
  symlinkSync('..', workspace.path('chart/templates/loop'));
  assert.match((await workspace.lint()).stdout, 'Remove the loop');
});

test('archives, packaged dependencies and file:// siblings keep their own paths', async () => {
  const workspace = new Workspace({
    'a b.tgz': archiveOf(FAULTY),
    ...chart({
      'Chart.yaml': 'name: top\nversion: 0.1.0\n',
      'requirements.yaml': 'dependencies: [{name: lib, version: 0.1.0, repository: "file://../lib"}]',
      'charts/app-0.1.0.tgz': archiveOf(FAULTY),
      'templates/a.yaml': configMap('a: {{ include "host" . }}'),
    }),
    ...chart(
      { 'Chart.yaml': metadata('lib', 'type: library'), 'templates/_host.tpl': `{{ define "host" }}${HARD}{{ end }}` },
      'lib',
    ),
  });
  const { lines, findings } = await workspace.report(['a b.tgz', 'chart']);
  assert.equal(lines, [
    'error hardcoded-cluster-domain a b.tgz/templates/cm.yaml:5',
    'warning hardcoded-cluster-domain chart/charts/app-0.1.0.tgz/templates/cm.yaml:5',
    'error hardcoded-cluster-domain lib/templates/_host.tpl:1',
  ]);
  assert.equal(
    findings.map(({ archive }) => archive),
    ['a b.tgz', 'chart/charts/app-0.1.0.tgz', null],
  );
});

for (const [what, version] of Object.entries({ 'the same version': '0.1.0', 'a stale version': '0.0.9' })) {
  test(`a subchart's folder beside an archive of ${what} is judged once`, async () => {
    const files = { ...FAULTY, 'Chart.yaml': metadata('app') };
    const workspace = new Workspace({
      ...chart({
        'Chart.yaml': metadata('top', 'dependencies: [{name: app, version: 0.1.0}]'),
        [`charts/app-${version}.tgz`]: archiveOf({ ...files, 'Chart.yaml': metadata('app').replace('0.1.0', version) }),
      }),
      ...chart(files, 'chart/charts/app'),
    });
    assert.equal((await workspace.report()).lines, ['error hardcoded-cluster-domain chart/charts/app/templates/cm.yaml:5']);
  });
}

test('a dependency that is left out on request is said, and does not fail the run', async () => {
  const workspace = chartWorkspace({
    ...SOUND,
    'Chart.yaml': metadata('app', 'dependencies: [{name: db, version: 1.0.0, repository: "@a"}]'),
  });
  const { status, charts } = await workspace.report(['chart', '--skip-missing-dependencies']);
  assert.equal([status, charts[0].status], [0, 'incomplete']);
  assert.match(charts[0].problems[0].message, 'db');
});

test('the flags of Helm mean what they mean there', async () => {
  const condition =
    'and .Values.file .Values.stdin (eq .Values.text "1") .Values.json.a (eq .Release.Name "mine") (eq .Release.Namespace "there") (.Capabilities.APIVersions.Has "a/v1") (eq .Capabilities.KubeVersion.Minor "24")';
  const workspace = new Workspace({
    ...chart({
      'Chart.yaml': metadata('app', 'kubeVersion: ">=1.20.0-0 <1.25.0-0"'),
      'values.yaml': DOMAIN,
      'templates/cm.yaml': configMap(`{{ if ${condition} }}a: ${HARD}{{ end }}`, `b: ${SOFT}`),
    }),
    'a,b.yaml': 'file: true',
  });
  const args = [
    'chart',
    '--no-explore',
    '-f',
    '"a,b.yaml"',
    '-f',
    '-',
    '--set-string',
    'text=1',
    '--set-json',
    'json={"a":1}',
    '--release-name',
    'mine',
    '-a',
    'a/v1',
  ];
  assert.equal((await workspace.report(args, { input: 'stdin: true', env: { HELM_NAMESPACE: 'there' } })).lines, [FAULT]);
});

test('secrets stay out of every output', async () => {
  const workspace = chartWorkspace({
    'values.yaml': `${DOMAIN}url: pg://app:in-the-url@db.a.svc.cluster.local/app\n`,
    'ci/bad-values.yaml': 'bad: true',
    'templates/cm.yaml': configMap(
      'a: {{ .Values.url }}',
      `b: ${SOFT}`,
      '{{ if .Values.bad }}{{ fail (print "bad token " .Values.token) }}{{ end }}',
    ),
    'templates/secret.yaml': `kind: Secret\nmetadata: {name: a}\nstringData:\n  dsn: password=in-the-secret host=${HARD}\n  token: {{ .Values.token }}\n`,
  });
  for (const flags of [['--verbose'], ['--format', 'json'], ['--print-subjects']]) {
    const { said } = await workspace.lint(['chart', '--set', 'token=from-the-flag', ...flags]);
    assert.not.match(
      said,
      flags[0] === '--print-subjects' ? /in-the-secret|from-the-flag/ : /in-the-url|in-the-secret|from-the-flag/,
    );
    assert.match(said, 'cluster.local');
  }
});

test('an interrupt ends Helm and removes the scratch folder', async () => {
  const workspace = chartWorkspace({ 'templates/a.yaml': ENDLESS });
  const { child, done } = workspace.start(process.execPath, [LINTER, 'chart']);
  const helmProcesses = async () =>
    (await workspace.run('ps', ['-A', '-ww', '-o', 'args='])).stdout.split('\n').filter((line) => line.includes(workspace.temp));
  while (child.exitCode === null && !(await helmProcesses()).length) await sleep(50);
  child.kill('SIGINT');
  await done;
  assert.is(child.signalCode, 'SIGINT');
  for (let tries = 0; tries < 100 && (await helmProcesses()).length; tries++) await sleep(50);
  assert.equal([await helmProcesses(), existsSync(workspace.temp) && readdirSync(workspace.temp)], [[], []]);
});

test.run();
