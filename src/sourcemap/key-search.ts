import { getIn, lastKey, type Path } from '../base/json.js';
import { escapeRegExp, lineEnd, lineStart } from '../base/text.js';
import { findTextOf, type FieldRef } from '../cluster/field-ref.js';

export interface Range {
  start: number;
  end: number;
}

export interface Found extends Range {
  /** `text`: the field's own text. `field`: its key. `nearby`: the closest key above it. */
  match: 'text' | 'field' | 'nearby';
  /** Where the field's value starts. */
  valueAt?: number;
}

export const keyPattern = (key: string): RegExp =>
  new RegExp(`(?<![^\\s{,"'])${escapeRegExp(key)}["']?[ \\t]*:(?![^\\s"'[{])[ \\t]*["']?`, 'g');

/** The whole value of a field, where it is a scalar. */
function scalarOf({ manifest, path, text }: FieldRef): string {
  const value = text ? undefined : getIn(manifest.body, path);
  return value === undefined || typeof value === 'object' ? '' : String(value);
}

/** Finds a field in a sketch by the keys of its path alone, so it cannot tell one item of a list from another. */
export class KeySearch {
  constructor(private readonly text: string) {}

  find(document: Range, field: FieldRef): Found {
    if (!field.text) return this.findField(document, field);
    // Without the value to go by, this is the first line that writes the field's key, which is where repeats are counted from.
    const { start, match } = this.findField(document, { ...field, manifest: { ...field.manifest, body: {} } });
    const skipped = field.earlierInManifest ?? 0;
    const below = match === 'field' ? this.findText({ ...document, start }, field, skipped) : undefined;
    return below ?? this.findText(document, field, skipped) ?? this.findField(document, field);
  }

  /** Where the first labels could not be predicted, the rest of the name may still be found. */
  findText(range: Range, field: FieldRef, skipped: number): Found | undefined {
    const { text = '' } = field;
    const from = Math.max(0, range.start - 1);
    const index = findTextOf(field, this.text.slice(from, range.end), skipped);
    if (index !== undefined) return { start: from + index, end: from + index + text.length, match: 'text' };
    const rest = text.replace(/^.[^.]*/, '');
    const isTelling = /\.\w.*\./.test(rest) || rest.startsWith('.svc');
    return isTelling && rest !== text ? this.findText(range, { ...field, text: rest, lead: undefined }, 0) : undefined;
  }

  /** Whether several lines write the field's key with its value. */
  isWrittenTwice(document: Range, field: FieldRef): boolean {
    const value = scalarOf(field);
    const lines = value ? this.matches(keyPattern(lastKey(field.path)), document) : [];
    return lines.filter(({ end }) => this.text.startsWith(value, end)).length > 1;
  }

  /** Whether the sketch has a value there that cannot be the field's. */
  contradicts({ valueAt, end }: Found, field: FieldRef): boolean {
    const value = scalarOf(field);
    const word = valueAt === undefined ? undefined : /^\w+/.exec(this.text.slice(valueAt, end))?.[0];
    return Boolean(value && word && !value.includes(word));
  }

  matches(pattern: RegExp, { start, end }: Range): Range[] {
    return [...this.text.slice(start, end).matchAll(pattern)].map(({ 0: found, index }) => ({
      start: start + index,
      end: start + index + found.length,
    }));
  }

  private findField(document: Range, { manifest, path }: FieldRef): Found {
    const first = document.start + Math.max(0, this.text.slice(document.start, document.end).search(/[^\s-]/));
    let found: Found = { start: first, end: lineEnd(this.text, first), match: 'nearby' };
    let from = document.start;
    for (const [depth, step] of path.entries()) {
      if (typeof step === 'number') continue;
      const here: Path = path.slice(0, depth + 1);
      const range = this.pick(
        this.matches(keyPattern(step), { start: from, end: document.end }),
        getIn(manifest.body, here),
        depth === path.length - 1,
      );
      if (!range) continue;
      found = {
        start: range.start,
        end: lineEnd(this.text, range.start),
        valueAt: range.end,
        match: path.slice(depth + 1).every((rest) => typeof rest === 'number') ? 'field' : 'nearby',
      };
      from = range.end;
    }
    return found;
  }

  /** Of the lines that write a key, one with the field's value; and of a repeated key, the last. */
  private pick(ranges: Range[], value: unknown, isLast: boolean): Range | undefined {
    const agreeing = typeof value === 'string' && value ? ranges.filter(({ end }) => this.text.startsWith(value, end)) : [];
    const [first, ...others] = agreeing.length ? agreeing : ranges;
    const column = ({ start }: Range): number => start - lineStart(this.text, start);
    if (!first || !isLast || value === undefined || typeof value === 'object' || agreeing.length) return first;
    return others.findLast((other) => column(other) === column(first)) ?? first;
  }
}
