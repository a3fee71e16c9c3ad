import { InputError } from '../base/errors.js';
import { nearest } from '../base/text.js';
import type { Jobs } from '../lint/jobs.js';
import { printableLines } from '../report/escape.js';
import { explainRule, ruleList } from '../report/rule-docs.js';
import { withHousekeeping } from '../rules/rule.js';

/** `--list-rules`, or `--explain` if `id` is given. */
export async function rulesCommand(jobs: Jobs, id: string | undefined): Promise<string> {
  const rules = withHousekeeping(await jobs.rulesOf(jobs.configOf()));
  if (id === undefined) return ruleList(rules);
  const rule = rules.find((candidate) => candidate.id === id);
  if (!rule)
    throw new InputError(
      `There is no rule ${id}. Did you mean ${nearest(
        id,
        rules.map((known) => known.id),
      )}? --list-rules shows them all.`,
    );
  return printableLines(explainRule(rule)).join('\n');
}
