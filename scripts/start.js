import { spawnSync } from 'node:child_process';
import { bundle } from './lib/bundle.js';
import { inRoot } from './lib/project.js';
import { findHelm } from './lib/tools.js';

await bundle();
const env = { ...process.env, HELM_BIN: process.env.HELM_BIN ?? (await findHelm()) };
// npm runs scripts in the project's root, but paths are from where the user stands.
const { status } = spawnSync(process.execPath, [inRoot('bin', 'helm-lint-dns.cjs'), ...process.argv.slice(2)], {
  stdio: 'inherit',
  env,
  cwd: process.env.INIT_CWD,
});
process.exit(status ?? 2);
