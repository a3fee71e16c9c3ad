import { countWhile } from '../base/collections.js';
import { edited, type Edit } from './edits.js';

const CONTEXT = 3;

/** The lines from `first` up to `end`, counted from 0, become `added`. */
interface Change {
  first: number;
  end: number;
  added: string[];
}

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Splits a list wherever an item lies too far from the one before. */
function runsOf<T>(items: T[], isApart: (before: T, item: T) => boolean): [T, ...T[]][] {
  const runs: [T, ...T[]][] = [];
  for (const [index, item] of items.entries()) {
    const run = runs.at(-1);
    if (run && !isApart(items[index - 1] as T, item)) run.push(item);
    else runs.push([item]);
  }
  return runs;
}

function changesOf(source: string, lines: string[], edits: Edit[], mark: string): Change[] {
  let length = 0;
  const ends = lines.map((line) => (length += line.length)).map((end) => end - mark.length);
  const lineAt = (offset: number): number =>
    Math.max(
      0,
      Math.min(
        countWhile(ends, (end) => end <= offset),
        lines.length - 1,
      ),
    );
  return runsOf(edits, (before, edit) => lineAt(edit.start) > lineAt(before.end) + 1).map((run) => {
    let first = lineAt(run[0].start);
    let end = Math.min(lineAt(run.at(-1)?.end ?? 0) + 1, lines.length);
    const added = linesOf((first ? '' : mark) + edited(source, run, ends[first - 1], ends[end - 1]));
    for (; first < end && added[0] === lines[first]; first++) added.shift();
    for (; first < end && added.at(-1) === lines[end - 1]; end--) added.pop();
    return { first, end, added };
  });
}

/**
 * The hunks of a unified diff, for a file's edits in their order. The edits say what changed, where comparing the two texts would
 * cost the square of their number. `mark` is the file's byte order mark.
 */
export function hunksOf(source: string, edits: Edit[], mark: string): string {
  const lines = linesOf(mark + source);
  const signed = (sign: string, some: string[]): string =>
    some.map((line) => sign + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`)).join('');
  const range = (first: number, count: number): string => `${count ? first + 1 : first},${count}`;
  let gained = 0;
  return runsOf(changesOf(source, lines, edits, mark), (before, change) => change.first - before.end > 2 * CONTEXT)
    .map((changes) => {
      const from = Math.max(0, changes[0].first - CONTEXT);
      const to = Math.min(lines.length, (changes.at(-1)?.end ?? 0) + CONTEXT);
      const gain = changes.reduce((sum, { first, end, added }) => sum + added.length - (end - first), 0);
      const head = `@@ -${range(from, to - from)} +${range(from + gained, to - from + gain)} @@\n`;
      gained += gain;
      const body = changes.map(
        ({ first, end, added }, index) =>
          signed('-', lines.slice(first, end)) +
          signed('+', added) +
          signed(' ', lines.slice(end, changes[index + 1]?.first ?? to)),
      );
      return head + signed(' ', lines.slice(from, changes[0].first)) + body.join('');
    })
    .join('');
}
