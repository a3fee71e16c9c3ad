import { FAILSAFE_SCHEMA, loadAll, Type } from 'js-yaml';
import {
  isAlias,
  isMap as isYamlMap,
  isScalar,
  isSeq,
  parseAllDocuments,
  type Document,
  type Pair,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { InputError } from './errors.js';
import { asMaps, isMap, type Json, type JsonMap, type Path } from './json.js';
import { LIMITS } from './limits.js';

// Every scalar is read as a string, and typed below as Helm's YAML library types it.
const OPTIONS = { schema: 'failsafe', uniqueKeys: false, strict: false, prettyErrors: false, logLevel: 'silent' } as const;

export function parseDocuments(text: string): Document.Parsed[] {
  return parseAllDocuments(text, OPTIONS);
}

/** The documents as Helm reads them, or undefined where only Helm can tell. */
export function readYaml(text: string): Json[] | undefined {
  const quick = NEEDS_CARE.test(text) ? undefined : readQuickly(text);
  if (quick) return quick;
  const documents = parseDocuments(text);
  if (documents.some((document) => document.errors.length)) return undefined;
  return documents.map((document) => new Converter().convert(document.contents, 0).value);
}

// Aliases need a bound and Helm's merge order; standard tags and odd keys need our own conversion.
const NEEDS_CARE = /[\s,[{]\*[\w-]+[ \t\r]*(?:$|[,\]}#])|!!|__proto__/m;

const HELM_SCALARS = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('!helm', {
      kind: 'scalar',
      resolve: (text: string | null) => plainScalar(text ?? '') !== text,
      construct: (text: string | null) => plainScalar(text ?? ''),
    }),
  ],
});

/** js-yaml reads ordinary YAML several times as fast as `yaml`, which we need for positions and for the rest. */
function readQuickly(text: string): Json[] | undefined {
  try {
    return loadAll(text, null, {
      schema: HELM_SCALARS,
      json: true,
      onWarning: (warning) => {
        throw warning;
      },
    }).map((document) => (document ?? null) as Json);
  } catch {
    return undefined;
  }
}

function plainScalar(text: string): Json {
  if (text.length > 5 && !/^[-+.\d]/.test(text)) return text;
  if (/^(?:~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (!/^[-+.\d]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  const [, sign, whole] = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i.exec(digits) ?? [];
  if (whole) return (sign === '-' ? -1 : 1) * Number(whole.replace(/^0(?=\d)/, '0o'));
  return /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i.test(digits) ? Number(digits) : text;
}

function scalarValue(node: Scalar): Json {
  const text = typeof node.value === 'string' ? node.value : (node.source ?? '');
  if (node.tag?.endsWith(':binary')) return Buffer.from(text, 'base64').toString();
  const typed = node.tag ? /:(?:int|float|bool|null)$/.test(node.tag) : node.type === 'PLAIN';
  return typed ? plainScalar(text) : text;
}

/** `size` counts an alias as what it stands for, so that a small file cannot unfold without end. */
interface Converted {
  value: Json;
  size: number;
}

class Converter {
  private readonly anchors = new Map<string, Converted>();

  convert(node: ParsedNode | null, depth: number): Converted {
    if (!node) return { value: null, size: 1 };
    if (isAlias(node)) return this.anchors.get(node.source) ?? { value: null, size: 1 };
    if (depth > LIMITS.nesting)
      throw new InputError(`YAML is nested deeper than the limit of ${LIMITS.nesting} levels. Flatten it.`);
    let size = 1;
    const child = (inner: ParsedNode | null): Json => {
      const converted = this.convert(inner, depth + 1);
      size += converted.size;
      if (size > LIMITS.yamlNodes)
        throw new InputError(`YAML unfolds to more than the limit of ${LIMITS.yamlNodes} values. Use fewer aliases.`);
      return converted.value;
    };
    let value: Json;
    if (isScalar(node)) value = scalarValue(node);
    else if (isSeq(node)) value = node.items.map(child);
    else value = toMap(node.items.map((pair) => [child(pair.key), child(pair.value)]));
    const converted = { value, size };
    if (node.anchor) this.anchors.set(node.anchor, converted);
    return converted;
  }
}

function toMap(pairs: [Json, Json][]): JsonMap {
  const map: JsonMap = {};
  for (const [key, value] of pairs) {
    if (key === '<<') Object.assign(map, ...(isMap(value) ? [value] : asMaps(value).reverse()));
    else if (key !== '__proto__') map[typeof key === 'string' ? key : JSON.stringify(key)] = value;
  }
  return map;
}

export interface KeyPlace {
  start: number;
  end: number;
  valueEnd: number;
  /** How many steps of the path were found. */
  depth: number;
}

const pairIndexes = new WeakMap<YAMLMap, Map<string, Pair>>();

/** A map's pairs by their keys as Helm reads them, with those that `<<` merges in. */
function pairsOf(map: YAMLMap, document: Document): Map<string, Pair> {
  const known = pairIndexes.get(map);
  if (known) return known;
  const pairs = new Map<string, Pair>();
  // Stored first, since a map may merge itself.
  pairIndexes.set(map, pairs);
  for (const pair of map.items) {
    const key = isScalar(pair.key) ? String(scalarValue(pair.key)) : undefined;
    if (key === '<<') {
      const merged = (isSeq(pair.value) ? pair.value.items.toReversed() : [pair.value])
        .map((node) => (isAlias(node) ? node.resolve(document) : node))
        .flatMap((node) => (isYamlMap(node) ? [...pairsOf(node, document)] : []));
      for (const [name, inherited] of merged) pairs.set(name, inherited);
    } else if (key !== undefined) pairs.set(key, pair);
  }
  return pairs;
}

/** Where the deepest existing part of `path` is written. A repeated key counts where it last stands. */
export function findKey(documents: Document.Parsed[], path: Path): KeyPlace | undefined {
  let best: KeyPlace | undefined;
  for (const document of documents) {
    let node: unknown = document.contents;
    for (const [index, step] of path.entries()) {
      if (isAlias(node)) node = node.resolve(document);
      const pair = isYamlMap(node) ? pairsOf(node, document).get(String(step)) : undefined;
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      const range = ((pair?.key ?? item) as ParsedNode | undefined)?.range;
      if (!range) break;
      node = pair ? pair.value : item;
      const valueEnd = (node as ParsedNode | null)?.range[1] ?? range[1];
      if (!best || index + 1 >= best.depth) best = { start: range[0], end: range[1], valueEnd, depth: index + 1 };
    }
  }
  return best;
}
