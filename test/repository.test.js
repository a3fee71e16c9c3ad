import { chmodSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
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
import { Workspace } from './support/workspace.js';

const CONFIG = '.helm-lint-dns.yaml';
const paths = async (workspace, args, options) => (await workspace.report(args, options)).charts.map(({ path }) => path);
const several = (...folders) => Object.assign({}, ...folders.map((folder) => chart(SOUND, folder)));

test('a search takes each chart once, and skips subcharts, hidden folders and node_modules', async () => {
  const workspace = new Workspace(several('a', 'a/charts/sub', 'team/b', '.hidden/c', 'node_modules/d'));
  assert.equal(await paths(workspace, ['.', 'a', './team/b/']), ['a', 'team/b']);
});

test('no path follows ct.yaml, wherever ct looks for it', async () => {
  const workspace = new Workspace({
    ...several('helm/a', 'helm/old', 'examples/b'),
    '.ct/ct.yml': 'chart-dirs: [helm]\nexcluded-charts: old\n',
  });
  assert.equal(await paths(workspace, []), ['helm/a']);
  assert.equal(await paths(workspace, [], { env: { CT_CHARTS: 'examples/b' } }), ['examples/b']);
  assert.equal(await paths(workspace, [], { env: { CT_CONFIG_DIR: 'none', CT_CHART_DIRS: 'examples' } }), ['examples/b']);
  const misspelt = await workspace.lint([], { env: { CT_CHART_DIRS: 'helm,exampels' } });
  assert.is(misspelt.status, 2);
  assert.match(misspelt.stderr, /exampels.*CT_CHART_DIRS/);
});

test("ct's helm-lint-extra-args go with each ci file, and do not stop exploring", async () => {
  const files = {
    'values.yaml': `${DOMAIN}extra: false`,
    'templates/cm.yaml': configMap(
      'site: {{ .Values.site.host }}{{ .Values.zone.name }}',
      `b: ${SOFT}`,
      `{{ if .Values.extra }}a: ${HARD}{{ end }}`,
    ),
  };
  const workspace = new Workspace({
    ...chart({ ...files, 'ci/two-values.yaml': 'replicas: 2' }, 'charts/a'),
    ...chart(files, 'charts/b'),
    'ct.yaml': 'Helm-Lint-Extra-Args: --strict --set site.host=example.com,extra=false -f=zone.yaml --quiet',
    'zone.yaml': 'zone: {name: a}',
  });
  const { status, lines } = await workspace.report(['charts/a', 'charts/b']);
  assert.equal(
    [status, lines],
    [1, [...'ab'].map((name) => `error hardcoded-cluster-domain charts/${name}/templates/cm.yaml:7`)],
  );
});

test('--changed-since takes the charts that differ, and those that depend on them', async () => {
  const dependent = (name, on) =>
    chart({ 'Chart.yaml': metadata(name, `dependencies: [{name: ${on}, version: 0.1.0, repository: "file://../${on}"}]`) }, name);
  const workspace = new Workspace({
    ...chart(SOUND, 'base', 'base'),
    ...dependent('middle', 'base'),
    ...dependent('top', 'middle'),
    ...several('base-two', 'upstream'),
  });
  workspace.commitAll();
  workspace.git('branch', 'topic');
  workspace.write({ 'upstream/values.yaml': `${DOMAIN}a: 1\n` });
  workspace.git('commit', '--quiet', '--all', '--message=Change main');
  workspace.git('checkout', '--quiet', 'topic');
  const unchanged = await workspace.report(['--changed-since', 'main']);
  assert.equal([unchanged.status, unchanged.charts], [0, []]);
  workspace.write({ 'base/values.yaml': `${DOMAIN}b: 1\n`, ...several('new') });
  assert.equal(await paths(workspace, ['--changed-since', 'main']), ['base', 'middle', 'new', 'top']);
  assert.match((await workspace.lint(['--changed-since', 'absent'])).stderr, 'fetch the history');
});

test('--changed-since takes a chart when anything that it reads has changed, and gives the reason when git refuses', async () => {
  const workspace = new Workspace({
    ...several('a/chart', 'b/chart', 'linked', 'plain', 'shelf/user'),
    ...chart(
      { 'Chart.yaml': metadata('user', 'dependencies: [{name: common, version: 0.1.x, repository: "oci://registry.invalid"}]') },
      'shelf/user',
    ),
    ...chart({ 'Chart.yaml': metadata('common', 'type: library') }, 'shelf/common'),
    [`a/${CONFIG}`]: 'valuesSets: {all: "envs/*.yaml"}',
    'a/envs/one.yaml': '',
    'a/envs/two.yaml': '',
    [`b/${CONFIG}`]: 'namespace: there',
    'shared/real/_name.tpl': '',
    'README.md': '',
  });
  symlinkSync('real', workspace.path('shared/current'));
  symlinkSync('../../shared/current/_name.tpl', workspace.path('linked/templates/_name.tpl'));
  workspace.commitAll();
  const selected = () => paths(workspace, ['--changed-since', 'main', '--no-explore']);
  workspace.write({ 'README.md': 'new', 'a/envs/notes.txt': '' });
  assert.equal(await selected(), []);

  workspace.write({ 'shared/real/_name.tpl': ' ', 'shelf/common/Chart.yaml': metadata('common').replace('0.1.0', '1.0.0') });
  for (const name of ['a/envs/two.yaml', `b/${CONFIG}`]) rmSync(workspace.path(name));
  assert.equal(await selected(), ['a/chart', 'b/chart', 'linked', 'shelf/common', 'shelf/user']);

  workspace.write({ '.git/config': '[broken' });
  assert.match((await workspace.lint(['--changed-since', 'main'])).stderr, /git says: .*config/);
});

test('shards part the charts, and a new chart moves no other', async () => {
  const names = [...'abcdefgh'];
  const workspace = new Workspace(several(...names));
  const shards = () => Promise.all([1, 2, 3].map((index) => paths(workspace, ['--shard', `${index}/3`])));
  const before = await shards();
  assert.equal(before.flat().sort(), names);
  workspace.write(several('0'));
  assert.equal(
    (await shards()).map((shard) => shard.filter((name) => name !== '0')),
    before,
  );
});

test('the config sets levels, ignores, exclusions, sets, the namespace and the threshold', async () => {
  const workspace = new Workspace({
    [CONFIG]: [
      'rules: {hardcoded-cluster-domain: warning, unused-cluster-domain-value: off}',
      'ignore:\n  - {rule: hardcoded-cluster-domain, files: "**/tests/**", reason: ours}\n  - {resource: Pod/app}\n  - {rule: malformed-dns-name}',
      'exclude: ["charts/old-*"]\nvaluesSets:\n  both: [a.yaml, "{chart}/b.yaml"]\nnamespace: there\nfailOn: warning\n',
    ].join('\n'),
    'a.yaml': 'a: true',
    ...chart({ 'Chart.yaml': 'name: [' }, 'charts/old-1'),
    ...chart(
      {
        'b.yaml': 'b: true',
        'values.yaml': DOMAIN,
        'templates/pod.yaml': pod('hostNetwork: true'),
        'templates/tests/t.yaml': configMap(`a: ${HARD}`),
        'templates/cm.yaml': configMap(`{{ if and .Values.a .Values.b }}a: ${HARD}{{ end }}`),
      },
      'charts/a',
    ),
  });
  const { status, lines, findings } = await workspace.report(['charts']);
  assert.equal(
    [status, lines],
    [1, [`note unused-ignore ${CONFIG}:5`, 'warning hardcoded-cluster-domain charts/a/templates/cm.yaml:5']],
  );
  assert.equal(findings[1].reproduce.slice(4), ['-n', 'there', '-f', 'a.yaml', '-f', 'charts/a/b.yaml']);
  assert.is((await workspace.lint(['.', '--fail-on', 'error'], { cwd: 'charts/a' })).status, 0);
});

test("a config above the repository's root is not read", async () => {
  const workspace = new Workspace({
    [CONFIG]: 'rules: {hardcoded-cluster-domain: off}',
    'repository/.git/HEAD': '',
    ...chart(FAULTY, 'repository/chart'),
  });
  assert.is((await workspace.lint(['repository'])).status, 1);
  assert.is((await workspace.lint(['repository', '--config', CONFIG])).status, 0);
});

test('a config as people save it means the same', async () => {
  const text = '---\nrules:\n  hardcoded-cluster-domain: OFF\nfailOn: Warning\nignore:\n';
  for (const saved of [
    `\ufeff${text.replaceAll('\n', '\r\n')}`,
    text.replaceAll('\n', '\r'),
    Buffer.from(`\ufeff${text}`, 'utf16le'),
  ]) {
    assert.equal((await new Workspace({ [CONFIG]: saved, ...chart(FAULTY) }).report()).lines, []);
  }
});

test('a mistake in the config gets its line and the nearest word', async () => {
  const mistakes = {
    'failOn: error\nexcludes: [a]': /yaml:2: .*"exclude"/,
    'rules:\n  hardcoded-clusterdomain: off': /yaml:2: .*"hardcoded-cluster-domain"/,
    'rules:\n  malformed-dns-name: warn': /yaml:2: .*"warning"/,
    'ignore:\n  - rule: malformed-dns-name\n    file: a': /yaml:3: .*"files"/,
    'FAILON: error': /yaml:1: .*mean "failOn"/,
    'ignore:\n  - reason: all': /yaml:2: .*at least one/,
    'rules: {}\nrules: {}': /yaml:2: not valid YAML/,
  };
  for (const [text, message] of Object.entries(mistakes)) {
    const { status, stderr } = await new Workspace({ [CONFIG]: text, ...chart(SOUND) }).lint();
    assert.is(status, 2);
    assert.match(stderr, message);
  }
});

test('an ignore is not called unused while a values set cannot be read', async () => {
  const { status, charts, lines } = await chartWorkspace({
    'ci/broken-values.yaml': '- a list',
    'templates/cm.yaml': configMap('a: x # lint-dns-ignore malformed-dns-name: shows under the ci file'),
  }).report();
  assert.equal([status, charts[0].status, lines], [2, 'incomplete', []]);
});

test('comments and annotations ignore one line or resource, and unused ones are notes', async () => {
  await expectMarked({
    'values.yaml': 'url: a.b.svc.cluster.local # lint-dns-ignore cluster-domain-in-values: a sample\n',
    'templates/cm.yaml': configMap(
      '{{- /* lint-dns-ignore hardcoded-cluster-domain: another cluster */}}',
      '# lint-dns-ignore malformed-dns-name: finished elsewhere',
      'a: db..svc.cluster.local',
      `b: ${HARD} {{/* lint-dns-ignore hardcoded-cluster-domain: as above */}}`,
      'c: {{ .Values.url }}',
      'd: x # lint-dns-ignore hardcoded-cluster-domain: gone <<< note unused-ignore',
    ),
    'templates/pod.yaml': pod('hostNetwork: true')
      .replace('metadata: {', 'metadata: {annotations: {lint-dns/ignore: "host-network-dns-policy, invalid-dns-config"}, ')
      .replace('app}}', 'app}} <<< note unused-ignore'),
  });
});

test('a baseline hides old findings, survives moved lines, and notes what is gone', async () => {
  const workspace = new Workspace({ ...chart(FAULTY), ...chart(FAULTY, 'other') });
  const baseline = ['--baseline', 'baseline.json'];
  assert.match((await workspace.lint(['.', ...baseline])).stderr, '--update-baseline');
  assert.is((await workspace.lint(['.', ...baseline, '--update-baseline'])).status, 0);
  workspace.write({ 'chart/templates/cm.yaml': configMap(`new: ${HARD}`, `b: ${SOFT}`, `a:   ${HARD}`) });
  const moved = await workspace.report(['.', '--baseline', '../baseline.json'], { cwd: 'chart' });
  assert.equal([moved.lines, moved.baselined], [['error hardcoded-cluster-domain templates/cm.yaml:5'], 1]);

  workspace.write(chart(SOUND));
  assert.equal(
    (await workspace.report(['chart', ...baseline])).findings.map(({ rule }) => rule),
    ['stale-baseline-entry'],
  );
  await workspace.lint(['chart', ...baseline, '--update-baseline']);
  assert.equal(
    JSON.parse(workspace.read('baseline.json')).findings.map((entry) => entry.chart),
    ['other'],
  );
});

test('an update keeps the mode, and the entries that its run could not have found', async () => {
  const workspace = new Workspace({
    ...chart({ 'values.yaml': DOMAIN, 'templates/cm.yaml': configMap(`b: ${SOFT}`, `{{ if .Values.on }}a: ${HARD}{{ end }}`) }),
    ...chart(FAULTY, 'deleted'),
    'off.yaml': 'rules: {hardcoded-cluster-domain: off}',
  });
  const update = async (...args) => {
    await workspace.lint([...args, '--baseline', 'baseline.json', '--update-baseline']);
    return JSON.parse(workspace.read('baseline.json')).findings.map((entry) => entry.chart);
  };
  await update();
  const remote = { chart: 'repository/app', rule: 'hardcoded-cluster-domain', file: 'repository/app/a.yaml', fingerprint: 'a' };
  const { version, findings } = JSON.parse(workspace.read('baseline.json'));
  workspace.write({ 'baseline.json': JSON.stringify({ version, findings: [...findings, remote] }) });
  chmodSync(workspace.path('baseline.json'), 0o664);
  rmSync(workspace.path('deleted'), { recursive: true });
  for (const flags of [['--no-explore'], ['--set', 'on=false'], ['--config', 'off.yaml']])
    assert.equal(await update('chart', ...flags), ['chart', 'deleted', remote.chart], flags[0]);
  assert.equal(await update(), ['chart', remote.chart]);
  assert.is(statSync(workspace.path('baseline.json')).mode & 0o777, 0o664);
});

test('an entry does not hide a higher level, and --no-baseline shows what it hides', async () => {
  const config = (level) => ({ [CONFIG]: `baseline: baseline.json\nrules: {hardcoded-cluster-domain: ${level}}` });
  const workspace = new Workspace({ ...chart(FAULTY), ...config('warning') });
  await workspace.lint(['--update-baseline']);
  const place = 'hardcoded-cluster-domain chart/templates/cm.yaml:5';
  assert.equal((await workspace.report(['--no-baseline'])).lines, [`warning ${place}`]);
  workspace.write(config('error'));
  assert.equal((await workspace.report([])).lines, [`error ${place}`]);
});

test('a baseline of format 1 keeps matching', async () => {
  const findings = [
    {
      chart: 'chart',
      rule: 'hardcoded-cluster-domain',
      file: 'chart/templates/cm.yaml',
      fingerprint: 'cfae5a9728cc99275aa5bbb69a78eaf4',
    },
  ];
  const workspace = new Workspace({ ...chart(FAULTY), 'baseline.json': `\ufeff${JSON.stringify({ version: 1, findings })}\r\n` });
  assert.equal((await workspace.report(['chart', '--baseline', 'baseline.json'])).lines, []);
});

test('a baseline that cannot be read is never overwritten, and a broken chart keeps its entries', async () => {
  const workspace = chartWorkspace(FAULTY);
  const update = ['chart', '--baseline', 'baseline.json', '--update-baseline'];
  await workspace.lint(update);
  const written = workspace.read('baseline.json');
  for (const files of [
    { 'chart/templates/bad.yaml': '{{' },
    { 'baseline.json': written.replace('"version": 1', '"version": 2') },
    { 'baseline.json': '<<<<<<< HEAD' },
  ]) {
    workspace.write(files);
    assert.is((await workspace.lint(update)).status, 2);
    assert.is(workspace.read('baseline.json'), files['baseline.json'] ?? written);
  }
});

test('the cache answers only while nothing has changed, and survives damage and other runs', async () => {
  const rule = (severity) =>
    JSON.stringify({ 'x-lint': { id: 'mine', subject: 'chart', severity, message: 'm' }, required: ['absent'] });
  const workspace = new Workspace({
    ...chart({
      ...FAULTY,
      'Chart.yaml': metadata('app', 'dependencies: [{name: lib, version: 0.1.0, repository: "file://../lib"}]'),
    }),
    ...chart({}, 'lib', 'lib'),
    'rules/mine.json': rule('note'),
    'mine.yaml': 'a: 1',
  });
  const args = ['chart', '--cache-dir', 'cache', '--rules-dir', 'rules', '-f', 'mine.yaml'];
  const isHit = async (...more) => (await workspace.lint([...args, ...more])).stdout.includes('1 from the cache');
  const [first, second] = await Promise.all([workspace.report(args), workspace.report(args)]);
  assert.equal([await isHit(), second.findings, (await workspace.report(args)).findings], [true, first.findings, first.findings]);

  const changes = [
    { 'chart/values.yaml': `${DOMAIN}a: 2` },
    { 'chart/ci/a-values.yaml': '' },
    { 'lib/values.yaml': 'a: 1' },
    { 'mine.yaml': 'a: 2' },
    { 'rules/mine.json': rule('warning') },
    { [CONFIG]: 'namespace: there' },
  ];
  for (const files of changes) {
    workspace.write(files);
    assert.is(await isHit(), false, Object.keys(files)[0]);
  }
  assert.is(await isHit('--set', 'token=from-the-flag'), false);
  for (const name of readdirSync(workspace.path('cache'))) {
    assert.not.match(workspace.read(`cache/${name}`), /from-the-flag|apiVersion/);
    writeFileSync(
      workspace.path(`cache/${name}`),
      workspace.read(`cache/${name}`).replace('"severity":"error"', '"severity":"note"'),
    );
  }
  assert.is((await workspace.lint(args)).status, 1);
});

test('results do not depend on --jobs', async () => {
  const workspace = new Workspace(
    Object.assign(
      {},
      ...[...'cab'].map((folder) =>
        chart(
          { ...FAULTY, 'ci/x-values.yaml': '', 'templates/pod.yaml': pod('hostNetwork: {{ .Values.host | default false }}') },
          folder,
        ),
      ),
    ),
  );
  assert.is((await workspace.report(['--jobs', '1'])).stdout, (await workspace.report(['--jobs', '8'])).stdout);
});

test.run();
