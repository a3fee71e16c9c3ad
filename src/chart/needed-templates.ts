import path from 'node:path';
import { remember } from '../base/collections.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Program } from './program.js';

const DEFINES = /\{\{-?\s*(?:define|block)\s/;
const DEFINITION = /\{\{-?\s*define\s+"([^"]+)"/;
/** A `set` on the values or the root is seen by the templates that Helm renders later. */
const CHANGES_VALUES = /\b(?:un)?set\s+\(?(?:[$.\w]*\.Values\b|[$.]\s)/;
const FILE_NAME = /[\w.-]+\.(?:ya?ml|txt|tpl|json)\b/g;
const CALL = /\b(?:include|template)\s+"([^"]+)"/g;

const calledIn = (text: string): string[] => Array.from(text.matchAll(CALL), ([, name = '']) => name);

/** The helpers that change the values, themselves or through others. */
function changingHelpers(texts: string[]): Set<string> {
  const bodies = texts.flatMap((text) => text.split(/(?=\{\{-?\s*define\s)/));
  const helpers = bodies.map((body) => ({ name: DEFINITION.exec(body)?.[1] ?? '', body, calls: calledIn(body) }));
  const changing = new Set(helpers.filter(({ name, body }) => name && CHANGES_VALUES.test(body)).map(({ name }) => name));
  for (const callee of changing) for (const { name, calls } of helpers) if (name && calls.includes(callee)) changing.add(name);
  return changing;
}

interface Templates {
  /** Those that Helm renders by themselves. */
  entries: Set<TextFile>;
  /** Helpers, and whatever else the other templates may rest on. */
  shared: TextFile[];
}

const known = new WeakMap<Program, Templates>();

function templatesOf(program: Program): Templates {
  const entries = new Set([...program.entries.values()].map(({ file }) => file));
  const all = program.instances.flatMap(({ chart }) =>
    [...chart.files].flatMap(([inside, file]) => (inside.startsWith('templates/') ? [file] : [])),
  );
  const changing = changingHelpers([...new Set(all)].map(textOf));
  const isShared = (text: string): boolean =>
    DEFINES.test(text) || CHANGES_VALUES.test(text) || calledIn(text).some((name) => changing.has(name));
  return { entries, shared: all.filter((file) => !entries.has(file) || isShared(textOf(file))) };
}

/** The template files that the named entries can do without. One that a needed file names, as for a checksum, is needed. */
export function unneededTemplates(program: Program, wanted: readonly string[]): Set<TextFile> {
  const { entries, shared } = remember(known, program, () => templatesOf(program));
  const needed = new Set([...shared, ...wanted.flatMap((name) => program.entries.get(name)?.file ?? [])]);
  const unneeded = new Set([...entries].filter((file) => !needed.has(file)));
  for (const file of needed) {
    const named = new Set(textOf(file).match(FILE_NAME));
    for (const other of unneeded) {
      if (!named.has(path.posix.basename(other.name))) continue;
      unneeded.delete(other);
      needed.add(other);
    }
  }
  return unneeded;
}
