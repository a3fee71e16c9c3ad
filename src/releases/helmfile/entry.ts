import path from 'node:path';
import type { JsonMap } from '../../base/json.js';
import type { Placement } from '../release.js';
import { moved, outlineOf, wholeFile, type OutlineEntry, type ValueSite, type SiteTrace } from '../sites.js';
import type { Checkout } from '../tree.js';

/** An entry of `releases` in one document of `helmfile build`. */
export interface BuiltEntry extends Placement {
  entry: JsonMap;
  namespace: string;
  /** To its lines in that output. */
  built: SiteTrace;
  state: JsonMap;
  repositories: JsonMap[];
  /** The helmfile that it was built from, and its folder, as paths in the checkout. */
  file?: string;
  folder: string;
}

/** The entry in its helmfile, and the values there and in the files that it names, as far as templates leave them readable. */
export interface WrittenEntry {
  site?: ValueSite;
  fields: OutlineEntry[];
  values: OutlineEntry[];
}

export function writtenEntry(checkout: Checkout, { file, folder, entry }: BuiltEntry): WrittenEntry {
  const candidates = (file ? outlineOf(wholeFile(checkout.read(file))) : []).flatMap((entries) =>
    entries
      .filter(({ path: at, text }) => at.length === 3 && at[0] === 'releases' && at[2] === 'name' && text === entry.name)
      .map(({ path: at }) => moved(entries, at.slice(0, 2))),
  );
  const isInNamespace = (entries: OutlineEntry[]): boolean =>
    entries.some(({ path: at, text }) => at[0] === 'namespace' && text === entry.namespace);
  const fields = candidates.find(isInNamespace) ?? candidates[0] ?? [];
  const values = fields
    .filter(({ path: at }) => at.length === 2 && at[0] === 'values')
    .flatMap(({ path: at, text }) => {
      if (text === undefined) return moved(fields, at);
      const inside = path.posix.join(folder, text);
      return !inside.startsWith('..') && checkout.kindOf(inside) === 'file'
        ? outlineOf(wholeFile(checkout.read(inside))).flat()
        : [];
    });
  return { site: fields[0]?.site, fields, values };
}
