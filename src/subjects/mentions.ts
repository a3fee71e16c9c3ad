import { asText, formatPath, getIn, walk, type JsonMap, type Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { DEFAULT_DOMAIN, type Literal, type Occurrence } from '../chart/markers.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import { ownDomainValues, type DomainValue } from '../plan/domain-values.js';
import type { Survey } from '../plan/survey.js';
import type { ValuesSet } from '../plan/values-set.js';
import { classifyDomain, labelsBefore, type DomainUse } from './domain-use.js';
import { passagesOf, type Passage } from './passages.js';
import type { Release } from './release.js';
import { keysOf, resourceName, type Position, type Spot, type Subject } from './subject.js';
import { originOfValue } from './value-positions.js';

/** One default domain in the output. */
export interface Mention {
  literal?: Literal;
  use: DomainUse;
  host: string;
  spot: Spot;
}

export function mentionsIn(release: Release): Mention[] {
  const { markers } = release.survey.program;
  const repeats = new Map<string, number>();
  return release.manifests.flatMap((manifest) =>
    passagesOf(manifest).flatMap((passage) =>
      (passage.text.length < DEFAULT_DOMAIN.length ? [] : markers.occurrences(passage.text)).map((occurrence): Mention => {
        const { index, length, literal } = occurrence;
        const host = markers.restore(labelsBefore(passage.text, index) + passage.text.slice(index, index + length));
        const identity = `${manifest.source} ${manifest.name} ${keysOf(passage.path)} ${host}`;
        const repeat = repeats.get(identity) ?? 0;
        repeats.set(identity, repeat + 1);
        const use = manifest.kind === 'CustomResourceDefinition' && !passage.path.includes('clientConfig') ? 'description' : useIn(release, passage, occurrence);
        return { literal, use, host, spot: { manifest, path: passage.path, text: host, repeat } };
      }),
    ),
  );
}

function useIn({ survey, set }: Release, { manifest, text, label, path, form }: Passage, { index, length }: Occurrence): DomainUse {
  const { domains, program } = survey;
  const isConfigured = (word: string): boolean =>
    program.markers.markersIn(word).some((literal) => domains.probes.has(literal) || survey.routes().fallbacks.has(literal)) ||
    domains.values.some((value) => {
      const chosen = asText(getIn(set.world.values, value.path)).replace(/^\.?(?:svc\.)?|\.$/g, '');
      return chosen !== '' && word.startsWith(chosen);
    });
  const neighbours = (): string[] => passagesOf(manifest).map((other) => other.text);
  const isCertificate = form === 'certificate' || manifest.kind === 'Certificate';
  return classifyDomain({ text, index, length, label, path, isKey: form === 'key', isCertificate, namespace: set.world.namespace, neighbours, isConfigured });
}

/** What a literal is for, judged from the text around it in its file. */
export function useInSource({ file, offset, text: written }: Literal, namespace: string): DomainUse {
  if (!file) return 'lookup';
  const source = textOf(file);
  const start = Math.max(0, offset - 2000);
  const window = source.slice(start, offset + 2000);
  const index = offset - start;
  // An action stands for a label, unless it is the one that holds the literal. In there, a verb of printf does.
  const text = window.replace(/\{\{(?:(?!\}\}).)*\}\}/g, (action, at: number) => (at < index && index < at + action.length ? action.replace(/%[sdv]/g, '$v') : `\${${'v'.repeat(action.length - 3)}}`));
  const isCrd = /^kind:\s*"?CustomResourceDefinition/m.test(source);
  const isConfigured = (word: string): boolean => word.startsWith('$');
  const neighbours = (): string[] => [text];
  return isCrd ? 'description' : classifyDomain({ text, index, length: written.length, label: '', path: [], isKey: false, isCertificate: false, namespace, neighbours, isConfigured });
}

/** The domain values that a literal is the probe or the fallback of. */
export function valuesBehind({ domains, routes }: Survey, literal: Literal): DomainValue[] {
  return domains.probes.get(literal) ?? routes().fallbacks.get(literal) ?? [];
}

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
  return { position, keys: key ? [formatPath(key)] : [], origin: origin === 'template' ? origin : origin.startsWith('values') ? 'values' : 'user' };
}

function domainSubject(survey: Survey, source: Source, facts: JsonMap): Subject {
  const { program, domains, settings } = survey;
  const owner = program.owners.get(source.position.file);
  const instance = program.instances.find(({ chart }) => chart === owner && chart.metadata.type !== 'library') ?? program.root;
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
  const facts = { use: isUnrelated ? 'identity' : use, host, isRendered: true, isInNotes, resource: isInNotes ? 'NOTES.txt' : resourceName(spot.manifest) };
  return { ...domainSubject(release.survey, sourceOfMention(release, mention), facts), literal, shownIn: isInNotes ? undefined : spot };
}

/** For a literal that no render showed. */
export function unreachedSubject(survey: Survey, set: ValuesSet, literal: Literal, isInNotes: boolean): Subject | undefined {
  const { position, ...source } = sourceOfLiteral(survey, set, literal);
  const use = survey.domains.unrelated.has(literal) ? 'identity' : useInSource(literal, set.world.namespace);
  return position && { ...domainSubject(survey, { ...source, position }, { use, host: literal.text, isRendered: false, isInNotes }), literal };
}

/** For an installer: full Service names under a domain that is neither the default nor the cluster's. */
export function foreignDomainSubjects(release: Release): Subject[] {
  const { survey, set } = release;
  return release.hostNames().flatMap((host) => {
    const domain = release.restore(release.parse(host.name)?.domain ?? '').replace(/\.$/, '');
    if (!/^[a-z0-9.-]+$/.test(domain) || domain === DEFAULT_DOMAIN || domain === 'clusterset.local' || (host.isCertificateName && host.form !== 'url')) return [];
    const spot = release.spotOf(host);
    const trace = release.locator.trace(spot);
    const values = survey.domains.values.filter(({ path }) => asText(getIn(set.world.values, path)).replace(/^\.?(?:svc\.)?|\.$/g, '') === domain);
    const printed = values.filter(({ key }) => trace.strokes.some((stroke) => stroke.key && formatPath(stroke.key) === key));
    const behind = printed.length || trace.key ? printed : values;
    const position = behind[0] && originOfValue(survey.program, set, behind[0].path)?.position;
    const origin = behind.length ? 'domain-value' : !trace.key ? 'template' : trace.origin === 'user' ? 'user' : 'values';
    if (origin === 'template' || (!behind.length && !domain.includes('.'))) return [];
    const keys = behind.length ? behind.map(({ key }) => key) : [formatPath(trace.key ?? [])];
    const facts = { domain, use: 'lookup', host: spot.text, isRendered: true, isInNotes: false, resource: resourceName(spot.manifest) };
    return [{ ...domainSubject(survey, { position: position ?? trace.position, origin, keys }, facts), shownIn: spot }];
  });
}
