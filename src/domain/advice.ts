import { formatPath } from '../base/json.js';
import type { Instance } from '../chart/instances.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import type { Passage } from '../cluster/passages.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import type { DomainFacts } from '../facts/types.js';
import type { ChartAnalysis } from './analysis.js';
import { inForm, type DomainValue } from './domain-values.js';
import { isDeclaredOnlyBelow, pathInside } from './own-domain.js';
import { accessAt, encountersOf } from './value-access.js';

/** A default domain as it is written in a chart. Without a literal, it is encoded there or put together from parts. */
export interface WrittenDomain {
  literal?: Literal;
  form?: Passage['form'];
}

/** What an installer can do about a domain that comes from `origin`, held in or replaced by `keys`. */
export function adviceForInstaller(
  { domains }: ChartAnalysis,
  { origin, keys = [], domain, clusterDomain = '' }: DomainFacts,
): string {
  if (origin === 'template')
    return "Mend the output with the patches of --print-patch, or ask the chart's maintainers for a domain value.";
  const assignments = domains.values
    .filter(({ key }) => keys.includes(key))
    .map((value) => `${value.key}=${inForm(value, clusterDomain)}`);
  const edit =
    origin === 'domain-value'
      ? `Set ${assignments.join(',')}`
      : `In ${keys.join(', ') || 'its value'}, write ${clusterDomain} in place of ${domain}`;
  return `${edit}; --print-values writes the values for you.`;
}

const NEW_KEY = 'clusterDomain';

/** What to type at that place so that `value` sets the domain, or a new value if the chart has none. */
export function adviceFor(program: Program, instance: Instance, value: DomainValue | undefined, written: WrittenDomain): string {
  const path = value ? pathInside(value, instance) : [NEW_KEY];
  const { prefix, suffix } = value?.form ?? { prefix: '', suffix: '' };
  const replaced = prefix + DEFAULT_DOMAIN + suffix;
  const access = written.literal && accessAt(program, written.literal, path);
  const read = access?.code ?? `.Values.${formatPath(path)}`;
  const code = value?.isUnset ? `${read} | default "${replaced}"` : read;

  const edit = editAt(program, written, { code, replaced, isAtHand: Boolean(access) });
  const isDeclared = value && !isDeclaredOnlyBelow(value, instance);
  return isDeclared ? edit : `Add ${formatPath(path)}: ${replaced} to values.yaml. ${edit}`;
}

interface Reading {
  /** A pipeline that gives the `replaced` text. */
  code: string;
  replaced: string;
  /** Whether the values can be reached at the literal's place. */
  isAtHand: boolean;
}

function editAt(program: Program, { literal, form }: WrittenDomain, { code, replaced, isAtHand }: Reading): string {
  const argument = code.includes(' ') ? `(${code})` : code;
  const inText = `{{ ${code} }} in place of ${replaced}`;
  if (!literal && form === 'certificate')
    return `A signed certificate cannot be edited: make it with genSignedCert or cert-manager, from names that end in ${argument}.`;
  if (!literal && form === 'decoded') return `Write the text unencoded, with ${inText}, and pipe it to b64enc.`;
  if (!literal) return `Build the name from ${argument}.`;

  const [encounter] = encountersOf(program, literal);
  if (!encounter) return `Pass this text through tpl where a template prints it, and write ${inText}.`;
  const edit = encounter.site.operand ? `%s in place of ${replaced}, and pass ${argument} for it to printf` : inText;
  return isAtHand ? `Write ${edit}.` : `Hand this helper the chart's root, and write ${edit}.`;
}
