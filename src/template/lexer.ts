import { TemplateSyntaxError, type Span } from './tree.js';

export interface Token extends Span {
  type: 'string' | 'raw' | 'char' | 'number' | 'field' | 'variable' | 'word' | 'symbol';
  text: string;
}

export type Piece = Span & ({ type: 'text' | 'comment' } | { type: 'action'; tokens: Token[] });

/** Go takes any letter or digit. To take all that is not ASCII is quicker, and Helm refuses the rest itself. */
const NAME = String.raw`[\w\u0080-\uffff]`;
const STARTS_NUMBER = /[-+]|\.?\d/y;
const TOKENS: Record<Token['type'], RegExp> = {
  string: /"(?:[^"\\\n]+(?=["\\])|\\.)*"/y,
  raw: /`[^`]*`/y,
  char: /'(?:[^'\\\n]|\\.)+'/y,
  number: /[-+]?\.?\d(?:[eEpP][-+]|[\w.])*/y,
  field: new RegExp(String.raw`(?:\.${NAME}+)+|\.`, 'y'),
  variable: new RegExp(String.raw`\$${NAME}*`, 'y'),
  word: new RegExp(`${NAME}+`, 'y'),
  symbol: /:=|[=|(),]/y,
};
const TYPE_BY_START = new Map<string, Token['type']>([
  ['"', 'string'],
  ['`', 'raw'],
  ["'", 'char'],
  ['.', 'field'],
  ['$', 'variable'],
  ...[...':=|(),'].map((sign): [string, Token['type']] => [sign, 'symbol']),
]);

/** Where the pattern's match at `at` ends, or 0. */
function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : 0;
}

function isSpace(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code === 32 || code === 10 || code === 9 || code === 13;
}

/** Cuts a template into text, comments and actions. Trim markers are applied to the text's span. */
export function lex(text: string): Piece[] {
  const pieces: Piece[] = [];
  for (let at = 0; at < text.length;) {
    const open = text.indexOf('{{', at);
    const trims = open >= 0 && text[open + 2] === '-' && isSpace(text, open + 3);
    let end = open < 0 ? text.length : open;
    while (trims && end > at && isSpace(text, end - 1)) end--;
    if (end > at) pieces.push({ type: 'text', start: at, end });
    if (open < 0) break;
    const inside = open + (trims ? 4 : 2);
    const piece = text.startsWith('/*', inside) ? lexComment(text, open, inside) : lexAction(text, open, inside);
    pieces.push(piece);
    at = piece.end;
    if (text[at - 3] === '-') while (isSpace(text, at)) at++;
  }
  return pieces;
}

function closerLength(text: string, at: number): number {
  if (text.startsWith('}}', at)) return 2;
  return isSpace(text, at) && text.startsWith('-}}', at + 1) ? 4 : 0;
}

function lexComment(text: string, start: number, inside: number): Piece {
  const close = text.indexOf('*/', inside + 2);
  if (close < 0) throw new TemplateSyntaxError('unclosed comment', start);
  const length = closerLength(text, close + 2);
  if (!length) throw new TemplateSyntaxError('comment ends before the closing delimiter', close);
  return { type: 'comment', start, end: close + 2 + length };
}

function lexAction(text: string, start: number, inside: number): Piece {
  const tokens: Token[] = [];
  for (let at = inside; at < text.length;) {
    const length = closerLength(text, at);
    if (length) return { type: 'action', tokens, start, end: at + length };
    if (isSpace(text, at)) {
      at++;
      continue;
    }
    const type = endOf(STARTS_NUMBER, text, at) ? 'number' : (TYPE_BY_START.get(text.charAt(at)) ?? 'word');
    const end = endOf(TOKENS[type], text, at);
    if (!end) throw new TemplateSyntaxError(`unexpected ${JSON.stringify(text[at])} in an action`, at);
    tokens.push({ type, text: text.slice(at, end), start: at, end });
    at = end;
  }
  throw new TemplateSyntaxError('unclosed action', start);
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** The value of a quoted, raw or character literal. */
export function unquote(token: Token): string {
  const body = token.text.slice(1, -1);
  if (token.type === 'raw') return body.replaceAll('\r', '');
  if (!body.includes('\\')) return body;
  return body.replace(
    /\\(?:(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5})|([0-7]{3})|(.))/g,
    (_, hex?: string, octal?: string, plain: string = '') => {
      if (hex) return String.fromCodePoint(parseInt(hex.slice(1), 16));
      return octal ? String.fromCodePoint(parseInt(octal, 8)) : (ESCAPES[plain] ?? plain);
    },
  );
}
