import { spawnSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { attempt, inRoot, stop } from './project.js';

/** The releases to fetch where conda-forge is not at hand. */
const HELM_RELEASES = { 3: 'v3.19.0', 4: 'v4.2.0' };
const RELEASE_HOST = 'https://get.helm.sh';
const EXE = process.platform === 'win32' ? '.exe' : '';

/** @type {(name: string) => string | undefined} */
export function onPath(name) {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => path.resolve(folder, name + EXE))
    .find((file) => existsSync(file));
}

/** @type {(binary: string | undefined) => number | undefined} The major version, if it is a Helm that we support. */
function helmMajor(binary) {
  const [, major, minor] =
    /^v(\d+)\.(\d+)/.exec(binary ? (spawnSync(binary, ['version', '--short'], { encoding: 'utf8' }).stdout ?? '') : '') ?? [];
  return Number(major) > 3 || (major === '3' && Number(minor) >= 16) ? Number(major) : undefined;
}

/**
 * Installs into .tools/, once, and gives the program's path, or nothing without micromamba or conda. Processes may call
 * it at the same time: each installs into a folder of its own, and the first to finish links its folder into place.
 * @type {(folder: string, specs: string | string[], program: string) => string | undefined}
 */
export function fromCondaForge(folder, specs, program) {
  const prefix = inRoot('.tools', folder);
  const installed = () =>
    ['bin', 'Library/bin'].map((bin) => path.join(prefix, bin, program + EXE)).find((file) => existsSync(file));
  const installer = onPath('micromamba') ?? onPath('conda');
  if (!installer || installed()) return installed();
  console.error(`Installing ${specs} from conda-forge into .tools/${folder}`);
  mkdirSync(inRoot('.tools'), { recursive: true });
  // An environment has its own path written into it, so it cannot be renamed.
  const own = path.join(realpathSync(inRoot('.tools')), `.${folder}-${randomUUID().slice(0, 8)}`);
  const args = ['create', '--yes', '--quiet', '--prefix', own, '--override-channels', '--channel', 'conda-forge'];
  if (!attempt(installer, args.concat(specs)) || !link(own, prefix)) rmSync(own, { recursive: true, force: true });
  if (existsSync(prefix) && !installed()) stop(`.tools/${folder} has no ${program}. Remove it, and try again.`);
  return installed();
}

/** @type {(folder: string, name: string) => boolean} False if the name is taken. */
function link(folder, name) {
  try {
    symlinkSync(path.basename(folder), name, 'junction');
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === 'EEXIST') return false;
    throw error;
  }
}

/** @type {(url: string) => Promise<Buffer>} */
async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** @type {(version: string, folder: string, host?: string) => Promise<string>} Helm's own build, checked against its published checksum. */
export async function fromHelmRelease(version, folder, host = RELEASE_HOST) {
  const platform = `${process.platform === 'win32' ? 'windows' : process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const url = `${host}/helm-${version}-${platform}.tar.gz`;
  const [archive, published] = await Promise.all([download(url), download(`${url}.sha256sum`)]);
  if (createHash('sha256').update(archive).digest('hex') !== published.toString().trim().split(/\s/)[0])
    throw new Error(`${url} does not match its checksum`);
  const { extract } = await import('tar');
  mkdirSync(path.join(folder, 'bin'), { recursive: true });
  writeFileSync(path.join(folder, 'helm.tar.gz'), archive);
  await extract({ file: path.join(folder, 'helm.tar.gz'), cwd: folder }, [`${platform}/helm${EXE}`]);
  const binary = path.join(folder, 'bin', `helm${EXE}`);
  renameSync(path.join(folder, platform, `helm${EXE}`), binary);
  return binary;
}

/** @type {(major?: 3 | 4) => Promise<string>} Helm from the PATH, or else in .tools/. Without `major`, any will do. */
export async function findHelm(major) {
  const present = onPath('helm');
  const presentMajor = helmMajor(present);
  if (present && presentMajor && (!major || presentMajor === major)) return present;
  const wanted = major ?? 4;
  try {
    const spec = `kubernetes-helm>=${wanted === 3 ? '3.16' : wanted},<${wanted + 1}`;
    return (
      fromCondaForge(`helm${wanted}`, spec, 'helm') ??
      (await fromHelmRelease(HELM_RELEASES[wanted], inRoot('.tools', `helm${wanted}`)))
    );
  } catch (error) {
    return stop(`Cannot get Helm ${wanted}: ${/** @type {Error} */ (error).message}. Put it on the PATH, or install micromamba.`);
  }
}

/** @type {(...binaries: string[]) => string} A PATH that finds these first. */
export const pathWith = (...binaries) =>
  [...binaries.map((binary) => path.dirname(binary)), process.env.PATH].join(path.delimiter);
