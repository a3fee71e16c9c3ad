import { groupBy } from '../base/collections.js';
import { lastKey } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from '../resources/field-ref.js';
import type { Manifest } from '../resources/manifest.js';
import type { Range } from './key-search.js';

export interface SketchedDocument extends Range {
  text: string;
}

const SEPARATOR = /^---(?!-)/gm;
const NAME = /metadata"?:(?:(?!(?<![\w/.-])name"?:)[^]){0,2000}name"?:\s*["']?([\w.-]*)/;

export function documentsIn(sketched: string, separator = SEPARATOR): SketchedDocument[] {
  const cuts = [0, ...Array.from(sketched.matchAll(separator), ({ index }) => index)];
  return cuts.map((start, index) => {
    const end = cuts[index + 1] ?? sketched.length;
    return { start, end, text: sketched.slice(start, end) };
  });
}

const kindPattern = ({ kind }: Manifest): RegExp => new RegExp(`kind"?:\\s*["']?${escapeRegExp(kind)}\\b`);

/** The document that looks most like the field's manifest: by its kind, then its name, then the field itself. */
export function likeliest(documents: SketchedDocument[], { manifest, path, text: part }: FieldRef): SketchedDocument {
  const kind = kindPattern(manifest);
  const scoreOf = ({ text }: SketchedDocument): number =>
    Number(kind.test(text)) * 8 +
    Number(NAME.exec(text)?.[1] === manifest.name) * 4 +
    Number(text.includes(part ?? lastKey(path))) * 2 +
    Number(text.includes(':'));
  const scored = documents.map((document) => ({ document, score: scoreOf(document) }));
  return scored.reduce((best, next) => (next.score > best.score ? next : best)).document;
}

/** The YAML documents of a sketch. */
export class SketchedDocuments {
  private readonly all: SketchedDocument[];
  private readonly byName: Map<string | undefined, SketchedDocument[]>;

  constructor(sketched: string) {
    this.all = documentsIn(sketched);
    this.byName = groupBy(this.all, ({ text }) => NAME.exec(text)?.[1]);
  }

  holding(field: FieldRef): SketchedDocument {
    const kind = kindPattern(field.manifest);
    const named = this.byName.get(field.manifest.name)?.filter(({ text }) => kind.test(text));
    return likeliest(named?.length ? named : this.all, field);
  }
}
