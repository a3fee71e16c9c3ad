import { schemas, validators } from '#compiled-schemas';
import type { Ajv2020 } from 'ajv/dist/2020.js';
import { uniqueBy } from '../base/collections.js';
import { reasonOf } from '../base/errors.js';
import { asMap, asText, formatPath, getIn, isMap, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import { nearest } from '../base/text.js';
import { checkShape, mistakeAt, pointerPath, readOwnYaml } from '../config/checked-yaml.js';
import { expandCases } from './cases.js';
import { toRule, type Rule } from './rule.js';
import { unknownFacts } from './unknown-facts.js';

/** The rule in a user's file. A mistake in it is thrown with its line. */
export async function compileRule(file: TextFile): Promise<Rule> {
  const written = readOwnYaml(file);
  checkShape(file, written, validators.rule);
  const schema: JsonMap = { ...asMap(written), $schema: undefined };
  for (const at of pathsIn(schema, (path) => path.length > 1 && path.at(-1) === 'x-lint'))
    checkShape(file, getIn(schema, at) ?? null, validators['rule-branch'], at);
  checkExploredPatterns(file, schema);

  // Loading ajv's compiler takes longer than checking a small chart, so only own rules pay for it.
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({
    allErrors: true,
    strict: false,
    strictSchema: true,
    validateFormats: false,
    logger: false,
    keywords: ['x-lint'],
  });
  for (const at of [[], ...pathsIn(schema, isSchemaOfCondition)]) checkSchema(file, ajv, asMap(getIn(schema, at)), at);
  const expanded = asMap(expandCases(schema));
  try {
    if (schema.$async) throw new Error('$async is not supported');
    return { ...toRule(expanded, ajv.compile({ ...expanded, $schema: undefined })), doubts: doubtsAbout(file, schema) };
  } catch (error) {
    throw compileMistake(file, ajv, schema, reasonOf(error));
  }
}

function pathsIn(schema: JsonMap, isWanted: (path: Path, value: Json) => boolean): Path[] {
  const paths: Path[] = [];
  walk(schema, (value, path) => void (isWanted(path, value) && paths.push([...path])));
  return paths;
}

function isSchemaOfCondition(path: Path, value: Json): boolean {
  const holder = path.slice(0, -1).findLast((step) => typeof step === 'string');
  return isMap(value) && typeof path.at(-1) === 'string' && path.includes('x-lint') && (holder === 'when' || holder === 'unless');
}

function checkSchema(file: TextFile, ajv: Ajv2020, schema: JsonMap, at: Path): void {
  if (ajv.validateSchema(schema)) return;
  const { instancePath = '', message } = ajv.errors?.[0] ?? {};
  throw mistakeAt(
    file,
    [...at, ...pointerPath(instancePath)],
    `not a valid JSON Schema: ${instancePath} ${message}. Correct the rule.`,
  );
}

function checkExploredPatterns(file: TextFile, schema: JsonMap): void {
  const isPattern = (path: Path): boolean => path.length === 4 && /^x-lint\.explore\.(?:text|values)\b/.test(formatPath(path));
  for (const at of pathsIn(schema, isPattern)) {
    try {
      new RegExp(asText(getIn(schema, at)));
    } catch (error) {
      throw mistakeAt(file, at, `${formatPath(at)}: ${reasonOf(error)}. Correct it, or escape the character with a backslash.`);
    }
  }
}

/** Ajv gives no place for these, so it is looked for by the words of the reason. */
function compileMistake(file: TextFile, ajv: Ajv2020, schema: JsonMap, reason: string): Error {
  const keyword = /unknown keyword: "(.*)"/.exec(reason)?.[1];
  const isCulprit = (path: Path, value: Json): boolean =>
    keyword ? path.at(-1) === keyword : path.at(-1) === 'pattern' && reason.includes(`/${asText(value)}/`);
  const explanation = keyword
    ? `unknown keyword "${keyword}". Did you mean "${nearest(keyword, Object.keys(ajv.RULES.keywords))}"?`
    : `${reason}. Correct the rule.`;
  return mistakeAt(file, pathsIn(schema, isCulprit).at(-1) ?? [], `not a valid JSON Schema: ${explanation}`);
}

/** An unknown fact is no error: the rule may be written for another release of the plugin. */
function doubtsAbout(file: TextFile, schema: JsonMap): string[] {
  const subject = asText(getIn(schema, ['x-lint', 'subject']));
  return uniqueBy(unknownFacts(schema, asMap(schemas[`subjects/${subject}`])), ({ name }) => name).map(
    ({ name, nearest, at }) =>
      mistakeAt(file, at, `the subject ${subject} has no fact "${name}", so it is always absent. Did you mean "${nearest}"?`)
        .message,
  );
}
