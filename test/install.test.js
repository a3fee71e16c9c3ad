import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeNodeArchive } from '../scripts/lib/archives.js';
import { inRoot, manifest } from '../scripts/lib/project.js';
import { chartWorkspace, FAULTY } from './support/charts.js';
import { checkout, expectInstalls, hosting, pathWithoutNode, standInRelease, unsignedFlags } from './support/releases.js';
import { HELM, serving, Workspace } from './support/workspace.js';

const UNSIGNED = await unsignedFlags(HELM);

test('a git install takes the release of its version with no Node, and so does an update', async () => {
  const repository = checkout();
  const releases = { [manifest.version]: await standInRelease(manifest.version), '99.0.0': await standInRelease('99.0.0') };
  await hosting(repository, releases, async (url) => {
    const workspace = new Workspace();
    const helm = (...args) => workspace.run(HELM, args, { env: pathWithoutNode() });
    const installed = await helm('plugin', 'install', `${url}.git`, ...UNSIGNED);
    assert.is(installed.status, 0, installed.said);
    assert.is((await helm('lint-dns', 'my chart')).stdout, `${manifest.version} [my chart]\n`);
    assert.match((await helm('__complete', 'lint-dns', '--cluster')).stdout, '--cluster-domain');

    repository.write({ 'plugin.yaml': repository.read('plugin.yaml').replace(manifest.version, '99.0.0') });
    repository.commitAll();
    const updated = await helm('plugin', 'update', 'lint-dns');
    assert.is(updated.status, 0, updated.said);
    assert.is((await helm('lint-dns', 'my chart')).stdout, '99.0.0 [my chart]\n');
  });
});

test('a checkout is built, even if its version is released', async () => {
  const repository = checkout();
  symlinkSync(inRoot('node_modules'), repository.path('node_modules'));
  await hosting(repository, { [manifest.version]: await standInRelease(manifest.version) }, async (url, requests) => {
    repository.git('remote', 'add', 'origin', url);
    const workspace = chartWorkspace(FAULTY);
    await expectInstalls(workspace, HELM, [repository.root]);
    assert.equal(requests, []);

    const { status, stderr } = await workspace.run(HELM, ['lint-dns', 'chart'], { env: pathWithoutNode() });
    assert.is(status, 2);
    assert.match(stderr, 'built for Node.js, which is not on the PATH');
  });
});

test('the archive for Node installs without npm', async () => {
  const archive = await writeNodeArchive(new Workspace().root);
  const env = pathWithoutNode({ node: process.execPath });
  const install = (source) => expectInstalls(chartWorkspace(FAULTY), HELM, [source, ...UNSIGNED], env);
  await serving(path.dirname(archive), (url) => install(`${url}/${path.basename(archive)}`));
  // Helm 3 installs no archive from a file.
  if (UNSIGNED.length) await install(archive);
});

test.run();
