import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart, configMap, DOMAIN, FAULTY, HARD, metadata, pod, service, SOFT, SOUND, withArgs } from './support/charts.js';
import { packageInto } from './support/repository.js';
import { Workspace } from './support/workspace.js';

const NEW = ['--new-since', 'main'];
const literal = (name) => `${name}.{{ .Release.Namespace }}.svc.cluster.local`;
const dependingOn = (name, version, repository) =>
  metadata('app', `dependencies: [{name: ${name}, version: "${version}", repository: "${repository}"}]\n`);

/** A repository with these files on main, and a branch to work on. */
function branchedFrom(files, prepare = () => {}) {
  const workspace = new Workspace(files);
  prepare(workspace);
  workspace.commitAll();
  workspace.git('checkout', '--quiet', '-b', 'work');
  return workspace;
}

test('a moved file or chart and a reworded line are old; a repeat, a worse level and a new chart are new', async () => {
  const workspace = branchedFrom({
    ...chart(
      { 'values.yaml': DOMAIN, 'templates/cm.yaml': configMap(`a: ${HARD}`, `b: ${SOFT}`, `gone: ${literal('gone')}`) },
      'charts/a',
      'a',
    ),
    ...chart(FAULTY, 'charts/moves', 'moves'),
    ...chart(FAULTY, 'charts/untouched', 'untouched'),
    ...chart(FAULTY, 'charts/worse', 'worse'),
    'charts/worse/.helm-lint-dns.yaml': 'rules: {hardcoded-cluster-domain: warning}',
  });
  rmSync(workspace.path('charts/a/templates/cm.yaml'));
  workspace.write({
    'charts/a/templates/moved.yaml': configMap(`again: ${HARD}`, `a: "${HARD.replace('.Release', '$.Release')}"`, `b: ${SOFT}`),
  });
  workspace.git('add', '--all');
  workspace.git('commit', '--quiet', '--message=Move a file');
  renameSync(workspace.path('charts/moves'), workspace.path('charts/moved'));
  rmSync(workspace.path('charts/worse/.helm-lint-dns.yaml'));
  workspace.write(chart(FAULTY, 'charts/new', 'new'));
  // Git would write this to the index at the first chance.
  utimesSync(workspace.path('charts/untouched/values.yaml'), 1, 1);

  const before = workspace.snapshot();
  // As in a hook.
  const env = { GIT_INDEX_FILE: workspace.path('.git/index') };
  const report = await workspace.report(['.', ...NEW], { cwd: 'charts', env });
  assert.equal(report.lines, [
    'error hardcoded-cluster-domain a/templates/moved.yaml:5',
    'error hardcoded-cluster-domain new/templates/cm.yaml:5',
    'error hardcoded-cluster-domain worse/templates/cm.yaml:5',
  ]);
  assert.equal([report.status, report.newSince], [1, { ref: 'main', old: 2, mended: 1, uncompared: [] }]);
  assert.equal(workspace.snapshot(), before);
});

test('of two alike lines in resources that exclude each other, the added one is new', async () => {
  const mode = (condition, line) => `{{- if ${condition} }}\n${configMap(line)}{{- end }}\n`;
  const workspace = branchedFrom(
    chart({
      'values.yaml': `${DOMAIN}\nsingle: true\n`,
      'templates/always.yaml': pod(withArgs(SOFT)),
      'templates/many.yaml': mode('not .Values.single', `a: ${SOFT}`),
      'templates/single.yaml': mode('.Values.single', `a: ${HARD}`),
    }),
  );
  workspace.write({ 'chart/templates/many.yaml': mode('not .Values.single', `a: ${HARD}`) });
  const { lines } = await workspace.report(NEW);
  assert.equal(lines, ['error hardcoded-cluster-domain chart/templates/many.yaml:6']);
});

test('a name that one more override breaks is new, and one that fewer break is old', async () => {
  const written = '{{ .Release.Name }}-api';
  const named = (...keys) =>
    service(`{{ ${keys.map((key) => `.Values.${key}`).join(' | default ')} | default (printf "%s-api" .Release.Name) }}`);
  const [one, two] = [named('fullnameOverride'), named('api.nameOverride', 'fullnameOverride')];
  const reportAfter = async (before, after) => {
    const workspace = branchedFrom(
      chart({
        'values.yaml': 'fullnameOverride: ""\napi: {nameOverride: ""}\n',
        'templates/api.yaml': before,
        'templates/web.yaml': pod(withArgs(`--api=http://${written}:80`)),
      }),
    );
    workspace.write({ 'chart/templates/api.yaml': after });
    return workspace.report(NEW);
  };
  const { lines, findings } = await reportAfter(one, two);
  assert.equal(lines, ['warning dangling-service-name chart/templates/web.yaml:5']);
  assert.match(findings[0].message, 'At main, it did not break with api.nameOverride=renamed.');
  assert.equal((await reportAfter(two, one)).lines, []);
  assert.equal((await reportAfter(one, `# The API.\n${one}`)).lines, []);
});

test('a name that loses its Service is reported with the change, and one that never had any is not', async () => {
  const workspace = branchedFrom(
    chart({
      'templates/db.yaml': service('database'),
      'templates/web.yaml': pod(withArgs('--db=http://database:80', '--mail=http://mailer:80')),
    }),
  );
  workspace.write({ 'chart/templates/db.yaml': service('postgres') });
  const { findings } = await workspace.report(NEW);
  assert.equal(
    findings.map(({ rule, file, line }) => [rule, file, line]),
    [['absent-service', 'chart/templates/web.yaml', 5]],
  );
  assert.match(findings[0].message, /database.*chart\/templates\/db\.yaml:4 made that Service/);
  assert.is.not(findings[0].severity, 'note');
});

test("the base has its own values sets, symlinks' targets, submodules and former dependencies", async () => {
  const library = new Workspace(chart({ 'templates/_host.tpl': `{{ define "host" }}${literal('lib')}{{ end }}` }, '.', 'lib'));
  library.commitAll();
  const workspace = branchedFrom(
    {
      ...chart({
        'Chart.yaml': metadata(
          'app',
          'dependencies: [{name: lib, version: 0.1.0, repository: "file://../lib"}, {name: old, version: 0.1.0, repository: "file://../far/old"}]',
        ),
        'values.yaml': DOMAIN,
        'templates/cm.yaml': configMap('a: {{ include "host" . }}', 'b: {{ include "shared" . }}'),
        'templates/pod.yaml': pod('dnsPolicy: {{ .Values.policy | default "ClusterFirst" }}'),
      }),
      ...chart({}, 'far/old', 'old'),
      '_shared.tpl': `{{ define "shared" }}${HARD}{{ end }}`,
      'prod.yaml': 'policy: ClusterFirst',
    },
    (own) => {
      symlinkSync('../../_shared.tpl', own.path('chart/templates/_shared.tpl'));
      own.git('init', '--quiet', '--initial-branch=main');
      own.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'lib');
    },
  );
  workspace.write({
    'chart/Chart.yaml': dependingOn('lib', '0.1.0', 'file://../lib'),
    'lib/templates/_host.tpl': `{{ define "host" }}${literal('lib')},\n    ${literal('other')}{{ end }}`,
    'prod.yaml': 'policy: Nowhere',
  });
  const { lines, newSince } = await workspace.report(['chart', '--values-set', 'prod.yaml', ...NEW]);
  assert.equal(lines, ['error hardcoded-cluster-domain lib/templates/_host.tpl:2', 'error invalid-dns-config prod.yaml:1']);
  assert.equal(newSince.uncompared, []);
});

test('a built dependency serves the base only while it has the version of the base', async () => {
  const workspace = branchedFrom({
    ...chart({ 'Chart.yaml': dependingOn('db', '0.1.0', 'oci://registry.invalid/charts') }),
    '.gitignore': 'charts/\n',
  });
  const db = (version) => ({ ...FAULTY, 'Chart.yaml': metadata('db').replace('0.1.0', version) });
  await packageInto(workspace, 'chart/charts', [db('0.1.0')]);
  workspace.write({ 'chart/values.yaml': 'a: 1' });
  const same = await workspace.report(NEW);
  assert.equal([same.lines, same.newSince.uncompared], [[], []]);

  rmSync(workspace.path('chart/charts'), { recursive: true });
  await packageInto(workspace, 'chart/charts', [db('0.2.0')]);
  workspace.write({ 'chart/Chart.yaml': dependingOn('db', '0.2.0', 'oci://registry.invalid/charts') });
  const bumped = await workspace.report(NEW);
  assert.ok(bumped.lines.some((line) => line.includes('db-0.2.0.tgz')));
  assert.match(bumped.newSince.uncompared[0], '--dependency-build');
});

test('a base that does not render, or is not in git, hides nothing and is named', async () => {
  const workspace = branchedFrom({
    ...chart({ ...FAULTY, 'templates/bad.yaml': '{{' }),
    ...chart(FAULTY, 'built', 'built'),
    '.gitignore': 'built',
  });
  rmSync(workspace.path('chart/templates/bad.yaml'));
  const { status, said } = await workspace.lint(NEW);
  assert.is(status, 1);
  assert.match(said, '2 errors');
  assert.match(said, /merge base, chart could not be checked[^]*chart\/templates\/bad\.yaml/);
  assert.match(said, /merge base, built could not be checked[^]*not kept in this git repository/);
});

test('a shallow clone gets the next step', async () => {
  const origin = branchedFrom(chart(SOUND));
  origin.git('commit', '--quiet', '--allow-empty', '--message=Work');
  const clone = new Workspace();
  clone.git('clone', '--quiet', '--depth=1', '--no-single-branch', `file://${origin.root}`, '.');
  const { status, stderr } = await clone.lint(['--new-since', 'origin/main']);
  assert.is(status, 2);
  assert.match(stderr, /shallow.*fetch-depth: 0/);
});

test('among releases, one that is removed takes its Service from the others, and one that moves is not new', async () => {
  const application = (name) =>
    `apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: ${name}, namespace: argocd}\nspec:\n` +
    `  source: {repoURL: "https://git.invalid/ops.git", path: charts/${name}}\n` +
    `  destination: {server: "https://kubernetes.default.svc", namespace: ${name}}\n`;
  const workspace = branchedFrom({
    ...chart({ 'templates/db.yaml': service('postgres') }, 'charts/data', 'data'),
    ...chart({ 'templates/web.yaml': pod(withArgs('--db=postgres.data.svc:80'), 'dnsPolicy: Nowhere') }, 'charts/shop', 'shop'),
    'apps/data.yaml': application('data'),
    'apps/shop.yaml': application('shop'),
  });
  workspace.git('remote', 'add', 'origin', 'https://git.invalid/ops.git');
  mkdirSync(workspace.path('old'));
  renameSync(workspace.path('apps/shop.yaml'), workspace.path('apps/store.yaml'));
  renameSync(workspace.path('apps/data.yaml'), workspace.path('old/data.yaml'));
  const index = readFileSync(workspace.path('.git/index'));
  const { findings, newSince } = await workspace.report(['--releases', 'apps', ...NEW]);
  assert.equal(
    findings.map(({ rule, file }) => [rule, file]),
    [['absent-service', 'charts/shop/templates/web.yaml']],
  );
  assert.match(findings[0].message, 'the change to apps/data.yaml takes it away');
  assert.equal([newSince.old, newSince.uncompared], [1, []]);
  assert.equal(readFileSync(workspace.path('.git/index')), index);
});

test('a new reference to a Service that can be switched off blames no change for taking it away', async () => {
  const workspace = branchedFrom(
    chart({
      'values.yaml': 'console: {enabled: true}',
      'templates/service.yaml': `{{- if .Values.console.enabled }}\n${service('web-console')}{{- end }}\n`,
    }),
  );
  workspace.write({ 'chart/templates/pod.yaml': pod(withArgs('--url=http://web-console:80')) });
  const { findings } = await workspace.report(['chart', ...NEW]);
  assert.is(findings.length, 1);
  assert.match(findings[0].message, 'console.enabled=false');
  assert.not.match(findings[0].message, 'takes it away');
});

test.run();
