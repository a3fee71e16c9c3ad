import { groupBy, uniqueBy } from '../base/collections.js';
import { textOf, type TextFile } from '../base/text-file.js';

export interface Edit {
  file: TextFile;
  start: number;
  end: number;
  text: string;
  /** Orders insertions at one offset. Equal edits of several repairs are made once. */
  order?: number;
}

/** Why a finding has no repair. */
export type Refusal = string;

export const insertion = (file: TextFile, at: number, text: string, order = 0): Edit => ({
  file,
  start: at,
  end: at,
  text,
  order,
});

export const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

function byFile(edits: Edit[]): Map<TextFile, Edit[]> {
  const distinct = uniqueBy(edits, ({ file, start, end, text, order }) => JSON.stringify([file.name, start, end, text, order]));
  return groupBy(
    distinct.toSorted((a, b) => a.start - b.start || a.end - b.end || (a.order ?? 0) - (b.order ?? 0)),
    ({ file }) => file,
  );
}

/** The new text of each file. Every byte outside the edits stays. */
export function applyEdits(edits: Edit[]): Map<TextFile, string> {
  return new Map(
    [...byFile(edits)].map(([file, own]) => {
      const source = textOf(file);
      const pieces = own.map(({ start, text }, index) => source.slice(own[index - 1]?.end ?? 0, start) + text);
      return [file, pieces.join('') + source.slice(own.at(-1)?.end ?? 0)];
    }),
  );
}

/** Where an offset of the old text lies in the new. */
export function shifted(edits: Edit[], file: TextFile, offset: number): number {
  const before = (byFile(edits).get(file) ?? []).filter(({ end }) => end <= offset);
  return before.reduce((moved, { start, end, text }) => moved + text.length - (end - start), offset);
}
