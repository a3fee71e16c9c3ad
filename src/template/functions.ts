import { minimatch } from 'minimatch';
import { TextCache } from '../base/collections.js';
import { asMap, childOf, isMap, type Json, type JsonMap } from '../base/json.js';
import { readYaml } from '../base/yaml.js';

// Go's values and the longer parts of its functions. The table of functions is in sprig.ts.

export const UNKNOWN = Symbol('unknown');
export type Known = Json | undefined;
export type Value = Known | typeof UNKNOWN;

const MAX_PARSED_TEXT = 8000;
const MAX_COUNT = 100;
const MAX_MATCH_STEPS = 1e7;

export const isNil = (value: Known): value is undefined | null => value === undefined || value === null;

/** The value as an action prints it. */
export function printed(value: Known): string {
  if (isNil(value)) return '';
  if (Array.isArray(value)) return `[${value.map(printed).join(' ')}]`;
  return isMap(value)
    ? `map[${Object.entries(value)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, item]) => `${key}:${printed(item)}`)
        .join(' ')}]`
    : String(value);
}

/** As in `.Files.Glob`, where only `**` matches a slash, and does so anywhere. */
export function matchesGlob(glob: string, name: string): boolean {
  const options = { dot: true, nonegate: true, nocomment: true };
  const flat = (text: string): string => text.replaceAll('/', '\0');
  return glob.includes('**')
    ? minimatch(flat(name), flat(glob.replaceAll('**/', '**')), options)
    : minimatch(name, glob, options);
}

/** One step of `merge`, where an empty value gives way to the other's, or of `mergeOverwrite`, where only an absent one does. */
export function mergedWith(winner: Known, other: Known, givesWay: (value: Known) => boolean): Known {
  if (!isMap(winner) || !isMap(other)) return other !== undefined && givesWay(winner) ? other : winner;
  const keys = [...new Set([...Object.keys(other), ...Object.keys(winner)])];
  return Object.fromEntries(keys.map((key) => [key, mergedWith(childOf(winner, key), childOf(other, key), givesWay)]));
}

export const numberOf = (value: Known): number => Number(value) || 0;
export const whole = (value: Known): number =>
  typeof value === 'string' && !/^[-+]?\d+(?:\.0*)?$/.test(value) ? 0 : Math.trunc(numberOf(value));
export const same = (a: Known, b: Known): boolean => (a ?? null) === (b ?? null);

const bounded = (count: number): number => Math.min(Math.max(count, 0), MAX_COUNT);

export const indented = (width: Known, text: Known): string => printed(text).replace(/^/gm, ' '.repeat(bounded(whole(width))));

export const counted = (from: number, to: number): number[] =>
  Array.from({ length: bounded(to - from) }, (_, step) => from + step);

export const entriesOf = (map: Known, keep: (key: string) => boolean): JsonMap =>
  Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => keep(key)));

/** Go's patterns never backtrack and JavaScript's do, so one that could take long on this text is left unknown. */
export function withPattern(pattern: Known, text: Known, match: (regex: RegExp) => Value): Value {
  const [source, subject] = [printed(pattern), printed(text)];
  const repeats = source.match(/[*+{]/g)?.length ?? 0;
  const isGoOnly = /\(\?[^:]|\[:|\\[pPzAQ]/.test(source);
  const steps = 2 ** (source.match(/[?|]/g)?.length ?? 0) * subject.length ** (repeats + 1);
  const isCostly = (): boolean => steps > MAX_MATCH_STEPS || steps * 4 ** repeatableAt(source, subject) > MAX_MATCH_STEPS;
  return isGoOnly || subject.includes('\n') || isCostly() ? UNKNOWN : match(new RegExp(source, 'g'));
}

/** At how many places of the text a repeated group could start a turn. Each may multiply the ways to match. */
function repeatableAt(source: string, subject: string): number {
  const groups = source.match(/\([^()]*\)(?=[*+{])/g) ?? [];
  if (groups.length < (source.match(/\)[*+{]/g)?.length ?? 0)) return subject.length;
  return groups.reduce((places, group) => places + (subject.match(new RegExp(`(?=${group})`, 'g'))?.length ?? 0), 0);
}

export function kindOf(value: Known): string {
  if (isNil(value)) return 'invalid';
  if (typeof value === 'object') return Array.isArray(value) ? 'slice' : 'map';
  return typeof value === 'string' ? 'string' : typeof value === 'boolean' ? 'bool' : 'float64';
}

const GO_TYPES: Record<string, string> = { invalid: '<nil>', slice: '[]interface {}', map: 'map[string]interface {}' };
export const typeOf = (value: Known): string => GO_TYPES[kindOf(value)] ?? kindOf(value);

const parsedTexts = new TextCache<{ documents?: Json[] }>(200_000);

export function parsed(text: Known): Value {
  const source = printed(text);
  if (source.length > MAX_PARSED_TEXT) return UNKNOWN;
  const { documents } = parsedTexts.get(source, () => ({ documents: readYaml(source) }));
  return documents ? documents[0] : UNKNOWN;
}

export const FORMAT_VERB = /%[-+# 0]*(?:\[\d+\])?\d*(?:\.\d+)?[a-zA-Z%]/g;

/** The verbs that take an argument. */
export const verbsIn = (format: string): string[] => (format.match(FORMAT_VERB) ?? []).filter((verb) => verb !== '%%');

export function printf(format: Known, ...args: Known[]): string {
  let next = 0;
  return printed(format).replace(FORMAT_VERB, (verb) => {
    if (verb === '%%') return '%';
    const [, flags = '', index, width = '0'] = /^%([-+# 0]*)(?:\[(\d+)\])?(\d*)/.exec(verb) ?? [];
    if (index) next = Number(index) - 1;
    const plain = printed(args[next++]);
    const text = verb.endsWith('q') ? JSON.stringify(plain) : plain;
    const size = bounded(Number(width));
    return flags.includes('-') ? text.padEnd(size) : text.padStart(size, flags.includes('0') ? '0' : ' ');
  });
}

/** Go's `print` puts a space between two operands of which neither is a string. */
export const printedInRow = (...parts: Known[]): string =>
  parts.map((part, index) => (index && [part, parts[index - 1]].every(isSpaced) ? ' ' : '') + printed(part)).join('');

const isSpaced = (value: Known): boolean => typeof value !== 'string' && value !== undefined;

export function dict(...args: Known[]): JsonMap {
  return Object.fromEntries(args.flatMap((key, index) => (index % 2 ? [] : [[printed(key), args[index + 1]]])));
}
