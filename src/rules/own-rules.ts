import path from 'node:path';
import { InputError, reasonOf } from '../base/errors.js';
import { absolute, displayPath, namesIn } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { compareText, nearest, unique } from '../base/text.js';
import { mistakeAt } from '../config/checked-yaml.js';
import { compileRule } from './compile-rule.js';
import { BUILT_IN_RULES, withHousekeeping, type Rule } from './rule.js';

function ruleFilesIn(folder: string): string[] {
  let names: string[];
  try {
    names = namesIn(folder).filter((name) => /^[^.].*\.(?:json|ya?ml)$/.test(name));
  } catch (error) {
    throw new InputError(`Cannot read the rules folder ${displayPath(folder)}: ${reasonOf(error)}. Check the path.`);
  }
  if (!names.length) throw new InputError(`The rules folder ${displayPath(folder)} has no .json or .yaml file. Check the path.`);
  return names.sort(compareText).map((name) => path.join(folder, name));
}

/** The built-in rules, and those in `folders`. */
export async function loadRules(folders: string[]): Promise<Rule[]> {
  const own = new Map<Rule, TextFile>();
  const ids = withHousekeeping(BUILT_IN_RULES).map(({ id }) => id);
  for (const name of unique(folders.map((folder) => absolute(folder))).flatMap(ruleFilesIn)) {
    const file = readTextFile(name, 'rule');
    const rule = await compileRule(file);
    if (ids.includes(rule.id))
      throw mistakeAt(file, ['x-lint', 'id'], `another rule is already called ${rule.id}. Choose another id.`);
    ids.push(rule.id);
    own.set(rule, file);
  }
  for (const [rule, file] of own) checkSuperseded(file, rule, ids);
  return [...BUILT_IN_RULES, ...own.keys()];
}

function checkSuperseded(file: TextFile, { id: own, supersedes = [] }: Rule, ids: string[]): void {
  for (const [index, id] of supersedes.entries()) {
    const at = ['x-lint', 'supersedes', index];
    if (id === own) throw mistakeAt(file, at, 'a rule that supersedes itself would report nothing. Remove its id here.');
    if (!ids.includes(id)) throw mistakeAt(file, at, `unknown rule "${id}". Did you mean "${nearest(id, ids)}"?`);
  }
}
