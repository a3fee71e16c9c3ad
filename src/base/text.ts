import { createHash, type Hash } from 'node:crypto';
import { closest } from 'fastest-levenshtein';
import { countWhile, TextCache } from './collections.js';

export type Encoding = 'utf8' | 'utf8-bom' | 'utf-16le' | 'utf-16be';

const MARKS: Record<string, Encoding> = { efbb: 'utf8-bom', fffe: 'utf-16le', feff: 'utf-16be' };

/** The bytes as UTF-8 without a byte order mark, and how they were saved. */
export function toUtf8(bytes: Buffer): { data: Buffer; encoding: Encoding } {
  const encoding = MARKS[bytes.toString('hex', 0, 2)] ?? 'utf8';
  if (encoding === 'utf-16le' || encoding === 'utf-16be')
    return { data: Buffer.from(new TextDecoder(encoding).decode(bytes)), encoding };
  // Not decoded: a chart's files may be binary.
  return encoding === 'utf8-bom' && bytes[2] === 0xbf ? { data: bytes.subarray(3), encoding } : { data: bytes, encoding: 'utf8' };
}

/** Only UTF-8 is written. */
export const encode = (text: string, encoding: Encoding): Buffer => Buffer.from(encoding === 'utf8' ? text : `\ufeff${text}`);

/** A line that goes on for longer is looked up in an index, so that many places on it do not each pay for its length. */
const SCANNED = 1000;
const lineIndexes = new TextCache<number[]>(500_000);

/** The start of each line, and how many of them lie at or before `offset`. */
function linesUpTo(text: string, offset: number): { starts: number[]; count: number } {
  const starts = lineIndexes.get(text, () => [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)]);
  return {
    starts,
    count: Math.max(
      1,
      countWhile(starts, (start) => start <= offset),
    ),
  };
}

export function lineStart(text: string, offset: number): number {
  const from = Math.max(0, offset - SCANNED);
  const found = text.slice(from, Math.max(0, offset)).lastIndexOf('\n');
  if (found >= 0 || !from) return from + found + 1;
  const { starts, count } = linesUpTo(text, offset);
  return starts[count - 1] ?? 0;
}

export function lineEnd(text: string, offset: number): number {
  const from = Math.max(0, offset);
  const found = text.slice(from, from + SCANNED).indexOf('\n');
  if (found >= 0) return from + found;
  if (from + SCANNED >= text.length) return text.length;
  const { starts, count } = linesUpTo(text, from);
  return (starts[count] ?? text.length + 1) - 1;
}

export function lineAround(text: string, offset: number): string {
  const line = text.slice(lineStart(text, offset), lineEnd(text, offset));
  return line.endsWith('\r') ? line.slice(0, -1) : line;
}

export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** Code unit order, which no locale changes. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export function nearest(word: string, choices: readonly string[]): string {
  const fold = (text: string): string => text.normalize('NFKC').toLowerCase();
  const folded = choices.map(fold);
  return choices[folded.indexOf(closest(fold(word), folded))] ?? word;
}

function hashed(hash: Hash, parts: (string | Buffer)[]): Hash {
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash;
}

export const digest = (...parts: (string | Buffer)[]): string => hashed(createHash('sha256'), parts).digest('hex');

/** Gives `digest(first, second)` for many seconds, and reads `first` once. */
export function digesterAfter(first: string): (second: string) => string {
  const hash = hashed(createHash('sha256'), [first]);
  return (second) => hashed(hash.copy(), [second]).digest('hex');
}

/** The words as a POSIX shell takes them. */
export function shellWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

/** Line and column, both from 1. */
export function positionAt(text: string, offset: number): { line: number; column: number } {
  const { starts, count } = linesUpTo(text, offset);
  return { line: count, column: offset - (starts[count - 1] ?? 0) + 1 };
}
