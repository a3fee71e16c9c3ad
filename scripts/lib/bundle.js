import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { filesIn, inRoot, installPackages, manifest, root } from './project.js';

/** @type {() => string} */
function sourceHash() {
  const hash = createHash('sha256');
  const files = ['src', 'schemas', 'scripts/lib'].flatMap((folder) => filesIn(folder).map((name) => `${folder}/${name}`));
  for (const name of [...files, 'package.json', 'package-lock.json']) hash.update(name).update(readFileSync(inRoot(name)));
  return hash.digest('hex');
}

/** @type {(inputs: string[]) => string} The licences of the packages in the bundle. */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const texts = [...folders].sort().flatMap((folder) =>
    readdirSync(inRoot(folder))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${folder.replace(/^.*node_modules\//, '')}\n\n${readFileSync(inRoot(folder, name), 'utf8')}`),
  );
  return texts.join(`\n${'-'.repeat(80)}\n`);
}

/** @type {() => Promise<void>} Builds dist/, unless it is up to date. */
export async function bundle() {
  installPackages();
  const hash = sourceHash();
  const stamp = inRoot('dist', '.source-hash');
  if (existsSync(stamp) && existsSync(inRoot('dist', 'main.cjs')) && readFileSync(stamp, 'utf8') === hash) return;
  // These are there only once the packages are.
  const [{ build }, { compileSchemas }] = await Promise.all([import('esbuild'), import('./compile-schemas.js')]);
  rmSync(inRoot('dist'), { recursive: true, force: true });
  mkdirSync(inRoot('dist'));
  writeFileSync(inRoot('dist', 'compiled-schemas.cjs'), compileSchemas(manifest.version, hash));
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { main: 'src/cli/main.ts', index: 'src/api/index.ts' },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    mainFields: ['module', 'main'],
    // The build for Node reads process.env for each token, which is a fifth of its time.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    // A package asks for it, and a CommonJS bundle has none.
    define: { 'import.meta.url': JSON.stringify('file:///') },
    minifySyntax: true,
    metafile: true,
  });
  writeFileSync(inRoot('dist', 'THIRD-PARTY-LICENSES.txt'), licences(Object.keys(metafile.inputs)));
  writeFileSync(inRoot('dist', 'helm-lint-dns'), readFileSync(inRoot('scripts', 'lib', 'launcher.sh')), { mode: 0o755 });
  writeFileSync(stamp, hash);
}
