import { textOf, type Position } from '../base/text-file.js';
import { lineAround, lineStart } from '../base/text.js';
import type { Excerpt } from './finding.js';

const WIDTH = 140;
const LEAD = 90;
const URL_WITH_PASSWORD = /:\/\/(?:\{\{.*?\}\}|[^\s/@"'])*:(?:\{\{.*?\}\}|[^\s@"'])*@/;
const HOST_PART = String.raw`(?:\{\{[^{}]*\}\}|%[sdv]|[\w.-])`;

/** The line around a position. From a Secret, or a line with a password in a URL, it is the host name alone. */
export function excerptAt({ file, offset, length }: Position, isSecret: boolean): Excerpt | null {
  const source = textOf(file);
  const line = lineAround(source, offset);
  const start = offset - lineStart(source, offset);
  if (!length || !line.trim()) return null;
  if (isSecret || URL_WITH_PASSWORD.test(line.slice(Math.max(0, start - 2000), start + 2000)))
    return hostOnly(line, start, length);
  const indent = Math.min(line.search(/\S/), start);
  const from = line.length - indent > WIDTH && start - indent > LEAD ? start - LEAD : indent;
  const lead = from > indent ? '…' : '';
  const text = lead + line.slice(from, from + WIDTH) + (line.length > from + WIDTH ? '…' : '');
  return { text, start: lead.length + start - from, length: Math.min(length, from + WIDTH - start) };
}

function hostOnly(line: string, start: number, length: number): Excerpt | null {
  const marked = line.slice(start, start + length);
  if (!/^[\w\\-]+(?:\.[\w\\-]*)+$/.test(marked)) return null;
  const labels = new RegExp(`${HOST_PART}*$`).exec(line.slice(Math.max(0, start - LEAD), start))?.[0] ?? '';
  return { text: `…${labels}${marked}…`, start: labels.length + 1, length };
}

/** Whether the document around `offset` in a template is a Secret. */
export function isInSecret({ file, offset }: Position): boolean {
  const source = textOf(file);
  const end = source.indexOf('\n---', offset);
  return /^kind:\s*["']?Secret\b/m.test(
    source.slice(Math.max(0, source.lastIndexOf('\n---', offset)), end < 0 ? undefined : end),
  );
}
