import { getIn, lastKey, type Path } from '../base/json.js';
import { escapeRegExp, lineEnd, lineStart } from '../base/text.js';
import type { Manifest } from '../render/output.js';
import type { Stroke } from '../template/sketch.js';
import type { FieldRef } from '../facts/subject.js';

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

export interface Placed {
  stroke: Stroke;
  start: number;
}

const keyPattern = (key: string): RegExp =>
  new RegExp(`(?<![^\\s{,"'])${escapeRegExp(key)}["']?[ \\t]*:(?![^\\s"'[{])[ \\t]*["']?`, 'g');

/** The sketch of one template as a text in which the fields of its manifests can be found. */
export class Outline {
  readonly text: string;
  private readonly placed: Placed[] = [];

  constructor(strokes: Stroke[], restore: (text: string) => string) {
    let text = '';
    for (const stroke of strokes) {
      this.placed.push({ stroke, start: text.length });
      if (stroke.active) text += stroke.text;
    }
    // Comments are blanked, so that a key in one is not taken for the real thing.
    this.text = restore(text).replace(/^[ \t]*#.*/gm, (comment) => ' '.repeat(comment.length));
  }

  /** The strokes that write into the range, and those that print an empty value there. */
  strokesIn({ start, end }: Range): Placed[] {
    return this.placed.filter(
      ({ stroke, start: at }) =>
        stroke.active && (stroke.text ? at < end && at + stroke.text.length > start : at >= start && at <= end),
    );
  }

  /** The strokes from an offset to the template's next line end. The line ends that part an unknown call's arguments do not count. */
  strokesToLineEnd(offset: number): Stroke[] {
    const rest = this.strokesIn({ start: offset, end: this.text.length });
    const end = rest.findIndex(({ stroke, start }) => stroke.verbatim && stroke.text.includes('\n', offset - start));
    return rest.slice(0, end < 0 ? undefined : end + 1).map(({ stroke }) => stroke);
  }

  /** Every stroke of the manifest's document, in the branches that were not taken too. */
  strokesOf(manifest: Manifest): Stroke[] {
    const { start, end } = this.documentOf({ manifest, path: [] });
    const all = this.placed
      .filter(({ stroke, start: at }) => at <= end && at + (stroke.active ? stroke.text.length : 0) >= start)
      .map(({ stroke }) => stroke);
    // An untaken branch that starts a document of its own is another resource.
    const foreign = new Set(
      all
        .filter(({ active, text }) => !active && /^(?:kind|apiVersion):[^]*^metadata:|^---/m.test(text))
        .map(({ guards }) => guards.at(-1)),
    );
    return all.filter(({ active, guards }) => active || !guards.some((guard) => foreign.has(guard)));
  }

  find(field: FieldRef): Found {
    const document = this.documentOf(field);
    if (!field.text) return this.findField(document, field);
    // Without the value to go by, this is the first line that writes the field's key, which is where `repeat` counts from.
    const { start, match } = this.findField(document, { ...field, manifest: { ...field.manifest, body: {} } });
    const below = match === 'field' ? this.findText({ ...document, start }, field.text, field) : undefined;
    return below ?? this.findText(document, field.text, field) ?? this.findField(document, field);
  }

  private documentOf({ manifest, path, text }: FieldRef): Range {
    const cuts = [0, ...[...this.text.matchAll(/^---/gm)].map(({ index }) => index), this.text.length];
    const kind = new RegExp(`kind"?:\\s*["']?${escapeRegExp(manifest.kind)}\\b`);
    const name = new RegExp(
      `metadata"?:(?:(?!(?<![\\w/.-])name"?:)[^]){0,2000}name"?:\\s*["']?${escapeRegExp(manifest.name)}(?![\\w.-])`,
    );
    const scored = cuts.slice(1).map((end, index) => {
      const start = cuts[index] ?? 0;
      const body = this.text.slice(start, end);
      return {
        start,
        end,
        score:
          Number(kind.test(body)) * 8 +
          Number(name.test(body)) * 4 +
          Number(body.includes(text ?? lastKey(path))) * 2 +
          Number(body.includes(':')),
      };
    });
    return scored.reduce((best, next) => (next.score > best.score ? next : best));
  }

  private matches(pattern: RegExp, { start, end }: Range): Range[] {
    return [...this.text.slice(start, end).matchAll(pattern)].map(({ 0: found, index }) => ({
      start: start + index,
      end: start + index + found.length,
    }));
  }

  /** Where the first labels could not be predicted, the rest of the name may still be found. */
  private findText(document: Range, text: string, { repeat = 0, lead }: Pick<FieldRef, 'repeat' | 'lead'>): Found | undefined {
    const found = this.matches(
      new RegExp(`${/^\w/.test(text) ? '(?<![\\w.-])' : ''}${escapeRegExp(text)}(?![\\w-]|\\.\\w|(?::[^\\s/@"]*)?@)`, 'g'),
      document,
    );
    const led = found.filter(({ start }) => !lead || this.text[start - 1] === lead);
    const range = led[repeat] ?? led[0] ?? found[0];
    if (range) return { ...range, match: 'text' };
    const rest = text.replace(/^.[^.]*/, '');
    return /\.\w.*\./.test(rest) || rest.startsWith('.svc') ? this.findText(document, rest, {}) : undefined;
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
