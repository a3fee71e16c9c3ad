import { asList, asMap, asText, isMap, lastKey, type Json, type JsonMap, type Path } from '../base/json.js';
import type { Instance } from '../chart/instances.js';
import { schemaAt } from '../chart/values-schema.js';
import { isTruthy } from '../template/expression.js';
import { isNil, type Known } from '../template/functions.js';
import { EACH, type ValueKey } from '../template/value-key.js';

type Kind = 'boolean' | 'number' | 'string' | 'array' | 'object';

export interface Candidate {
  value: Json;
  isMadeUp: boolean;
  isExample?: boolean;
}

const WORD = 'example';
const TEXTS_BY_NAME: [RegExp, string][] = [
  [/(?:url|uri|endpoint)s?$/i, 'https://example.com'],
  [/(?:host|hostname|domain|server|address|fqdn)s?$/i, 'example.com'],
  [/e?mail$/i, 'user@example.com'],
  [/port$/i, '8080'],
  [/(?:^ip|I[pP])s?$/, '192.0.2.1'],
  [/(?:version|tag)$/i, '1.0.0'],
  [/size$/i, '1Gi'],
];
const OTHER_TEXTS = [WORD, 'example.com', 'https://example.com', '1', '1.0.0', '1Gi', '1m', 'example'.repeat(5)];
const MAX_DEPTH = 4;

function kindOf(value: Known): Kind | undefined {
  if (value === undefined || value === null) return undefined;
  return Array.isArray(value) ? 'array' : (typeof value as Kind);
}

const looksLikeSwitch = (path: Path): boolean =>
  /^(?:enabled?|create|hostNetwork|(?:use|is|enable)[A-Z]\w*|\w+Enabled)$/.test(lastKey(path));

const takesAnyKind = (current: Known, path: Path): boolean =>
  isNil(current) || (typeof current === 'string' && looksLikeSwitch(path));

/** Not a placeholder, nor a name in the cluster, which would be judged as the chart's own. */
const isUsableExample = (value: Json): boolean =>
  isTruthy(value) && !/<[\w -]+>|\{\{|\.\.\.|\.svc\b|\.local\b/.test(JSON.stringify(value));

const schemaTypes = (schema: JsonMap): string[] =>
  [schema.type ?? []].flat().map((type) => (type === 'integer' ? 'number' : asText(type)));

/** A rough check against the keywords that charts use. Helm has the last word. */
export function fitsSchema(value: Json, schema: JsonMap): boolean {
  const types = schemaTypes(schema);
  if (types.length && !types.includes(kindOf(value) ?? 'null')) return false;
  const allowed = schema.const === undefined ? schema.enum : [schema.const];
  if (Array.isArray(allowed) && !allowed.some((other) => JSON.stringify(other) === JSON.stringify(value))) return false;
  if (typeof value === 'number')
    return value >= Number(schema.minimum ?? -Infinity) && value <= Number(schema.maximum ?? Infinity);
  if (Array.isArray(value)) return value.length >= Number(schema.minItems ?? 0);
  return typeof value !== 'string' || (value.length >= Number(schema.minLength ?? 0) && matches(asText(schema.pattern), value));
}

function matches(pattern: string, text: string): boolean {
  try {
    // Long text could make a chart's pattern backtrack for ever.
    return text.length > 20 || new RegExp(pattern).test(text);
  } catch {
    return true;
  }
}

/** Makes up values of the kind that the defaults, the schema and the templates lead one to expect. */
export class Inventor {
  /** `examplesAt` gives the real values that the chart shows for a key. They come before any that we make up. */
  constructor(
    private readonly instances: Instance[],
    private readonly examplesAt: (path: Path) => Json[] = () => [],
  ) {}

  /** Values to try at `path`, the most natural first. */
  candidates(key: ValueKey, path: Path, current: Known, hints: Json[]): Candidate[] {
    const schema = schemaAt(this.instances, path);
    if (!schema) return [];
    const kind = this.kindAt(key, path, current, schema);
    const isOfKind = (value: Json): boolean => kindOf(value) === kind;
    const isSwitch = kind === 'boolean' || typeof current === 'number';
    const named = [...hints, ...asList(schema.enum), ...key.comparedWith, ...(kind === 'boolean' ? [true, false] : [])];
    const plain = (value: Json): Candidate => ({ value, isMadeUp: false });
    const examples = isSwitch ? [] : this.examples(path, schema).filter(isOfKind);
    const all: Candidate[] = [
      ...named.filter(isOfKind).map(plain),
      ...examples.map((value) => ({ value, isMadeUp: false, isExample: true })),
      ...this.ofKind(kind, key, path, schema, 0).map((value) => ({ value, isMadeUp: !isSwitch })),
      ...(Array.isArray(current) && current.length ? [{ value: longer(current), isMadeUp: true }] : []),
      // A key that is empty, or is a switch that a word such as "-" leaves undecided, may take another kind.
      ...[...hints, ...(looksLikeSwitch(path) ? [true, false] : [])]
        .filter((hint) => takesAnyKind(current, path) && !isOfKind(hint))
        .map(plain),
      ...emptyOf(kind, key).map(plain),
    ];
    return all.filter(({ value }) => value === null || fitsSchema(value, schema));
  }

  /** One filled value for `path`. */
  invent(key: ValueKey, path: Path, depth = 0): Json | undefined {
    const schema = schemaAt(this.instances, path);
    if (!schema) return undefined;
    const named = [schema.const ?? [], asList(schema.enum).filter(Boolean), [...key.comparedWith].filter(Boolean)].flat();
    const madeUp = this.ofKind(this.guessKind(key, path, schema), key, path, schema, depth);
    return [...named, ...this.examples(path, schema), ...madeUp].find((value) => fitsSchema(value, schema));
  }

  /** The first of them only: where it does not do, a made-up value should still get its turn. */
  private examples(path: Path, schema: JsonMap): Json[] {
    return [...this.examplesAt(path), ...asList(schema.examples), schema.default ?? null].filter(isUsableExample).slice(0, 1);
  }

  private kindAt(key: ValueKey, path: Path, current: Known, schema: JsonMap): Kind {
    const isOpenSwitch = current === '' && looksLikeSwitch(path) && fitsSchema(true, schema) && !key.comparedWith.size;
    return isOpenSwitch ? 'boolean' : (kindOf(current) ?? this.guessKind(key, path, schema));
  }

  private guessKind(key: ValueKey, path: Path, schema: JsonMap): Kind {
    const [declared] = schemaTypes(schema).filter((type) => type !== 'null');
    const named = kindOf([...asList(schema.enum), ...key.comparedWith].find((value) => !isNil(value)));
    if (declared ?? named) return (declared ?? named) as Kind;
    return kindByUse(key, path);
  }

  private ofKind(kind: Kind, key: ValueKey, path: Path, schema: JsonMap, depth: number): Json[] {
    const name = lastKey(path);
    switch (kind) {
      case 'boolean':
        return [true];
      case 'number':
        return [/port$/i.test(name) ? 8080 : 1, 2, 3, Number(schema.minimum ?? 1)];
      case 'string':
        return [...TEXTS_BY_NAME.flatMap(([pattern, text]) => (pattern.test(name) ? [text] : [])), ...OTHER_TEXTS];
      case 'array': {
        const element = key.children.get(0) ?? key.child(EACH);
        return depth > MAX_DEPTH ? [] : [[this.invent(element, [...path, 0], depth + 1) ?? WORD]];
      }
      case 'object':
        return depth > MAX_DEPTH ? [] : [this.filledMap(key, path, schema, depth + 1)];
    }
  }

  /** It has the fields that the schema requires and those that templates use without testing them first. */
  private filledMap(key: ValueKey, path: Path, schema: JsonMap, depth: number): JsonMap {
    const used = fieldsOf(key).filter((field) => isNeeded(key.child(field)));
    const names = [...asList(schema.required).map(asText), ...used];
    const fields = names.map((field) => [field, this.invent(key.child(field), [...path, field], depth)]);
    const map = asMap(Object.fromEntries(fields.filter(([, value]) => value !== undefined)));
    return Object.keys(map).length ? map : this.mapOfOneField(key, path, schema, depth);
  }

  /** No field is needed, but an empty map would count as false. */
  private mapOfOneField(key: ValueKey, path: Path, schema: JsonMap, depth: number): JsonMap {
    const [declared] = Object.keys(asMap(schema.properties));
    const optional = depth > 1 ? fieldsOf(key).find((field) => !key.child(field).children.size) : undefined;
    const named = declared ?? optional;
    if (named) return { [named]: this.invent(key.child(named), [...path, named], depth) ?? WORD };
    const element = key.child(EACH);
    // A loop over each element's elements is how charts flatten whatever they are given.
    const isFlattened = [...element.children.keys()].every((step) => step === EACH) && !element.uses.has('dumped');
    if (isFlattened && depth > 1 && !Object.keys(schema).length) return { [WORD]: WORD };
    return { [WORD]: this.invent(element, [...path, WORD], depth) ?? WORD };
  }
}

/** With one item more, which has a name of its own. */
function longer(list: Json[]): Json[] {
  const last = list.at(-1) ?? null;
  return [...list, typeof last === 'string' ? WORD : isMap(last) && last.name ? { ...last, name: WORD } : last];
}

const fieldsOf = ({ children }: ValueKey): string[] =>
  [...children.keys()].filter((step): step is string => typeof step === 'string' && step !== EACH);

function isNeeded({ uses, children }: ValueKey): boolean {
  return !uses.has('tested') && (uses.has('printed') || uses.has('number') || [...children.values()].some(isNeeded));
}

/** What a key must be, going by what templates do with it and by its name. The surest sign comes first. */
function kindByUse({ uses, children }: ValueKey, path: Path): Kind {
  const name = lastKey(path);
  const signs: [boolean, Kind][] = [
    [uses.has('map'), 'object'],
    [uses.has('list') || [...children.keys()].some((step) => typeof step === 'number'), 'array'],
    [children.size > 0, 'object'],
    [uses.has('number') || /(?:port|replicas|count)$/i.test(name), 'number'],
    [looksLikeSwitch(path), 'boolean'],
    [uses.has('printed') || TEXTS_BY_NAME.some(([pattern]) => pattern.test(name)), 'string'],
    [uses.has('dumped'), 'object'],
    [uses.has('tested') && !/name|secret|key|password|token/i.test(name), 'boolean'],
  ];
  return signs.find(([holds]) => holds)?.[1] ?? 'string';
}

function emptyOf(kind: Kind, key: ValueKey): Json[] {
  // Removing a map whose fields are read would end in a nil pointer.
  if (kind === 'object') return key.children.size && !key.children.has(EACH) ? [] : [null];
  return [{ boolean: false, number: 0, string: '', array: [] }[kind]];
}
