import { lazy, remember } from '../base/collections.js';
import type { Json, Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';

/** YAML in the comments of a values file: a key that is commented out, or an example for an empty one. */
export interface CommentedValue {
  path: Path;
  /** Undefined where the comment turns out not to be YAML. */
  value: () => Json | undefined;
}

interface Line {
  /** Of the text, once the comment sign and one space after it are taken out. */
  indent: number;
  text: string;
  isComment: boolean;
}

/** A key of the file, or in a comment, that the lines below may lie under. */
interface Parent {
  key: string;
  indent: number;
  /** It is `{}`, `[]`, `""` or has no value. */
  isEmpty: boolean;
}

const KEY = /^([a-zA-Z_][\w./-]*):(?:\s+(.*))?$/;
const PROSE_KEY = /^(?:e\.g\.?|examples?|ref|note|see|default)$/i;

function toLine(written: string): Line {
  const [, before = '', sign, after = '', text = ''] = /^( *)(#+ ?)?( *)(.*)/.exec(written) ?? [];
  return { indent: before.length + after.length, text: text.trimEnd(), isComment: sign !== undefined };
}

const isSentence = (text = ''): boolean => /^[^"'[{|>#]\S*\s+[^\s#]+\s+[^\s#]/.test(text);
const isItem = ({ text }: Line): boolean => text.startsWith('- ');

/** The comment line at `start` with those that lie under it. */
function blockAt(lines: Line[], start: number, head: Line): Line[] {
  const continues = (line: Line | undefined): boolean =>
    Boolean(line?.isComment && line.text && (line.indent > head.indent || (line.indent === head.indent && isItem(line))));
  let end = start + 1;
  while (continues(lines[end])) end++;
  return lines.slice(start, end);
}

function parse(block: Line[]): Json | undefined {
  const margin = block[0]?.indent ?? 0;
  return readYaml(block.map(({ indent, text }) => ' '.repeat(indent - margin) + text).join('\n'))?.[0];
}

const known = new WeakMap<TextFile, CommentedValue[]>();

export const commentedValues = (file: TextFile): CommentedValue[] =>
  remember(known, file, () => findCommented(textOf(file).split(/\r?\n/).map(toLine)));

function findCommented(lines: Line[]): CommentedValue[] {
  const found: CommentedValue[] = [];
  let parents: Parent[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as Line;
    const [, key, rest] = KEY.exec(line.text) ?? [];
    const above = parents.filter(({ indent }) => indent < line.indent);
    if (!line.isComment) {
      const isEmpty = /^(?:\{\}|\[\]|""|''|~|null)?\s*(?:#.*)?$/.test(rest ?? '');
      if (line.text) parents = [...above, { key: key ?? '-', indent: line.indent, isEmpty }];
      continue;
    }
    const last = parents.at(-1);
    const isListOfLast = isItem(line) && last?.isEmpty && !lines[at - 1]?.isComment;
    if (!isListOfLast && (!key || PROSE_KEY.test(key) || isSentence(rest))) continue;
    const block = blockAt(lines, at, line);
    at += block.length - 1;
    const holders = isListOfLast ? parents : above.filter(({ isEmpty }) => isEmpty);
    const path = holders.map((parent) => parent.key);
    if (!key) found.push({ path, value: lazy(() => parse(block)) });
    else found.push({ path: [...path, key], value: lazy(() => (parse(block) as Record<string, Json> | undefined)?.[key]) });
  }
  return found;
}
