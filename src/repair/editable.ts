import { isUtf8 } from 'node:buffer';
import { accessSync, constants, realpathSync } from 'node:fs';
import { remember } from '../base/collections.js';
import { isInside, statOf } from '../base/paths.js';
import type { TextFile } from '../base/text-file.js';
import type { LoadedChart } from '../chart/chart.js';
import type { Refusal } from './plan.js';

/** `--fix` writes, and `--diff` makes a patch. */
export type Purpose = 'write' | 'patch';

const known = { write: new WeakMap<TextFile, Refusal | undefined>(), patch: new WeakMap<TextFile, Refusal | undefined>() };

export function whyNotEditable({ location }: LoadedChart, file: TextFile, purpose: Purpose): Refusal | undefined {
  return remember(known[purpose], file, () => {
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
  });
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
