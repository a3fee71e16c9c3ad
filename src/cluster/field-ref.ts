import type { Path } from '../base/json.js';
import { escapeRegExp, unique } from '../base/text.js';
import type { Manifest } from './manifest.js';

/** A field of a manifest, or a part of the string in it. */
export interface FieldRef {
  manifest: Manifest;
  path: Path;
  /** A part of the string at `path`. */
  text?: string;
  /** The character before that text, where it tells a host from the same word elsewhere. */
  lead?: string;
  /** How often the same text, with the same lead, stands before this one in the string. */
  earlierInField?: number;
  /** The same count over all the manifest's fields whose paths differ only in list indexes. */
  earlierInManifest?: number;
}

export const withoutIndexes = (path: Path): string => path.filter((step) => typeof step === 'string').join('\n');

/** Makes the references to the texts of one manifest. Ask in the order in which they are written. */
export function textReferrer(manifest: Manifest): (path: Path, text: string, lead?: string) => FieldRef {
  const counts = new Map<string, number>();
  const count = (place: string, text: string, lead = ''): number => {
    const earlier = counts.get(`${place}\0${lead}\0${text}`) ?? 0;
    // A search with no lead finds the text behind any.
    for (const key of unique([lead, '']).map((each) => `${place}\0${each}\0${text}`)) counts.set(key, (counts.get(key) ?? 0) + 1);
    return earlier;
  };
  return (path, text, lead) => ({
    manifest,
    path,
    text,
    lead,
    earlierInField: count(`field ${path.join('\n')}`, text, lead),
    earlierInManifest: count(withoutIndexes(path), text, lead),
  });
}

/** Where a field's text stands in `written`, after `skipped` repeats of it if there are that many. */
export function findTextOf({ text = '', lead }: FieldRef, written: string, skipped: number): number | undefined {
  const opening = /^\w/.test(text) ? '(?<![\\w.-])' : '';
  const pattern = new RegExp(`${opening}${escapeRegExp(text)}(?![\\w-]|\\.\\w|(?::[^\\s/@"]*)?@)`, 'g');
  let [first, firstLed]: (number | undefined)[] = [];
  let toSkip = skipped;
  for (const { index } of written.matchAll(pattern)) {
    first ??= index;
    if (lead && written[index - 1] !== lead) continue;
    firstLed ??= index;
    if (!toSkip--) return index;
  }
  return firstLed ?? first;
}
