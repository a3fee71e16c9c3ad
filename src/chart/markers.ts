import { remember } from '../base/collections.js';
import type { TextFile } from '../base/text-file.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';

/** One `cluster.local` in a file, and the word that stands for its first label in the scratch copy. */
export interface Literal {
  marker: string;
  text: string;
  /** Absent for the probe of a key that no file sets. */
  file?: TextFile;
  /** In characters. */
  offset: number;
  byte: number;
}

export interface Occurrence {
  index: number;
  length: number;
  /** Absent where the domain stands unmarked. */
  literal?: Literal;
}

const DOT = String.raw`(?:\\*\.|\[\.\])`;
const IN_SOURCE = new RegExp(String.raw`cluster${DOT}local(?![a-z0-9_])`, 'gi');
const IN_OUTPUT = new RegExp(`(cluster|clq[a-z]{4})${DOT}local`, 'gi');
const MARKER = /clq[a-z]{4}/gi;
const LABEL_LENGTH = 'cluster'.length;
const MARKER_COUNT = 26 ** 4;

export const mayHoldMarker = (text: string): boolean => text.length > LABEL_LENGTH && /clq[a-z]{4}[\\.[]/i.test(text);

function inCaseOf(model: string, word: string): string {
  return [...word].map((letter, index) => (/[A-Z]/.test(model[index] ?? '') ? letter.toUpperCase() : letter)).join('');
}

/** A field such as `.Values.cluster.local`, or a helper's name, which a marker would break. */
function isCode(text: string, index: number): boolean {
  const before = text.slice(Math.max(0, index - 2000), index);
  const open = before.lastIndexOf('{{');
  if (open < 0 || before.includes('}}', open)) return false;
  const code = before.slice(open).replace(/"(?:[^"\\]|\\.)*"|`[^`]*`/g, 'string');
  return !/["`]/.test(code) || /\b(?:define|include|template|block)\s+"[^"]*$/.test(code);
}

/** Hands out markers for one chart. A marker is as long as what it replaces, so offsets in a marked text are the original's. */
export class Markers {
  private readonly byMarker = new Map<string, Literal>();
  private readonly byFile = new Map<TextFile, Literal[]>();

  /** Finds the file's literals, the first time that it is asked. */
  literalsIn(file: TextFile): Literal[] {
    return remember(this.byFile, file, () => {
      const bytes = file.data.toString('latin1');
      let offset = 0;
      let counted = 0;
      return [...bytes.matchAll(IN_SOURCE)].flatMap(({ 0: text, index: byte }) => {
        if (isCode(bytes, byte)) return [];
        offset += file.data.toString('utf8', counted, byte).length;
        counted = byte;
        // The seed depends on the file alone, so that a subchart shared by many charts is parsed once.
        return this.register({ text, file, offset, byte }, bytes.length * 7919 + byte) ?? [];
      });
    });
  }

  get scannedFiles(): TextFile[] {
    return [...this.byFile.keys()];
  }

  /** A marker that stands in no file. */
  newProbe(): Literal | undefined {
    return this.register({ text: DEFAULT_DOMAIN, offset: 0, byte: 0 }, 0);
  }

  mark(file: TextFile, spared?: ReadonlySet<Literal>): Buffer {
    const literals = this.literalsIn(file).filter((literal) => !spared?.has(literal));
    const data = literals.length ? Buffer.from(file.data) : file.data;
    for (const { marker, text, byte } of literals) data.write(inCaseOf(text, marker), byte, 'latin1');
    return data;
  }

  /** The literals whose marker is in `text`, in whatever shape a template left it. */
  markersIn(text: string): Literal[] {
    return (text.match(MARKER) ?? []).flatMap((marker) => this.byMarker.get(marker.toLowerCase()) ?? []);
  }

  /** Each default domain in `text`, marked or not. */
  occurrences(text: string): Occurrence[] {
    return [...text.matchAll(IN_OUTPUT)].flatMap(({ 0: whole, 1: label = '', index }) => {
      const literal = this.byMarker.get(label.toLowerCase());
      return literal || label.toLowerCase() === 'cluster' ? [{ index, length: whole.length, literal }] : [];
    });
  }

  restore(text: string): string {
    return text.replace(MARKER, (marker) => (this.byMarker.has(marker.toLowerCase()) ? inCaseOf(marker, 'cluster') : marker));
  }

  private register(place: Omit<Literal, 'marker'>, seed: number): Literal | undefined {
    // Past this, a literal stays unmarked, and is still seen in the output.
    if (this.byMarker.size > MARKER_COUNT / 4) return undefined;
    for (let number = seed; ; number += 7907) {
      const letters = Array.from({ length: LABEL_LENGTH - 3 }, (_, digit) =>
        String.fromCharCode(97 + (Math.floor(number / 26 ** digit) % 26)),
      );
      const marker = `clq${letters.join('')}`;
      if (this.byMarker.has(marker)) continue;
      const literal = { ...place, marker };
      this.byMarker.set(marker, literal);
      return literal;
    }
  }
}
