import { formatPath, walk, type JsonMap, type Path } from '../base/json.js';
import { isLibrary } from '../chart/chart.js';
import { DEFAULT_DOMAIN, type Literal } from '../chart/markers.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import { ownDomainValues } from '../plan/domain-values.js';
import type { Survey } from '../plan/survey.js';
import type { ValuesSet } from '../plan/values-set.js';
import { useInSource, valuesBehind, type Mention } from './mentions.js';
import type { Release } from './release.js';
import { resourceName, type Position, type Subject } from './subject.js';

function keysHolding(values: JsonMap, { marker }: Literal): Path[] {
  const paths: Path[] = [];
  walk(values, (leaf, path) => void (typeof leaf === 'string' && leaf.toLowerCase().includes(marker) && paths.push([...path])));
  return paths;
}

interface Source {
  position: Position;
  origin: 'template' | 'values' | 'user' | 'domain-value';
  keys: string[];
}

function sourceOfLiteral(survey: Survey, set: ValuesSet, literal: Literal): Omit<Source, 'position'> & { position?: Position } {
  const { file, offset, text } = literal;
  const owner = file && survey.program.owners.get(file);
  const layer = set.layers.find((candidate) => candidate.file === file);
  const position = file && !layer?.isFlag ? { file, offset, length: text.length } : undefined;
  const behind = valuesBehind(survey, literal);
  if (behind.length) return { position, origin: 'domain-value', keys: behind.map(({ key }) => key) };
  if (!layer && file !== owner?.files.get('values.yaml')) return { position, origin: 'template', keys: [] };
  return { position, origin: layer ? 'user' : 'values', keys: keysHolding(set.world.values, literal).map(formatPath) };
}

function sourceOfMention(release: Release, { literal, spot }: Mention): Source {
  const known = literal && sourceOfLiteral(release.survey, release.set, literal);
  if (known?.position) return { ...known, position: known.position };
  const { position, origin, key } = release.locator.trace(spot);
  if (known) return { ...known, position };
  return {
    position,
    keys: key ? [formatPath(key)] : [],
    origin: origin === 'template' ? origin : origin.startsWith('values') ? 'values' : 'user',
  };
}

export function domainSubject(survey: Survey, source: Source, facts: JsonMap): Subject {
  const { program, domains, settings } = survey;
  const owner = program.owners.get(source.position.file);
  const instance = program.instances.find(({ chart }) => chart === owner && !isLibrary(chart)) ?? program.root;
  const [value] = [...ownDomainValues(domains, instance), ...domains.values.filter(({ path }) => path[0] === 'global')];
  return {
    kind: 'domain',
    anchor: source.position,
    facts: {
      domain: DEFAULT_DOMAIN,
      origin: source.origin,
      keys: source.keys,
      isPackaged: owner?.origin === 'packaged',
      domainValue: value && formatPath(value.path[0] === 'global' ? value.path : value.path.slice(instance.prefix.length)),
      domainValuePrefix: value?.form.prefix,
      clusterDomain: settings.clusterDomain,
      isClusterDomain: settings.clusterDomain === (facts.domain ?? DEFAULT_DOMAIN),
      ...facts,
    },
  };
}

export function mentionSubject(release: Release, mention: Mention): Subject {
  const { literal, use, host, spot } = mention;
  const isInNotes = spot.manifest.kind === NOTES_KIND;
  const isUnrelated = literal && release.survey.domains.unrelated.has(literal);
  const facts = {
    use: isUnrelated ? 'identity' : use,
    host,
    isRendered: true,
    isInNotes,
    resource: isInNotes ? 'NOTES.txt' : resourceName(spot.manifest),
  };
  return {
    ...domainSubject(release.survey, sourceOfMention(release, mention), facts),
    literal,
    shownIn: isInNotes ? undefined : spot,
  };
}

/** For a literal that no render showed. */
export function unreachedSubject(survey: Survey, set: ValuesSet, literal: Literal, isInNotes: boolean): Subject | undefined {
  const { position, ...source } = sourceOfLiteral(survey, set, literal);
  const use = survey.domains.unrelated.has(literal) ? 'identity' : useInSource(literal, set.world.namespace);
  return (
    position && {
      ...domainSubject(survey, { ...source, position }, { use, host: literal.text, isRendered: false, isInNotes }),
      literal,
    }
  );
}
