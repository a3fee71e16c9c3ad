import { asMap, isMap, parsePath, type Json, type JsonMap } from '../base/json.js';

/** These stay at the top of a schema, where `$ref` and readers look for them, and judge nothing. */
const ANNOTATIONS = new Set(['x-lint', '$schema', '$id', '$defs', 'definitions', '$comment', 'title', 'description']);

const SOUND = true;
const FAULTY = { not: {} };

/** Turns each `when`, `unless` and `cases` of an `x-lint` into plain JSON Schema, at any depth. */
export function expandCases(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(expandCases);
  if (!isMap(schema)) return schema;
  const entries = Object.entries(schema).map(
    ([keyword, value]) => [keyword, keyword === 'x-lint' ? value : expandCases(value ?? null)] as const,
  );
  const lint = asMap(schema['x-lint']);
  if (!lint.when && !lint.unless && !lint.cases) return Object.fromEntries(entries);

  const keywords = entries.filter(([keyword]) => !ANNOTATIONS.has(keyword));
  const demands = [
    ...(Array.isArray(lint.cases) ? [firstMatch(lint.cases.map(asMap))] : []),
    ...(keywords.length ? [Object.fromEntries(keywords)] : []),
  ];
  return {
    ...Object.fromEntries(entries.filter(([keyword]) => ANNOTATIONS.has(keyword))),
    if: matching(lint),
    then: demands.length ? { allOf: demands } : FAULTY,
  };
}

function firstMatch([first, ...rest]: JsonMap[]): Json {
  if (!first) return SOUND;
  return { if: matching(first), then: first.sound ? SOUND : { 'x-lint': first, ...FAULTY }, else: firstMatch(rest) };
}

/** Within an `if`, `allOf` tests in the written order and stops early, so a costly fact is read only when it decides. */
function matching(lint: JsonMap): Json {
  const conditions = Object.entries(lint).flatMap(([key, condition]) => {
    if (key === 'when') return [anyOf(condition)];
    return key === 'unless' ? [{ not: anyOf(condition) }] : [];
  });
  return allOf(conditions);
}

const allOf = (schemas: Json[]): Json => (schemas.length > 1 ? { allOf: schemas } : (schemas[0] ?? true));

/** Not the keyword `anyOf`: in this dialect, it tests every alternative. */
function anyOf(condition: Json | undefined): Json {
  const alternatives = [condition].flat().map((facts) => allOf(Object.entries(asMap(facts)).map(factIs)));
  return alternatives.length === 1 ? allOf(alternatives) : { not: allOf(alternatives.map((schema) => ({ not: schema }))) };
}

function factIs([path, expected = null]: [string, Json | undefined]): Json {
  const schema = isMap(expected) ? expected : { enum: [expected].flat() };
  return parsePath(path).reduceRight<Json>(
    (inner, step) =>
      typeof step === 'number'
        ? { type: 'array', minItems: step + 1, prefixItems: [...Array<Json>(step).fill(true), inner] }
        : { type: 'object', required: [step], properties: { [step]: inner } },
    schema,
  );
}
