import { lastKey, startsWith } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { lineStart, unique } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import { answerTo, fieldOfReference, referencesIn, type Reference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import type { HostFacts } from '../facts/types.js';
import { OTHER_NAMESPACE } from '../sourcemap/template-provenance.js';
import { describeChanges } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import { SuspectFinder, type Suspect } from './suspects.js';
import { seat, trialsFor, type Trial } from './trials.js';
import { isFlip } from './variations.js';

/** A reference in the render in which it has no Service, with what the other render showed. */
export interface Parting {
  render: RenderedChart;
  reference: Reference;
  /** The fewest changes that show it. */
  set: ValuesSet;
  facts: HostFacts;
}

/** Renders the installations under which the formulas doubt a reference, and gives the references that do part from their Service. */
export async function findPartings(explorer: Explorer, renders: RenderedChart[]): Promise<Parting[]> {
  const sittings = seat(explorer, trialsFor(explorer, suspectsIn(renders)));
  const outcomes = await explorer.renderAside(sittings.map(({ set }) => set));
  const failed = sittings.filter(({ trials }, index) => outcomes[index]?.ok === false && trials.length > 1);
  const alone = failed.flatMap(({ trials }) => trials.map((trial) => ({ trials: [trial], set: trial.varied })));
  outcomes.push(...(await explorer.renderAside(alone.map(({ set }) => set))));
  return [...sittings, ...alone].flatMap(({ trials }, index) => {
    const outcome = outcomes[index];
    return outcome?.ok
      ? trials.flatMap((trial) => trial.suspects.flatMap((suspect) => confirm(suspect, trial, outcome.render) ?? []))
      : [];
  });
}

const placeOf = ({ manifest, path, host }: Reference): string =>
  `${manifest.source} ${manifest.kind} ${lastKey(path)} ${host?.passage.label}`;

/** A reference that several renders show is asked about in the first of them. */
function suspectsIn(renders: RenderedChart[]): Suspect[] {
  const asked = new Set<string>();
  return renders.flatMap((render) => {
    const finder = new SuspectFinder(render);
    return referencesIn(render.resources).flatMap((reference) => {
      const isAnswered = Boolean(answerTo(render.resources, reference));
      const identity = `${placeOf(reference)} ${reference.name.replace(/-\d+\./, '.')} ${isAnswered}`;
      if (asked.has(identity)) return [];
      asked.add(identity);
      return finder.suspectsFor(reference);
    });
  });
}

/** The references of `other` that stand in its turn in the same kind of field or, where the two do not count alike, on its line. */
function twinsOf({ render, reference }: Suspect, other: RenderedChart): Reference[] {
  const lineOf = ({ sourceMap }: RenderedChart, each: Reference): string => {
    const { file, offset } = sourceMap.locate(fieldOfReference(each)).position;
    return `${file.name} ${lineStart(textOf(file), offset)}`;
  };
  const [ours = [], theirs = []] = [render, other].map(({ resources }) =>
    referencesIn(resources).filter((each) => placeOf(each) === placeOf(reference)),
  );
  if (ours.length === theirs.length) return theirs.slice(ours.indexOf(reference)).slice(0, 1);
  const lastWordOf = ({ resources }: RenderedChart, { name }: Reference): string | undefined =>
    resources.parse(name)?.service.split('-').at(-1);
  const onLine = theirs.filter((each) => lineOf(other, each) === lineOf(render, reference));
  return unique(onLine.map(({ name }) => name)).length > 1
    ? onLine.filter((each) => lastWordOf(other, each) === lastWordOf(render, reference))
    : onLine;
}

/** The Service of `other` that the same template writes in the same turn. */
function twinService(service: Manifest, from: RenderedChart, other: RenderedChart): Manifest | undefined {
  const [ours = [], theirs = []] = [from, other].map(({ resources }) =>
    resources.ofKind('Service').filter(({ source }) => source === service.source),
  );
  if (ours.length === theirs.length) return theirs[ours.indexOf(service)];
  return theirs.find(({ name }) => name.split('-').at(-1) === service.name.split('-').at(-1));
}

/** The child of the reference's chart whose value the change sets. */
function renamedSubchart({ render, reference, change }: Suspect): string | undefined {
  const children = render.sourceMap.entryOf(reference.manifest)?.instance.children ?? [];
  return children.find(({ prefix }) => change.kind === 'value' && startsWith(change.path, prefix))?.name;
}

const otherRelease = ({ change }: Suspect, name: string, answer?: Manifest): HostFacts['otherRelease'] =>
  change.kind === 'release-name' ? { releaseName: change.text, name, service: answer?.name } : undefined;

const namingOf = ({ change }: Suspect, { varied }: Trial): string =>
  describeChanges([change], varied.world).replace(/=$/, ' unset');

const confirm = (suspect: Suspect, trial: Trial, other: RenderedChart): Parting | undefined =>
  suspect.service ? confirmLoss(suspect, suspect.service, trial, other) : confirmMeeting(suspect, trial, other);

/** A reference that had no Service has one in `other`. */
function confirmMeeting(suspect: Suspect, trial: Trial, other: RenderedChart): Parting | undefined {
  const { render, reference } = suspect;
  const twin = twinsOf(suspect, other).find((each) => answerTo(other.resources, each));
  const answer = twin && answerTo(other.resources, twin);
  const meant = answer && twinService(answer, other, render);
  if (!twin || !meant) return undefined;
  const facts = {
    otherNaming: { answeredWith: namingOf(suspect, trial), service: meant.name },
    otherRelease: otherRelease(suspect, twin.text, answer),
  };
  return { render, reference, set: trial.control, facts };
}

/** A reference that had its Service has none in `other`. */
function confirmLoss(suspect: Suspect, service: Manifest, trial: Trial, other: RenderedChart): Parting | undefined {
  const { render, reference, change, isRare } = suspect;
  const wasUnanswered = ({ name }: Reference): boolean =>
    referencesIn(render.resources).some((each) => each.name === name && !answerTo(render.resources, each));
  const lost = twinsOf(suspect, other).filter((each) => !answerTo(other.resources, each) && !wasUnanswered(each));
  const twin = lost.find(({ name }) => name === reference.name) ?? lost[0];
  if (!twin) return undefined;
  const meant = twinService(service, render, other);
  const isRenamed = meant && !isFlip(change) && !(change.kind === 'value' && change.value === OTHER_NAMESPACE);
  const facts = isRenamed
    ? {
        otherNaming: { lostWith: namingOf(suspect, trial), service: meant.name, isRare, subchart: renamedSubchart(suspect) },
        otherRelease: otherRelease(suspect, twin.text),
      }
    : {};
  return { render: other, reference: twin, set: trial.varied, facts };
}
