import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { PLATFORMS, thisPlatform } from '../scripts/lib/platforms.js';
import { onPath } from '../scripts/lib/tools.js';
import { read } from './support/recipes.js';
import { pathWithoutNode, standInRelease } from './support/releases.js';
import { serving, Workspace } from './support/workspace.js';

const ARCHIVE = `helm-lint-dns-1.2.3-${thisPlatform().name}.tgz`;
const CHECKSUMS = 'helm-lint-dns-1.2.3-checksums.txt';
const BUSYBOX = ['sh', 'wget', 'sha256sum', 'tar', 'sed', 'awk'];
/** A Node that says what it was asked to run. */
const node = (version) => ({
  node: `#!/bin/sh\nif [ "$1" = --version ]; then echo ${version}; else echo "node ran $1"; fi\n`,
  npm: '#!/bin/sh\n',
});

const plugin = () =>
  new Workspace({
    'plugin.yaml': 'name: lint-dns\r\nversion: 1.2.3\r\n',
    'scripts/install-hook.sh': read('scripts/install-hook.sh'),
  });

const runHook = (workspace, programs, env) =>
  workspace.run('sh', [workspace.path('scripts/install-hook.sh')], { cwd: '..', env: { ...pathWithoutNode(programs), ...env } });

const installFrom = (release, workspace, programs) =>
  serving(release, async (url, requests) => ({
    ...(await runHook(workspace, programs, { HELM_LINT_DNS_RELEASE_URL: url.replace('//', '//me:hunter2@') })),
    requests,
  }));

test('the release is looked for at the host that the repository was cloned from', async () => {
  const curl = '#!/bin/sh\nfor url; do :; done\necho "$url"\nexit 22\n';
  for (const [origin, expected] of [
    ['https://git.example/me/dns', 'https://git.example/me/dns'],
    ['https://git.example:8443/group/sub/dns.git/', 'https://git.example:8443/group/sub/dns'],
    ['https://me:token@git.example/me/dns.git', 'https://me:token@git.example/me/dns'],
    ['git@git.example:me/dns.git', 'https://git.example/me/dns'],
    ['ssh://git@git.example:2222/me/dns.git', 'https://git.example/me/dns'],
    ['file:///srv/dns', undefined],
    ['/srv/dns.git', undefined],
  ]) {
    const workspace = plugin();
    workspace.write({ '.git/config': `[remote "origin"]\nurl = ${origin}\n` });
    const { stdout } = await runHook(workspace, { curl });
    assert.is(stdout, expected ? `${expected}/releases/download/v1.2.3/${CHECKSUMS}\n` : '', origin);
  }
});

test('the hook knows each platform by the name that its archive has', async () => {
  const release = new Workspace({ [CHECKSUMS]: '' }).root;
  const machines = [
    ['Linux', 'x86_64', 'GNU libc'],
    ['Linux', 'aarch64', 'GNU libc'],
    ['Linux', 'x86_64', 'musl libc'],
    ['Linux', 'aarch64', 'musl libc'],
    ['Darwin', 'x86_64'],
    ['Darwin', 'arm64'],
    ['MINGW64_NT-10.0', 'x86_64'],
  ];
  const names = [];
  for (const [system, machine, libc] of machines) {
    const uname = `#!/bin/sh\nif [ "$1" = -s ]; then echo ${system}; else echo ${machine}; fi\n`;
    const { stderr } = await installFrom(release, plugin(), { uname, ldd: libc && `#!/bin/sh\necho ${libc} >&2\nexit 1\n` });
    names.push(/has no executable for (\S+)\./.exec(stderr)[1]);
  }
  assert.equal(
    names,
    PLATFORMS.map(({ name }) => name),
  );
});

test('a release is taken with whichever tools are there, once, without Node, and without showing the password', async () => {
  const release = await standInRelease('1.2.3');
  const others = [
    onPath('wget') && { curl: undefined, wget: onPath('wget') },
    onPath('busybox') && { curl: undefined, ...Object.fromEntries(BUSYBOX.map((name) => [name, onPath('busybox')])) },
    onPath('shasum') && { sha256sum: undefined },
    onPath('openssl') && { sha256sum: undefined, shasum: undefined, openssl: onPath('openssl') },
  ];
  for (const programs of [node('v22.0.0'), ...others.filter(Boolean)]) {
    const workspace = plugin();
    const { status, said } = await installFrom(release, workspace, programs);
    assert.is(status, 0, said);
    assert.not.match(said, /hunter2|node ran/);
    assert.is((await workspace.run(workspace.path('dist/helm-lint-dns'), ['x'])).stdout, '1.2.3 [x]\n');
    assert.is(workspace.read('dist/BUN-LICENSES.txt'), 'licences');
    assert.equal(readdirSync(workspace.root).sort(), ['dist', 'plugin.yaml', 'scripts']);
    assert.equal((await installFrom(release, workspace, programs)).requests, []);
  }
});

test('checksums that were saved with CRLF work', async () => {
  const release = await standInRelease('1.2.3');
  const file = path.join(release, CHECKSUMS);
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll('\n', '\r\n'));
  assert.is((await installFrom(release, plugin())).status, 0);
});

test('an archive that does not match its checksum ends the install, and leaves what was there', async () => {
  const release = await standInRelease('1.2.3');
  appendFileSync(path.join(release, ARCHIVE), 'more');
  const workspace = plugin();
  workspace.write({ 'dist/helm-lint-dns': 'the last version' });
  const before = workspace.snapshot();
  const { status, said } = await installFrom(release, workspace, node('v22.0.0'));
  assert.is(status, 1);
  assert.match(said, 'does not match its checksum');
  assert.not.match(said, 'node ran');
  assert.equal(workspace.snapshot(), before);
});

test('without an executable that runs here, the hook says why and builds', async () => {
  const good = await standInRelease('1.2.3');
  for (const [release, programs, reason] of [
    [new Workspace().root, {}, 'The version is not released'],
    [new Workspace({ [CHECKSUMS]: '<html>Sign in</html>' }).root, {}, 'has no executable for'],
    [new Workspace({ [CHECKSUMS]: `0  ${ARCHIVE}\n` }).root, {}, 'The download failed'],
    [await standInRelease('1.2.3', 'exit 127'), {}, 'does not start on this machine'],
    [good, { curl: undefined }, 'Neither curl nor wget'],
    [good, { sha256sum: undefined, shasum: undefined }, 'to verify a download'],
  ]) {
    const workspace = plugin();
    const { status, stdout, stderr } = await installFrom(release, workspace, { ...node('v20.0.0'), ...programs });
    assert.equal([status, stdout, existsSync(workspace.path('dist'))], [0, 'node ran scripts/build.js\n', false], reason);
    assert.match(stderr, reason);
    assert.not.match(stderr, 'hunter2');
  }
});

test('with no executable, the hook says plainly that Node is missing or old', async () => {
  for (const [programs, message] of [
    [{}, 'Node.js is not on the PATH'],
    [node('v18.20.0'), 'Node.js v18.20.0 is too old'],
    [{ ...node('v20.0.0'), npm: undefined }, 'npm is not on the PATH'],
  ]) {
    const workspace = plugin();
    const { status, stderr } = await runHook(workspace, programs, { HELM_PLUGIN_DIR: workspace.root });
    assert.is(status, 1);
    assert.match(stderr, message);
    assert.match(stderr, 'helm plugin uninstall lint-dns');
  }
});

test.run();
