import { remember } from '../base/collections.js';
import { formatPath, walk, type JsonMap, type Path } from '../base/json.js';
import type { Position } from '../base/text-file.js';
import { unique } from '../base/text.js';
import { isLibrary } from '../chart/chart.js';
import type { Instance } from '../chart/instances.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import { resourceName } from '../cluster/manifest.js';
import { DEFAULT_DOMAIN, type Resources } from '../cluster/resources.js';
import { withLazyFacts, type Subject, type SubjectOf } from '../facts/subject.js';
import type { DomainFacts } from '../facts/types.js';
import type { ValuesSet } from '../values/values-set.js';
import { holdOnlyAddresses, ownerOfHost } from './addresses.js';
import { adviceFor, adviceForInstaller, type WrittenDomain } from './advice.js';
import type { ChartAnalysis } from './analysis.js';
import type { DomainValue } from './domain-values.js';
import { valuesBehind, type Mention } from './mentions.js';
import { runsInSubchart } from './new-key.js';
import { pathInside, usableDomainValue } from './own-domain.js';
import type { RenderedChart } from './rendered-chart.js';
import { replacingValue, type ReplacingValue } from './replacing-values.js';
import { hostInSource, useInSource } from './use-in-source.js';

/** A subject about one default domain, with the literal that it comes from if its marker tells. */
export type DomainSubject = SubjectOf<'domain'> & { literal?: Literal };

export const literalOf = (subject: Subject): Literal | undefined => (subject as DomainSubject).literal;

const holders = new WeakMap<JsonMap, Map<Literal, Path[]>>();

function keysHolding({ markers }: Program, values: JsonMap, literal: Literal): Path[] {
  const byLiteral = remember(holders, values, () => {
    const paths = new Map<Literal, Path[]>();
    walk(values, (leaf, path) => {
      const held = [leaf, path.at(-1)].flatMap((text) => (typeof text === 'string' ? markers.markersIn(text) : []));
      for (const each of unique(held)) remember(paths, each, () => []).push([...path]);
    });
    return paths;
  });
  return byLiteral.get(literal) ?? [];
}

interface DomainSource {
  position: Position;
  origin: 'template' | 'values' | 'user' | 'domain-value';
  keys: string[];
  replacing?: ReplacingValue;
}

function sourceOfLiteral(
  analysis: ChartAnalysis,
  set: ValuesSet,
  literal: Literal,
): Omit<DomainSource, 'position'> & { position?: Position } {
  const { file, offset, text } = literal;
  const owner = file && analysis.program.owners.get(file);
  const layer = set.layers.find((candidate) => candidate.file === file);
  const position = file && !layer?.isFlag ? { file, offset, length: text.length } : undefined;
  const behind = valuesBehind(analysis, literal);
  if (behind.length) return { position, origin: 'domain-value', keys: behind.map(({ key }) => key) };
  if (!layer && file !== owner?.files.get('values.yaml')) {
    const replacing = replacingValue(analysis, set, literal);
    return { position, origin: 'template', keys: replacing ? [formatPath(replacing.path)] : [], replacing };
  }
  return {
    position,
    origin: layer ? 'user' : 'values',
    keys: keysHolding(analysis.program, set.world.values, literal).map(formatPath),
  };
}

function sourceOfMention(render: RenderedChart, { literal, field }: Mention): DomainSource {
  const known = literal && sourceOfLiteral(render.analysis, render.set, literal);
  if (known?.position) return { ...known, position: known.position };
  const { position, origin, key } = render.sourceMap.locate(field);
  if (known) return { ...known, position };
  return {
    position,
    keys: key ? [formatPath(key)] : [],
    origin: origin === 'template' ? origin : origin.startsWith('values') ? 'values' : 'user',
  };
}

const advised = new WeakMap<Instance, DomainValue | undefined>();

export function domainSubject(
  analysis: ChartAnalysis,
  source: DomainSource,
  known: DomainFacts,
  written: WrittenDomain = {},
): DomainSubject {
  const { program, settings } = analysis;
  const owner = program.owners.get(source.position.file);
  const instance = program.instances.find(({ chart }) => chart === owner && !isLibrary(chart)) ?? program.root;
  const own = remember(advised, instance, () => usableDomainValue(analysis, instance));
  const isOutOfReach = own && own.path[0] !== 'global' && written.literal && runsInSubchart(analysis, written.literal);
  const value = isOutOfReach ? undefined : own;
  const facts: DomainFacts = {
    domain: DEFAULT_DOMAIN,
    origin: source.origin,
    keys: source.keys,
    isPackaged: owner?.origin === 'packaged' && source.position.file.archive !== undefined,
    domainValue: value && formatPath(pathInside(value, instance)),
    domainValuePrefix: value?.form.prefix,
    clusterDomain: settings.clusterDomain,
    isClusterDomain: settings.clusterDomain === (known.domain ?? DEFAULT_DOMAIN),
    ...known,
  };
  return {
    kind: 'domain',
    anchor: source.position,
    literal: written.literal,
    facts: withLazyFacts(facts, {
      advice: () =>
        settings.clusterDomain
          ? adviceForInstaller(analysis, facts, source.replacing)
          : adviceFor(analysis, instance, value, { ...written, replacing: source.replacing }),
    }),
  };
}

function addressFacts(
  { origin, keys }: Omit<DomainSource, 'position'>,
  host: string,
  set: ValuesSet,
  resources?: Resources,
): DomainFacts {
  return origin === 'values'
    ? { serviceOwner: ownerOfHost(host, set, resources), isWholeValue: holdOnlyAddresses(keys, set) }
    : {};
}

export function mentionSubject(render: RenderedChart, mention: Mention): DomainSubject {
  const { literal, use, host, field } = mention;
  const isInNotes = field.manifest.kind === NOTES_KIND;
  const isUnrelated = literal && render.analysis.domains.unrelated.has(literal);
  const facts: DomainFacts = {
    use: isUnrelated ? 'identity' : use,
    host,
    isRendered: true,
    isSigned: mention.form === 'certificate',
    isInNotes,
    resource: isInNotes ? 'NOTES.txt' : resourceName(field.manifest),
  };
  const source = sourceOfMention(render, mention);
  const subject = domainSubject(
    render.analysis,
    source,
    { ...facts, ...addressFacts(source, host, render.set, render.resources) },
    mention,
  );
  withLazyFacts(subject.facts, { isSpareForApiServer: mention.isSpareForApiServer });
  return { ...subject, shownIn: isInNotes ? undefined : field };
}

/** For a literal that no render showed. */
export function unreachedSubject(
  analysis: ChartAnalysis,
  set: ValuesSet,
  literal: Literal,
  isInNotes: boolean,
): DomainSubject | undefined {
  const { position, ...source } = sourceOfLiteral(analysis, set, literal);
  const use = analysis.domains.unrelated.has(literal) ? 'identity' : useInSource(literal, set.world.namespace);
  const facts: DomainFacts = {
    use,
    host: literal.text,
    isRendered: false,
    isInNotes,
    ...addressFacts(source, hostInSource(literal), set),
  };
  return position && domainSubject(analysis, { ...source, position }, facts, { literal });
}
