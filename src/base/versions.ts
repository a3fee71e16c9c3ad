import compareVersions from 'semver/functions/compare.js';

// Helm's ranges look like npm's, and differ at many edges: pre-releases, `!=`, commas, and parts that are left out.

const SUFFIXES = String.raw`(?:-([\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*))?(?:\+[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?`;
const PATTERN = String.raw`v?(\d+|[xX*])(?:\.(\d+|[xX*]))?(?:\.(\d+|[xX*]))?${SUFFIXES}`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?${SUFFIXES}$`);
const TERM = new RegExp(String.raw`(?:^\s*|\s*,\s*|\s+)(!=|[<>]=?|=[<>]?|~>?|\^|)\s*${PATTERN}`, 'gy');

interface Version {
  /** Major, minor and patch, with 0 for what is left open. */
  numbers: number[];
  /** How many of them are given. */
  given: number;
  prerelease: string;
}

function versionFrom([major, minor, patch, prerelease = '']: (string | undefined)[]): Version {
  const parts = [major, minor, patch].map(Number);
  const given = [...parts, NaN].findIndex(Number.isNaN);
  return { numbers: parts.map((part, index) => (index < given ? part : 0)), given, prerelease };
}

function parseVersion(text: string): Version | undefined {
  const match = VERSION.exec(text);
  return match ? versionFrom(match.slice(1)) : undefined;
}

/** By the first `count` numbers alone. */
const compareNumbers = (a: Version, b: Version, count: number): number =>
  a.numbers.map((number, index) => number - (b.numbers[index] ?? 0)).find((gap, index) => gap && index < count) ?? 0;

function compare(a: Version, b: Version): number {
  const tail = ({ prerelease }: Version): string => `0.0.0${prerelease && `-${prerelease}`}`;
  return compareNumbers(a, b, 3) || compareVersions(tail(a), tail(b), { loose: true });
}

function meetsTerm(version: Version, operator: string, bound: Version): boolean {
  const { given, numbers } = bound;
  const order = compare(version, bound);
  const isWithin = (count: number): boolean => order >= 0 && !compareNumbers(version, bound, count);
  const isOpen = given === 1 || given === 2;
  switch (operator) {
    case '<':
      return order < 0;
    case '>=':
    case '=>':
      return order >= 0;
    case '>':
      return (isOpen ? compareNumbers(version, bound, given) : order) > 0;
    case '<=':
    case '=<':
      return (given < 3 ? compareNumbers(version, bound, given || 2) : order) <= 0;
    case '!=':
      if (!isOpen) return order !== 0;
      return compareNumbers(version, bound, given) !== 0 || (given === 2 && version.prerelease !== bound.prerelease);
    case '^':
      return isWithin(Math.min(numbers.findIndex(Boolean) + 1 || 3, given || 3));
    case '~':
    case '~>':
      return isWithin(isOpen ? given : numbers.some(Boolean) ? 2 : 0);
    default:
      return given < 3 ? isWithin(given) : order === 0;
  }
}

/** The terms of each alternative, or nothing for what is no range. */
function parseRange(range: string): { operator: string; bound: Version }[][] | undefined {
  const alternatives = range.split('||').map((written) => {
    const text = written.replace(/(?<![^\s,])([^\s,]+)\s+-\s+(?=\S)/g, '>=$1 <=').trim();
    const matches = [...text.matchAll(TERM)];
    const isWhole = matches.map(([term]) => term).join('') === text && !text.startsWith(',');
    return isWhole ? matches.map(([, operator = '', ...parts]) => ({ operator, bound: versionFrom(parts) })) : [];
  });
  return alternatives.every((terms) => terms.length) ? alternatives : undefined;
}

/** As Helm matches a dependency, and as `semverCompare` answers. An empty or faulty range allows nothing. */
export function allowsVersion(range: string, text: string): boolean {
  const version = parseVersion(text);
  return Boolean(
    version &&
    parseRange(range)?.some(
      (terms) =>
        (!version.prerelease || terms.some(({ bound }) => bound.prerelease)) &&
        terms.every(({ operator, bound }) => meetsTerm(version, operator, bound)),
    ),
  );
}

/** A registry's tags cannot hold `+`, so Helm writes `_` there. */
const bare = (version: string): string => version.trim().replace(/^=\s*/, '').replace('_', '+');

/** Whether a range names one version, whose content then never changes. */
export const isExact = (range: string): boolean => parseVersion(bare(range))?.given === 3;

/** Whether `helm pull` would take this version for the range. There, no range means any release. */
export const meetsRange = (range: string, version: string): boolean =>
  range === version || allowsVersion(range.replace('_', '+') || '*', bare(version));

export const isSameVersion = (a: string, b: string): boolean => a === b || (isExact(a) && meetsRange(a, b));

export function newest<T extends { version: string }>(candidates: T[]): T | undefined {
  const order = ({ version }: T): Version => parseVersion(bare(version)) ?? versionFrom([]);
  return candidates.toSorted((a, b) => compare(order(b), order(a)))[0];
}
