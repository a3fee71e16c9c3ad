import { stop } from './project.js';

/**
 * @typedef {object} Platform
 * @property {string} name As in the name of its archive.
 * @property {string} bun As in Bun's targets and packages.
 * @property {{os: string, cpu: string, libc?: string}} npm What npm picks the package by.
 */

/** @type {Platform[]} scripts/install-hook.sh works out the same names. */
export const PLATFORMS = [
  { name: 'linux-amd64', bun: 'bun-linux-x64', npm: { os: 'linux', cpu: 'x64', libc: 'glibc' } },
  { name: 'linux-arm64', bun: 'bun-linux-aarch64', npm: { os: 'linux', cpu: 'arm64', libc: 'glibc' } },
  { name: 'linux-musl-amd64', bun: 'bun-linux-x64-musl', npm: { os: 'linux', cpu: 'x64', libc: 'musl' } },
  { name: 'linux-musl-arm64', bun: 'bun-linux-aarch64-musl', npm: { os: 'linux', cpu: 'arm64', libc: 'musl' } },
  { name: 'darwin-amd64', bun: 'bun-darwin-x64', npm: { os: 'darwin', cpu: 'x64' } },
  { name: 'darwin-arm64', bun: 'bun-darwin-aarch64', npm: { os: 'darwin', cpu: 'arm64' } },
  { name: 'windows-amd64', bun: 'bun-windows-x64', npm: { os: 'win32', cpu: 'x64' } },
];

/** @type {() => Platform} */
export function thisPlatform() {
  const { header } = /** @type {{header: {glibcVersionRuntime?: string}}} */ (process.report.getReport());
  const libc = header.glibcVersionRuntime ? 'glibc' : 'musl';
  const found = PLATFORMS.find(
    ({ npm }) => npm.os === process.platform && npm.cpu === process.arch && (!npm.libc || npm.libc === libc),
  );
  return found ?? stop(`Executables cannot be built on ${process.platform}-${process.arch}. Use Linux, macOS or Windows.`);
}

/** @type {(program: string, platform: Platform) => string} */
export const programFile = (program, platform) => (platform.npm.os === 'win32' ? `${program}.exe` : program);
