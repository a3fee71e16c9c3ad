import { minimatch } from 'minimatch';
import { argsOf, call, constant, constantText, EMPTY, OPAQUE, type Expr, type Scope, type Source } from './expression.js';
import { FORMAT_VERB } from './functions.js';

/** A glob for a computed name: what is not constant in it becomes a wildcard. */
export function namePattern(name: Expr, depth = 0): string {
  const text = constantText(name);
  if (text !== undefined) return text;
  if (depth > 3) return '*';
  const parts = argsOf(name, 'print');
  if (parts) return parts.map((part) => namePattern(part, depth + 1)).join('');
  const [format, ...args] = argsOf(name, 'printf') ?? [];
  return constantText(format)?.replace(FORMAT_VERB, () => namePattern(args.shift() ?? OPAQUE, depth + 1)) ?? '*';
}

export function matchesPattern(pattern: string, name: string): boolean {
  const flat = (text: string): string => text.replaceAll('/', '\0');
  return minimatch(flat(name), flat(pattern), { dot: true, nonegate: true, nocomment: true });
}

export const contentOf = (source: Source): Expr => constant(source.text, { source, start: 0, end: source.text.length });

/** `.Files.Get`, `.Files.Glob` and their kin. A glob gives a dict from names to contents. */
export function readFiles(scope: Scope, method: string, name: Expr): Expr {
  const files = scope.files();
  const exact = constantText(name);
  const pattern = namePattern(name);
  // A name that is wholly unknown usually comes from the user's values, and says nothing about the files that are there.
  if (exact === undefined && /^[*/]+$/.test(pattern)) return OPAQUE;
  if (method === 'Glob') {
    const matches = (file: string): boolean =>
      exact === undefined || pattern.includes('**') ? matchesPattern(pattern, file) : minimatch(file, pattern, { dot: true });
    return call('dict', ...[...files].flatMap(([file, read]) => (matches(file) ? [constant(file), contentOf(read())] : [])));
  }
  if (exact !== undefined) {
    const read = files.get(exact);
    return read ? contentOf(read()) : EMPTY;
  }
  return call('oneOf', ...[...files].flatMap(([file, read]) => (matchesPattern(pattern, file) ? [contentOf(read())] : [])));
}
