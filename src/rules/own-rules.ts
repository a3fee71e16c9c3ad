import { readdirSync } from 'node:fs';
import path from 'node:path';
import { validators } from '#compiled-schemas';
import { InputError, reasonOf } from '../base/errors.js';
import { asMap, walk, type JsonMap } from '../base/json.js';
import { displayPath } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { compareText, nearest, unique } from '../base/text.js';
import { checkShape, mistakeAt, pointerPath, readOwnYaml } from '../config/checked-yaml.js';
import { expandCases } from './cases.js';
import { BUILT_IN_RULES, toRule, withHousekeeping, type Rule } from './rule.js';

function ruleFilesIn(folder: string): string[] {
  let names: string[];
  try {
    names = readdirSync(folder).filter((name) => /^[^.].*\.(?:json|ya?ml)$/.test(name));
  } catch (error) {
    throw new InputError(`Cannot read the rules folder ${displayPath(folder)}: ${reasonOf(error)}. Check the path.`);
  }
  if (!names.length) throw new InputError(`The rules folder ${displayPath(folder)} has no .json or .yaml file. Check the path.`);
  return names.sort(compareText).map((name) => path.join(folder, name));
}

/** The built-in rules, and those in `folders`. */
export async function loadRules(folders: string[]): Promise<Rule[]> {
  const rules = [...BUILT_IN_RULES];
  for (const name of unique(folders.map((folder) => path.resolve(folder))).flatMap(ruleFilesIn)) {
    const file = readTextFile(name, 'rule');
    const rule = await compileRule(file);
    if (withHousekeeping(rules).some(({ id }) => id === rule.id))
      throw mistakeAt(file, ['x-lint', 'id'], `another rule is already called ${rule.id}. Choose another id.`);
    rules.push(rule);
  }
  return rules;
}

async function compileRule(file: TextFile): Promise<Rule> {
  const written = readOwnYaml(file);
  checkShape(file, written, validators.rule);
  const schema = asMap(written);
  walk(
    schema,
    (value, at) => void (at.length > 1 && at.at(-1) === 'x-lint' && checkShape(file, value, validators['rule-branch'], at)),
  );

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
  const body: JsonMap = { ...schema, $schema: undefined };
  if (!ajv.validateSchema(body)) {
    const [error] = ajv.errors ?? [];
    throw mistakeAt(
      file,
      pointerPath(error?.instancePath ?? ''),
      `not a valid JSON Schema: ${error?.instancePath} ${error?.message}. Correct the rule.`,
    );
  }
  try {
    if (schema.$async) throw new Error('$async is not supported');
    const expanded = asMap(expandCases(schema));
    return toRule(expanded, ajv.compile({ ...expanded, $schema: undefined }));
  } catch (error) {
    const keyword = /unknown keyword: "(.*)"/.exec(reasonOf(error))?.[1];
    let at: readonly (string | number)[] = [];
    walk(schema, (_, inner) => void (keyword && inner.at(-1) === keyword && (at = [...inner])));
    const reason = keyword
      ? `unknown keyword "${keyword}". Did you mean "${nearest(keyword, Object.keys(ajv.RULES.keywords))}"?`
      : `${reasonOf(error)}. Correct the rule.`;
    throw mistakeAt(file, at, `not a valid JSON Schema: ${reason}`);
  }
}
