import satisfies from 'semver/functions/satisfies.js';
import coerce from 'semver/functions/coerce.js';
import { asList, asMap, childOf, isMap, mergeValues, type Json, type JsonMap } from '../base/json.js';
import { unique } from '../base/text.js';
import { readYaml } from '../base/yaml.js';
import { isTruthy } from './expression.js';

export const UNKNOWN = Symbol('unknown');
export type Known = Json | undefined;
export type Value = Known | typeof UNKNOWN;

const MAX_PARSED_TEXT = 8000;
const MAX_COUNT = 100;

/** The value as an action prints it. */
export function printed(value: Known): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return `[${value.map(printed).join(' ')}]`;
  return isMap(value)
    ? `map[${Object.entries(value)
        .map(([key, item]) => `${key}:${printed(item)}`)
        .join(' ')}]`
    : String(value);
}

export function allowsVersion(range: string, version: string): boolean {
  const parsed = coerce(version);
  if (!parsed) return false;
  // Helm's ranges also allow commas and `!=`.
  return range.split('||').some((alternative) => {
    const excluded = [...alternative.matchAll(/!=\s*([^\s,]+)/g)].some(([, other = '']) =>
      satisfies(parsed, other, { loose: true }),
    );
    const rest = alternative.replace(/!=\s*[^\s,]+|,/g, ' ').replace(/(?<![\d.])(\d+\.\d+)-(?=\w)/g, '$1.0-');
    return !excluded && satisfies(parsed, rest, { loose: true });
  });
}

const number = (value: Known): number => Number(value) || 0;
const whole = (value: Known): number => Math.trunc(number(value));
const same = (a: Known, b: Known): boolean => (a ?? null) === (b ?? null);
const indented = (width: Known, text: Known): string =>
  printed(text).replace(/^/gm, ' '.repeat(Math.min(Math.max(whole(width), 0), MAX_COUNT)));
const json = (value: Known): string => JSON.stringify(value ?? null);
const entries = (map: Known, keep: (key: string) => boolean): JsonMap =>
  Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => keep(key)));

function kindOf(value: Known): string {
  if (value === undefined || value === null) return 'invalid';
  if (typeof value === 'object') return Array.isArray(value) ? 'slice' : 'map';
  return typeof value === 'string' ? 'string' : typeof value === 'boolean' ? 'bool' : 'float64';
}

const GO_TYPES: Record<string, string> = { invalid: '<nil>', slice: '[]interface {}', map: 'map[string]interface {}' };
const typeOf = (value: Known): string => GO_TYPES[kindOf(value)] ?? kindOf(value);

function parsed(text: Known): Value {
  const source = printed(text);
  const documents = source.length > MAX_PARSED_TEXT ? undefined : readYaml(source);
  return documents ? documents[0] : UNKNOWN;
}

export const FORMAT_VERB = /%[-+# 0]*(?:\[\d+\])?\d*(?:\.\d+)?[a-zA-Z%]/g;

/** The verbs that take an argument. */
export const verbsIn = (format: string): string[] => (format.match(FORMAT_VERB) ?? []).filter((verb) => verb !== '%%');

function printf(format: Known, ...args: Known[]): string {
  let next = 0;
  return printed(format).replace(FORMAT_VERB, (verb) => {
    if (verb === '%%') return '%';
    const text = printed(args[next++]);
    return verb.endsWith('q') ? JSON.stringify(text) : text;
  });
}

function dict(...args: Known[]): JsonMap {
  return Object.fromEntries(args.flatMap((key, index) => (index % 2 ? [] : [[printed(key), args[index + 1]]])));
}

/**
 * Enough of Sprig to predict which branch a template takes. Any other function is unknown.
 * A prediction only chooses what to render and where to point: findings come from Helm's output.
 */
const IMPLEMENTATIONS: Record<string, (...args: Known[]) => Value> = {
  not: (value) => !isTruthy(value),
  eq: (value, ...others) => others.some((other) => same(value, other)),
  ne: (a, b) => !same(a, b),
  lt: (a, b) => number(a) < number(b),
  le: (a, b) => number(a) <= number(b),
  gt: (a, b) => number(a) > number(b),
  ge: (a, b) => number(a) >= number(b),
  len: (value) => (isMap(value) ? Object.keys(value) : Array.isArray(value) ? value : printed(value)).length,
  int: whole,
  float64: number,
  add: (...terms) => terms.reduce<number>((sum, term) => sum + whole(term), 0),
  add1: (value) => whole(value) + 1,
  sub: (a, b) => whole(a) - whole(b),
  mul: (a, b) => whole(a) * whole(b),
  min: (...terms) => Math.min(...terms.map(whole)),
  max: (...terms) => Math.max(...terms.map(whole)),
  until: (count) => [...Array(Math.min(Math.max(whole(count), 0), MAX_COUNT)).keys()],
  untilStep: (from, to) =>
    [...Array(Math.min(Math.max(whole(to) - whole(from), 0), MAX_COUNT)).keys()].map((step) => step + whole(from)),
  toString: (value: Known) => (value === undefined || value === null ? '<nil>' : printed(value)),
  print: (...parts) => parts.map(printed).join(''),
  printf,
  cat: (...parts) => parts.map(printed).join(' '),
  lower: (text) => printed(text).toLowerCase(),
  upper: (text) => printed(text).toUpperCase(),
  trim: (text) => printed(text).trim(),
  trimSuffix: (suffix, text) =>
    suffix && printed(text).endsWith(printed(suffix)) ? printed(text).slice(0, -printed(suffix).length) : printed(text),
  trimPrefix: (prefix, text) =>
    printed(text).startsWith(printed(prefix)) ? printed(text).slice(printed(prefix).length) : printed(text),
  trunc: (length, text) => (whole(length) < 0 ? printed(text).slice(whole(length)) : printed(text).slice(0, whole(length))),
  replace: (old, replacement, text) => printed(text).split(printed(old)).join(printed(replacement)),
  quote: (value) => (value === undefined || value === null ? '' : JSON.stringify(printed(value))),
  squote: (value) => (value === undefined || value === null ? '' : `'${printed(value)}'`),
  indent: indented,
  nindent: (width, text) => `\n${indented(width, text)}`,
  contains: (part, text) => printed(text).includes(printed(part)),
  hasPrefix: (prefix, text) => printed(text).startsWith(printed(prefix)),
  hasSuffix: (suffix, text) => printed(text).endsWith(printed(suffix)),
  splitList: (separator, text) => printed(text).split(printed(separator)),
  join: (separator, list) => (Array.isArray(list) ? list.map(printed).join(printed(separator)) : printed(list)),
  list: (...items) => items.map((item) => item ?? null),
  append: (list, item) => [...asList(list), item ?? null],
  prepend: (list, item) => [item ?? null, ...asList(list)],
  concat: (...lists) => lists.flatMap(asList),
  without: (list, ...dropped) => asList(list).filter((item) => !dropped.includes(item)),
  compact: (list) => asList(list).filter(isTruthy),
  uniq: (list) => unique(asList(list)),
  first: (list) => asList(list)[0],
  last: (list) => asList(list).at(-1),
  has: (item, list) => asList(list).some((other) => same(item, other)),
  dict,
  set: (map, key, value) => ({ ...asMap(map), [printed(key)]: value }),
  keys: (map) => Object.keys(asMap(map)),
  omit: (map, ...keys) => entries(map, (key) => !keys.includes(key)),
  pick: (map, ...keys) => entries(map, (key) => keys.includes(key)),
  // A field of a merge is kept as a merge of that field, so the operands may be scalars.
  merge: (...maps) => (maps.some(isMap) ? maps.map(asMap).reduceRight(mergeValues, {}) : (maps.find(isTruthy) ?? maps[0])),
  get: (from, step) => childOf(from, typeof step === 'number' ? step : printed(step)),
  kindOf,
  typeOf,
  kindIs: (kind, value) => kind === kindOf(value),
  typeIs: (type, value) => type === typeOf(value),
  // JSON is YAML too, and stays valid under any indentation.
  toYaml: (value) => (typeof value === 'string' ? value : json(value)),
  toJson: json,
  fromYaml: parsed,
  semverCompare: (range, version) => allowsVersion(printed(range), printed(version)),
  required: (_, value) => value,
  // The rest are our own, not Sprig's.
  present: (value) => value !== undefined,
  element: (collection) => (isMap(collection) ? Object.values(collection) : asList(collection))[0],
  overridden: (value) => value,
};

export const FUNCTIONS = new Map(Object.entries(IMPLEMENTATIONS));

/** Other names for the functions above. */
export const SYNONYMS = new Map(
  Object.entries({
    int64: 'int',
    atoi: 'int',
    empty: 'not',
    tuple: 'list',
    push: 'append',
    println: 'print',
    typeIsLike: 'typeIs',
    toPrettyJson: 'toJson',
    toRawJson: 'toJson',
    toYamlPretty: 'toYaml',
    fromJson: 'fromYaml',
    fromYamlArray: 'fromYaml',
    fromJsonArray: 'fromYaml',
  }),
);
