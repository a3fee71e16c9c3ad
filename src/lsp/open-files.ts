import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { diffArrays } from 'diff';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { InputError } from '../base/errors.js';
import { foldersUpward, kindOf, readUserText, realPath } from '../base/paths.js';
import type { FileDiagnostic } from './diagnostics.js';

export const pathOf = (uri: string): string | undefined => (uri.startsWith('file:') ? fileURLToPath(uri) : undefined);

const isChart = (folder: string): boolean => kindOf(path.join(folder, 'Chart.yaml')) !== undefined;

/** The chart that a file belongs to. A subchart is checked with its parent, whose helpers and values it may need. */
export function chartOf(file: string): string | undefined {
  const chart = foldersUpward(path.dirname(file)).find(isChart);
  const isSubchart = chart && path.basename(path.dirname(chart)) === 'charts' && isChart(path.join(chart, '..', '..'));
  return isSubchart ? chartOf(path.dirname(chart)) : chart;
}

function savedText(file: string): string | undefined {
  try {
    return readUserText(file, 'file');
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** The editor's documents, by their real paths. */
export class OpenFiles {
  private readonly open = new Map<string, { document: TextDocument; isSaved: boolean }>();

  update(file: string, document: TextDocument): void {
    this.open.set(realPath(file), { document, isSaved: savedText(file) === document.getText() });
  }

  close(file: string): void {
    this.open.delete(realPath(file));
  }

  documentAt(file: string): TextDocument | undefined {
    return this.open.get(realPath(file))?.document;
  }

  /** The editor knows an open file only by the name that it gave it. */
  uriOf(file: string): string {
    return this.documentAt(file)?.uri ?? pathToFileURL(file).href;
  }

  overlay(): Map<string, Buffer> {
    return new Map(
      [...this.open].flatMap(([file, { document, isSaved }]) => (isSaved ? [] : [[file, Buffer.from(document.getText())]])),
    );
  }

  /** Makes the function that takes diagnostics of this moment to their lines at a later one. It drops those whose line was edited. */
  follower(): (diagnostics: FileDiagnostic[]) => FileDiagnostic[] {
    const before = new Map([...this.open].map(([file, { document }]) => [file, document.getText()]));
    return (diagnostics) => {
      const shifts = new Map<string, number[]>();
      for (const [file, { document }] of this.open) {
        const [then, now] = [before.get(file), document.getText()];
        if (then !== undefined && then !== now) shifts.set(file, lineShifts(then, now));
      }
      return diagnostics.flatMap(({ file, diagnostic }) => {
        const { start, end } = diagnostic.range;
        const moves = shifts.get(realPath(file));
        const by = moves ? moves[start.line] : 0;
        if (by === undefined) return [];
        const range = { start: { ...start, line: start.line + by }, end: { ...end, line: end.line + by } };
        return { file, diagnostic: { ...diagnostic, range } };
      });
    };
  }
}

/** By the index of each line that is still there, how far it has moved. */
function lineShifts(then: string, now: string): number[] {
  const shifts: number[] = [];
  let [line, shift] = [0, 0];
  for (const { added, removed, count } of diffArrays(then.split('\n'), now.split('\n'), { maxEditLength: 1000 }) ?? []) {
    if (!added && !removed) for (let each = line; each < line + count; each++) shifts[each] = shift;
    if (!added) line += count;
    shift += added ? count : removed ? -count : 0;
  }
  return shifts;
}
