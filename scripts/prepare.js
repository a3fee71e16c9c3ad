// npm runs this before it packs the project, which is also how it installs from a git URL.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import { bundle } from './lib/bundle.js';
import { manifest, root } from './lib/project.js';

/**
 * To prepare a clone, npm runs "npm install" in it, and passes --global on by mistake. That links the clone in as the
 * global package. npm would then unpack through the link, remove the clone, and leave a command that does not exist.
 * @type {() => void}
 */
function unlinkTemporaryClone() {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
  const isTemporaryClone = /[\\/]_cacache[\\/]tmp[\\/]git-clone/.test(root);
  if (!prefix || !isTemporaryClone || isInnerInstall) return;
  const installed = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', manifest.name);
  if (!existsSync(installed) || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

await bundle();
unlinkTemporaryClone();
