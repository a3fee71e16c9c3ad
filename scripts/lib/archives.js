import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { create } from 'tar';
import { parseDocument } from 'yaml';
import { compile, runtimeLicences } from './executable.js';
import { programFile } from './platforms.js';
import { inRoot, manifest } from './project.js';

/** @import { Platform } from './platforms.js' */

/** @type {(file: string) => string} */
export const sha256 = (file) => createHash('sha256').update(readFileSync(file)).digest('hex');

/** @type {(folder: string, command: string) => void} The files that Helm reads. An archive is ready to run, so it has no hooks. */
function writePlugin(folder, command) {
  const plugin = parseDocument(readFileSync(inRoot('plugin.yaml'), 'utf8'));
  plugin.delete('hooks');
  plugin.set('command', command);
  writeFileSync(path.join(folder, 'plugin.yaml'), plugin.toString({ lineWidth: 0 }));
  cpSync(inRoot('completion.yaml'), path.join(folder, 'completion.yaml'));
}

/**
 * Helm 3 looks for the plugin at an archive's root, and Helm 4, in a local archive, in the folder that the archive is
 * named after. So the files lie in that folder, and a second plugin.yaml at the root points into it.
 * @type {(file: string, name: string, command: (home: string) => string, fill: (folder: string) => void) => Promise<string>}
 */
async function writeArchive(file, name, command, fill) {
  const stage = mkdtempSync(path.join(tmpdir(), 'lint-dns-package-'));
  try {
    const folder = path.join(stage, name);
    mkdirSync(folder);
    for (const shipped of ['schemas', 'README.md', 'LICENSE', 'dist/THIRD-PARTY-LICENSES.txt'])
      cpSync(inRoot(shipped), path.join(folder, path.basename(shipped)), { recursive: true });
    fill(folder);
    writePlugin(folder, command('$HELM_PLUGIN_DIR'));
    writePlugin(stage, command(`$HELM_PLUGIN_DIR/${name}`));
    await create({ file, cwd: stage, gzip: true, portable: true }, readdirSync(stage).sort());
    return file;
  } finally {
    rmSync(stage, { recursive: true });
  }
}

/** @type {(target: string) => Promise<string>} The plugin for any machine that has Node.js. */
export const writeNodeArchive = (target) =>
  writeArchive(
    path.join(target, `lint-dns-${manifest.version}.tgz`),
    'lint-dns',
    (home) => `node ${home}/bin/helm-lint-dns.cjs`,
    (folder) => {
      for (const shipped of ['bin', 'dist/main.cjs']) cpSync(inRoot(shipped), path.join(folder, shipped), { recursive: true });
    },
  );

/** @type {(target: string, platform: Platform) => Promise<string>} */
export function writeExecutableArchive(target, platform) {
  const executable = `bin/${programFile('helm-lint-dns', platform)}`;
  return writeArchive(
    path.join(target, `helm-lint-dns-${manifest.version}-${platform.name}.tgz`),
    'helm-lint-dns',
    (home) => `${home}/${executable}`,
    (folder) => {
      compile(platform, path.join(folder, executable));
      writeFileSync(path.join(folder, 'BUN-LICENSES.txt'), runtimeLicences());
    },
  );
}

/** @type {(target: string, archives: string[]) => string} In the format that `sha256sum --check` reads. */
export function writeChecksums(target, archives) {
  const file = path.join(target, `helm-lint-dns-${manifest.version}-checksums.txt`);
  writeFileSync(file, archives.map((archive) => `${sha256(archive)}  ${path.basename(archive)}\n`).join(''));
  return file;
}
