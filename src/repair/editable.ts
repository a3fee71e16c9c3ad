import { isUtf8 } from 'node:buffer';
import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import { remember } from '../base/collections.js';
import { isInside, realPath, statOf } from '../base/paths.js';
import type { TextFile } from '../base/text-file.js';
import type { Chart } from '../chart/chart.js';
import type { Program } from '../chart/program.js';
import type { Refusal } from './plan.js';

/** `--fix` writes, and `--diff` makes a patch. */
export type Purpose = 'write' | 'patch';

/** What may be edited in one run. */
export interface Permission {
  purpose: Purpose;
  /** The libraries outside the chart that are part of the run, and so of the proof. */
  libraries: Chart[];
}

function whyNotOurs(program: Program, chart: Chart | undefined): Refusal | undefined {
  if (chart?.origin === 'sibling')
    return `it is in a dependency that other charts may share; run --fix on a folder that holds ${chart.name} and them`;
  if (chart?.origin === 'packaged' || (chart?.origin === 'folder' && program.loaded.location.kind !== 'folder'))
    return 'it is in a packaged chart';
  const isVendored = program.instances.some((instance) => instance.chart === chart && instance.isVendored);
  return isVendored ? 'it is in a copy of a chart that is published elsewhere' : undefined;
}

export function whyNotEditable(program: Program, file: TextFile, { purpose, libraries }: Permission): Refusal | undefined {
  const { location } = program.loaded;
  const owner = program.owners.get(file);
  const library = libraries.find((each) => each === owner)?.files.get('Chart.yaml')?.disk;
  const foreign = library ? undefined : whyNotOurs(program, owner);
  if (foreign) return foreign;
  if (!remember(utf8, file, () => file.encoding.startsWith('utf8') && isUtf8(file.data)))
    return `${file.name} is not saved as UTF-8`;
  if (location.kind !== 'folder')
    return purpose === 'patch' ? undefined : 'it is in a packaged chart; --diff prints the patch to send to its maintainers';
  if (!file.disk) return 'it is in a packaged chart';
  const stats = statOf(file.disk);
  if (!stats) return undefined;
  if (stats.size && !file.data.length) return `.helmignore hides ${file.name}`;
  if (!isInside(realPath(library ? path.dirname(library) : location.path), realPath(file.disk)))
    return `${file.name} lies outside the chart, by a symlink`;
  return purpose === 'write' && isReadOnly(file.disk, stats.mode) ? `${file.name} is read-only` : undefined;
}

const utf8 = new WeakMap<TextFile, boolean>();

/** A rename would replace the file whatever its mode, and root may write anything. */
function isReadOnly(disk: string, mode: number): boolean {
  try {
    accessSync(disk, constants.W_OK);
    return !(mode & 0o222);
  } catch {
    return true;
  }
}
