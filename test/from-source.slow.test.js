import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot } from '../scripts/lib/project.js';
import { fromCondaForge } from '../scripts/lib/tools.js';
import { chart, chartWorkspace, FAULTY, SOUND } from './support/charts.js';
import { read, recipesIn } from './support/recipes.js';
import { checkout, expectInstalls, hosting, unsignedFlags } from './support/releases.js';
import { HELM, Workspace } from './support/workspace.js';

const repository = checkout();
/** The project's own install has filled npm's cache. */
const CACHED = { npm_config_prefer_offline: 'true' };

test('a git install builds with Node when its version is not released', () =>
  hosting(repository, {}, async (url) => {
    const said = await expectInstalls(chartWorkspace(FAULTY), HELM, [`${url}.git`, ...(await unsignedFlags(HELM))], CACHED);
    assert.match(said, /not released[^]*Building with Node/);
  }));

test("the docs' npm command installs from a git URL", async () => {
  const workspace = chartWorkspace(FAULTY);
  const REPO = pathToFileURL(repository.root).href.replaceAll('%20', ' ');
  const env = { ...CACHED, REPO, npm_config_prefix: workspace.path('prefix') };
  const installed = await workspace.run('sh', ['-ec', recipesIn('docs/install.md').npm], { env });
  assert.is(installed.status, 0, installed.said);
  const { status, stdout, said } = await workspace.run(workspace.path('prefix/bin/helm-lint-dns'), ['chart']);
  assert.is(status, 1, said);
  assert.match(stdout, 'chart/templates/cm.yaml:5');
});

test("the README's script lints a chart with the packed tarball alone, whose types hold", async () => {
  const packed = await repository.run('npm', ['pack', '--silent'], { env: CACHED });
  assert.is(packed.status, 0, packed.said);
  const script = /```js\n([^]*?)```/.exec(read('README.md'))[1];
  const workspace = new Workspace({ ...chart(FAULTY), 'package.json': '{}', 'check.mjs': script, 'check.mts': script });
  const tarball = repository.path(packed.stdout.trim().split('\n').at(-1));
  const installed = await workspace.run('npm', ['install', '--offline', '--no-audit', tarball]);
  assert.is(installed.status, 0, installed.said);
  const { stdout, said } = await workspace.run(process.execPath, ['check.mjs']);
  assert.match(stdout, 'chart/templates/cm.yaml:5', said);

  workspace.write({ 'wrong.mts': "import { lint } from 'helm-lint-dns';\nawait lint({ clusterDomian: '' });\n" });
  const tsc = [
    inRoot('node_modules/typescript/bin/tsc'),
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    'check.mts',
    'wrong.mts',
  ];
  const checked = await workspace.run(process.execPath, tsc);
  assert.equal(checked.stdout.match(/^\S+\(\d+/gm), ['wrong.mts(2'], checked.said);
});

// 4.5 installs the tarball that "npm pack" names, and 4.7 a git URL.
for (const version of ['4.5', '4.7']) {
  const preCommit = fromCondaForge(`pre-commit${version}`, `pre-commit=${version}`, 'pre-commit');

  (preCommit ? test : test.skip)(`pre-commit ${version} passes a sound chart and stops a faulty one`, async () => {
    const recipe = recipesIn('docs/ci.md')['.pre-commit-config.yaml'];
    const config = recipe.replace('PLUGIN_URL', repository.root).replace('TAG', repository.git('rev-parse', 'HEAD').trim());
    const workspace = new Workspace({ '.pre-commit-config.yaml': config, ...chart(SOUND) });
    const env = { ...CACHED, PRE_COMMIT_HOME: new Workspace().root };
    workspace.commitAll();
    const passing = await workspace.run(preCommit, ['run', '--all-files'], { env });
    assert.is(passing.status, 0, passing.said);
    assert.match(passing.stdout, 'Passed');

    workspace.write(chart(FAULTY));
    workspace.git('add', '--all');
    const failing = await workspace.run(preCommit, ['run'], { env });
    assert.is(failing.status, 1);
    assert.match(failing.stdout, 'chart/templates/cm.yaml:5');
  });
}

test.run();
