import { nearest } from '../base/text.js';
import type { Config } from '../config/config-file.js';
import { UNUSED_IGNORE } from '../rules/rule.js';
import type { Finding } from './finding.js';
import type { Ignore, Ignores } from './ignores.js';
import type { LocatedViolation } from './located.js';
import { findingAt } from './to-findings.js';

/** The violations that no ignore covers, at the levels of the config. */
export function applyConfig(ignores: Ignores, violations: LocatedViolation[]): LocatedViolation[] {
  return violations.flatMap((violation) => {
    if (ignores.covers(violation)) return [];
    const level = ignores.config.rules?.[violation.rule.id];
    // A rule's notes are the cases that it is not sure of, and raising the rule does not make it surer.
    const isDoubtful = violation.severity === 'note' && violation.rule.severity !== 'note';
    return [level && level !== 'off' && !isDoubtful ? { ...violation, severity: level } : violation];
  });
}

/** Notes for the ignores that matched nothing. `ruleIds` are all that an ignore may name. */
export function unusedIgnoreFindings({ rules = {} }: Config, ruleIds: string[], label: string, unused: Ignore[]): Finding[] {
  const severity = rules[UNUSED_IGNORE.id] ?? UNUSED_IGNORE.severity;
  if (severity === 'off') return [];
  const adviceFor = (rule: string): string => {
    if (!rule) return 'Name the rule: lint-dns-ignore RULE: reason.';
    return ruleIds.includes(rule) ? 'Remove it.' : `There is no rule ${rule}. Did you mean ${nearest(rule, ruleIds)}?`;
  };
  return unused
    .filter(({ rule }) => rules[rule] !== 'off')
    .map(({ rule, position }) => ({
      ...findingAt(UNUSED_IGNORE, label, position),
      severity,
      advice: adviceFor(rule),
      excerpt: null,
    }));
}
