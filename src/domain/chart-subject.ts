import { formatPath, getIn } from '../base/json.js';
import type { Severity } from '../base/severity.js';
import type { Position } from '../base/text-file.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { fieldOfHost } from '../cluster/host-names.js';
import type { Anchor, SubjectOf } from '../facts/subject.js';
import { TemplateMap } from '../sourcemap/template-map.js';
import { originOfValue } from '../sourcemap/value-positions.js';
import type { ValuesSet } from '../values/values-set.js';
import type { ChartAnalysis } from './analysis.js';
import { ownDomainValues, type DomainValue } from './domain-values.js';
import { newDomainPath } from './new-key.js';
import type { RenderedChart } from './rendered-chart.js';

/** What the renders of a chart showed about its domain values. */
export interface DomainEvidence {
  /** The values whose default reached the output as a lookup. */
  shown: Set<DomainValue>;
  /** The values that leave a name cut short, with that name. */
  cutShort: Map<DomainValue, FieldRef>;
  /** The worst finding about a literal in the chart's own files. */
  literalLevel?: Severity;
  hasLiteralInValues: boolean;
}

/** The values that nothing declares, and that leave a name in this render ending at `.svc.`. */
export function cutShortValues(render: RenderedChart): Map<DomainValue, FieldRef> {
  const undeclared = render.analysis.domains.values.filter(({ isDeclared }) => !isDeclared);
  const found = new Map<DomainValue, FieldRef>();
  for (const host of undeclared.length ? render.resources.hostNames().filter(({ name }) => /\.svc\.¤*$/.test(name)) : []) {
    const field = fieldOfHost(host);
    const printed = render.sourceMap.locate(field).strokes.map(({ key }) => key?.join());
    for (const value of undeclared) if (printed.includes(value.path.join()) && !found.has(value)) found.set(value, field);
  }
  return found;
}

export function chartSubject(
  analysis: ChartAnalysis,
  set: ValuesSet,
  { shown, cutShort, literalLevel, hasLiteralInValues }: DomainEvidence,
): SubjectOf<'chart'> {
  const { program, domains } = analysis;
  const { top, missing } = program.loaded;
  const file = top.files.get('values.yaml') ?? top.files.get('Chart.yaml');
  if (!file) throw new Error('A loaded chart has a Chart.yaml');
  const start: Position = { file, offset: 0, length: 0 };
  const dependencyNames = top.dependencies.flatMap(({ name, alias }) => (missing.includes(String(name)) ? [alias ?? name] : []));
  const own = ownDomainValues(domains, program.root).filter(({ path }) => !dependencyNames.includes(path[0]));
  const sourceMap = new TemplateMap(program, set);
  const readAt = ({ sites }: DomainValue): Position | undefined =>
    sites
      .map((site) => sourceMap.positionOf(site, site.start, site.end - site.start))
      .find((position) => position && program.owners.get(position.file) === top);
  const isDeclaredHere = ({ isDeclared, path }: DomainValue): boolean =>
    isDeclared && getIn(program.root.values, path) !== undefined;
  const positionOf = (value: DomainValue): Position | undefined =>
    isDeclaredHere(value) ? originOfValue(program, { ...set, layers: [], changes: [] }, value.path)?.position : readAt(value);
  // A key that only a dependency reads or declares is not this chart's to answer for.
  const judged = own.filter((value) => isDeclaredHere(value) || readAt(value));
  const fields = (): Record<string, Anchor> => {
    const declared = judged.find(({ isDeclared }) => isDeclared);
    const ofValues = judged.map((value, index): [string, Anchor] => [`domainValues[${index}]`, positionOf(value) ?? start]);
    return { ...Object.fromEntries(ofValues), subchartKeys: (declared && positionOf(declared)) ?? start };
  };
  const kept = domains.values.filter((value) => value.owner !== program.root && shown.has(value));
  return {
    kind: 'chart',
    anchor: start,
    evidence: [...cutShort.values()],
    // Finding a key's line takes a slow parse of values.yaml, which a sound chart is spared.
    get fields() {
      return fields();
    },
    facts: {
      name: top.name,
      domainValues: judged.map((value) => ({
        key: value.key,
        isDeclared: value.isDeclared,
        isRead: value.isRead || shown.has(value) || (value.path[0] === 'global' && missing.length > 0),
        hasFallback: value.hasFallback,
        isCutShort: cutShort.has(value),
      })),
      subchartKeys: kept.map(({ key }) => key).sort(),
      hasVendoredKeys: kept.some(({ owner }) => owner.isVendored),
      newKey: literalLevel && formatPath(newDomainPath(analysis)),
      literalLevel,
      hasLiteralInValues,
    },
  };
}
