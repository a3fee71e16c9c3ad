import { getIn } from '../../base/json.js';
import type { Finding } from '../../findings/finding.js';
import type { LocatedViolation } from '../../findings/located.js';
import { hiding, type Redact } from '../../findings/redact.js';
import type { BackedFinding } from '../../findings/to-findings.js';
import { UNKNOWN } from '../release.js';

/** Whether a violation may be there only because a stand-in took the place of what the cluster alone knows. */
export function restsOnUnknown({ subject, field, message }: LocatedViolation): boolean {
  const seen = subject.kind === 'domain' ? subject.facts.domain : field && (field.text ?? getIn(field.manifest.body, field.path));
  return JSON.stringify([message, seen]).includes(UNKNOWN);
}

/** A violation whose line must not be shown. */
export type SecretViolation = LocatedViolation & { isSecret?: boolean };

/** Keeps the text of Secrets out of a report. */
export class Secrets {
  readonly hide: Redact;

  constructor(
    private readonly texts: string[],
    isPublic: (word: string) => boolean,
  ) {
    const hide = hiding(texts.flatMap((text) => [text, ...text.split(/\r?\n/)]).filter((word) => !isPublic(word)));
    this.hide = (text) => hide(text).replaceAll(UNKNOWN, '<unknown>');
  }

  /** A message quotes a host in pieces, so one that lies in a Secret's value gets the rule's general words. */
  reworded(violation: LocatedViolation, isInSecret = false): SecretViolation {
    const { field, rule } = violation;
    const host = field?.text;
    if (!isInSecret && !(host && this.texts.some((text) => text.includes(host) && text !== violation.subject.facts.domain)))
      return violation;
    return {
      ...violation,
      message: `${rule.title ?? rule.id}, in a value from a Secret.`,
      fix: 'Correct it in the Secret.',
      isSecret: true,
    };
  }

  withSafeExcerpt({ finding, violations }: BackedFinding): Finding {
    const { excerpt } = finding;
    const isSafe =
      excerpt && this.hide(excerpt.text) === excerpt.text && !violations.some(({ isSecret }: SecretViolation) => isSecret);
    return isSafe ? finding : { ...finding, excerpt: null };
  }
}
