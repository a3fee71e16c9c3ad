import { remember } from '../base/collections.js';
import { asText, formatPath, getIn, isMap, lastKey, startsWith, walk, type Json, type JsonMap, type Path } from '../base/json.js';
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

export function findDomains(program: Program, layers: Layer[]): Domains {
  const readings = readKeys(program);
  const byKey = new Map<string, DomainValue>();
  const domains: Domains = { values: [], probes: new Map(), unrelated: new Set() };

  const valueAt = (path: Path, written: string | undefined): DomainValue =>
    remember(byKey, formatPath(path), () => describe(program, readings, path, written));

  // Each subchart keeps its own default for a global that no chart above it sets.
  const defaults: JsonMap[] = [program.defaults, ...program.instances.slice(1).map(({ values }) => ({ global: values.global }))];
  for (const tree of [...defaults, ...layers.map(({ values }) => values)]) {
    walk(tree, (leaf, path) => {
      if (typeof leaf !== 'string' || leaf.length > 24 || !DOMAIN_FORM.test(leaf)) return;
      const [literal] = program.markers.markersIn(leaf);
      if (!literal || domains.probes.get(literal)?.some(({ key }) => key === formatPath(path))) return;
      if (isUnrelated(tree, path)) domains.unrelated.add(literal);
      else if (defaults.includes(tree) || isKnownKey(program, readings, path))
        domains.probes.set(literal, [...(domains.probes.get(literal) ?? []), valueAt([...path], leaf)]);
    });
  }

  for (const [{ path }, reading] of readings) {
    const isCandidate =
      reading.followsSvc || reading.fallback || (/domain|suffix/i.test(lastKey(path)) && DOMAIN_NAME.test(path.join('.')));
    if (
      isCandidate &&
      !path.includes(EACH) &&
      !UNRELATED_NAME.test(path.join('.')) &&
      couldBeDomain(getIn(program.defaults, path), path)
    )
      valueAt(path, reading.fallback);
  }
  return { ...domains, values: [...byKey.values()] };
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
