import { remember } from '../base/collections.js';
import { asMap, childOf, getIn, isMap, parseJson, startsWith, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import type { Chart } from './chart.js';
import type { Instance } from './instances.js';

export const SCHEMA_FILE = 'values.schema.json';

const schemas = new WeakMap<TextFile, JsonMap>();

/** Empty where the chart has none, or one that is not JSON, which Helm will report. */
export function valuesSchema(chart: Chart): JsonMap {
  const file = chart.files.get(SCHEMA_FILE);
  if (!file) return {};
  return remember(schemas, file, () => asMap(parseJson(textOf(file))));
}

/** The schema without the references that Helm would fetch, or undefined if it has none. */
export function offlineSchema(chart: Chart): Buffer | undefined {
  const schema = structuredClone(valuesSchema(chart));
  let changed = false;
  const ids: string[] = [];
  walk(schema, (node) => void (isMap(node) && typeof node.$id === 'string' && ids.push(node.$id)));
  const isOwnPart = (reference: string): boolean => {
    const [address = ''] = reference.split('#');
    return !address || ids.some((id) => id.replace(/#$/, '') === address);
  };
  const isKnownDialect = (address: string): boolean => /^https?:\/\/json-schema\.org\//.test(address);
  walk(schema, (node) => {
    if (!isMap(node)) return;
    for (const [keyword, isLocal] of [
      ['$ref', isOwnPart],
      ['$schema', isKnownDialect],
    ] as const) {
      const target = node[keyword];
      if (typeof target !== 'string' || isLocal(target)) continue;
      delete node[keyword];
      changed = true;
    }
  });
  return changed ? Buffer.from(JSON.stringify(schema)) : undefined;
}

/** A schema and those that it takes in by `$ref` and `allOf`. */
export function schemaParts(root: JsonMap, schema: Json | undefined, depth = 0): JsonMap[] {
  if (!isMap(schema) || depth > 8) return [];
  const referred =
    typeof schema.$ref === 'string' && schema.$ref.startsWith('#/') ? [getIn(root, schema.$ref.slice(2).split('/'))] : [];
  return [
    schema,
    ...[...referred, ...(Array.isArray(schema.allOf) ? schema.allOf : [])].flatMap((part) => schemaParts(root, part, depth + 1)),
  ];
}

/** What the charts' schemas ask of the value at `path`, as one flat schema; undefined where they forbid the key. */
export function schemaAt(instances: Instance[], path: Path): JsonMap | undefined {
  const found: JsonMap[] = [];
  for (const { chart, prefix } of instances.filter((instance) => startsWith(path, instance.prefix))) {
    const root = valuesSchema(chart);
    let parts = schemaParts(root, root);
    for (const step of path.slice(prefix.length)) {
      const below = parts.map((part) =>
        typeof step === 'number'
          ? part.items
          : (childOf(part.properties, step) ?? (part.patternProperties ? {} : part.additionalProperties)),
      );
      if (below.includes(false)) return undefined;
      parts = below.flatMap((part) => schemaParts(root, part));
    }
    found.push(...parts);
  }
  return Object.assign({}, ...found) as JsonMap;
}
