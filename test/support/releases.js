import { chmodSync, cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { create } from 'tar';
import * as assert from 'uvu/assert';
import { sha256 } from '../../scripts/lib/archives.js';
import { thisPlatform } from '../../scripts/lib/platforms.js';
import { inRoot, root } from '../../scripts/lib/project.js';
import { onPath } from '../../scripts/lib/tools.js';
import { Workspace } from './workspace.js';

/** All that the install hook may count on. */
const BASIC_PROGRAMS = 'sh git curl sha256sum shasum tar gzip awk cat cut dirname grep ldd mkdir mv rm sed tr uname'.split(' ');

/** The project's sources in a repository of their own, as a fresh clone has them. */
export function checkout() {
  const copy = new Workspace();
  for (const name of readdirSync(root).filter((entry) => !/^(?:\.git|\.tools|node_modules|dist|release|test|docs)$/.test(entry)))
    cpSync(inRoot(name), copy.path(name), { recursive: true });
  copy.commitAll();
  return copy;
}

/** A PATH of the basic programs. `changes` adds or replaces one by a path or a script, or takes it away by `undefined`. */
export function pathWithoutNode(changes = {}) {
  const folder = new Workspace();
  const programs = { ...Object.fromEntries(BASIC_PROGRAMS.map((name) => [name, onPath(name)])), ...changes };
  for (const [name, program] of Object.entries(programs)) {
    if (program?.startsWith('#!')) {
      folder.write({ [name]: program });
      chmodSync(folder.path(name), 0o755);
    } else if (program) symlinkSync(program, folder.path(name));
  }
  return { PATH: folder.root };
}

/** A release's folder, whose executable is a script that prints its version and arguments. */
export async function standInRelease(version, script = `echo "${version} [$*]"`) {
  const release = new Workspace({
    'helm-lint-dns/bin/helm-lint-dns': `#!/bin/sh\n${script}\n`,
    'helm-lint-dns/BUN-LICENSES.txt': 'licences',
  });
  chmodSync(release.path('helm-lint-dns/bin/helm-lint-dns'), 0o755);
  const archive = `helm-lint-dns-${version}-${thisPlatform().name}.tgz`;
  await create({ file: release.path(archive), cwd: release.root, gzip: true }, ['helm-lint-dns']);
  release.write({ [`helm-lint-dns-${version}-checksums.txt`]: `${sha256(release.path(archive))}  ${archive}\n` });
  return release.root;
}

/** Serves a repository and the folders of its releases, by version, on loopback as GitHub lays them out, while `work` runs. */
export async function hosting(repository, releases, work) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const { pathname } = new URL(request.url, 'http://localhost');
    const [, inGit] = /^\/owner\/helm-lint-dns\.git\/(.+)/.exec(pathname) ?? [];
    const [, asset] = /^\/owner\/helm-lint-dns\/releases\/download\/v(.+)/.exec(pathname) ?? [];
    if (asset) return response.writeHead(302, { location: `/storage/${asset}` }).end();
    if (inGit === 'info/refs') repository.git('update-server-info');
    const [version, name] = pathname.split('/').slice(2);
    try {
      const body = readFileSync(inGit ? repository.path(`.git/${inGit}`) : path.join(releases[version], name));
      return response.writeHead(200, { 'content-type': 'application/octet-stream' }).end(body);
    } catch {
      return response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  try {
    return await work(`http://127.0.0.1:${server.address().port}/owner/helm-lint-dns`, requests);
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

/** Helm 4 wants this flag for anything unsigned, and Helm 3 rejects it. */
export async function unsignedFlags(helm) {
  return (await new Workspace().run(helm, ['version', '--short'])).stdout.startsWith('v4') ? ['--verify=false'] : [];
}

/** Expects the plugin to find the fault of the workspace's chart, and to get Helm's namespace. */
export async function expectWorks(workspace, helm, env) {
  const { status, stdout, said } = await workspace.run(helm, ['lint-dns', 'chart', '-n', 'there', '--format', 'json'], { env });
  assert.is(status, 1, said);
  assert.is(JSON.parse(stdout).findings[0].reproduce.at(-1), 'there');
}

/** Gives what the install printed. */
export async function expectInstalls(workspace, helm, args, env) {
  const { status, said } = await workspace.run(helm, ['plugin', 'install', ...args], { env });
  assert.is(status, 0, said);
  await expectWorks(workspace, helm, env);
  return said;
}
