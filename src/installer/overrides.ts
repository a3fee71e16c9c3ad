import { asText, getIn, parsePath, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import { literalOf } from '../domain/domain-subjects.js';
import { inForm } from '../domain/domain-values.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { replacingValue } from '../domain/replacing-values.js';
import type { Subject } from '../facts/subject.js';
import { assumptionsOf, type Assumption } from './naming.js';

/** A change to the text of one value. */
export interface Override {
  path: Path;
  /** Its new text, from the one that it has. */
  change: (text: string) => string;
  /** The new text keeps a part of the old. */
  repeatsValue?: boolean;
  /** Set for a value that is empty, and takes over from a template's fallback: the assumed names that its text is built from. */
  assumes?: Assumption[];
}

export const keysOf = ({ facts }: Subject): Path[] => [facts.keys ?? []].flat().map((key) => parsePath(asText(key)));

/** The domain values that these subjects show, and the others that still have their default. */
function ofDomainValues({ analysis, set }: RenderedChart, subjects: Subject[], domain: string): Override[] {
  const shown = new Set(subjects.flatMap(({ facts }) => (facts.origin === 'domain-value' ? [facts.keys].flat() : [])));
  return analysis.domains.values.flatMap((value) => {
    const current = getIn(set.world.values, value.path);
    const isDefault = analysis.program.markers.markersIn(asText(current)).length > 0;
    const isEmpty = (value.isCommented || (value.isDeclared && value.hasFallback)) && !current;
    const isNeeded = shown.has(value.key) || (value.isRead && (isDefault || isEmpty));
    return isNeeded ? [{ path: value.path, change: () => inForm(value, domain) }] : [];
  });
}

function ofAddress(subject: Subject, domain: string): Override[] {
  const literal = literalOf(subject);
  const old = literal
    ? String.raw`${literal.marker}(\\*)\.local`
    : String.raw`(?<=\.svc\.)${escapeRegExp(asText(subject.facts.domain))}()(?![\w-])`;
  const change = (text: string): string =>
    text.replace(new RegExp(old, 'gi'), (_, escape: string) => domain.replaceAll('.', `${escape}.`));
  return keysOf(subject).map((path) => ({ path, change, repeatsValue: true }));
}

function ofFallback({ analysis, set }: RenderedChart, subject: Subject, domain: string): Override[] {
  const literal = literalOf(subject);
  const { path, text } = (literal && replacingValue(analysis, set, literal)) ?? {};
  if (!literal || !path || !text) return [];
  const assumes = assumptionsOf(analysis.settings).filter(
    ({ other }) => replacingValue(analysis, { ...set, world: { ...set.world, ...other } }, literal)?.text !== text,
  );
  return [{ path, change: () => text.replaceAll(DEFAULT_DOMAIN, domain), repeatsValue: true, assumes }];
}

/** What would give `domain` to these subjects of a render. */
export function overridesFor(render: RenderedChart, subjects: Subject[], domain: string): Override[] {
  return [
    ...ofDomainValues(render, subjects, domain),
    ...subjects.flatMap((subject) => {
      const { origin } = subject.facts;
      return origin === 'domain-value'
        ? []
        : origin === 'template'
          ? ofFallback(render, subject, domain)
          : ofAddress(subject, domain);
    }),
  ];
}
