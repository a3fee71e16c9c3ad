import { groupBy, remember } from '../base/collections.js';
import { lastKey } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { lineStart } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import { confirmedReferences, fieldOfReference, type Reference } from '../cluster/references.js';
import { wordsIn } from '../cluster/spelled-names.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isNaming } from './variations.js';

/** How many hyphenated words two names share at their ends. A naming changes the start of a name. */
function sharedEnding(a: string, b: string): number {
  const [ours = [], theirs = []] = [a, b].map((name) => name.split(/[-.]/).reverse());
  const differing = ours.findIndex((word, index) => word !== theirs[index]);
  return differing < 0 ? ours.length + Number(a === b) : differing;
}

const likeliest = <T extends { name: string }>(candidates: T[], name: string): T | undefined =>
  candidates.reduce<T | undefined>(
    (best, each) => (sharedEnding(name, each.name) > (best ? sharedEnding(name, best.name) : 0) ? each : best),
    undefined,
  );

const byTemplate = new WeakMap<RenderedChart, Map<string, Manifest[]>>();

function siblingsOf({ source, kind }: Manifest, render: RenderedChart): Manifest[] {
  const groups = remember(byTemplate, render, () => groupBy(render.resources.manifests, (each) => `${each.source} ${each.kind}`));
  return groups.get(`${source} ${kind}`) ?? [];
}

/** The resource of `other` that the same template writes in the same turn. */
export function twinOf(manifest: Manifest, from: RenderedChart, other: RenderedChart): Manifest | undefined {
  const [ours, theirs] = [siblingsOf(manifest, from), siblingsOf(manifest, other)];
  const namesakeIn = ({ resources }: RenderedChart, { kind, name, namespace }: Manifest): Manifest | undefined =>
    resources.namedIn(kind, name, namespace)[0] ?? resources.named(kind, name)[0];
  const inTurn = ours.length === theirs.length ? theirs[ours.indexOf(manifest)] : undefined;
  const newcomers = (): Manifest[] => theirs.filter((each) => !namesakeIn(from, each));
  if (inTurn?.name === manifest.name) return inTurn;
  return namesakeIn(other, manifest) ?? (inTurn && !namesakeIn(from, inTurn) ? inTurn : likeliest(newcomers(), manifest.name));
}

/** Whether two renders differ in namings alone, so that they hold the same things in the same order. */
function haveSameShape({ set: a }: RenderedChart, { set: b }: RenderedChart): boolean {
  const [ours, theirs] = [a, b].map(({ changes }) => JSON.stringify(changes.filter((change) => !isNaming(change))));
  return (a.base ?? a) === (b.base ?? b) && ours === theirs;
}

const placeOf = ({ manifest, path, host }: Reference): string =>
  `${manifest.source} ${manifest.kind} ${lastKey(path)} ${host?.passage.label} ${host?.form === 'word'}`;

const byPlace = new WeakMap<RenderedChart, Map<string, Reference[]>>();

function neighboursOf(reference: Reference, render: RenderedChart): Reference[] {
  const { resources } = render;
  const all = (): Reference[] => [...confirmedReferences(resources), ...resources.manifests.flatMap(wordsIn)];
  return remember(byPlace, render, () => groupBy(all(), placeOf)).get(placeOf(reference)) ?? [];
}

/** The source line that writes a reference. */
export function lineOf({ sourceMap }: RenderedChart, reference: Reference): string {
  const { file, offset } = sourceMap.locate(fieldOfReference(reference)).position;
  return `${file.name} ${lineStart(textOf(file), offset)}`;
}

/** The reference of `other` that stands in its turn in the same kind of field or, where the two do not count alike, on its line. */
export function twinReference(reference: Reference, from: RenderedChart, other: RenderedChart): Reference | undefined {
  const [ours, theirs] = [neighboursOf(reference, from), neighboursOf(reference, other)];
  if (theirs.includes(reference)) return reference;
  const inTurn = ours.length === theirs.length ? theirs[ours.indexOf(reference)] : undefined;
  if (inTurn && (inTurn.name === reference.name || haveSameShape(from, other))) return inTurn;
  const namesakes = theirs.filter(({ name }) => name === reference.name);
  if (namesakes.length === 1) return namesakes[0];
  if (reference.host?.form === 'word') return namesakes[0] ?? inTurn;
  const onLine = (namesakes.length ? namesakes : theirs).filter((each) => lineOf(other, each) === lineOf(from, reference));
  const hasLineAlone = onLine.length === 1 && ours.filter((each) => lineOf(from, each) === lineOf(from, reference)).length === 1;
  return hasLineAlone ? onLine[0] : (likeliest(onLine, reference.name) ?? namesakes[0]);
}
