import { appendFileSync, cpSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { thisPlatform } from '../scripts/lib/platforms.js';
import { inRoot, manifest } from '../scripts/lib/project.js';
import { findHelm, fromCondaForge, onPath, pathWith } from '../scripts/lib/tools.js';
import { chart, chartWorkspace, FAULTY } from './support/charts.js';
import { read, recipesIn } from './support/recipes.js';
import { checkout, expectInstalls, expectWorks, hosting, pathWithoutNode, unsignedFlags } from './support/releases.js';
import { serving, Workspace } from './support/workspace.js';

const [HELM3, HELM4] = [await findHelm(3), await findHelm(4)];
const GPG = onPath('gpg') ?? fromCondaForge('gnupg', 'gnupg', 'gpg');
const PLATFORM = thisPlatform().name;
const ARCHIVE = `helm-lint-dns-${manifest.version}-${PLATFORM}.tgz`;

async function expectRuns(workspace, command, args, options) {
  const result = await workspace.run(command, args, options);
  assert.is(result.status, 0, result.said);
  return result;
}

const builder = new Workspace();
const release = builder.path('release');
await expectRuns(builder, process.execPath, [inRoot('scripts', 'package.js'), release, '--platform', PLATFORM]);
await expectRuns(builder, 'tar', ['-xzf', path.join(release, ARCHIVE)]);
const executable = builder.path('helm-lint-dns/bin/helm-lint-dns');
const releases = { [manifest.version]: release };

/** As GitHub runs a step whose shell is bash. */
const runStep = (workspace, { run }, env) => workspace.run(onPath('bash'), ['-eo', 'pipefail', '-c', run], { env });

test('the archive holds one executable, and the licences of all that is in it', () => {
  assert.equal(readdirSync(builder.path('helm-lint-dns/bin')), ['helm-lint-dns']);
  assert.match(builder.read('helm-lint-dns/THIRD-PARTY-LICENSES.txt'), 'commander');
  assert.match(builder.read('helm-lint-dns/BUN-LICENSES.txt'), /contains Bun \d[^]*GNU LIBRARY GENERAL PUBLIC LICENSE/);
});

test("the project's own packages do not include Bun", () => assert.not.match(read('package-lock.json'), '@oven/'));

test('the executable reports what Node does', async () => {
  const workspace = new Workspace();
  cpSync(inRoot('testdata', 'demo'), workspace.path('chart'), { recursive: true });
  const { findings } = await workspace.report();
  const { status, stdout } = await workspace.run(executable, ['chart', '--format', 'json']);
  assert.equal([status, JSON.parse(stdout).findings], [1, findings]);
  assert.is((await workspace.run(executable, ['chart', '--diff'])).stdout, (await workspace.lint(['chart', '--diff'])).stdout);
});

test('the executable reads no .env and no bunfig.toml of the folder that it checks', async () => {
  const workspace = new Workspace({
    ...chart(FAULTY),
    '.env': 'HELM_NAMESPACE=from-dotenv\n',
    'bunfig.toml': 'preload = ["./preload.cjs"]\n',
    'preload.cjs': 'require("node:fs").writeFileSync("preloaded", "")',
  });
  const { status, said } = await workspace.run(executable, ['chart', '--format', 'json']);
  assert.equal([status, existsSync(workspace.path('preloaded'))], [1, false]);
  assert.not.match(said, 'from-dotenv');
});

test('a git install under each Helm downloads the executable, with no Node', () =>
  hosting(checkout(), releases, async (url) => {
    for (const helm of [HELM3, HELM4])
      await expectInstalls(chartWorkspace(FAULTY), helm, [`${url}.git`, ...(await unsignedFlags(helm))], pathWithoutNode());
  }));

test("the docs' GitLab job installs the release of its tag, and writes its reports", () => {
  const repository = checkout();
  repository.git('tag', 'pinned');
  repository.write({ 'plugin.yaml': repository.read('plugin.yaml').replace(manifest.version, '99.0.0') });
  repository.commitAll();
  return hosting(repository, releases, async (url) => {
    const { script, artifacts } = parse(recipesIn('docs/ci.md')['.gitlab-ci.yml'])['lint-dns'];
    const run = script.join('\n').replace('PLUGIN_URL', `${url}.git`).replace('TAG', 'pinned');
    const workspace = chartWorkspace(FAULTY);
    const { status, said } = await runStep(workspace, { run }, pathWithoutNode({ helm: HELM4 }));
    assert.is(status, 1, said);
    for (const file of Object.values(artifacts.reports)) assert.match(workspace.read(file), 'hardcoded-cluster-domain');
  });
});

test('Helm 3 installs the archive from a server that sends it as gzip', () =>
  serving(release, (url) => expectInstalls(chartWorkspace(FAULTY), HELM3, [`${url}/${ARCHIVE}`], pathWithoutNode())));

/** Runs a recipe of docs/install.md against a host, and expects a working plugin. */
function expectRecipeInstalls(name, helm) {
  return hosting(undefined, releases, async (url) => {
    const workspace = chartWorkspace(FAULTY);
    const env = { ...pathWithoutNode({ helm }), REPO: url, VERSION: manifest.version, PLATFORM };
    await expectRuns(workspace, 'sh', ['-ec', recipesIn('docs/install.md')[name]], { env });
    await expectWorks(workspace, helm, env);
  });
}

test("the docs' way to unpack the archive works under each Helm", async () => {
  for (const helm of [HELM3, HELM4]) await expectRecipeInstalls('Helm 3 or 4, by hand', helm);
});

test("the action's steps download the executable and run it, with no Node", () =>
  hosting(undefined, releases, async (url) => {
    const workspace = chartWorkspace(FAULTY);
    const action = checkout();
    rmSync(action.path('.git'), { recursive: true });
    const env = {
      ...pathWithoutNode(),
      GITHUB_ACTION_PATH: action.root,
      GITHUB_STEP_SUMMARY: 'summary.md',
      LINT_DNS_REPOSITORY: url,
    };
    const [download, check] = parse(read('action.yml')).runs.steps.filter((step) => !step.if);
    assert.is((await runStep(workspace, download, env)).status, 0);
    assert.is((await runStep(workspace, check, env)).status, 1);
    assert.match(workspace.read('summary.md'), 'hardcoded-cluster-domain');
  }));

(GPG ? test : test.skip)("Helm 4 verifies what the release workflow's steps sign, and nothing else", async () => {
  // The path of gpg's socket must be short.
  const temp = mkdtempSync('/tmp/lint-dns-');
  const env = { PATH: pathWith(HELM4, GPG), GNUPGHOME: temp, RUNNER_TEMP: temp, SIGNING_PASSPHRASE: 'a passphrase', PLATFORM };
  const gpg = (...args) =>
    expectRuns(builder, GPG, ['--batch', '--pinentry-mode=loopback', `--passphrase=${env.SIGNING_PASSPHRASE}`, ...args], { env });
  const { jobs } = parse(read('.github/workflows/release.yaml'));
  const sign = jobs.build.steps.find(({ name }) => name === 'Sign');
  for (const name of ['scripts', 'testdata']) symlinkSync(inRoot(name), builder.path(name));
  try {
    assert.match((await runStep(builder, sign, env)).stdout, 'in the secret SIGNING_KEY');
    await gpg('--quick-generate-key', 'Throwaway <throwaway@example.com>', 'ed25519', 'sign');
    const SIGNING_KEY = (await gpg('--armor', '--export-secret-keys')).stdout;
    const signed = await runStep(builder, sign, { ...env, SIGNING_KEY, INIT_CWD: builder.root });
    assert.is(signed.status, 0, signed.said);
  } finally {
    await builder.run('gpgconf', ['--kill', 'gpg-agent'], { env });
    rmSync(temp, { recursive: true, force: true });
  }

  await expectRecipeInstalls('Helm 4, verified', HELM4);
  const smokeTest = () => runStep(builder, jobs['smoke-test'].steps.at(-1), env);
  assert.match((await smokeTest()).said, /Signed by: Throwaway[^]*The smoke test passed/);
  appendFileSync(path.join(release, ARCHIVE), 'more');
  const tampered = await smokeTest();
  assert.is(tampered.status, 1);
  assert.match(tampered.said, 'sha256 sum does not match');
});

test.run();
