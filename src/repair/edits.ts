import { countWhile, groupBy, uniqueBy } from '../base/collections.js';
import type { Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';

export interface Edit {
  file: TextFile;
  start: number;
  end: number;
  text: string;
  /** Orders insertions at one offset. Equal edits of several repairs are made once. */
  order?: number;
  /** In a values.yaml, the value that it changes. */
  value?: Path;
}

export const insertion = (file: TextFile, at: number, text: string, order = 0): Edit => ({
  file,
  start: at,
  end: at,
  text,
  order,
});

export const lineEndOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

const isSame = (a: Edit, b: Edit): boolean => a.start === b.start && a.end === b.end && a.text === b.text;

/** Whether the two cannot both be made. */
export const collide = (a: Edit, b: Edit): boolean => a.file === b.file && a.start < b.end && b.start < a.end && !isSame(a, b);

/** Each file's distinct edits, in their order. */
export function byFile(edits: Edit[]): Map<TextFile, Edit[]> {
  const distinct = uniqueBy(edits, ({ file, start, end, text, order }) => JSON.stringify([file.name, start, end, text, order]));
  const files = groupBy(distinct, ({ file }) => file);
  for (const own of files.values()) own.sort((a, b) => a.start - b.start || a.end - b.end || (a.order ?? 0) - (b.order ?? 0));
  return files;
}

/** The text between two offsets, with the edits made that lie there. */
export function edited(source: string, edits: Edit[], from = 0, to = source.length): string {
  const pieces = edits.map(({ start, text }, index) => source.slice(edits[index - 1]?.end ?? from, start) + text);
  return pieces.join('') + source.slice(edits.at(-1)?.end ?? from, to);
}

/** The new text of each file. Every byte outside the edits stays. */
export function applyEdits(edits: Edit[]): Map<TextFile, string> {
  return new Map([...byFile(edits)].map(([file, own]) => [file, edited(textOf(file), own)]));
}

/** Tells where an offset of a file's old text lies in the new. */
export function shifter(edits: Edit[]): (file: TextFile, offset: number) => number {
  const shifts = new Map(
    [...byFile(edits)].map(([file, own]) => {
      let total = 0;
      return [file, own.map(({ start, end, text }) => ({ end, total: (total += text.length - (end - start)) }))];
    }),
  );
  return (file, offset) => {
    const own = shifts.get(file) ?? [];
    return offset + (own[countWhile(own, ({ end }) => end <= offset) - 1]?.total ?? 0);
  };
}
