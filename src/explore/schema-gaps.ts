import { asList, asMap, asText, childOf, getIn, isMap, type Json, type JsonMap, type Path } from '../base/json.js';
import type { Instance } from '../chart/instances.js';
import { schemaParts, valuesSchema } from '../chart/values-schema.js';
import { fitsSchema } from './made-up.js';

const MAX_DEPTH = 8;

/** The keys that a values.schema.json asks for, and that are absent or still hold an empty default that it refuses. */
export function schemaGaps(instances: Instance[], values: JsonMap): Path[] {
  return instances.flatMap(({ chart, prefix }) => {
    const root = valuesSchema(chart);
    const gapsIn = (schema: Json | undefined, path: Path, depth: number): Path[] => {
      const value = getIn(values, path);
      const parts = schemaParts(root, schema);
      if (!isMap(value)) return isBlank(value) && !parts.every((part) => fitsSchema(value, part)) ? [path] : [];
      if (depth > MAX_DEPTH) return [];
      return [...parts, ...parts.flatMap((part) => schemaParts(root, branchFor(part, value)))].flatMap((part) => [
        ...asList(part.required)
          .map(asText)
          .filter((name) => (childOf(value, name) ?? undefined) === undefined)
          .map((name) => [...path, name]),
        ...Object.entries(asMap(part.properties)).flatMap(([name, below]) => gapsIn(below, [...path, name], depth + 1)),
      ]);
    };
    return gapsIn(root, prefix, 0);
  });
}

function isBlank(value: Json | undefined): value is Json {
  return value === '' || (Array.isArray(value) && !value.length);
}

/** The `then` or `else` that applies, as far as plain properties tell. */
function branchFor(schema: JsonMap, value: JsonMap): Json | undefined {
  const holds = (condition: Json | undefined, tested: Json | undefined): boolean =>
    tested === undefined ||
    (fitsSchema(tested, asMap(condition)) &&
      asList(asMap(condition).required).every((name) => childOf(tested, asText(name)) !== undefined) &&
      Object.entries(asMap(asMap(condition).properties)).every(([name, below]) => holds(below, childOf(tested, name))));
  if (!schema.if) return undefined;
  return holds(schema.if, value) ? schema.then : schema.else;
}
