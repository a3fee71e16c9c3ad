import { InputError } from '../base/errors.js';

export type IsIgnored = (path: string, isFolder: boolean) => boolean;

const MEMBER = String.raw`(?:\\.|[^\\\]-])`;
const RANGE = new RegExp(`(${MEMBER})(?:-(${MEMBER}))?`, 'gsu');
const TERM = new RegExp(String.raw`\[(?<not>\^|(?!\^))(?<ranges>(?:${MEMBER}(?:-${MEMBER})?)+)\]|\\?.`, 'gsu');

const codeOf = (written: string): number => [...written].at(-1)?.codePointAt(0) ?? 0;

const literal = (written: string): string => `\\u{${codeOf(written).toString(16)}}`;

function classSource(ranges: string): string {
  return [...ranges.matchAll(RANGE)]
    .map(([, low = '', high = low]) => (codeOf(low) <= codeOf(high) ? `${literal(low)}-${literal(high)}` : ''))
    .join('');
}

/** Go's `filepath.Match`: `^` negates a class and `!` does not, and there are no braces or named classes. Nothing, for a bad pattern. */
function parseGlob(glob: string): RegExp | undefined {
  const chunks = [''];
  for (const { 0: written, groups: { not, ranges } = {} } of glob.matchAll(TERM)) {
    if (written === '[' || written === '\\') return undefined;
    if (written === '*') chunks.push('');
    else chunks[chunks.length - 1] += ranges ? `[${not}${classSource(ranges)}]` : written === '?' ? '[^/]' : literal(written);
  }
  // As in Go, a star takes the first place where its chunk fits, and never goes back. So no pattern takes long.
  const [first, ...starred] = chunks;
  const rest = starred.map((chunk, index) =>
    index < starred.length - 1 ? `(?=([^/]*?${chunk}))\\${index + 1}` : `[^/]*${chunk}`,
  );
  return new RegExp(`^${first}${rest.join('')}$`, 'u');
}

/** Helm's rules, which are not git's: a `!` line ignores everything that it does not match. */
export function parseHelmignore(text: string, fileName: string): IsIgnored {
  const rules = [...text.split('\n'), 'templates/.?*'].flatMap((written, index) => {
    const line = written.trim();
    if (!line || line.startsWith('#')) return [];
    const refuse = (advice: string): never => {
      throw new InputError(`${fileName}:${index + 1}: Helm does not accept ${advice}`, { file: fileName, line: index + 1 });
    };
    if (line.includes('**')) refuse('"**" here. Write the pattern without it.');
    const glob = line.replace(/^!|\/$/g, '');
    const pattern = parseGlob(glob.replace(/^\//, ''));
    // Go notices a fault only in the part of a pattern that it gets to, and the rest then matches nothing.
    if (!pattern && !parseGlob(/^\**(?:\\.|\[[^\]]*\]?|[^*])*/s.exec(line)?.[0] ?? ''))
      refuse('this pattern. Close its "[", or put "\\" before it.');
    return [{ pattern, isNegated: line.startsWith('!'), foldersOnly: line.endsWith('/'), wholePath: glob.includes('/') }];
  });
  return (path, isFolder) => {
    const base = path.slice(path.lastIndexOf('/') + 1);
    return rules.some(({ pattern, isNegated, foldersOnly, wholePath }) => {
      const isMatch = Boolean((isFolder || !foldersOnly) && pattern?.test(wholePath ? path : base));
      return isMatch !== isNegated;
    });
  };
}
