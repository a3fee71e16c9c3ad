import { escapeRegExp } from '../../base/text.js';

/** Gives a variable's value. `hasDefault` tells that the text says what to use without one, and `word` is the text around it. */
export type Lookup = (name: string, hasDefault: boolean, word: string) => string;

/** The offset of the brace that closes the `${` at `start`. */
function closingBrace(text: string, start: number): number {
  let depth = 0;
  const braces = /\$\{|\}|\n/g;
  braces.lastIndex = start;
  for (let match = braces.exec(text); match && match[0] !== '\n'; match = braces.exec(text)) {
    depth += match[0] === '}' ? -1 : 1;
    if (!depth) return match.index;
  }
  return -1;
}

function trimmed(value: string, operator: string, pattern: string): string {
  const glob = new RegExp(
    `^${escapeRegExp(pattern)
      .replace(/(?:\\\*)+/g, '.*')
      .replaceAll('\\?', '.')}$`,
    's',
  );
  const lengths = [...Array(value.length + 1).keys()];
  const isPrefix = operator.startsWith('#');
  const part = (length: number): string => (isPrefix ? value.slice(0, length) : value.slice(value.length - length));
  const cut = (operator.length === 2 ? lengths.reverse() : lengths).find((length) => glob.test(part(length))) ?? 0;
  return isPrefix ? value.slice(cut) : value.slice(0, value.length - cut);
}

function replaced(value: string, operator: string, argument: string): string {
  const [old = '', ...rest] = argument.split(/(?<!\\)\//).map((part) => part.replaceAll('\\/', '/'));
  const pattern = `${operator === '/#' ? '^' : ''}${escapeRegExp(old)}${operator === '/%' ? '$' : ''}`;
  return value.replace(new RegExp(pattern, operator === '//' ? 'g' : ''), () => rest.join('/'));
}

/** What stands between `${` and `}`, or undefined if it is no expression. */
function evaluate(expression: string, word: string, lookup: Lookup): string | undefined {
  const [, length, name, operator = '', written = ''] =
    /^(#?)([A-Za-z_]\w*)(?:(:?[-=]|:[+?]|:|\^\^?|,,?|##?|%%?|\/[/#%]?)(.*))?$/.exec(expression) ?? [];
  if (!name) return undefined;
  const hasDefault = /^:?[-=+?]$/.test(operator);
  const value = lookup(name, hasDefault, word);
  const argument = (): string => envsubst(written, lookup);
  if (length) return String(value.length);
  if (hasDefault) return value || argument();
  if (operator === ':') {
    const [from = 0, count = value.length] = argument().split(':').map(Number);
    return value.slice(from).slice(0, count);
  }
  if (/^[\^,]/.test(operator))
    return value.replace(operator.length === 2 ? /.*/s : /./, (part) =>
      operator[0] === '^' ? part.toUpperCase() : part.toLowerCase(),
    );
  if (/^[#%]/.test(operator)) return trimmed(value, operator, argument());
  return operator ? replaced(value, operator, argument()) : value;
}

const wordAround = (text: string, start: number, end: number): string =>
  [
    text
      .slice(Math.max(0, start - 100), start)
      .split(/\s/)
      .pop(),
    text.slice(start, end),
    text.slice(end, end + 100).split(/\s/)[0],
  ].join('');

/** Flux's substitution: Bash's `${NAME}` forms, `$${NAME}` to escape one, and `$NAME` left alone. */
export function envsubst(text: string, lookup: Lookup): string {
  let result = '';
  let done = 0;
  for (const { 0: opening, index } of text.matchAll(/\$\$|\$\{/g)) {
    if (index < done) continue;
    const end = opening === '$$' ? index + 1 : closingBrace(text, index);
    const value =
      opening === '$$' ? '$' : end < 0 ? undefined : evaluate(text.slice(index + 2, end), wordAround(text, index, end), lookup);
    if (value === undefined) continue;
    result += text.slice(done, index) + value;
    done = end + 1;
  }
  return result + text.slice(done);
}
