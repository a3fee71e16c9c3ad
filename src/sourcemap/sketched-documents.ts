import { groupBy, remember } from '../base/collections.js';
import { lastKey } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import type { Range } from './key-search.js';

export interface SketchedDocument extends Range {
  text: string;
  name?: string;
}

const SEPARATOR = /^---(?!-)/gm;
const NAME = /metadata"?:(?:(?!(?<![\w/.-])name"?:)[^]){0,2000}name"?:\s*["']?([\w.-]*)/;
const NAMESPACE = /namespace"?:\s*["']?([\w-]*)/;

export function documentsIn(sketched: string, separator = SEPARATOR): SketchedDocument[] {
  const cuts = [0, ...Array.from(sketched.matchAll(separator), ({ index }) => index)];
  return cuts.map((start, index) => {
    const end = cuts[index + 1] ?? sketched.length;
    const text = sketched.slice(start, end);
    return { start, end, text, name: NAME.exec(text)?.[1] };
  });
}

const kindPattern = ({ kind }: Manifest): RegExp => new RegExp(`kind"?:\\s*["']?${escapeRegExp(kind)}\\b`);

/** The first document that looks most like the field's manifest: by its kind, then its name, then the field itself. */
export function likeliest(documents: SketchedDocument[], { manifest, path, text: part }: FieldRef): SketchedDocument {
  const kind = kindPattern(manifest);
  const scoreOf = ({ text, name }: SketchedDocument): number =>
    Number(kind.test(text)) * 8 +
    Number(name === manifest.name) * 4 +
    Number(text.includes(part ?? lastKey(path))) * 2 +
    Number(text.includes(':'));
  const scored = documents.map((document) => ({ document, score: scoreOf(document) }));
  return scored.reduce((best, next) => (next.score > best.score ? next : best)).document;
}

/** How many characters two names share at their starts and at their ends. What lies between may not have been predicted. */
function likeness(a: string, b: string): number {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return head + tail;
}

/** The YAML documents of a sketch. */
export class SketchedDocuments {
  private readonly all: SketchedDocument[];
  private readonly byName: Map<string | undefined, SketchedDocument[]>;
  private readonly byPlace: Map<string, SketchedDocument[]>;
  private readonly candidates = new WeakMap<Manifest, SketchedDocument[]>();

  constructor(sketched: string) {
    this.all = documentsIn(sketched);
    this.byName = groupBy(this.all, ({ name }) => name);
    this.byPlace = groupBy(this.all, ({ name, text }) => `${NAMESPACE.exec(text)?.[1]}/${name}`);
  }

  holding(field: FieldRef): SketchedDocument {
    return likeliest(
      remember(this.candidates, field.manifest, () => this.candidatesFor(field.manifest)),
      field,
    );
  }

  private candidatesFor(manifest: Manifest): SketchedDocument[] {
    const kind = kindPattern(manifest);
    for (const named of [this.byPlace.get(`${manifest.namespace}/${manifest.name}`), this.byName.get(manifest.name)]) {
      const ofKind = named?.filter(({ text }) => kind.test(text));
      if (ofKind?.length) return ofKind;
    }
    return this.all
      .map((document) => ({ document, score: likeness(document.name ?? '', manifest.name) }))
      .sort((a, b) => b.score - a.score)
      .map(({ document }) => document);
  }
}
