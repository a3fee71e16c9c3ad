import path from 'node:path';
import type { Json } from '../base/json.js';
import type { IsTracked } from './calls.js';
import { likelyNames, matchesAnyName, matchesPattern, namePattern } from './computed-names.js';
import { call, choice, constant, constantText, EMPTY, type Expr, type Scope, type Source } from './expression.js';
import { matchesGlob } from './functions.js';

export const contentOf = (source: Source): Expr => constant(source.text, { source, start: 0, end: source.text.length });

/** What lies at the top of a chart or in these folders is for people and tools, unless a template or a value names it. */
const FOR_PEOPLE = /^[^/]*$|^(?:ci|crds|docs?|examples?|samples?|tests?|unittests|\.[^/]*)\/|\.md$/i;

const dictOf = (files: [string, Expr][]): Expr => call('dict', ...files.flatMap(([file, content]) => [constant(file), content]));

/** The files with tracked text that a value could name. */
function trackedFiles(scope: Scope, isTracked: IsTracked): string[] {
  return [...scope.files()].flatMap(([file, read]) => (!FOR_PEOPLE.test(file) && isTracked(read().text) ? file : []));
}

function contentAt(scope: Scope, file: string): Expr {
  const read = scope.files().get(file);
  return read ? contentOf(read()) : EMPTY;
}

/** `.Files` as a dict, as far as it matters. */
export function allFilesOf(scope: Scope, isTracked: IsTracked): Expr {
  const files = trackedFiles(scope, isTracked);
  return files.length ? dictOf(files.map((file) => [file, contentAt(scope, file)])) : call('unknown');
}

/** `.Files.Get`, `.Files.Glob` and their kin. A glob gives a dict from names to contents. */
export function readFiles(scope: Scope, method: string, name: Expr, defaults: Json, isTracked: IsTracked): Expr {
  const all = [...scope.files().keys()];
  const exact = constantText(name);
  if (exact !== undefined && method !== 'Glob') return contentAt(scope, exact);
  if (exact !== undefined)
    return dictOf(all.filter((file) => matchesGlob(exact, file)).map((file) => [file, contentAt(scope, file)]));

  const pattern = namePattern(name);
  const likely = matchesAnyName(pattern) ? [...likelyNames(name, defaults), ...trackedFiles(scope, isTracked)] : undefined;
  const isLikely = (file: string): boolean =>
    Boolean(likely?.some((text) => text === path.posix.basename(file) || matchesGlob(text, file)));
  const files = all.filter((file) => (likely ? isLikely(file) : matchesPattern(pattern, file)));
  const contentIf = (test: string, file: string): Expr => choice(call(test, name, constant(file)), contentAt(scope, file), EMPTY);
  if (method === 'Glob' && files.length) return dictOf(files.map((file) => [file, contentIf('matchesGlob', file)]));
  return call('oneOf', ...files.map((file) => contentIf('eq', file)));
}
