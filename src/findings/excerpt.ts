import { countWhile, remember } from '../base/collections.js';
import { credentialsIn } from '../base/secret-syntax.js';
import { textOf, type Position, type TextFile } from '../base/text-file.js';
import { lineAround, lineStart } from '../base/text.js';
import type { Excerpt } from './finding.js';

/** Whose text a line holds. Only a chart's own is shown whole without proof that it is harmless. */
export type Owner = 'chart' | 'user' | 'secret';

const WIDTH = 140;
const LEAD = 90;
/** How far along a line a password's name may stand from what we show. */
const REACH = 400;
const HOST_PART = String.raw`(?:\{\{[^{}]*\}\}|%[sdv]|[\w.-])`;
/** A key with one word or address, and nothing beside it. */
const BARE = new RegExp(
  String.raw`^\s*(?:- )?(?:"?[\w./-]+"?\s*[:=]\s*)?["']?(?:--?[\w.-]+=)?(?:\w+://)?${HOST_PART}*(?::\d+)?/?["']?,?\s*$`,
);
const FLOW_ENTRIES = /[{,]\s*["']?[\w.-]+["']?:\s*\S/;

/** The line around a position, or only the host name where the rest may hold a secret. */
export function excerptAt({ file, offset, length }: Position, owner: Owner): Excerpt | null {
  const source = textOf(file);
  const cut = Math.max(0, offset - REACH);
  const nearby = source.slice(cut, offset + REACH);
  const line = lineAround(nearby, offset - cut);
  const start = offset - cut - lineStart(nearby, offset - cut);
  if (!length || !line.trim()) return null;
  if (owner === 'secret' || file.isSecret) return hostOnly(line, start, length);
  if (!isHarmless(line, owner, file)) return hostOnly(line, start, length) ?? fieldOnly(line, start, length);
  const indent = Math.min(line.search(/\S/), start);
  const from = line.length - indent > WIDTH && start - indent > LEAD ? start - LEAD : indent;
  const lead = from > indent ? '…' : '';
  const text = lead + line.slice(from, from + WIDTH) + (line.length > from + WIDTH ? '…' : '');
  return { text, start: lead.length + start - from, length: Math.min(length, from + WIDTH - start) };
}

function isHarmless(line: string, owner: Owner, { name }: TextFile): boolean {
  // An action is code, but what stands beside it may be a password.
  if (credentialsIn(line.replace(/(?<=[:@])\{\{[^{}]*\}\}/g, 'x')).length) return false;
  if (owner === 'user') return line.length < WIDTH && BARE.test(line);
  return /(?:^|\/)templates\//.test(name) || !FLOW_ENTRIES.test(line);
}

function hostOnly(line: string, start: number, length: number): Excerpt | null {
  const marked = line.slice(start, start + length);
  if (!/^[\w\\-]+(?:\.[\w\\-]*)+$/.test(marked)) return null;
  const labels = new RegExp(`${HOST_PART}*$`).exec(line.slice(Math.max(0, start - LEAD), start))?.[0] ?? '';
  return { text: `…${labels}${marked}…`, start: labels.length + 1, length };
}

function fieldOnly(line: string, start: number, length: number): Excerpt | null {
  const marked = line.slice(start, start + length);
  return length < WIDTH && BARE.test(marked) && !credentialsIn(marked).length ? { text: `…${marked}…`, start: 1, length } : null;
}

const documents = new WeakMap<TextFile, { start: number; isSecret: boolean }[]>();

/** Whether the document around `offset` in a template is a Secret. */
export function isInSecret({ file, offset }: Position): boolean {
  const own = remember(documents, file, () => {
    let end = 0;
    return textOf(file)
      .split(/(?=\n---)/)
      .map((text) => ({ start: (end += text.length) - text.length, isSecret: /^kind:\s*["']?Secret\b/m.test(text) }));
  });
  return own[countWhile(own, ({ start }) => start <= offset) - 1]?.isSecret ?? false;
}
