import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** @type {(...steps: string[]) => string} */
export const inRoot = (...steps) => path.join(root, ...steps);

/** @type {{version: string}} */
export const manifest = JSON.parse(readFileSync(inRoot('package.json'), 'utf8'));

/** @type {(folder: string) => string[]} The files below a folder of the project, from that folder. */
export const filesIn = (folder) =>
  readdirSync(inRoot(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => path.extname(name))
    .map((name) => name.replaceAll(path.sep, '/'))
    .sort();

/** @type {(message: string) => never} */
export function stop(message) {
  console.error(message);
  process.exit(2);
}

/**
 * Runs a step of the set-up, with its output on standard error.
 * @type {(command: string, args: string[], options?: import('node:child_process').SpawnSyncOptions) => boolean}
 */
export function attempt(command, args, options = {}) {
  return (
    spawnSync(command, args, {
      cwd: root,
      stdio: ['ignore', 2, 2],
      shell: process.platform === 'win32' && command === 'npm',
      ...options,
    }).status === 0
  );
}

/** @type {() => void} Installs the packages of the lockfile, unless they are there already. */
export function installPackages() {
  const stamp = inRoot('node_modules', '.lockfile-hash');
  const hash = createHash('sha256')
    .update(readFileSync(inRoot('package-lock.json')))
    .digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return;
  // Under "npm pack" and "npm install -g", npm's own settings must not leak into this install.
  const args = [
    'ci',
    '--include=dev',
    '--ignore-scripts',
    '--loglevel=error',
    '--global=false',
    '--dry-run=false',
    '--json=false',
  ];
  if (!attempt('npm', args)) stop('"npm ci" failed. Check that the npm registry can be reached.');
  writeFileSync(stamp, hash);
}
