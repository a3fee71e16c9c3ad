import { groupBy } from '../base/collections.js';
import { formatPath, getIn, lastKey, type Json } from '../base/json.js';
import { unique } from '../base/text.js';
import { dialledPortOf, servicePortFor } from '../cluster/dialled-port.js';
import { resourceName, type Manifest } from '../cluster/manifest.js';
import { inputsOf, passagesReadBy } from '../cluster/pod-inputs.js';
import { readersOf, symptomOf } from '../cluster/reference-faults.js';
import { answerTo, destinationOf, type Reference } from '../cluster/references.js';
import { isService } from '../cluster/resources.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Comparison, PartOff } from '../facts/broken-references.js';
import { isNameOverride } from '../sourcemap/host-values.js';
import type { World } from '../template/predict.js';
import { applyChange, assignmentsIn, describeChanges, type Change } from '../values/changes.js';
import { forecastOf } from './forecast.js';
import { serviceNamesOf } from './meetings.js';
import type { BrokenReference, Sighting } from './sightings.js';
import { isWithinDependency, referencesOfRender } from './survey.js';
import type { Trial } from './trials.js';
import { twinOf, twinReference } from './twins.js';
import { isNaming } from './variations.js';

/** A reference that fails, with what the other renders say of it. */
export interface Failure extends BrokenReference {
  comparison: Comparison;
  /** The changes of its set that break it. */
  causes: Change[];
}

/** The same reference in `other`, if it gets further there: a wrong port still has a name that resolves. */
function workingTwin({ render, reference }: Sighting, other: RenderedChart): Required<Sighting> | undefined {
  const twin = twinReference(reference, render, other);
  const service =
    twin && (!symptomOf(other.resources, twin) || !answerTo(render.resources, reference))
      ? answerTo(other.resources, twin)
      : undefined;
  return twin && service && { render: other, reference: twin, service };
}

const describe = (changes: Change[], world: World): string => describeChanges(changes, world).replace(/=$/, ' unset');

const otherRelease = ([change]: Change[], { reference, service }: Sighting): Comparison['otherRelease'] =>
  change?.kind === 'release-name' ? { releaseName: change.text, name: reference.text, service: service?.name } : undefined;

/** The references that trials broke. Each that several namings break names the others, so that a repair covers them all. */
export function lossesIn(trials: Trial[]): Failure[] {
  const losses = trials.flatMap(lossesOf);
  const renamed = losses.filter(
    ({ fails, resolves }) => fails.service && !fails.render.resources.services(nameIn(fails)).length && resolves,
  );
  for (const alike of groupBy(renamed, ({ resolves }) => resolves?.reference).values()) {
    for (const { comparison } of alike) {
      const others = alike.filter((other) => other.comparison.lostWith !== comparison.lostWith);
      const namings = unique(others.map((other) => `${other.comparison.lostWith} (as ${nameIn(other.fails)})`));
      comparison.alsoWith = namings.slice(0, MAX_NAMINGS).join(' or ') || undefined;
    }
  }
  return losses.toSorted((a, b) => Number(isRareNaming(a)) - Number(isRareNaming(b)));
}

/** Few call their release after a subchart, so an override that breaks the same name is the better example. */
const isRareNaming = ({ causes: [change], fails }: Failure): boolean =>
  change?.kind === 'release-name' && !change.text.includes(fails.render.analysis.program.root.name);

const MAX_NAMINGS = 2;

const nameIn = ({ render, reference }: Sighting): string => destinationOf(render.resources, reference)?.service ?? '';

/** The references that worked in a trial's control, and fail under its changes. */
function lossesOf({ control, changes, render }: Trial): Failure[] {
  if (changes.length !== 1) return [];
  const spelled = referencesOfRender(control).flatMap(
    (each) => (each.host?.form === 'word' && twinReference(each, control, render)) || [],
  );
  const failing = unique([...referencesOfRender(render), ...spelled]).filter((reference) =>
    symptomOf(render.resources, reference),
  );
  return failing.flatMap((reference): Failure[] => {
    const resolves = workingTwin({ render, reference }, control);
    if (!resolves || namesAnotherResource(render, reference) || isWithinDependency(control, resolves.reference, resolves.service))
      return [];
    const meant = answerTo(render.resources, reference) ?? twinOf(resolves.service, control, render);
    // Under a switch, another text in the same place is another reference.
    const isSameName = nameIn({ render, reference }) === resolves.service.name;
    if (!isSameName && (!meant || (!changes.every(isNaming) && !isOfRelease(render, reference)))) return [];
    if (!meant && !isRemovedBy(changes, resolves, render)) return [];
    const fails = { render, reference, service: meant };
    const lostWith = describe(changes, render.set.world);
    const comparison = {
      meant,
      lostWith,
      partOff: meant ? undefined : partOffOf(fails, resolves, lostWith, changes),
      otherRelease: otherRelease(changes, { render, reference }),
      strandsPod: meant?.name === resolves.service.name && !answerTo(render.resources, reference) && isStranded(fails, resolves),
      subchart: renamedSubchart(fails),
      isOverrideChanged: isPinnedOverride((render.set.base ?? render.set).world.values, changes),
      portSwitch: switchKindOf(changes),
      isPortGiven: changes.every(isNaming) && isPortAimed(fails, resolves),
    };
    return [{ fails, resolves, comparison, causes: changes }];
  });
}

/** A trial leaves out the control's changes that its own pair does not need, and a Service may be gone for that. */
function isRemovedBy(changes: Change[], { render: control, service }: Required<Sighting>, render: RenderedChart): boolean {
  if (control.set.changes.every((change) => render.set.changes.includes(change))) return true;
  const forecast = forecastOf(control);
  return changes.some((change) => !isNaming(change) && forecast.under(change).allows(forecast.guardsOf(service)) !== true);
}

/** Whether only the client's port has changed, while the Service's has a value of its own to go with it. */
function isPortAimed(fails: Sighting, { render, reference, service }: Required<Sighting>): boolean {
  const entry = servicePortFor(render.resources, reference, service);
  if (!entry || dialledPortOf(fails.reference)?.port === dialledPortOf(reference)?.port) return false;
  const path = [...entry.path, 'port'];
  return getIn(fails.service?.body, path) === entry.port && !forecastOf(render).field(service, path).isInTemplate;
}

function switchKindOf(changes: Change[]): Comparison['portSwitch'] {
  if (changes.every(isNaming)) return undefined;
  return assignmentsIn(changes).some(({ value }) => value === false) ? 'off' : 'mode';
}

const isOfRelease = ({ set }: RenderedChart, { name }: Reference): boolean => name.includes(set.world.releaseName);

/** A bare word that is the name of a Secret or a workload where no Service has it was never a host. */
const namesAnotherResource = ({ resources }: RenderedChart, { host, name }: Reference): boolean =>
  host?.form === 'word' && !resources.services(name).length && resources.manifests.some((manifest) => manifest.name === name);

/** By the chart's defaults or, for a change that breaks a name, by the set that was supplied. */
const isPinnedOverride = (values: Json, changes: Change[]): boolean =>
  assignmentsIn(changes).some(({ path }) => isNameOverride(path) && getIn(values, path));

/** The child of the reference's chart that has its Service. */
function renamedSubchart({ render: { sourceMap }, reference, service }: Sighting): string | undefined {
  const owner = service && sourceMap.entryOf(service)?.instance;
  return sourceMap.entryOf(reference.manifest)?.instance.children.find((child) => child === owner)?.name;
}

function partOffOf(fails: Sighting, resolves: Required<Sighting>, by: string, changes: Change[]): PartOff {
  const [{ render }, { render: control, service }] = [fails, resolves];
  const entry = control.sourceMap.entryOf(service);
  const isOfItsChart = (other: Manifest): boolean => render.sourceMap.entryOf(other)?.instance === entry?.instance;
  const isMode = render.resources
    .ofKind('Service')
    .some((other) => isService(other) && isOfItsChart(other) && !control.resources.services(other.name).length);
  const workloads = control.resources.podsBehind(service).map(({ manifest }) => manifest);
  const paths = assignmentsIn(changes).map(({ path }) => path);
  const leavesPods = workloads.length
    ? workloads.some(({ kind, name }) => render.resources.named(kind, name).length)
    : paths.some((path) => path.some((step) => /^(?:service|svc)$/i.test(String(step))));
  const isOptional = assignmentsIn(changes).some(
    ({ path, value }) => typeof value === 'boolean' && /enable|create|deploy|install|bundled/i.test(lastKey(path)),
  );
  const [before, after] = [settingsAround(resolves), settingsAround(fails)];
  // In a config that the part shares with others, its name may be for itself alone.
  const isReadByPart = readersOf(control.resources, resolves.reference).some(({ manifest }) => workloads.includes(manifest));
  const isUnnoticed = isOptional && !isReadByPart && [...after].some(([pod, settings]) => before.get(pod) === settings);
  return { by, file: entry?.file.name, isMode, leavesPods: leavesPods && !isMode, isUnnoticed };
}

/** Whether a pod that reads the reference has lost a Secret or a ConfigMap to another namespace. */
function isStranded(fails: Sighting, resolves: Sighting): boolean {
  const inputsRead = ({ render: { resources }, reference }: Sighting): string[] =>
    readersOf(resources, reference).flatMap((pod) => inputsOf(resources, pod).map(({ manifest }) => resourceName(manifest)));
  const kept = new Set(inputsRead(fails));
  const isRendered = new Set(fails.render.resources.manifests.map(resourceName));
  return kept.size > 0 && inputsRead(resolves).some((input) => !kept.has(input) && isRendered.has(input));
}

/** All that each pod which reads the reference is told. Secrets are often random, so only their keys count. */
function settingsAround({ render: { resources }, reference }: Sighting): Map<string, string> {
  return new Map(
    readersOf(resources, reference).map((pod) => [
      `${pod.manifest.kind}/${pod.manifest.name}`,
      passagesReadBy(resources, pod)
        .map(({ manifest, path, text }) => (manifest.kind === 'Secret' && !/\s/.test(text) ? formatPath(path) : text))
        .join('\n'),
    ]),
  );
}

/** Whether exploring had to flip a switch to make it work. */
const takesSwitch = (resolves: Sighting | undefined, { set }: RenderedChart): boolean =>
  assignmentsIn(resolves?.render.set.changes ?? []).some(({ path, value }) => value === true && !getIn(set.world.values, path));

/** Explains the references that fail in a render that was not made to break them. */
export class Explainer {
  private readonly trialsOf: Map<RenderedChart, Trial[]>;
  private readonly others: RenderedChart[];

  constructor(renders: RenderedChart[], trials: Trial[]) {
    this.trialsOf = groupBy(trials, ({ control }) => control);
    this.others = unique([
      ...renders,
      ...trials.filter(({ changes }) => !changes.length || !changes.every(isNaming)).map(({ render }) => render),
    ]);
  }

  explain(sighting: Sighting): Failure | undefined {
    const { render, reference, service } = sighting;
    const destination = destinationOf(render.resources, reference);
    const isSupplied = !render.set.base;
    if (!destination || namesAnotherResource(render, reference)) return undefined;
    const [namesake, another] = render.resources.services(destination.service);
    const failure = (comparison: Comparison, resolves?: Sighting): Failure => ({
      fails: { render, reference, service: service ?? comparison.meant ?? (another ? undefined : namesake) },
      resolves,
      comparison,
      causes: [],
    });
    const elsewhere = this.others
      .filter(({ resources }) => resources.services(destination.service).length)
      .map((other) => (other === render ? undefined : workingTwin(sighting, other)));
    const resolves = elsewhere.find((twin) => twin?.service.name === destination.service);
    if (service ?? namesake)
      return failure(
        { failsAlways: isSupplied || (!service && !resolves), portSwitch: takesSwitch(resolves, render) ? 'off' : undefined },
        resolves,
      );

    const names = serviceNamesOf(render);
    const { change, service: foretold } = names.meetingOf(reference, destination) ?? {};
    if (change) {
      const met = this.metUnder(sighting, change);
      const meant = met ? twinOf(met.service, met.render, render) : foretold;
      const isDisproved = !met && this.trialUnder(render, change);
      if (meant && !isDisproved) {
        const answeredWith = describe([change], applyChange(render.set.world, change));
        const comparison = {
          meant,
          answeredWith,
          failsAlways: isSupplied && change.kind !== 'release-name',
          isOverrideChanged: isPinnedOverride(render.analysis.program.defaults, [change]),
          otherRelease: met && otherRelease([change], met),
        };
        return failure(comparison, met);
      }
    }
    const isHidden = Boolean(names.hidden(destination.service));
    return failure({ failsAlways: isSupplied || (!isHidden && !elsewhere.length) }, resolves);
  }

  private trialUnder(control: RenderedChart, change: Change): RenderedChart | undefined {
    const isAlike = ({ changes }: Trial): boolean => JSON.stringify(changes) === JSON.stringify([change]);
    return this.trialsOf.get(control)?.find(isAlike)?.render;
  }

  /** The reference beside the Service of its name under the change, even if its port or namespace is wrong there. */
  private metUnder({ render, reference }: Sighting, change: Change): Required<Sighting> | undefined {
    const other = this.trialUnder(render, change);
    const twin = other && twinReference(reference, render, other);
    const [service] = (twin && other.resources.services(destinationOf(other.resources, twin)?.service ?? '')) ?? [];
    return other && twin && service && { render: other, reference: twin, service };
  }
}
