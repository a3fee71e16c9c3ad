import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { root } from '../scripts/lib/project.js';
import { chart, configMap, FAULTY, HARD, metadata, SOUND } from './support/charts.js';
import { read, recipesIn } from './support/recipes.js';
import { serving, Workspace } from './support/workspace.js';

const { CT_BIN, ACTIONLINT_BIN } = process.env;
const recipes = recipesIn('docs/ci.md');

(CT_BIN ? test : test.skip)('ct passes a sound chart, fails a faulty one, and prints a long report whole', async () => {
  const offline = 'validate-maintainers: false\nvalidate-chart-schema: false\nvalidate-yaml: false\n';
  const workspace = new Workspace({ 'ct.yaml': recipes['ct.yaml'] + offline, ...chart(SOUND, 'charts/app') });
  mkdirSync(`${workspace.env.HELM_DATA_HOME}/plugins`, { recursive: true });
  symlinkSync(root, `${workspace.env.HELM_DATA_HOME}/plugins/lint-dns`);
  workspace.commitAll();
  const passing = await workspace.run(CT_BIN, ['lint', '--all']);
  assert.is(passing.status, 0, passing.said);
  assert.match(passing.stdout, 'No findings in app 0.1.0');

  // Findings in one file, or about one host, would be folded.
  workspace.write(
    Object.fromEntries(
      Array.from({ length: 700 }, (_, index) => [`charts/app/templates/${index}.yaml`, configMap(`k: n${index}-${HARD}`)]),
    ),
  );
  const failing = await workspace.run(CT_BIN, ['lint', '--all']);
  assert.is(failing.status, 1);
  assert.ok(failing.stdout.length > 200_000);
  assert.match(failing.stdout, '700 errors in app 0.1.0');
});

(ACTIONLINT_BIN ? test : test.skip)(
  "actionlint accepts the release workflow, and the docs' workflows with their use of the action",
  async () => {
    const workflows = Object.entries(recipes).filter(([name]) => name.startsWith('.github/'));
    const workspace = new Workspace({
      'action.yml': read('action.yml'),
      '.github/workflows/release.yaml': read('.github/workflows/release.yaml'),
      ...Object.fromEntries(workflows.map(([name, text]) => [name, text.replace(/OWNER\/helm-lint-dns@\S+/g, './')])),
    });
    workspace.commitAll();
    const { status, said } = await workspace.run(ACTIONLINT_BIN, []);
    assert.ok(workflows.length);
    assert.equal([status, said], [0, '']);
  },
);

test("the action's script takes its inputs as text, annotates, and writes the summary", async () => {
  const workspace = new Workspace(chart(FAULTY, 'my $(chart)'));
  const env = {
    GITHUB_ACTIONS: 'true',
    GITHUB_ACTION_PATH: root,
    GITHUB_STEP_SUMMARY: 'summary.md',
    LINT_DNS_PATHS: 'my $(chart)\n',
    LINT_DNS_FLAGS: '--strict\n--release-name=mine',
  };
  const { status, stdout } = await workspace.run(
    'bash',
    ['-eo', 'pipefail', '-c', parse(read('action.yml')).runs.steps.at(-1).run],
    {
      env,
    },
  );
  assert.is(status, 1);
  assert.match(stdout, '::error file=my $(chart)/templates/cm.yaml');
  assert.match(workspace.read('summary.md'), '1 error in app 0.1.0');
});

test("with only-new, the action's scripts fetch what a shallow checkout of a pull request lacks, and report its own fault", async () => {
  const origin = new Workspace(chart(FAULTY));
  origin.commitAll();
  origin.git('checkout', '--quiet', '-b', 'topic');
  origin.write({ 'chart/templates/new.yaml': configMap(`a: new-${HARD}`) });
  origin.git('add', '--all');
  origin.git('commit', '--quiet', '--message=Add a fault');
  origin.git('checkout', '--quiet', '--detach', 'main');
  origin.git('merge', '--quiet', '--no-ff', '--message=Merge', 'topic');
  origin.git('update-ref', 'refs/pull/1/merge', 'HEAD');
  const runner = new Workspace();
  runner.git('init', '--quiet');
  runner.git('remote', 'add', 'origin', `file://${origin.root}`);
  runner.git('fetch', '--quiet', '--depth=1', 'origin', 'refs/pull/1/merge');
  runner.git('checkout', '--quiet', 'FETCH_HEAD');

  const env = {
    GITHUB_ACTIONS: 'true',
    GITHUB_ACTION_PATH: root,
    GITHUB_BASE_REF: 'main',
    GITHUB_STEP_SUMMARY: '../summary.md',
    LINT_DNS_ONLY_NEW: 'true',
  };
  const scripts = parse(read('action.yml'))
    .runs.steps.slice(1)
    .map(({ run }) => run);
  const { status, said } = await runner.run('bash', ['-eo', 'pipefail', '-c', scripts.join('\n')], { env });
  assert.equal([status, said.match(/^::error file=[^,]+/gm)], [1, ['::error file=chart/templates/new.yaml']], said);
});

test("the docs' GitHub and GitLab jobs check the locked version of a dependency, not a newer one", async () => {
  const publisher = new Workspace({ ...chart(FAULTY, 'faulty', 'db'), ...chart(SOUND, 'mended', 'db') });
  await serving(publisher.root, async (url) => {
    const publish = async (folder, version) => {
      await publisher.helm('package', folder, '--version', version);
      await publisher.helm('repo', 'index', '.', '--url', url);
    };
    const dependencies = `dependencies: [{name: db, version: ^1.0.0, repository: "${url}"}]\n`;
    const workspace = new Workspace(chart({ 'Chart.yaml': metadata('app', dependencies) }));
    await publish('faulty', '1.0.0');
    await workspace.helm('dependency', 'update', 'chart');
    rmSync(workspace.path('chart/charts'), { recursive: true });
    await publish('mended', '1.1.0');

    const jobs = Object.entries(recipes).filter(([name]) => name.startsWith('.git'));
    const flags = new Set(jobs.map(([, text]) => /--dependency-\w+/.exec(text)?.[0]));
    assert.is(flags.size, 1);
    const { lines } = await workspace.report([...flags]);
    assert.equal(lines, ['warning hardcoded-cluster-domain chart/charts/db-1.0.0.tgz/templates/cm.yaml:5']);
  });
});

test.run();
