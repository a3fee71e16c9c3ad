// Controls, line separators, and the marks that reorder text on screen.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const MAX_LINE = 4000;

const codeOf = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that neither a terminal nor a CI runner acts on. It is cut short, as `ct` drops very long lines. */
export function printable(text: string): string {
  const line = text.length > MAX_LINE ? `${text.slice(0, MAX_LINE)}…` : text;
  return line
    .replaceAll('\t', ' ')
    .replace(UNPRINTABLE, codeOf)
    .replace(/^(\s*):(?=:)/, '$1: ')
    .replace(/##(?=(?:vso)?\[)/g, '## ');
}

export const printableLines = (text: string): string[] => text.split(/\r?\n/).map(printable);

export function toJson(value: unknown): string {
  const json = JSON.stringify(value, null, 2).replace(UNPRINTABLE, (character) =>
    character === '\n' ? character : codeOf(character),
  );
  return `${json.replace(/#(?=#(?:vso)?\[)/g, codeOf)}\n`;
}

export function xml(text: string): string {
  return printableLines(text)
    .join('\n')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Text in Markdown: no markup, no HTML, no mention and no link. */
export function markdown(text: string): string {
  return printable(text.replace(/\r?\n/g, ' '))
    .replace(/[\\`*_{}[\]()<>|~!#&$]/g, '\\$&')
    .replace(/@|:(?=\/\/)|(?<=www)\./gi, '$&\u200b');
}
