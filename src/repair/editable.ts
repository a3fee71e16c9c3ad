import { isUtf8 } from 'node:buffer';
import { accessSync, constants, realpathSync } from 'node:fs';
import { remember } from '../base/collections.js';
import { isInside, statOf } from '../base/paths.js';
import type { TextFile } from '../base/text-file.js';
import type { Program } from '../chart/program.js';
import type { Refusal } from './plan.js';

/** `--fix` writes, and `--diff` makes a patch. */
export type Purpose = 'write' | 'patch';

const known = { write: new WeakMap<TextFile, Refusal | undefined>(), patch: new WeakMap<TextFile, Refusal | undefined>() };

function whyNotOurs({ owners, instances }: Program, file: TextFile): Refusal | undefined {
  const chart = owners.get(file);
  if (chart?.origin === 'sibling') return 'it is in a dependency that other charts may share; run --fix on that chart too';
  if (chart?.origin === 'packaged' || (file.archive && chart?.origin === 'folder')) return 'it is in a packaged chart';
  const isVendored = instances.some((instance) => instance.chart === chart && instance.isVendored);
  return isVendored ? 'it is in a copy of a chart that is published elsewhere' : undefined;
}

export function whyNotEditable(program: Program, file: TextFile, purpose: Purpose): Refusal | undefined {
  const { location } = program.loaded;
  return (
    whyNotOurs(program, file) ??
    remember(known[purpose], file, () => {
      if (!file.encoding.startsWith('utf8') || !isUtf8(file.data)) return `${file.name} is not saved as UTF-8`;
      if (location.kind !== 'folder')
        return purpose === 'patch' ? undefined : 'it is in a packaged chart; --diff prints the patch to send to its maintainers';
      if (!file.disk) return 'it is in a packaged chart';
      const stats = statOf(file.disk);
      if (!stats) return undefined;
      if (stats.size && !file.data.length) return `.helmignore hides ${file.name}`;
      if (!isInside(realpathSync(location.path), realpathSync(file.disk)))
        return `${file.name} lies outside the chart, by a symlink`;
      return purpose === 'write' && isReadOnly(file.disk, stats.mode) ? `${file.name} is read-only` : undefined;
    })
  );
}

/** A rename would replace the file whatever its mode, and root may write anything. */
function isReadOnly(disk: string, mode: number): boolean {
  try {
    accessSync(disk, constants.W_OK);
    return !(mode & 0o222);
  } catch {
    return true;
  }
}
