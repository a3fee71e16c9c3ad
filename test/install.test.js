import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { create } from 'tar';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot, manifest, root } from '../scripts/lib/project.js';
import { fromHelmRelease, onPath } from '../scripts/lib/tools.js';
import { chartWorkspace, FAULTY } from './support/charts.js';
import { HELM, serving, Workspace } from './support/workspace.js';

const isHelm4 = (await new Workspace().helm('version', '--short')).stdout.startsWith('v4');
const UNSIGNED = isHelm4 ? ['--verify=false'] : [];

/** The project's sources, as a fresh clone has them. */
function checkout() {
  const copy = new Workspace();
  for (const name of readdirSync(root).filter((entry) => !/^(?:\.git|\.tools|node_modules|dist|release)$/.test(entry)))
    cpSync(inRoot(name), copy.path(name), { recursive: true });
  return copy;
}

/** A PATH with only these programs. */
function pathOf(workspace, programs) {
  mkdirSync(workspace.path('bin'));
  for (const [name, target] of Object.entries(programs)) symlinkSync(target, workspace.path(`bin/${name}`));
  return { PATH: workspace.path('bin') };
}

async function expectInstalls(workspace, args, env) {
  const installed = await workspace.run(HELM, ['plugin', 'install', ...args], { env });
  assert.is(installed.status, 0, installed.said);
  const { status, stdout } = await workspace.run(HELM, ['lint-dns', 'chart', '-n', 'there', '--format', 'json'], { env });
  assert.equal([status, JSON.parse(stdout).findings[0].reproduce.at(-1)], [1, 'there']);
}

test('it installs from a git URL, and completes its flags', async () => {
  const repository = checkout();
  repository.commitAll();
  const workspace = chartWorkspace(FAULTY);
  await expectInstalls(workspace, [pathToFileURL(repository.root).href.replaceAll('%20', ' '), ...UNSIGNED]);
  assert.match((await workspace.helm('__complete', 'lint-dns', '--cluster')).stdout, '--cluster-domain');
});

test('it installs from a checkout', () => expectInstalls(chartWorkspace(FAULTY), [checkout().root]));

test('the hook says plainly that Node is missing or old', async () => {
  for (const [node, message] of [
    [undefined, 'Node.js is not on the PATH'],
    ['#!/bin/sh\necho v18.20.0\n', 'Node.js v18.20.0 is too old'],
  ]) {
    const workspace = new Workspace(node && { node });
    if (node) chmodSync(workspace.path('node'), 0o755);
    const env = pathOf(workspace, { sh: onPath('sh'), ...(node && { node: workspace.path('node') }) });
    const { status, said } = await workspace.run(HELM, ['plugin', 'install', root], { env });
    assert.is(status, 1);
    assert.match(said, message);
  }
});

test('the release archive installs without npm', async () => {
  const builder = new Workspace();
  const archive = (await builder.run(process.execPath, [inRoot('scripts', 'package.js'), builder.root])).stdout.trim();
  const install = (source) => {
    const workspace = chartWorkspace(FAULTY);
    return expectInstalls(workspace, [source, ...UNSIGNED], pathOf(workspace, { node: process.execPath }));
  };
  await serving(builder.root, (url) => install(`${url}/${path.basename(archive)}`));
  if (isHelm4) await install(archive);
});

test('the npm tarball gives a helm-lint-dns command', async () => {
  const workspace = chartWorkspace(FAULTY);
  assert.is((await workspace.run('npm', ['pack', root])).status, 0);
  assert.is(
    (
      await workspace.run('npm', [
        'install',
        '--global',
        '--offline',
        '--prefix',
        workspace.path('prefix'),
        `./helm-lint-dns-${manifest.version}.tgz`,
      ])
    ).status,
    0,
  );
  const { status, stdout } = await workspace.run(workspace.path('prefix/bin/helm-lint-dns'), ['chart']);
  assert.is(status, 1);
  assert.match(stdout, 'chart/templates/cm.yaml:5');
});

test("Helm's own release is taken only if its checksum matches", async () => {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const name = `helm-v9.0.0-${platform}.tar.gz`;
  const workspace = new Workspace({ [`${platform}/helm`]: 'the program', [`${name}.sha256sum`]: `${'0'.repeat(64)}  ${name}` });
  await create({ file: workspace.path(name), cwd: workspace.root, gzip: true }, [platform]);
  await serving(workspace.root, async (url) => {
    assert.match(await fromHelmRelease('v9.0.0', workspace.path('tools'), url).catch(({ message }) => message), 'checksum');
    assert.not.ok(existsSync(workspace.path('tools')));
    workspace.write({
      [`${name}.sha256sum`]: `${createHash('sha256')
        .update(readFileSync(workspace.path(name)))
        .digest('hex')}  ${name}\n`,
    });
    assert.is(readFileSync(await fromHelmRelease('v9.0.0', workspace.path('tools'), url), 'utf8'), 'the program');
  });
});

test.run();
