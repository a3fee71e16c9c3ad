import { asText, formatPath } from '../base/json.js';
import { judge } from '../rules/judge.js';
import type { LocatedViolation } from './located.js';

/** What to change in the resource, as opposed to in the template that writes it. */
export function fixInPlace({ rule, subject, fact, fix }: LocatedViolation): string {
  const same = judge([rule], [subject], 'manifests').find((other) => formatPath(other.fact) === formatPath(fact));
  return same?.fix ?? fix;
}

/** The rules advise a chart's author, and an installer has other ways. A domain has advice of its own. */
export function forInstaller(violation: LocatedViolation): LocatedViolation {
  const { subject, position } = violation;
  if (subject.kind === 'domain') return violation;
  const fix = fixInPlace(violation);
  const value = asText(subject.facts.policyValue);
  const needsPatch = fix && /(?:^|\/)templates\//.test(position.file.name) && !(value && fix.includes(value));
  return {
    ...violation,
    fix: needsPatch ? `${fix} If no value does that and the chart is not yours, use a post-renderer.` : fix,
  };
}
