import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { isInside, relativePath, repositoryRoot } from '../base/paths.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { compareText } from '../base/text.js';
import type { LoadedChart } from '../chart/chart.js';
import { byFile, type Edit } from './edits.js';
import { hunksOf } from './hunks.js';

/** `git apply` takes no path that leaves its folder, so a chart elsewhere is named from its repository's root, or from its own parent. */
function baseFolder(chartFolder: string): string {
  return isInside(realpathSync('.'), chartFolder)
    ? realpathSync('.')
    : (repositoryRoot(chartFolder) ?? path.dirname(chartFolder));
}

function header(name: string): string {
  if (/["\\\p{Cc}]/u.test(name))
    return `"${name.replace(/["\\]/g, '\\$&').replace(/\p{Cc}/gu, (control) => [...Buffer.from(control)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join(''))}"`;
  return name.includes(' ') ? `${name}\t` : name;
}

/** What the patch calls a file, and whether it is new. In a packaged chart, that is its path after `helm pull --untar`. */
function namer({ location, top }: LoadedChart): (file: TextFile) => { name: string; isNew: boolean } {
  if (location.kind !== 'folder') {
    const paths = new Map([...top.files].map(([inside, file]) => [file, inside]));
    return (file) => ({ name: `${top.name}/${paths.get(file) ?? path.posix.basename(file.name)}`, isNew: !paths.has(file) });
  }
  const base = baseFolder(realpathSync(location.path));
  return ({ disk = '' }) => {
    const isNew = !existsSync(disk);
    const real = isNew ? path.join(realpathSync(path.dirname(disk)), path.basename(disk)) : realpathSync(disk);
    return { name: relativePath(base, real), isNew };
  };
}

export function patchOf(edits: Edit[], loaded: LoadedChart): string {
  const nameOf = namer(loaded);
  return [...byFile(edits)]
    .sort(([a], [b]) => compareText(a.name, b.name))
    .map(([file, own]) => {
      const { name, isNew } = nameOf(file);
      const hunks = hunksOf(textOf(file), own, file.encoding === 'utf8-bom' ? '\ufeff' : '');
      return `--- ${isNew ? '/dev/null' : header(`a/${name}`)}\n+++ ${header(`b/${name}`)}\n${hunks}`;
    })
    .join('');
}
