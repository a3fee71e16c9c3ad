import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { bundle } from './lib/bundle.js';
import { inRoot, manifest } from './lib/project.js';

const SHIPPED = ['bin', 'dist/main.cjs', 'dist/THIRD-PARTY-LICENSES.txt', 'schemas', 'completion.yaml', 'README.md', 'LICENSE'];

await bundle();
const [{ create }, { parseDocument }] = await Promise.all([import('tar'), import('yaml')]);
const plugin = parseDocument(readFileSync(inRoot('plugin.yaml'), 'utf8'));
plugin.delete('hooks');

const stage = mkdtempSync(path.join(tmpdir(), 'lint-dns-package-'));
// Helm 3 looks for the plugin at the archive's root, and Helm 4, in a local archive, in a folder of the plugin's name.
for (const folder of [stage, path.join(stage, 'lint-dns')]) {
  for (const name of SHIPPED) cpSync(inRoot(name), path.join(folder, name), { recursive: true });
  writeFileSync(path.join(folder, 'plugin.yaml'), plugin.toString({ lineWidth: 0 }));
}
const target = process.argv[2] ?? inRoot('release');
const file = path.join(target, `lint-dns-${manifest.version}.tgz`);
mkdirSync(target, { recursive: true });
await create({ file, cwd: stage, gzip: true, portable: true }, readdirSync(stage).sort());
rmSync(stage, { recursive: true });
console.log(file);
