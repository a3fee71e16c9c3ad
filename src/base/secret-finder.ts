import { groupBy } from './collections.js';
import { escapeRegExp, unique } from './text.js';

const MIN_LENGTH = 3;
/** A shorter word counts only where no letter or digit adjoins it. */
const MIN_UNBOUNDED_LENGTH = 8;
const MAX_MATCHED = 2000;
/** One character that is no letter or digit, as it is, or as a URL, JSON, Go or HTML escapes it. */
const SIGN = String.raw`(?:%(?:25)?[0-9a-f]{2}|\\{1,4}(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt]|[^a-z0-9\\])?|&#?\w{2,6};|''|[^a-z0-9])`;
const SIGNS = /[^a-z0-9]+/g;

/** A secret in a text. */
export interface Occurrence {
  start: number;
  end: number;
  /** The secret itself, of which the text may hold another form. */
  word: string;
}

function base32(bytes: Buffer): string {
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return (bits.match(/.{1,5}/g) ?? [])
    .map((five) => 'abcdefghijklmnopqrstuvwxyz234567'[parseInt(five.padEnd(5, '0'), 2)])
    .join('');
}

/** The word, and what a template's encoders make of it. */
function formsOf(word: string): string[] {
  const bytes = Buffer.from(word.slice(0, MAX_MATCHED));
  const base64 = bytes.toString('base64');
  // Inside a longer text that was encoded, the word may start at any of three places in a group.
  const embedded = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString('base64')
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  const others = [...embedded, btoa(base64), bytes.toString('hex'), base32(bytes)].filter(({ length }) => length > 6);
  const encoded = [base64, ...others].map((form) => form.replace(/=+$/, ''));
  return [word, ...encoded].map((form) => form.slice(0, MAX_MATCHED).toLowerCase());
}

function patternOf(form: string): RegExp {
  if (!/[a-z0-9]/.test(form)) return new RegExp(`${escapeRegExp(form)}|(?:%[0-9a-f]{2}){${Buffer.byteLength(form)}}`, 'gi');
  const body = form.replace(SIGNS, (signs) => `${SIGN}{${signs.length},${Buffer.byteLength(signs)}}`);
  const isBounded = form.length < MIN_UNBOUNDED_LENGTH;
  return new RegExp(isBounded ? `(?:(?<![a-z0-9])|(?<=%[0-9a-f]{2}|\\\\[nrt]))${body}(?![a-z0-9])` : body, 'gi');
}

const KEY_LENGTH = 4;

/** Finds the words in a text: in any case, escaped, or encoded. A text costs its length, however many words there are. */
export function secretFinder(words: string[]): (text: string) => Occurrence[] {
  const forms = unique(words)
    .filter((word) => word.length >= MIN_LENGTH)
    .flatMap((word) =>
      unique(formsOf(word)).map((form) => {
        // No escape changes letters and digits, so a text that holds the form holds these.
        const plain = form.split(SIGNS).reduce((longest, piece) => (piece.length > longest.length ? piece : longest));
        return { word, form, plain };
      }),
    );
  const byKey = groupBy(forms, ({ plain }) => plain.slice(-KEY_LENGTH));
  const keyLengths = unique([...byKey.keys()].map(({ length }) => length));
  return (text) => {
    const lower = text.toLowerCase();
    const keys = keyLengths.flatMap((length) => Array.from({ length: lower.length }, (_, at) => lower.slice(at, at + length)));
    return unique(keys)
      .flatMap((key) => byKey.get(key) ?? [])
      .filter(({ plain }) => lower.includes(plain))
      .flatMap(({ word, form }) =>
        [...text.matchAll(patternOf(form))].map(({ index, 0: found }) => ({ start: index, end: index + found.length, word })),
      );
  };
}
