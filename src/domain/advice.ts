import { formatPath } from '../base/json.js';
import { isCrdFile } from '../chart/crds.js';
import type { Instance } from '../chart/instances.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import type { Passage } from '../cluster/passages.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import type { DomainFacts } from '../facts/types.js';
import type { Encounter } from '../template/expand.js';
import type { ChartAnalysis } from './analysis.js';
import { inForm, type DomainValue } from './domain-values.js';
import { newDomainPath } from './new-key.js';
import { isDeclaredOnlyBelow, pathInside } from './own-domain.js';
import type { ReplacingValue } from './replacing-values.js';
import { accessAt, encountersOf } from './value-access.js';

/** A default domain as it is written in a chart. Without a literal, it is encoded there or put together from parts. */
export interface WrittenDomain {
  literal?: Literal;
  form?: Passage['form'];
  replacing?: ReplacingValue;
}

/** What an installer can do about a domain that comes from `origin`, held in or replaced by `keys`. */
export function adviceForInstaller(
  { domains, settings }: ChartAnalysis,
  { origin, keys = [], domain, clusterDomain = '' }: DomainFacts,
  replacing?: ReplacingValue,
): string {
  const assumed = [
    settings.isReleaseNameGiven ? [] : settings.releaseName,
    settings.isNamespaceGiven ? [] : settings.namespace,
  ].flat();
  if (replacing?.text && !assumed.some((name) => replacing.text?.includes(name)))
    return `Set ${formatPath(replacing.path)}=${replacing.text.replaceAll(DEFAULT_DOMAIN, clusterDomain)}; --print-values writes the values for you.`;
  if (replacing) return `Set ${formatPath(replacing.path)} to the same name under ${clusterDomain}.`;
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

/** What to type at that place so that `value` sets the domain, or a new value if the chart has none. */
export function adviceFor(
  analysis: ChartAnalysis,
  instance: Instance,
  value: DomainValue | undefined,
  written: WrittenDomain,
): string {
  const { program } = analysis;
  const { literal, replacing } = written;
  if (literal?.file && isCrdFile(instance.chart, literal.file) && !encountersOf(program, literal).length)
    return 'Helm does not render crds/: end the name at .svc, or move the file to templates/ and read the domain from a value.';
  const path = value ? pathInside(value, instance) : newDomainPath(analysis);
  const { prefix, suffix } = value?.form ?? { prefix: '', suffix: '' };
  const replaced = prefix + DEFAULT_DOMAIN + suffix;
  const access = literal && accessAt(program, literal, path);
  const read = access?.code ?? `.Values.${formatPath(path)}`;
  const code = value?.isUnset ? `${read} | default "${replaced}"` : read;

  const edit = editAt(program, written, { code, replaced, isAtHand: Boolean(access) });
  const isDeclared = value && !isDeclaredOnlyBelow(value, instance);
  const remedy = isDeclared ? edit : `Add ${formatPath(path)}: ${replaced} to values.yaml. ${edit}`;
  return replacing ? `${remedy} Until then, installers can set ${formatPath(replacing.path)} to the whole name.` : remedy;
}

interface ValueCode {
  /** A pipeline that gives the `replaced` text. */
  code: string;
  replaced: string;
  /** Whether the values can be reached at the literal's place. */
  isAtHand: boolean;
}

function editAt(program: Program, { literal, form }: WrittenDomain, { code, replaced, isAtHand }: ValueCode): string {
  const argument = code.includes(' ') ? `(${code})` : code;
  const inText = `{{ ${code} }} in place of ${replaced}`;
  if (!literal && form === 'certificate')
    return `A signed certificate cannot be edited: make it with genSignedCert or cert-manager, from names that end in ${argument}.`;
  if (!literal && form === 'decoded') return `Write the text unencoded, with ${inText}, and pipe it to b64enc.`;
  if (!literal) return `Build the name from ${argument}.`;

  const [encounter] = encountersOf(program, literal);
  if (!encounter) return `Pass this text through tpl where a template prints it, and write ${inText}.`;
  const edit = encounter.site.operand ? editInString(encounter, literal, replaced, argument) : inText;
  return isAtHand ? `Write ${edit}.` : `Hand this helper the chart's root, and write ${edit}.`;
}

const MAX_QUOTED = 120;

/** For a literal in a string of an action. */
function editInString({ text, site }: Encounter, { marker }: Literal, replaced: string, argument: string): string {
  const [head, format] = site.command?.operands ?? [];
  const parts = text.split(replaced.replace('cluster', marker));
  const isFormat = head?.type === 'function' && head.name === 'printf' && format === site.operand;
  // A string with a login in it is not ours to repeat.
  if (isFormat || parts.length !== 2 || text.length > MAX_QUOTED || /[@=]/.test(text))
    return `%s in place of ${replaced}, and pass ${argument} for it to printf`;
  const [before, after] = parts.map((part) => part && JSON.stringify(part));
  return `${before || after ? `(print ${[before, argument, after].filter(Boolean).join(' ')})` : argument} in place of the string`;
}
