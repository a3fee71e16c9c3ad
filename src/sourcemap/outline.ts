import { countWhile, lazy, remember } from '../base/collections.js';
import { lineEnd, unique } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import type { Stroke } from '../template/sketch.js';
import { Alignment } from './alignment.js';
import { keyPattern, KeySearch, type Found, type Range } from './key-search.js';
import { documentsIn, likeliest, SketchedDocuments, type SketchedDocument } from './sketched-documents.js';

export interface Placed {
  stroke: Stroke;
  start: number;
}

/** The sketch of one template as a text in which the fields of its manifests can be found. */
export class Outline {
  readonly text: string;
  private readonly placed: Placed[] = [];
  private readonly search: KeySearch;
  private readonly alignments = new Map<Manifest, Map<number, Alignment>>();

  constructor(strokes: Stroke[], restore: (text: string) => string) {
    let text = '';
    for (const stroke of strokes) {
      this.placed.push({ stroke, start: text.length });
      if (stroke.active) text += stroke.text;
    }
    // Comments are blanked, so that a key in one is not taken for the real thing.
    this.text = restore(text).replace(/^[ \t]*#.*/gm, (comment) => ' '.repeat(comment.length));
    this.search = new KeySearch(this.text);
  }

  /** The strokes that write into the range, and those that print an empty value there. */
  strokesIn({ start, end }: Range): Placed[] {
    return this.touching({ start, end }).filter(
      ({ stroke, start: at }) =>
        stroke.active && (stroke.text ? at < end && at + stroke.text.length > start : at >= start && at <= end),
    );
  }

  /** The strokes from an offset to the template's next line end. The line ends that part an unknown call's arguments do not count. */
  strokesToLineEnd(offset: number): Stroke[] {
    const strokes: Stroke[] = [];
    for (let from = offset; from < this.text.length; from = lineEnd(this.text, from) + 1) {
      for (const { stroke, start } of this.strokesIn({ start: from, end: lineEnd(this.text, from) + 1 })) {
        strokes.push(stroke);
        if (stroke.verbatim && stroke.text.includes('\n', offset - start)) return unique(strokes);
      }
    }
    return unique(strokes);
  }

  /** Every stroke of the manifest's document, in the branches that were not taken too. */
  strokesOf(manifest: Manifest): Stroke[] {
    const all = this.touching(this.documentOf({ manifest, path: [] })).map(({ stroke }) => stroke);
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
    const isInList = field.path.some((step) => typeof step === 'number');
    const aligned = isInList || this.search.isWrittenTwice(document, field) ? this.findAligned(document, field) : undefined;
    if (aligned && !this.search.contradicts(aligned, field)) return aligned;
    // A loop that the sketch goes through too few times leaves words over, which pair up with other lines.
    const byKeys = this.search.find(document, field);
    return aligned && this.search.contradicts(byKeys, field) ? aligned : byKeys;
  }

  /** Where release 0.1.0 found the field. Its baselines hold that line. */
  findAsFirstReleased(field: FieldRef): Found {
    return this.search.find(likeliest(documentsIn(this.text, /^---/gm), field), field);
  }

  private findAligned(document: SketchedDocument, field: FieldRef): Found | undefined {
    const { manifest, path, text } = field;
    if (text && document.text.split(text).length === 2) return undefined;
    const alignment = remember(
      remember(this.alignments, manifest, () => new Map<number, Alignment>()),
      document.start,
      () => new Alignment(manifest, document.text),
    );
    const around = alignment.around(path);
    if (!around) return undefined;
    const range = { start: document.start + around.start, end: document.start + (around.end ?? document.text.length) };
    if (text) return this.search.findText(range, field, field.earlierInField ?? 0);
    if (alignment.startOf(path) === undefined) return undefined;
    const key = path.at(-1);
    const [written] = typeof key === 'string' ? this.search.matches(keyPattern(key), range) : [];
    const start = written?.start ?? range.start;
    return { start, end: lineEnd(this.text, start), valueAt: written?.end ?? start, match: 'field' };
  }

  private readonly documents = lazy(() => new SketchedDocuments(this.text));

  private documentOf(field: FieldRef): SketchedDocument {
    return this.documents().holding(field);
  }

  /** The strokes that lie in the range or at its ends, in untaken branches too. */
  private touching({ start, end }: Range): Placed[] {
    const first = countWhile(this.placed, ({ stroke, start: at }) => at + (stroke.active ? stroke.text.length : 0) < start);
    return this.placed.slice(
      first,
      countWhile(this.placed, ({ start: at }) => at <= end),
    );
  }
}
