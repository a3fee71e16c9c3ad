import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { structuredPatch } from 'diff';
import { isInside, relativePath, repositoryRoot } from '../base/paths.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { compareText } from '../base/text.js';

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

export function patchOf(texts: Map<TextFile, string>, chartFolder: string): string {
  const base = baseFolder(realpathSync(chartFolder));
  return [...texts]
    .sort(([a], [b]) => compareText(a.name, b.name))
    .map(([file, text]) => {
      const disk = file.disk ?? '';
      const isNew = !existsSync(disk);
      const name = relativePath(
        base,
        isNew ? path.join(realpathSync(path.dirname(disk)), path.basename(disk)) : realpathSync(disk),
      );
      const mark = file.encoding === 'utf8-bom' ? '\ufeff' : '';
      const { hunks } = structuredPatch(name, name, mark + textOf(file), mark + text, '', '', { context: 3 });
      const range = (start: number, count: number): string => `${count ? start : start - 1},${count}`;
      const lines = hunks.flatMap((hunk) => [
        `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
        ...hunk.lines,
      ]);
      return [`--- ${isNew ? '/dev/null' : header(`a/${name}`)}`, `+++ ${header(`b/${name}`)}`, ...lines, ''].join('\n');
    })
    .join('');
}
