import { isDeepStrictEqual } from 'node:util';
import { asList, asMap, childOf, isMap } from '../base/json.js';
import { unique } from '../base/text.js';
import { allowsVersion } from '../base/versions.js';
import { indexed, presenceOf } from './access.js';
import { argsOf, call, choice, constant, isTruthy, NIL, type Expr } from './expression.js';
import {
  counted,
  dict,
  entriesOf,
  indented,
  isNil,
  kindOf,
  matchesGlob,
  mergedWith,
  numberOf,
  parsed,
  printed,
  printedInRow,
  printf,
  same,
  typeOf,
  UNKNOWN,
  whole,
  withPattern,
  type Known,
  type Value,
} from './functions.js';
import type { ValueUse } from './value-key.js';

/**
 * All that we know of one function of Go, Sprig or Helm. What is left out is unknown.
 * `include`, `tpl`, `index`, `get` and `hasKey` need the whole chart, and are followed in expand.ts.
 * A prediction only chooses what to render and where to point: findings come from Helm's output.
 */
export interface TemplateFunction {
  aliases?: string[];
  /** Its result for known arguments. */
  evaluate?: (...args: Known[]) => Value;
  /** The argument that gives this result. */
  undo?: (result: string) => string;
  /** Texts that are likely to pass it, given its first argument. */
  samples?: (first: string) => string[];
  /** What it stands for, in terms of choices, fields and other functions. */
  rewrite?: (...args: Expr[]) => Expr;
  /** With constant arguments it is worked out at once, so that names of helpers, files and keys can be read. */
  folds?: true;
  /** What it tells of the kind of a value that it is given. */
  use?: ValueUse;
  /** The arguments whose text can end up in its result. By default, all. */
  emits?: 'none' | 'first' | 'rest' | 'keys';
  /** The arguments that it matches others against: any of them, or the first as a pattern. */
  compares?: 'any' | 'first';
  /** It only quotes, indents or encodes its last argument. */
  wraps?: true;
  /** Its result is a collection that holds its arguments as they are. */
  collects?: true;
  /** What one argument adds can be told without knowing the others. */
  joins?: true;
  /** It looks only at the shape of a map, or moves it, so it reads none of the map's keys. */
  skipsContent?: true;
  /** It changes the map that is its first argument. */
  mutates?: true;
  /** Its result is not empty, nor is a field of it: `always`, or whenever its argument is not. */
  fills?: 'always' | 'as-given';
  /** Changing its result leaves its argument alone. */
  copies?: true;
}

const MAX_WORD = 256;

/** For conditions and names. A longer text is left unknown, so that its lines can still be traced to their source. */
function onWord(change: (text: string, ...others: Known[]) => Value): (...args: Known[]) => Value {
  return (...args) => {
    const text = printed(args.at(-1));
    return text.length > MAX_WORD || text.includes('\n') ? UNKNOWN : change(text, ...args);
  };
}

const firstSet = (...args: Expr[]): Expr =>
  args.slice(0, -1).reduceRight((rest, arg) => choice(arg, arg, rest), args.at(-1) ?? NIL);
const firstEmpty = (...args: Expr[]): Expr =>
  args.slice(0, -1).reduceRight((rest, arg) => choice(arg, rest, arg), args.at(-1) ?? NIL);
const asBoolean = (expr: Expr): Expr => call('not', call('not', expr));
const unchanged = (arg = NIL): Expr => arg;

function dig(...args: Expr[]): Expr {
  const found = indexed(args.at(-1) ?? NIL, args.slice(0, -2));
  return choice(presenceOf(found), found, args.at(-2) ?? NIL);
}

/** The first of a `pluck` is the first field that is there. */
function first(list = NIL): Expr {
  const fields = argsOf(list, 'presentOf');
  return fields?.reduceRight((rest, field) => choice(presenceOf(field), field, rest), NIL) ?? call('first', list);
}

/** Keys that are picked from the values are read one by one. */
function pick(map = NIL, ...keys: Expr[]): Expr {
  if (map.kind !== 'value' || keys.some((key) => key.kind !== 'constant')) return call('pick', map, ...keys);
  map.key.uses.add('map');
  const entryOf = (key: Expr): Expr => {
    const field = indexed(map, [key]);
    return choice(presenceOf(field), call('dict', key, field), call('dict'));
  };
  return call('overlay', call('dict'), ...keys.map(entryOf));
}

/** A field of a merge is kept as a merge of that field, so the operands may be scalars. */
const merging = (givesWay: (value: Known) => boolean): TemplateFunction => ({
  evaluate: (...maps) => maps.reduce((winner, other) => mergedWith(winner, other, givesWay)),
  use: 'map',
  collects: true,
  joins: true,
  skipsContent: true,
});

const ordering = (holds: (a: number, b: number) => boolean): TemplateFunction => ({
  evaluate: (a, b) => {
    if (typeof a !== 'string' || typeof b !== 'string') return holds(numberOf(a), numberOf(b));
    return holds(a === b ? 0 : a < b ? -1 : 1, 0);
  },
  use: 'number',
  emits: 'none',
});

const textTest = (holds: (text: string, part: string) => boolean): TemplateFunction => ({
  evaluate: (part, text) => holds(printed(text), printed(part)),
  use: 'printed',
  emits: 'none',
  compares: 'first',
});

const CUTS_BY_PATTERN: TemplateFunction = { emits: 'rest', compares: 'first' };
const HIDES_TEXT: TemplateFunction = { emits: 'none' };

const encoded = (text: string): string => Buffer.from(text).toString('base64');
const decoded = (text: string): string => Buffer.from(text, 'base64').toString();
const json = (value: Known): string =>
  JSON.stringify(value ?? null, (_, item: Known) =>
    isMap(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );

const LOGIC: Record<string, TemplateFunction> = {
  not: {
    aliases: ['empty'],
    evaluate: (value) => !isTruthy(value),
    folds: true,
    use: 'tested',
    emits: 'none',
    skipsContent: true,
  },
  and: { rewrite: firstEmpty, use: 'tested' },
  or: { aliases: ['coalesce'], rewrite: firstSet },
  all: { rewrite: (...args) => asBoolean(firstEmpty(...args)), use: 'tested' },
  any: { rewrite: (...args) => asBoolean(firstSet(...args)), use: 'tested' },
  default: { rewrite: (fallback = NIL, value = NIL) => firstSet(value, fallback) },
  ternary: { rewrite: (yes = NIL, no = NIL, test = NIL) => choice(test, yes, no) },
  eq: { evaluate: (value, ...others) => others.some((other) => same(value, other)), folds: true, emits: 'none', compares: 'any' },
  ne: { evaluate: (a, b) => !same(a, b), folds: true, emits: 'none', compares: 'any' },
  deepEqual: { evaluate: (a, b) => isDeepStrictEqual(a ?? null, b ?? null), emits: 'none', compares: 'any' },
  lt: ordering((a, b) => a < b),
  le: ordering((a, b) => a <= b),
  gt: ordering((a, b) => a > b),
  ge: ordering((a, b) => a >= b),
  kindOf: { evaluate: kindOf, emits: 'none' },
  typeOf: { evaluate: typeOf, emits: 'none' },
  kindIs: { evaluate: (kind, value) => kind === kindOf(value), folds: true, emits: 'none', skipsContent: true },
  typeIs: {
    aliases: ['typeIsLike'],
    evaluate: (type, value) => type === typeOf(value),
    folds: true,
    emits: 'none',
    skipsContent: true,
  },
  semverCompare: { evaluate: (range, version) => allowsVersion(printed(range), printed(version)), emits: 'none' },
};

const NUMBERS: Record<string, TemplateFunction> = {
  int: { aliases: ['int64', 'atoi'], evaluate: whole, use: 'number', emits: 'none' },
  float64: { evaluate: numberOf, use: 'number' },
  add: { evaluate: (...terms) => terms.reduce<number>((sum, term) => sum + whole(term), 0), use: 'number' },
  add1: { evaluate: (value) => whole(value) + 1, use: 'number' },
  sub: { evaluate: (a, b) => whole(a) - whole(b), use: 'number' },
  mul: { evaluate: (...factors) => factors.reduce<number>((product, factor) => product * whole(factor), 1), use: 'number' },
  div: { evaluate: (a, b) => (whole(b) ? Math.trunc(whole(a) / whole(b)) : UNKNOWN), use: 'number' },
  mod: { evaluate: (a, b) => (whole(b) ? whole(a) % whole(b) : UNKNOWN), use: 'number' },
  min: { evaluate: (...terms) => Math.min(...terms.map(whole)) },
  max: { evaluate: (...terms) => Math.max(...terms.map(whole)) },
  until: { evaluate: (count) => counted(0, whole(count)), use: 'number' },
  untilStep: { evaluate: (from, to, step) => (step === 1 ? counted(whole(from), whole(to)) : UNKNOWN) },
};

const TEXT: Record<string, TemplateFunction> = {
  toString: {
    evaluate: (value: Known) => (isNil(value) ? '<nil>' : printed(value)),
    folds: true,
    wraps: true,
    fills: 'as-given',
  } satisfies TemplateFunction,
  print: { evaluate: printedInRow, folds: true, use: 'printed', joins: true },
  println: {
    rewrite: (...parts) =>
      call('print', ...parts.flatMap((part, index) => [part, constant(index < parts.length - 1 ? ' ' : '\n')])),
    use: 'printed',
  },
  printf: { evaluate: printf, folds: true, use: 'printed' },
  cat: { evaluate: (...parts) => parts.flatMap((part) => (isNil(part) ? [] : [printed(part)])).join(' ') },
  lower: { evaluate: (text) => printed(text).toLowerCase(), folds: true, use: 'printed' },
  upper: { evaluate: (text) => printed(text).toUpperCase(), undo: (text) => text.toLowerCase(), folds: true, use: 'printed' },
  title: {
    evaluate: onWord((text) => text.replace(/\b[a-z]/g, (letter) => letter.toUpperCase())),
    undo: (text) => text.toLowerCase(),
    use: 'printed',
  },
  untitle: { evaluate: onWord((text) => text.replace(/(?<!\S)[A-Z]/g, (letter) => letter.toLowerCase())), use: 'printed' },
  nospace: { evaluate: onWord((text) => text.replace(/\s/g, '')), use: 'printed' },
  trim: { evaluate: (text) => printed(text).trim(), use: 'printed', wraps: true },
  trimAll: {
    ...CUTS_BY_PATTERN,
    evaluate: onWord((text, cut) => {
      const isKept = [...text].map((character) => !printed(cut).includes(character));
      return [...text].slice(isKept.indexOf(true), isKept.lastIndexOf(true) + 1).join('');
    }),
  },
  trimPrefix: {
    ...CUTS_BY_PATTERN,
    evaluate: (prefix, text) => printed(text).slice(printed(text).startsWith(printed(prefix)) ? printed(prefix).length : 0),
    folds: true,
  },
  trimSuffix: {
    ...CUTS_BY_PATTERN,
    evaluate: (suffix, text) =>
      suffix && printed(text).endsWith(printed(suffix)) ? printed(text).slice(0, -printed(suffix).length) : printed(text),
    folds: true,
  },
  trunc: {
    evaluate: (length, text) => (whole(length) < 0 ? printed(text).slice(whole(length)) : printed(text).slice(0, whole(length))),
    use: 'printed',
  },
  substr: {
    evaluate: onWord((text, start, end) => text.slice(Math.max(whole(start), 0), whole(end) < 0 ? undefined : whole(end))),
  },
  replace: {
    ...CUTS_BY_PATTERN,
    evaluate: (old, replacement, text) => printed(text).replaceAll(printed(old), () => printed(replacement)),
    folds: true,
    use: 'printed',
  },
  quote: {
    evaluate: (...values) => values.flatMap((value) => (isNil(value) ? [] : JSON.stringify(printed(value)))).join(' '),
    use: 'printed',
    wraps: true,
  },
  squote: { evaluate: (value) => (isNil(value) ? '' : `'${printed(value)}'`), use: 'printed', wraps: true },
  indent: { evaluate: indented, wraps: true },
  nindent: { evaluate: (width, text) => `\n${indented(width, text)}`, wraps: true },
  contains: textTest((text, part) => text.includes(part)),
  hasPrefix: textTest((text, prefix) => text.startsWith(prefix)),
  hasSuffix: textTest((text, suffix) => text.endsWith(suffix)),
  splitList: { ...CUTS_BY_PATTERN, evaluate: (separator, text) => printed(text).split(printed(separator)), folds: true },
  split: {
    ...CUTS_BY_PATTERN,
    evaluate: onWord((text, separator) => dict(...text.split(printed(separator)).flatMap((part, index) => [`_${index}`, part]))),
  },
  splitn: CUTS_BY_PATTERN,
  join: {
    evaluate: (separator, list) => (Array.isArray(list) ? list.map(printed).join(printed(separator)) : printed(list)),
    use: 'list',
  },
  regexMatch: {
    evaluate: (pattern, text) => withPattern(pattern, text, (regex) => regex.test(printed(text))),
    samples: (pattern) =>
      pattern.split('|').map((option) =>
        option
          .replace(/\\d/g, '1')
          .replace(/\\w/g, 'a')
          .replace(/\[(\w)[^\]]*\]/g, '$1')
          .replace(/\{[\d,]+\}/g, '')
          .replace(/\.[*+]|[\\^$()?*+]/g, ''),
      ),
    emits: 'none',
    compares: 'first',
  },
  regexFind: {
    ...CUTS_BY_PATTERN,
    evaluate: (pattern, text) => withPattern(pattern, text, (regex) => regex.exec(printed(text))?.[0] ?? ''),
  },
  regexReplaceAll: {
    ...CUTS_BY_PATTERN,
    aliases: ['regexReplaceAllLiteral'],
    evaluate: (pattern, text, replacement) =>
      printed(replacement).includes('$')
        ? UNKNOWN
        : withPattern(pattern, text, (regex) => (regex.test('') ? UNKNOWN : printed(text).replace(regex, printed(replacement)))),
  },
  regexFindAll: CUTS_BY_PATTERN,
  regexSplit: CUTS_BY_PATTERN,
  b64enc: { evaluate: onWord(encoded), undo: decoded, use: 'printed', wraps: true, fills: 'as-given' },
  b64dec: {
    evaluate: onWord((text) => (encoded(decoded(text)) === text ? decoded(text) : UNKNOWN)),
    undo: encoded,
    use: 'printed',
  },
  sha1sum: HIDES_TEXT,
  sha256sum: HIDES_TEXT,
  sha512sum: HIDES_TEXT,
  adler32sum: HIDES_TEXT,
};

const COLLECTIONS: Record<string, TemplateFunction> = {
  len: {
    evaluate: (value) => (isMap(value) ? Object.keys(value) : Array.isArray(value) ? value : printed(value)).length,
    emits: 'none',
    skipsContent: true,
  },
  list: { aliases: ['tuple'], evaluate: (...items) => items.map((item) => item ?? null), collects: true, skipsContent: true },
  append: { aliases: ['push'], evaluate: (list, item) => [...asList(list), item ?? null], collects: true, joins: true },
  prepend: { evaluate: (list, item) => [item ?? null, ...asList(list)] },
  concat: { evaluate: (...lists) => lists.flatMap(asList), use: 'list', collects: true, joins: true },
  without: {
    evaluate: (list, ...dropped) => asList(list).filter((item) => !dropped.includes(item)),
    emits: 'first',
    compares: 'any',
  },
  compact: { evaluate: (list) => asList(list).filter(isTruthy) },
  uniq: { evaluate: (list) => unique(asList(list)) },
  first: { evaluate: (list) => asList(list)[0], rewrite: first, use: 'list' },
  last: { evaluate: (list) => asList(list).at(-1), use: 'list' },
  has: { evaluate: (item, list) => asList(list).some((other) => same(item, other)), use: 'list', emits: 'none', compares: 'any' },
  // A loop over the result must still see the elements, so their order is not followed.
  sortAlpha: { rewrite: unchanged },
  toStrings: { rewrite: unchanged },
  deepCopy: { rewrite: unchanged, copies: true },
  dict: { evaluate: dict, collects: true, skipsContent: true },
  set: {
    evaluate: (map, key, value) => ({ ...asMap(map), [printed(key)]: value }),
    collects: true,
    skipsContent: true,
    mutates: true,
  },
  unset: { rewrite: (map = NIL, key = NIL) => call('omit', map, key), mutates: true },
  get: {
    evaluate: (from, step) => childOf(from, typeof step === 'number' ? step : printed(step)),
    emits: 'first',
  },
  dig: { rewrite: dig },
  keys: { evaluate: (map) => Object.keys(asMap(map)).sort(), use: 'map', emits: 'keys' },
  omit: { evaluate: (map, ...keys) => entriesOf(map, (key) => !keys.includes(key)), use: 'map', emits: 'first' },
  pick: { evaluate: (map, ...keys) => entriesOf(map, (key) => keys.includes(key)), rewrite: pick },
  pluck: { rewrite: (key = NIL, ...maps) => call('presentOf', ...maps.map((map) => indexed(map, [key]))) },
  values: {
    evaluate: (map) => (Object.keys(asMap(map)).length > 1 ? UNKNOWN : Object.values(asMap(map)).map((item) => item ?? null)),
    use: 'map',
  },
  merge: { ...merging((value) => !isTruthy(value)), mutates: true },
  mergeOverwrite: { rewrite: (...maps) => call('overlay', ...maps.toReversed()), mutates: true },
};

const HELM: Record<string, TemplateFunction> = {
  // JSON is YAML too, and stays valid under any indentation.
  toYaml: {
    aliases: ['toYamlPretty'],
    evaluate: (value) => (typeof value === 'string' ? value : json(value)),
    use: 'dumped',
    wraps: true,
  },
  toJson: { aliases: ['toPrettyJson', 'toRawJson'], evaluate: json, use: 'dumped', wraps: true },
  fromYaml: {
    aliases: ['fromJson', 'fromYamlArray', 'fromJsonArray'],
    rewrite: (text = NIL) => argsOf(text, 'toYaml', 'toJson')?.[0] ?? call('fromYaml', text),
    evaluate: parsed,
    copies: true,
    wraps: true,
  },
  required: { evaluate: (_, value) => value, use: 'printed', emits: 'rest', wraps: true },
  fail: HIDES_TEXT,
  genCA: { aliases: ['genCAWithKey'], fills: 'always' },
  genSignedCert: { aliases: ['genSignedCertWithKey', 'genSelfSignedCert', 'genSelfSignedCertWithKey'], fills: 'always' },
  // No cluster is asked.
  lookup: { evaluate: () => ({}), emits: 'none' },
};

/** Not in templates: the expansion writes these. */
const OUR_OWN: Record<string, TemplateFunction> = {
  present: { evaluate: (value) => value !== undefined, emits: 'none', skipsContent: true },
  element: {
    evaluate: (collection) =>
      isMap(collection) ? childOf(collection, Object.keys(collection).sort()[0] ?? '') : asList(collection)[0],
  },
  key: { emits: 'keys' },
  hasApi: HIDES_TEXT,
  firstTurn: { evaluate: () => true },
  matchesGlob: { evaluate: (glob, name) => matchesGlob(printed(glob), printed(name)), emits: 'none' },
  /** `mergeOverwrite`, with the winner first. */
  overlay: merging((value) => value === undefined),
  globals: { evaluate: (top, own) => mergedWith(top, own, (value) => value === undefined), collects: true, skipsContent: true },
  presentOf: { evaluate: (...fields) => fields.filter((field) => field !== undefined), collects: true },
  oneOf: { collects: true },
  discard: { emits: 'none', skipsContent: true },
  overridden: { evaluate: (value) => value, emits: 'none', wraps: true },
  absentSubchart: { evaluate: () => undefined },
};

const FUNCTIONS = new Map(Object.entries({ ...LOGIC, ...NUMBERS, ...TEXT, ...COLLECTIONS, ...HELM, ...OUR_OWN }));
const ALIASES = new Map(
  [...FUNCTIONS].flatMap(([name, { aliases = [] }]) => [name, ...aliases].map((alias) => [alias, name] as const)),
);
const UNKNOWN_FUNCTION: TemplateFunction = {};

/** The name that formulas use for a function, however a template spells it. It is the table's own string, which is quick to look up. */
export function canonicalName(written: string): string {
  const plain = written.startsWith('must') ? written.charAt(4).toLowerCase() + written.slice(5) : written;
  return ALIASES.get(plain) ?? plain;
}

export const functionNamed = (name: string): TemplateFunction => FUNCTIONS.get(name) ?? UNKNOWN_FUNCTION;
