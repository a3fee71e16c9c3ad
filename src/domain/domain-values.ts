import { remember } from '../base/collections.js';
import { asText, formatPath, getIn, isMap, lastKey, startsWith, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { commentedValues } from '../chart/commented-values.js';
import type { Instance } from '../chart/instances.js';
import type { Literal } from '../chart/markers.js';
import { instanceAt, type Program } from '../chart/program.js';
import type { Site } from '../template/expression.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import type { Layer } from '../values/values-set.js';
import { DOMAIN_FORM, readKeys, type KeyReading } from './domain-reads.js';

/** A key that moves the chart to another cluster domain. */
export interface DomainValue {
  path: Path;
  key: string;
  /** The chart whose values hold it. */
  owner: Instance;
  isDeclared: boolean;
  /** Its default is empty or absent. */
  isUnset: boolean;
  /** It is absent, and values.yaml shows it in a comment with the default domain. */
  isCommented?: boolean;
  isRead: boolean;
  hasFallback: boolean;
  /** Its name or its use shows it to be the cluster's domain, and not only its default. */
  isEvident: boolean;
  /** What stands before and after the domain in it, such as `svc.`. */
  form: { prefix: string; suffix: string };
  sites: Site[];
}

export interface Domains {
  values: DomainValue[];
  /** A marked default form is the probe of its key, whoever wrote it. */
  probes: Map<Literal, DomainValue[]>;
  /** Default forms that name an identity or a proxy exception. */
  unrelated: Set<Literal>;
}

const DOMAIN_NAME =
  /(?:^|\.)(?:k8s|kube|kubernetes)?[_-]?cluster[._-]?(?:dns[._-]?)?domain(?:[_-]?(?:name|suffix))?$|(?:^|\.)cluster_?dns_?suffix$/i;
const UNRELATED_NAME = /trust[._-]?domain|no[_-]?proxy/i;

export const inForm = ({ form }: DomainValue, domain: string): string => form.prefix + domain + form.suffix;

/** The domain that the value holds, without the `svc.` and the dots of its form. */
export const domainIn = (values: JsonMap, { path }: DomainValue): string =>
  asText(getIn(values, path)).replace(/^\.?(?:svc\.)?|\.$/g, '');

const knownReadings = new WeakMap<Program, Map<ValueKey, KeyReading>>();

export function findDomains(program: Program, layers: Layer[]): Domains {
  const readings = remember(knownReadings, program, () => readKeys(program));
  const byKey = new Map<string, DomainValue>();
  const domains: Domains = { values: [], probes: new Map(), unrelated: new Set() };
  const valueAt = (path: Path, written: string | undefined): DomainValue =>
    remember(byKey, formatPath(path), () => describe(program, readings, path, written));

  const addDefaultForms = (tree: JsonMap, isOfChart: (path: Path) => boolean): void =>
    walk(tree, (leaf, path) => {
      if (typeof leaf !== 'string' || leaf.length > 24 || !DOMAIN_FORM.test(leaf)) return;
      const [literal] = program.markers.markersIn(leaf);
      if (!literal || domains.probes.get(literal)?.some(({ key }) => key === formatPath(path))) return;
      if (isUnrelated(tree, path)) domains.unrelated.add(literal);
      else if (isOfChart(path)) remember(domains.probes, literal, () => []).push(valueAt([...path], leaf));
    });

  addDefaultForms(program.defaults, () => true);
  // Each subchart keeps its own default for a global that no chart above it sets.
  for (const { values } of program.instances.slice(1)) addDefaultForms({ global: values.global }, () => true);
  for (const { values } of layers) addDefaultForms(values, (path) => isKnownKey(program, readings, path));

  const commented = commentedDomains(program);
  for (const [key, { followsSvc, fallback }] of readings) {
    const { path } = key;
    const isNamed = /domain|suffix/i.test(lastKey(path)) && DOMAIN_NAME.test(path.join('.'));
    if (!followsSvc && !fallback && !isNamed && !commented.has(key)) continue;
    if (!path.includes(EACH) && !UNRELATED_NAME.test(path.join('.')) && couldBeDomain(getIn(program.defaults, path), path))
      valueAt(path, fallback ?? commented.get(key)).isCommented = commented.has(key);
  }
  return { ...domains, values: [...byKey.values()] };
}

/** The absent keys that values.yaml shows with a default domain in a comment. */
function commentedDomains({ instances, keys, defaults }: Program): Map<ValueKey, string> {
  const found = new Map<ValueKey, string>();
  for (const { chart, prefix } of instances) {
    const file = chart.files.get('values.yaml');
    if (!file || !/#.*: *["']?\.?(?:svc\.)?cluster\.local/.test(textOf(file))) continue;
    for (const { path: inside, value } of commentedValues(file)) {
      walk(value(), (leaf, below) => {
        const path = [...(inside[0] === 'global' ? [] : prefix), ...inside, ...below];
        if (typeof leaf === 'string' && DOMAIN_FORM.test(leaf) && getIn(defaults, path) === undefined)
          found.set(keys.at(path), leaf);
      });
    }
  }
  return found;
}

function couldBeDomain(value: Json | undefined, path: Path): boolean {
  if (value === undefined || value === null || value === '') return true;
  return typeof value === 'string' && (DOMAIN_NAME.test(path.join('.')) || /^[\w-]*(?:\.[\w-]*)+$/.test(value));
}

function isUnrelated(tree: JsonMap, path: Path): boolean {
  const holder = getIn(tree, path.slice(0, -1));
  return UNRELATED_NAME.test(path.slice(-3).join('.')) || (isMap(holder) && UNRELATED_NAME.test(asText(holder.name)));
}

/** The user's default form in a free-form section, such as extra env, is no value of the chart's. */
function isKnownKey(program: Program, readings: Map<ValueKey, KeyReading>, path: Path): boolean {
  return getIn(program.defaults, path) !== undefined || readings.has(program.keys.at(path));
}

function describe(program: Program, readings: Map<ValueKey, KeyReading>, path: Path, written: string | undefined): DomainValue {
  const key = program.keys.at(path);
  const reading = readings.get(key);
  const declared = getIn(program.defaults, path);
  const [, prefix = '', suffix = ''] =
    DOMAIN_FORM.exec(written ?? '') ?? /^(\.?(?:svc\.)?).*?(\.?)$/.exec(asText(declared)) ?? [];
  const isHandedOn = [...readings].some(([above, { isHandedOn }]) => isHandedOn && startsWith(path, above.path));
  const isFromList = path.some((step) => typeof step === 'number');
  return {
    path,
    key: formatPath(path),
    owner: instanceAt(program, path),
    isDeclared: declared !== undefined,
    isUnset: !declared,
    isRead: Boolean(reading) || isHandedOn || isFromList || !program.isComplete,
    hasFallback: Boolean(reading?.fallback),
    isEvident: Boolean(reading?.followsSvc || reading?.fallback) || DOMAIN_NAME.test(path.join('.')) || prefix.includes('svc'),
    form: { prefix, suffix },
    sites: reading?.sites ?? [],
  };
}

/** The top chart's own values, the best to advise first. */
export function ownDomainValues({ values }: Domains, owner: Instance): DomainValue[] {
  const score = (value: DomainValue): number =>
    Number(value.isEvident) * 16 +
    Number(value.isRead) * 8 +
    Number(value.isDeclared) * 4 +
    Number(!value.isUnset) * 2 +
    Math.min(value.sites.length, 50) / 51;
  return values.filter((value) => value.owner === owner).sort((a, b) => score(b) - score(a));
}
