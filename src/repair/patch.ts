import { existsSync } from 'node:fs';
import path from 'node:path';
import { createTwoFilesPatch, diffLines, FILE_HEADERS_ONLY } from 'diff';
import { isInside, realPath, relativePath, repositoryRoot } from '../base/paths.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { compareText, positionAt } from '../base/text.js';
import type { LoadedChart } from '../chart/chart.js';
import type { Finding, FindingEdit } from '../findings/finding.js';
import { byFile, type Edit } from './edits.js';
import { editsOf, type Plan } from './plan.js';

/** `git apply` takes no path that leaves its folder, so a chart elsewhere is named from its repository's root, or from its own parent. */
function baseFolder(chartFolder: string): string {
  return isInside(realPath('.'), chartFolder) ? realPath('.') : (repositoryRoot(chartFolder) ?? path.dirname(chartFolder));
}

/** What the patch calls a file, and whether it is new. In a packaged chart, that is its path after `helm pull --untar`. */
function namer({ location, top }: LoadedChart): (file: TextFile) => { name: string; isNew: boolean } {
  if (location.kind !== 'folder') {
    const paths = new Map([...top.files].map(([inside, { name }]) => [name, inside]));
    return ({ name }) => ({ name: `${top.name}/${paths.get(name) ?? path.posix.basename(name)}`, isNew: !paths.has(name) });
  }
  const base = baseFolder(realPath(location.path));
  return ({ disk = '' }) => ({ name: relativePath(base, realPath(disk)), isNew: !existsSync(disk) });
}

export function patchOf(texts: Map<TextFile, string>, loaded: LoadedChart): string {
  const nameOf = namer(loaded);
  return [...texts]
    .sort(([a], [b]) => compareText(a.name, b.name))
    .map(([file, text]) => {
      const { name, isNew } = nameOf(file);
      const mark = file.encoding === 'utf8-bom' ? '\ufeff' : '';
      // `patch` reads a name up to its first space, unless a tab ends it.
      const afterName = name.includes(' ') ? ' ' : '';
      const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
      return createTwoFilesPatch(
        isNew ? '/dev/null' : `a/${name}`,
        `b/${name}`,
        mark + textOf(file),
        mark + text,
        afterName,
        afterName,
        options,
      );
    })
    .join('');
}

/** For each line of `text`, the line of the file that it was, or that it replaces or follows. */
function formerLines(file: TextFile, text: string): number[] {
  const lines = [0];
  let [next, removed] = [1, 0];
  for (const { added, removed: isRemoved, count } of diffLines(textOf(file), text)) {
    for (let index = 0; !isRemoved && index < count; index++)
      lines.push(added ? Math.max(1, Math.min(next - removed + index, next - 1)) : next + index);
    if (!added) next += count;
    removed = isRemoved ? count : 0;
  }
  return lines;
}

/** The findings of the patched chart, at their lines in the files as they are. */
export function atUntouchedLines(findings: Finding[], texts: Map<TextFile, string>): Finding[] {
  const lines = new Map([...texts].map(([file, text]) => [file.name, formerLines(file, text)]));
  const lineOf = (file: string, line: number): number => lines.get(file)?.[line] ?? line;
  return findings.map((finding) => ({
    ...finding,
    line: lineOf(finding.file, finding.line),
    endLine: finding.endLine && lineOf(finding.file, finding.endLine),
    related: finding.related?.map((place) => ({ ...place, line: lineOf(place.file, place.line) })),
  }));
}

function reported({ file, start, end, text }: Edit): FindingEdit {
  const { line: endLine, column: endColumn } = positionAt(textOf(file), end);
  return { file: file.name, ...positionAt(textOf(file), start), endLine, endColumn, text };
}

/** The finding with all the edits that it needs. */
export const withEdits = (finding: Finding, plans: Plan[]): Finding => ({
  ...finding,
  fixable: true,
  notFixed: undefined,
  edits: [...byFile(editsOf(plans)).values()].flat().map(reported),
});
