import { escapeRegExp } from '../../base/text.js';
import type { Range } from '../../sourcemap/key-search.js';
import type { Expr } from '../../template/expression.js';
import type { Phrase } from './phrase.js';
import type { CodePlace } from './porting.js';
import type { SourceEdit } from './source-edits.js';

/** A part of a host, such as its namespace, with the rest of the host on either side. */
export interface Word {
  text: string;
  before: string;
  after: string;
}

/** Code that writes one word, and that a phrase can take the place of. */
export interface Slot {
  place: CodePlace;
  /** What the code there computes. */
  reads: Expr[];
  old: Phrase;
  /** `verb` is how `printf` is to print an action's result. */
  write: (phrase: Phrase, verb: string) => SourceEdit[];
}

function sharedLength(ours: string[], theirs: string[]): number {
  const differing = ours.findIndex((character, index) => character !== theirs[index]);
  return differing < 0 ? ours.length : differing;
}

/** Where the word stands in a text, as far as those places have most of its host around them. */
export function occurrences(text: string, { text: word, before, after }: Word): Range[] {
  // A pod's ordinal follows its StatefulSet's name.
  const pattern = new RegExp(
    `(?:(?<![\\w-])|(?<=\\\\n))${escapeRegExp(word)}(?!${after.startsWith('-') ? '\\w' : '[\\w-]'})`,
    'g',
  );
  const scored = [...text.matchAll(pattern)].map(({ index: start }) => {
    const end = start + word.length;
    const behind = [...text.slice(Math.max(0, start - before.length), start)].reverse();
    return {
      start,
      end,
      score: sharedLength([...before].reverse(), behind) + sharedLength([...after], [...text.slice(end, end + after.length)]),
    };
  });
  const best = Math.max(...scored.map(({ score }) => score));
  return scored.filter(({ score }) => score === best);
}
