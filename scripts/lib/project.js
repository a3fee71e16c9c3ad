import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** @type {(...steps: string[]) => string} */
export const inRoot = (...steps) => path.join(root, ...steps);

/** @type {(file: string) => string} npm runs scripts in the project's root, but a user's paths are from where the user stands. */
export const fromCaller = (file) => path.resolve(process.env.INIT_CWD ?? '.', file);

/** @type {{name: string, version: string}} */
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
 * @template {NonNullable<import('node:util').ParseArgsConfig['options']>} Options
 * @param {string} usage
 * @param {Options} options
 */
export function readArguments(usage, options) {
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return stop(`${/** @type {Error} */ (error).message}\nUsage: ${usage}`);
  }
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

/** @type {(folder: string, flags: string[]) => boolean} */
export function npmCi(folder, flags) {
  // Under "npm pack" and "npm install -g", npm's own settings must not leak into this install.
  const own = ['--global=false', '--location=project', '--dry-run=false', '--json=false'];
  return attempt('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error', ...own, ...flags], {
    cwd: folder,
  });
}

/** @type {(folder: string) => string | undefined} */
function installedVersion(folder) {
  const file = inRoot(folder, 'package.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).version : undefined;
}

/** @type {() => void} Installs the packages of the lockfile, unless they are there already, as they are when npm runs "prepare". */
export function installPackages() {
  /** @type {{packages: Record<string, {version: string, optional?: boolean}>}} */
  const { packages } = JSON.parse(readFileSync(inRoot('package-lock.json'), 'utf8'));
  const required = Object.entries(packages).filter(([folder, { optional }]) => folder && !optional);
  // npm writes this file last.
  const isFinished = existsSync(inRoot('node_modules', '.package-lock.json'));
  if (isFinished && required.every(([folder, { version }]) => installedVersion(folder) === version)) return;
  if (!npmCi(root, ['--include=dev'])) stop('"npm ci" failed. Check that the npm registry can be reached.');
}
