import { getIn } from '../../base/json.js';
import type { LocatedViolation } from '../../findings/located.js';
import type { ShownViolation } from '../../findings/to-findings.js';
import { UNKNOWN } from '../release.js';

/** Whether a violation may be there only because a stand-in took the place of what the cluster alone knows. */
export function restsOnUnknown({ subject, field, message }: LocatedViolation): boolean {
  const seen = subject.kind === 'domain' ? subject.facts.domain : field && (field.text ?? getIn(field.manifest.body, field.path));
  return JSON.stringify([message, seen]).includes(UNKNOWN);
}

export const namingUnknowns = (text: string): string => text.replaceAll(UNKNOWN, '<unknown>');

/** A message quotes a host in pieces, so one that lies in a Secret's value gets the rule's general words. `texts` came from Secrets. */
export function reworded(violation: LocatedViolation, texts: string[], isInSecret = false): ShownViolation {
  const { field, rule } = violation;
  const host = field?.text;
  if (!isInSecret && !(host && texts.some((text) => text.includes(host) && text !== violation.subject.facts.domain)))
    return violation;
  return {
    ...violation,
    message: `${rule.title ?? rule.id}, in a value from a Secret.`,
    fix: 'Correct it in the Secret.',
    isSecret: true,
  };
}
