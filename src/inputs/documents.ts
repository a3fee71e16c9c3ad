import { createScanner } from 'jsonc-parser';
import { parseJson } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import type { WrittenDocument } from '../sourcemap/yaml-map.js';

const cutAt = ({ file, start, text }: WrittenDocument, cuts: number[]): WrittenDocument[] =>
  unique([0, ...cuts]).map((cut, index, all) => ({ file, start: start + cut, text: text.slice(cut, all[index + 1]) }));

/** The YAML documents and JSON values of a file, so that a fault in one hides no other. */
export function documentsOf(file: TextFile): WrittenDocument[] {
  const text = textOf(file);
  const markers = Array.from(text.matchAll(/^(?=[%-])(?<!^%.*\r?\n)(?:%YAML|---(?=\s|$))/gm), ({ index }) => index);
  return cutAt({ file, start: 0, text }, markers).flatMap((document) => cutAt(document, joinedJsonCuts(document.text)));
}

/** `jq`, `kubectl -o json` and `cat` put one JSON value after another. Helm's reader would take the first, and say nothing. */
function joinedJsonCuts(text: string): number[] {
  const lead = /^(?:---)?(?:\s*#.*$)*\s*/my.exec(text)?.[0].length ?? 0;
  if (!/^(?:\[\s*)?\{\s*"/.test(text.slice(lead))) return [];
  const scanner = createScanner(text);
  scanner.setPosition(lead);
  const cuts: number[] = [];
  let depth = 0;
  let firstEnd: number | undefined;
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const token = text.charAt(offset);
    if (/\s/.test(token)) continue;
    if (!depth && firstEnd) cuts.push(offset);
    if ('{['.includes(token)) depth++;
    // What follows is no JSON, and is read as a document of its own.
    else if (!depth) break;
    else if ('}]'.includes(token) && !--depth) firstEnd ??= offset + 1;
  }
  // YAML in flow style may look the same at first, and have brackets in its comments and strings.
  return cuts.length && parseJson(text.slice(lead, firstEnd)) !== undefined ? cuts : [];
}
