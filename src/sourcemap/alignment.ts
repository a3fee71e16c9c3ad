import { diffArrays } from 'diff';
import { formatPath, isMap, type Json, type Path } from '../base/json.js';
import type { Manifest } from '../cluster/manifest.js';

const WORD = /[\w./-]*\w/g;
/** Past this, the sketch says too little of the output, and comparing the two would take long. */
const MAX_DIFFERENCES = 1500;

/** Where the words of one field lie among those of its manifest. */
interface Extent {
  first: number;
  end: number;
}

/**
 * Pairs the words of a manifest with those of its sketch. A sketch has no indentation to tell one list item from the next, but it has
 * its words in the same order.
 */
export class Alignment {
  private readonly extents = new Map<string, Extent>();
  /** For each word of the manifest, where the sketch has it. */
  private readonly offsets: (number | undefined)[] = [];

  constructor(manifest: Manifest, sketched: string) {
    const words: string[] = [];
    this.gather(manifest.body, [], words);
    const found = [...sketched.matchAll(WORD)];
    const changes = diffArrays(
      words,
      found.map(([word]) => word),
      { maxEditLength: MAX_DIFFERENCES },
    );
    let next = 0;
    for (const { added, removed, count } of changes ?? []) {
      for (let step = 0; step < count; step++) {
        if (!added) this.offsets.push(removed ? undefined : found[next]?.index);
        if (!removed) next++;
      }
    }
  }

  /** Where the sketch has the field's key or, for a list item, its first word. */
  startOf(path: Path): number | undefined {
    const extent = this.extents.get(formatPath(path));
    return extent && extent.first < extent.end ? this.offsets[extent.first] : undefined;
  }

  /** The part of the sketch between the last word before the field and the first after it. */
  around(path: Path): { start: number; end?: number } | undefined {
    const extent = this.extents.get(formatPath(path));
    if (!extent || !this.offsets.length) return undefined;
    return { start: this.startOf(path) ?? (this.paired(extent.first - 1, -1) ?? -1) + 1, end: this.paired(extent.end, 1) };
  }

  /** Where the sketch has the first word that it has at all, from this one on in a direction. */
  private paired(from: number, step: 1 | -1): number | undefined {
    let word = from;
    while (word >= 0 && word < this.offsets.length && this.offsets[word] === undefined) word += step;
    return this.offsets[word];
  }

  private gather(value: Json | undefined, path: Path, words: string[]): void {
    const first = words.length;
    const key = path.at(-1);
    const add = (text: string): void => {
      for (const word of text.match(WORD) ?? []) words.push(word);
    };
    if (typeof key === 'string') add(key);
    if (Array.isArray(value)) value.forEach((item, index) => this.gather(item, [...path, index], words));
    else if (isMap(value)) for (const [name, item] of Object.entries(value)) this.gather(item, [...path, name], words);
    else add(String(value ?? ''));
    this.extents.set(formatPath(path), { first, end: words.length });
  }
}
