import { getIn, lastKey, type Path } from '../base/json.js';
import { lineStart } from '../base/text.js';
import { allInstances, type Instance } from '../chart/instances.js';
import type { ChartAnalysis } from './analysis.js';
import { ownDomainValues, type DomainValue } from './domain-values.js';

// A value that holds a cluster's domain need not hold this cluster's, and one whose default is the default domain may be a name.
// A name that is tied to the wrong one breaks when someone sets it, so only words that we know are accepted.

const CLUSTER_WORD = /^(?:cluster|k8s|kube|kubernetes)+(?:dns)?(?:domain|suffix)?$/;
const DOMAIN_WORD = /(?:domain|suffix|zone|base|fqdn|dns)$/;
const NEUTRAL_WORD =
  /^(?:global|common|general|config|settings|advanced|net|network|networking|service|svc|internal|local|default|root|name|dns|domain|suffix|zone|base|fqdn)$/;
const FOREIGN_WORD =
  /^(?:remote|peer|external|upstream|downstream|other|target|source|destination|primary|secondary|standby|federat|mirror|backup|tenant|guest|virtual|host|management|hub|spoke|central|parent|ingress|public)/;

const wordsOf = (text: string): string[] =>
  text
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4')
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? [];

/** The value's path as the instance's own templates write it. */
export const pathInside = ({ path }: Pick<DomainValue, 'path'>, { prefix }: Instance): Path =>
  path[0] === 'global' ? path : path.slice(prefix.length);

/** Whether a template writes it into a name in the release's own namespace. */
const followsOwnNamespace = ({ sites }: DomainValue): boolean =>
  sites.some(({ source: { text }, start }) =>
    /\.Release\.Namespace|"[\w.-]*namespace"/i.test(text.slice(Math.max(lineStart(text, start), start - 200), start + 200)),
  );

/** Whether the value means the domain of the cluster that the chart is installed in. */
export function meansOwnDomain(value: DomainValue, instance: Instance): boolean {
  const inside = pathInside(value, instance);
  if (inside.some((step) => typeof step === 'number')) return false;
  const isKnown = (word: string): boolean => CLUSTER_WORD.test(word) || NEUTRAL_WORD.test(word);
  const [name, all] = [wordsOf(lastKey(inside)), wordsOf(inside.join(' '))];
  if (!name.every(isKnown) || !name.some((word) => DOMAIN_WORD.test(word))) return false;
  const others = all.filter((word) => !isKnown(word));
  if (!others.length) return value.isEvident || all.some((word) => CLUSTER_WORD.test(word));
  // Under a section that we do not know, it takes a plain name and a plain use.
  return (
    name.some((word) => CLUSTER_WORD.test(word)) && !others.some((word) => FOREIGN_WORD.test(word)) && followsOwnNamespace(value)
  );
}

/** The instance's own domain values and the globals, as far as they mean this cluster's domain; the best first. */
export function valuesOfOwnDomain({ domains }: ChartAnalysis, instance: Instance): DomainValue[] {
  const globals = domains.values.filter(({ path }) => path[0] === 'global');
  return [...new Set([...ownDomainValues(domains, instance), ...globals])].filter((value) => meansOwnDomain(value, instance));
}

/** A global that only subcharts declare. With a default of theirs that is empty, one of ours would override their own values. */
export function isDeclaredOnlyBelow({ path, isUnset }: DomainValue, instance: Instance): boolean {
  const defaults = allInstances(instance).map(({ values }) => getIn(values, path));
  const [own, ...below] = defaults;
  return (
    path[0] === 'global' &&
    !isUnset &&
    own === undefined &&
    below.some(Boolean) &&
    below.every((each) => each || each === undefined)
  );
}

/** The value to write in place of a literal of this instance. Without one, the chart needs a new key. */
export function usableDomainValue(analysis: ChartAnalysis, instance: Instance): DomainValue | undefined {
  const values = valuesOfOwnDomain(analysis, instance);
  // An undeclared key at the top can be read safely, and a deeper one cannot.
  const isReadable = (value: DomainValue): boolean =>
    value.path[0] === 'global'
      ? getIn(instance.values, value.path) !== undefined
      : value.isDeclared || pathInside(value, instance).length === 1;
  return values.find(isReadable) ?? values.find((value) => isDeclaredOnlyBelow(value, instance));
}
