import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seconds } from '../src/api/flag-values.ts';
import { chart, chartWorkspace, configMap, DOMAIN, FAULTY, metadata, SOFT, SOUND } from './support/charts.js';
import { withRepository } from './support/repository.js';
import { HELM, LINTER, serving, Workspace } from './support/workspace.js';

const MINE = ['--cluster-domain', 'corp.example'];
const MOVED = 'clusterDomain: corp.example\n';
const PASSWORD = 'opensesame';

/** A certificate for loopback that is its own CA, and can name a client too. */
function privateCa() {
  const keys = new Workspace();
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', 'key.pem', '-out', 'ca.pem'], { cwd: keys.root, stdio: 'pipe' });
  return { ca: keys.path('ca.pem'), key: keys.path('key.pem'), tls: { key: keys.read('key.pem'), cert: keys.read('ca.pem') } };
}

/** Installs a plugin of these files, whose `run.sh` is executable. */
function addPlugin(workspace, name, files) {
  const folder = path.relative(workspace.root, path.join(workspace.env.HELM_DATA_HOME, 'plugins', name));
  workspace.write(Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text])));
  chmodSync(workspace.path(`${folder}/run.sh`), 0o755);
}

function everythingIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => `${name}\n${readFileSync(path.join(parentPath, name), 'latin1')}`).join('\n');
}

test('-f and --set-file go through a getter plugin, and what it decrypts is not shown', async () => {
  const workspace = chartWorkspace({ ...SOUND, 'templates/url.yaml': configMap('url: {{ .Values.url | quote }}') });
  const absent = await workspace.lint(['chart', '-f', 'vault://moved']);
  assert.is(absent.status, 2);
  assert.match(absent.stderr, "No plugin of Helm's reads vault://");

  addPlugin(workspace, 'vault', {
    'plugin.yaml': 'name: vault\nversion: 0.1.0\ncommand: "true"\ndownloaders: [{command: run.sh, protocols: [vault]}]\n',
    'run.sh': `#!/bin/sh
case "$4" in
  vault://moved) echo '${MOVED}' ;;
  vault://domain) printf corp.example ;;
  *) echo '{url: "http://db.a.svc.cluster.local", token: ${PASSWORD}}' ;;
esac
`,
  });
  assert.is((await workspace.lint(['chart', ...MINE, '--offline', '-f', 'vault://moved'])).status, 0);
  assert.is((await workspace.lint(['chart', ...MINE, '--set-file', 'clusterDomain=vault://domain'])).status, 0);
  const { stdout } = await workspace.lint(['chart', ...MINE, '-f', 'vault://moved', '-f', 'vault://token']);
  assert.match(stdout, 'vault://token:1');
  assert.not.match(stdout, PASSWORD);
});

test('--set-file reads standard input, which only one flag can have', async () => {
  const workspace = chartWorkspace(SOUND);
  const args = ['chart', ...MINE, '--set-file', 'clusterDomain=-'];
  assert.is((await workspace.lint(args, { input: 'corp.example' })).status, 0);
  assert.match((await workspace.lint([...args, '-f', '-'], { input: MOVED })).stderr, 'can be read only once');
});

test('a values address may have a private CA, a login and a token, and neither shows', async () => {
  const { ca, tls } = privateCa();
  const workspace = new Workspace({ ...chart(FAULTY), 'served/mine.yaml': MOVED });
  const check = async (url, requests) => {
    const args = (file) => [
      'chart',
      ...MINE,
      '--cache-dir',
      'kept',
      '-f',
      `${url.replace('//', `//ci:${PASSWORD}@`)}/${file}?token=${PASSWORD}`,
    ];
    const env = { SSL_CERT_FILE: ca };
    const offline = await workspace.lint([...args('mine.yaml'), '--offline'], { env });
    assert.equal(requests, []);
    const runs = [offline, await workspace.lint(args('mine.yaml')), await workspace.lint(args('gone.yaml'), { env })];
    assert.equal(
      runs.map(({ stderr }) => /--offline|certificate|404 Not Found/.exec(stderr)?.[0]),
      ['--offline', 'certificate', '404 Not Found'],
    );
    const good = await workspace.report(args('mine.yaml'), { env });
    assert.equal(good.lines, ['error hardcoded-cluster-domain chart/templates/cm.yaml:5']);
    assert.not.match([...runs, good].map(({ said }) => said).join() + everythingIn(workspace.path('kept')), PASSWORD);
  };
  await serving(workspace.path('served'), check, { tls, login: `ci:${PASSWORD}` });
});

test("a remote chart takes helm pull's login, or its own URL, and the login shows nowhere", () =>
  withRepository(
    [FAULTY, { ...SOUND, 'Chart.yaml': metadata('app').replace('0.1.0', '0.2.0-rc.1') }],
    async (workspace, url) => {
      const login = ['--username', 'ci', '--password', PASSWORD];
      const inUrl = url.replace('//', `//ci:${PASSWORD}@`);
      const attempts = [
        [1, 'app', '--repo', url, ...login],
        [0, 'app', '--repo', url, ...login, '--devel'],
        [1, 'app', '--repo', inUrl],
        [1, `${url}/app-0.1.0.tgz`, ...login],
        [1, `${inUrl}/app-0.1.0.tgz?token=${PASSWORD}`],
        [2, 'app', '--repo', url],
        [2, 'gone', '--repo', inUrl],
        [2, `${inUrl}/gone.tgz?token=${PASSWORD}`],
        [2, 'app', '--repo', url, ...login, '--offline'],
      ];
      for (const [expected, ...args] of attempts) {
        const { status, said } = await workspace.report([...args, '--cache-dir', 'kept']);
        assert.is(status, expected, said);
        assert.not.match(said, PASSWORD);
      }
      assert.not.match(everythingIn(workspace.path('kept')), PASSWORD);
    },
    { login: `ci:${PASSWORD}` },
  ));

test("the login of the command line is not sent to a dependency's repository", () =>
  withRepository(
    [SOUND],
    async (workspace, url, requests) => {
      workspace.write(
        chart({ 'Chart.yaml': metadata('top', `dependencies: [{name: app, version: 0.1.0, repository: "${url}"}]`) }),
      );
      const { status, stderr } = await workspace.lint([
        'chart',
        '--dependency-build',
        '--username',
        'ci',
        '--password',
        PASSWORD,
      ]);
      assert.equal([status, requests], [2, []]);
      assert.match(stderr, 'helm repo add');
    },
    { login: `ci:${PASSWORD}` },
  ));

test("a remote chart takes helm pull's TLS flags, and reproduces with them", () => {
  const { ca, key, tls } = privateCa();
  const check = async (workspace, url) => {
    const args = ['app', '--repo', url, '--cert-file', ca, '--key-file', key];
    assert.match((await workspace.lint(args)).stdout, /Cannot download app.*certificate/);
    assert.is((await workspace.lint(['app', '--repo', url, '--ca-file', ca])).status, 2);
    assert.is((await workspace.lint([...args, '--insecure-skip-tls-verify'])).status, 1);
    const { findings } = await workspace.report([...args, '--ca-file', ca]);
    assert.match((await workspace.helm(...findings[0].reproduce.slice(1))).stdout, 'svc.cluster.local');
  };
  return withRepository([FAULTY], check, { tls: { ...tls, ca: tls.cert, requestCert: true } });
});

test("-n beats the config's namespace, which beats the kubeconfig's, and an installer is in Helm's", async () => {
  const contexts = [{ name: 'mine', context: { cluster: 'none', namespace: 'kube' } }];
  const workspace = new Workspace({
    ...chart(FAULTY),
    'named.yaml': 'namespace: configured',
    kubeconfig: JSON.stringify({
      'current-context': 'mine',
      contexts,
      clusters: [{ name: 'none', cluster: { server: 'https://127.0.0.1:1' } }],
    }),
  });
  addPlugin(workspace, 'lint-dns', {
    'plugin.yaml': 'name: lint-dns\nversion: 0.1.0\ncommand: $HELM_PLUGIN_DIR/run.sh\n',
    'run.sh': `#!/bin/sh\nexec "${process.execPath}" "${LINTER}" "$@"\n`,
  });
  const [kube, config] = [
    ['--kubeconfig', 'kubeconfig'],
    ['--config', 'named.yaml'],
  ];
  const expectations = [
    ['myns', []],
    ['default', MINE],
    ['default', [...MINE, ...config, '-n', 'default']],
    ['configured', [...MINE, ...config]],
    ['kube', kube],
    ['configured', [...kube, ...config]],
    ['kube', [...kube, ...config, '-n', 'kube']],
    ['inherited', [...kube, ...config], { HELM_NAMESPACE: 'inherited' }],
  ];
  for (const [expected, args, env] of expectations) {
    const { stdout } = await workspace.run(HELM, ['lint-dns', 'chart', '--no-explore', '--format', 'json', ...args], { env });
    const [{ reproduce }] = JSON.parse(stdout).findings;
    assert.is(reproduce[reproduce.indexOf('-n') + 1], expected, args.join(' '));
  }
});

test('--skip-schema-validation reaches Helm and the reproduce command', async () => {
  const workspace = chartWorkspace({ ...FAULTY, 'values.schema.json': '{"properties": {"clusterDomain": {"type": "integer"}}}' });
  assert.is((await workspace.lint(['chart', '--no-explore'])).status, 2);
  const { findings } = await workspace.report(['chart', '--skip-schema-validation']);
  assert.is((await workspace.helm(...findings[0].reproduce.slice(1))).status, 0);
});

test('--timeout takes seconds and the durations of Go', () => {
  assert.equal(['90', '1.5', '90s', '5m0s', '1h2m', '.5m', '500ms'].map(seconds), [90, 1.5, 90, 300, 3720, 30, 0.5]);
  for (const wrong of ['', '0', '0s', '5m0', '5 m', '-1s', '1d', '1.2.3'])
    assert.throws(() => seconds(wrong), /Give a duration/, wrong);
});

test('.helmignore hides the files that it hides from Helm', async () => {
  const names = ['a', 'b', '!', '^', ']', 'ab', 'a-b', '{a,b}', '+(a)', 'é', 'A', 'sub/a'];
  const files = Object.fromEntries(
    names.map((name) => [`templates/${name}.yaml`, configMap('a: db.a.svc.cluster.local', `b: ${SOFT}`)]),
  );
  const patterns = [
    '[!a].yaml',
    '[^a].yaml',
    '[a-b].yaml',
    '[b-a].yaml',
    '[\\]].yaml',
    '?.yaml',
    '{a,b}.yaml',
    '+(a).yaml',
    '[[:upper:]].yaml',
    'a*b*l',
    'templates/*a.yaml',
    '/a.yaml',
    'sub/',
    'a.yaml/',
    'x*[',
    '[',
    '[^].yaml',
    '[a-].yaml',
  ];
  const workspace = new Workspace(
    Object.assign(
      {},
      ...patterns.map((pattern, index) => chart({ ...files, 'values.yaml': DOMAIN, '.helmignore': pattern }, `c${index}`)),
    ),
  );
  const { charts, findings } = await workspace.report(['--no-explore']);
  for (const [index, pattern] of patterns.entries()) {
    const folder = `c${index}`;
    const { status, stdout } = await workspace.helm('template', folder);
    const helms = [...stdout.matchAll(/^# Source: app\/(.*)/gm)].map(([, name]) => `${folder}/${name}`);
    const ours = findings
      .filter((each) => each.chart === folder && each.rule === 'hardcoded-cluster-domain')
      .map(({ file }) => file);
    assert.equal(
      [charts.find((each) => each.path === folder).status === 'failed', ours.sort()],
      [status !== 0, helms.sort()],
      pattern,
    );
  }
});

test("ct's exclude-deprecated leaves deprecated charts out, unless they are named", async () => {
  const workspace = new Workspace({
    'ct.yaml': 'exclude-deprecated: true',
    ...chart({}, 'charts/kept'),
    ...chart({ 'Chart.yaml': metadata('old', 'deprecated: true\n') }, 'charts/old'),
  });
  const checked = async (args, env) => (await workspace.report(args, { env })).charts.length;
  assert.equal([await checked([]), await checked([], { CT_EXCLUDE_DEPRECATED: 'false' }), await checked(['charts'])], [1, 2, 2]);
});

test('the config names the baseline, from its own folder, and a run takes only one', async () => {
  const workspace = new Workspace({ ...chart(FAULTY, 'one/app'), ...chart(SOUND, 'two/app') });
  assert.match((await workspace.lint(['one', '--update-baseline'])).stderr, 'needs the file to write');
  workspace.write({ 'one/.helm-lint-dns.yaml': 'baseline: known.json', 'two/.helm-lint-dns.yaml': 'baseline: known.json' });
  assert.match((await workspace.lint(['one', '--update-baseline'])).stderr, 'Wrote 1 finding to one/known.json');
  assert.match((await workspace.lint([], { cwd: 'one/app' })).stdout, /No new findings .*; 1 in the baseline/);
  assert.match((await workspace.lint([])).stderr, 'two baselines, one/known.json and two/known.json');
});

test.run();
