import { schemas, validators } from '#compiled-schemas';
import type { ValidateFunction } from 'ajv';
import type { JsonMap } from '../base/json.js';
import type { Severity } from '../base/severity.js';
import type { SubjectKind } from '../facts/subject.js';

/** What a rule, or a branch of it, says when a subject fails it. */
export interface Wording {
  severity: Severity;
  message: string;
  fix?: string;
  field?: string | string[];
  /** What to say instead where there is no chart to change. */
  forManifests?: { message?: string; fix?: string };
}

/** What exploring must render for a rule. See schemas/rule.json. */
export interface Exploration {
  kinds?: string[];
  text?: string[];
  values?: Record<string, string>;
  targets?: ('literals' | 'domain-values' | 'host-network' | 'egress' | 'printf' | 'installations' | 'certificates')[];
}

export type RepairName = 'use-domain-value' | 'declare-domain-value' | 'add-host-network-policy';

export type Example = Record<string, string | string[]>;

export interface RuleInfo extends Wording {
  id: string;
  title?: string;
  help?: string;
  examples?: { args?: string[]; bad?: Example; good?: Example };
}

export interface Rule extends RuleInfo {
  subject: SubjectKind;
  /** The fact that holds a violation's level, if the subject has it. */
  severityFrom?: string;
  explore?: Exploration;
  repair?: RepairName;
  /** The rules whose findings at the same field only repeat this one's. */
  supersedes?: string[];
  /** What looks wrong in an own rule that loads all the same, each with its file and line. */
  doubts?: string[];
  schema: JsonMap;
  validate: ValidateFunction;
}

export function toRule(schema: JsonMap, validate: ValidateFunction): Rule {
  return { ...(schema['x-lint'] as unknown as Omit<Rule, 'schema' | 'validate'>), schema, validate };
}

export const BUILT_IN_RULES: Rule[] = Object.entries(validators).flatMap(([name, validate]) =>
  name.startsWith('rules/') ? [toRule(schemas[name] as JsonMap, validate)] : [],
);

/** These two are about the user's ignores and baseline, not about a chart, so they have no schema. */
export const UNUSED_IGNORE: RuleInfo = {
  id: 'unused-ignore',
  severity: 'note',
  title: 'An ignore matches nothing',
  message: 'This ignore matches no finding.',
  help: 'An ignore comment, annotation or config entry matches no finding, and could hide a new one. Turn it off if the finding shows only under values that this run does not have.',
};

export const STALE_BASELINE_ENTRY: RuleInfo = {
  id: 'stale-baseline-entry',
  severity: 'note',
  title: 'A baseline entry matches nothing',
  message: 'This baseline entry matches no finding.',
  help: 'The finding is gone, and its entry would hide it if it came back. Turn it off if you update the baseline on a schedule.',
};

export const withHousekeeping = (rules: RuleInfo[]): RuleInfo[] => [...rules, UNUSED_IGNORE, STALE_BASELINE_ENTRY];

export const explores = (rules: Rule[], target: NonNullable<Exploration['targets']>[number]): boolean =>
  rules.some(({ explore }) => explore?.targets?.includes(target));
