import { LRUCache } from 'lru-cache';
import { countWhile } from '../base/collections.js';
import { lineStart } from '../base/text.js';
import { isProse, isProxyException } from './setting-names.js';

/** What a name in a text is part of. Only in a `setting` or in `code` can a program look it up. */
export type TextRole = 'comment' | 'prose' | 'proxy-exception' | 'setting' | 'code';

export interface TextContext {
  role: TextRole;
  /** The settings that it is a value of: the one in the text, and the text's own label. */
  settings: string[];
}

/** Knative's key for the documentation in a ConfigMap, which nothing reads. */
const SAMPLE_KEY = '_example';

const MAX_LOOK_BACK = 400;
const MAX_BLOCK = 2000;

/** The line up to `index`, and no more of it than a key could be away. */
export function lineBefore(text: string, index: number): string {
  const window = text.slice(Math.max(0, index - MAX_LOOK_BACK), index);
  return window.slice(lineStart(window, window.length));
}

export const lineFrom = (text: string, index: number): string => /^.*/.exec(text.slice(index, index + MAX_LOOK_BACK))?.[0] ?? '';

/** Reads the place where a name starts. `label` is what the whole text is the value of: a key, a variable or a file name. */
export function contextAt(text: string, index: number, label = ''): TextContext {
  const settings = [settingAt(text, index) ?? '', label].filter(Boolean);
  if (label === SAMPLE_KEY || isInComment(text, index, label)) return { role: 'comment', settings };
  if (settings.some(isProse) && !isBareAddress(text, index)) return { role: 'prose', settings };
  if (settings.some(isProxyException)) return { role: 'proxy-exception', settings };
  return { role: settings.length ? 'setting' : 'code', settings };
}

/** Whether a URL with `.svc` in its host stands at `index`. That outweighs a weak sign of comment. */
function isInServiceUrl(text: string, index: number): boolean {
  const word = (/[^\s"']*$/.exec(lineBefore(text, index))?.[0] ?? '') + (/^[^\s"']*/.exec(lineFrom(text, index))?.[0] ?? '');
  return /:\/\/[^/]*\.svc\b/i.test(word);
}

/** A key such as `comment` or `help` may also name a Service: then its value is an address, with no sentence around it. */
function isBareAddress(text: string, index: number): boolean {
  const [before, after] = [lineBefore(text, index), lineFrom(text, index)];
  const isAddress = /:\/\/\S*$/.test(before) || /^[\w.-]+:\d+\b/.test(after);
  const plainWords = `${before}${after}`.match(/(?<=^|[\s"'])[a-z]+(?=[\s,.]|$)(?!\.\w| *=)/gi) ?? [];
  return isAddress && plainWords.length < 2;
}

const CRON_SCHEDULE = /^\s*(?:[\d*][\d*/,-]*\s+){3}(?:[\w*/,-]+\s+){2}/;
const QUOTED = /"(?:[^"\\]|\\.)*(?:"|$)|(?<!\w)'[^']*(?:'|$)/g;

/** Whether `index` lies in a comment of a script or of embedded config. */
export function isInComment(text: string, index: number, label = ''): boolean {
  const sign = commentSignAt(text, index, label);
  return sign === 'sure' || (sign === 'weak' && !isInServiceUrl(text, index));
}

/** The matches of a global pattern that lie in no comment. */
export const matchesInCode = (text: string, pattern: RegExp): RegExpExecArray[] =>
  [...text.matchAll(pattern)].filter(({ index }) => !isInComment(text, index + 1));

/** A weak sign also occurs in code: `--` ends a command's options, and `//` is an operator of jq. */
export function commentSignAt(text: string, index: number, label = ''): 'sure' | 'weak' | undefined {
  const before = lineBefore(text, index);
  // Quotes hide a `#`, and one that is still open holds the index too.
  const unquoted = before.replace(QUOTED, '""');
  if (/^\s*(?:\/\/|%\s|%%)/.test(before) || /(?:^|\s)#/.test(unquoted) || isInLongComment(text, index)) return 'sure';
  if (/\s\/\/\s/.test(unquoted)) return /\s\/\/\s+(?:""|\$|\.)/.test(unquoted) ? 'weak' : 'sure';

  const start = index - before.length;
  const continuesCommand = /\\\r?\n$/.test(text.slice(Math.max(0, start - 3), start));
  if (continuesCommand || CRON_SCHEDULE.test(before)) return undefined;
  if (/^\s*;/.test(before)) return 'sure';
  if (/^\s*--\s/.test(before)) return /\.(?:sql|cql|lua)$/.test(label) ? 'sure' : 'weak';
  // In an INI file, a star is a key.
  return /^\s*\*\s(?!\s*[=:])/.test(before) && !before.includes('=') ? 'weak' : undefined;
}

/** Short, or opened at the start of a line: a glob also has these signs. */
const BLOCK_COMMENT = new RegExp(
  String.raw`<!--[^]*?-->|(?<=^[ \t]*)/\*[\s*][^]*?\*/(?![\w*])|(?<=\s)/\*[\s*][^]{0,${MAX_BLOCK}}?\*/`,
  'gm',
);
const LONG_LINE = new RegExp(`^.{${MAX_LOOK_BACK},}`, 'gm');

type CommentRange = [start: number, end: number];

/** The comments whose sign may be too far back to see from a place in them. */
function longCommentsIn(text: string): CommentRange[][] {
  const closed = text.slice(0, Math.max(text.lastIndexOf('-->'), text.lastIndexOf('*/')) + 4);
  const blocks = [...closed.matchAll(BLOCK_COMMENT)].map(({ 0: block, index }): CommentRange => [index, index + block.length]);
  const lines = [...text.matchAll(LONG_LINE)].flatMap(({ 0: line, index }): CommentRange[] => {
    const sign = line.replace(QUOTED, (quoted) => '"'.repeat(quoted.length)).search(/^\s*(?:\/\/|;)|(?:^|\s)#/);
    return sign < 0 ? [] : [[index + sign, index + line.length]];
  });
  return [blocks, lines];
}

// A text is asked about at each of its names in turn.
const longComments = new LRUCache<string, CommentRange[][]>({ max: 4, memoMethod: longCommentsIn });

function isInLongComment(text: string, index: number): boolean {
  if (text.length < MAX_LOOK_BACK && !text.includes('<!--') && !text.includes('/*')) return false;
  return longComments.memo(text).some((spans) => index < (spans[countWhile(spans, ([start]) => start < index) - 1]?.[1] ?? 0));
}

/** `key=`, `key: ` or `--flag `. */
const INLINE_SETTING = /(?:^|\\n|[\s"'{,;(=])(-{0,2}[A-Za-z][\w.-]*)["']?[ \t]*(?==|:[\s"'[])|(?:^|\s)(--[\w.-]+)[ \t]+(?!-)/g;
const NAME_OF_VARIABLE = /\bname["']?:[ \t]*["']?([\w.-]+)["']?,?[ \t\r]*$/gm;
const KEY_OF_LIST = /(?<![\w.-])([A-Za-z][\w.-]*)["']?[ \t]*[:=][ \t]*\[?[ \t\r]*$/gm;

/** The name of the setting that the text at `index` is a value of, if the text itself has one. */
export function settingAt(text: string, index: number): string | undefined {
  const line = lineBefore(text, index);
  const withoutUrls = line.replace(/[a-z][\w+.-]{0,20}:\/\/\S*/gi, ' ');
  const [, key, flag] = [...withoutUrls.matchAll(INLINE_SETTING)].at(-1) ?? [];
  const lastAbove = (pattern: RegExp): string | undefined => {
    const start = index - line.length;
    return [...text.slice(Math.max(0, start - MAX_BLOCK), start).matchAll(pattern)].at(-1)?.[1];
  };
  if (key === 'value') return lastAbove(NAME_OF_VARIABLE);
  const isListItem = /^\s*(?:-\s|["']|$)/.test(withoutUrls);
  return key ?? flag ?? (isListItem ? lastAbove(KEY_OF_LIST) : undefined);
}
