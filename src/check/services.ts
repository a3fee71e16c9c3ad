import { isDeepStrictEqual } from 'node:util';
import { lazy } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { unique } from '../base/text.js';
import type { Entry } from '../chart/program.js';
import type { Manifest } from '../cluster/manifest.js';
import { podsIn, type Pod } from '../cluster/pod-specs.js';
import { containerPortsOf, declaredPortFor, servicePortsOf } from '../cluster/ports.js';
import { isService } from '../cluster/resources.js';
import { selectorOf } from '../cluster/selectors.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { serviceSubject, type ServiceElsewhere } from '../facts/services.js';
import type { ServiceFacts } from '../facts/types.js';
import type { LocatedViolation } from '../findings/located.js';
import { forecastOf } from '../names/forecast.js';
import { selectorPlans } from '../names/selector-plans.js';
import type { Trial, Trials } from '../names/trials.js';
import { twinOf } from '../names/twins.js';
import { keysIn } from '../template/expression.js';
import { describeChanges } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Assessor } from './assessor.js';
import { unitOfRender } from './unit.js';

const WORKLOAD = /^kind:\s*["']?(?:Deployment|StatefulSet|DaemonSet|ReplicaSet|Rollout)\b|^\s+containers:/m;

/** The templates that may hold a workload, and that no render has shown. */
function unseenWorkloads(renders: RenderedChart[]): Entry[] {
  const seen = new Set(renders.flatMap(({ resources }) => resources.manifests.map(({ source }) => source)));
  const entries = [...(renders[0]?.analysis.program.entries.values() ?? [])];
  return entries.filter(
    ({ name, file }) =>
      !seen.has(name) &&
      WORKLOAD.test(textOf(file)) &&
      !/^kind:\s*(?:Job|CronJob|Pod|CustomResourceDefinition)\b/m.test(textOf(file)),
  );
}

/** Why a Service selects no pod in one render, going by the others. */
function matchElsewhere(service: Manifest, render: RenderedChart, all: RenderedChart[], unseen: () => Entry[]): ServiceElsewhere {
  const matchLabels = selectorOf(service) ?? {};
  const podsHere = (find: (other: RenderedChart) => Pod[]): (Pod | undefined)[] =>
    all.flatMap((other) =>
      find(other)
        .map(({ manifest }) => twinOf(manifest, other, render))
        .map((here) => here && podsIn(here)[0]),
    );
  const byLabels = podsHere(({ resources }) => resources.podsMatching(service.namespace, { matchLabels }));
  if (byLabels.length && !byLabels.some(Boolean)) return { match: 'switched-off' };
  const behindTwin = podsHere((other) => {
    const twin = other === render ? undefined : twinOf(service, render, other);
    return twin ? [...other.resources.podsBehind(twin), ...other.resources.podsMatching(service.namespace, { matchLabels })] : [];
  });
  const workload = behindTwin.find(Boolean);
  if (workload) return { match: 'selected', workload };
  if (byLabels.length || behindTwin.length) return { match: 'switched-off' };
  const words = Object.values(matchLabels).join(' ');
  const mayBeUnseen = unseen().some(({ instance }) => !instance.isVendored || words.includes(instance.name));
  return mayBeUnseen || render.analysis.program.loaded.missing.length ? {} : { match: 'never' };
}

/** The named ports that a trial's change has cut off from containers whose own ports it left alone. */
function lossesIn({ control, changes, render }: Trial, service: Manifest): Map<number, string> {
  const before = twinOf(service, render, control);
  const [was, is] = [before ? control.resources.podsBehind(before) : [], render.resources.podsBehind(service)];
  const earlier = before && isDeepStrictEqual(was.map(containerPortsOf), is.map(containerPortsOf)) ? servicePortsOf(before) : [];
  const ports = servicePortsOf(service);
  return new Map(
    ports.flatMap((_, index): [number, string][] => {
      const port = ports.length === earlier.length ? earlier[index] : undefined;
      return port && was.some((pod) => declaredPortFor(port, pod)) ? [[index, describeChanges(changes, render.set.world)]] : [];
    }),
  );
}

/** The render's set without the changes that the finding does not need. Any that its templates read may have taken a label or a port away. */
function smallestSet(trials: Trials, render: RenderedChart, service: Manifest, violation: LocatedViolation): ValuesSet {
  if (render.set.changes.length < 2) return render.set;
  const { subject } = violation;
  const { workloads, ports = [] } = subject.facts as ServiceFacts;
  const lacksSomething = !workloads?.length || ports.some(({ isDeclared, stranger }) => !isDeclared && !stranger);
  const { sourceMap } = render;
  const involved = unique([service, ...(subject.evidence ?? []).map(({ manifest }) => manifest)]);
  const outputs = (lacksSomething ? involved : []).flatMap((manifest) => sourceMap.entryOf(manifest)?.output ?? []);
  const read = new Set(keysIn(...outputs).map((key) => formatPath(sourceMap.predictor.resolve(key).path)));
  const guards = [...violation.guards(), ...involved.flatMap((manifest) => forecastOf(render).guardsOf(manifest))];
  return trials.smallerSet(render, guards, (change) => change.kind !== 'value' || read.has(formatPath(change.path)));
}

/** Judges each Service of an explored chart in each render, with what the other renders show of it. */
export async function serviceViolations(
  trials: Trials | undefined,
  renders: RenderedChart[],
  assessor: Assessor,
): Promise<LocatedViolation[]> {
  if (!trials) return [];
  await trials.run(selectorPlans(renders));
  const all = unique([...renders, ...trials.done.map(({ render }) => render)]);
  const unseen = lazy(() => unseenWorkloads(all));
  const selfLabelled = new Set<string>();
  return all.flatMap((render) => {
    const { installation } = unitOfRender(render);
    const { resources } = render;
    const trial = trials.done.find((each) => each.render === render);
    return resources.manifests.filter(isService).flatMap((service) => {
      const isEmpty = selectorOf(service) && !resources.podsBehind(service).length;
      const elsewhere = isEmpty ? matchElsewhere(service, render, all, unseen) : { losses: trial && lossesIn(trial, service) };
      // That a workload can be switched off is no news: only a supplied set is worth a note.
      if (elsewhere.match === 'switched-off' && render.set.base) return [];
      const subject = serviceSubject(installation, service, elsewhere);
      // Whoever switches the chart's roles off brings their own, and the pods still label themselves.
      const selection = `${service.source} ${subject.facts.selector}`;
      if (isEmpty && subject.facts.otherSource === 'run-time-label') selfLabelled.add(selection);
      else if (isEmpty && selfLabelled.has(selection)) return [];
      return assessor
        .ofSubjects([subject], render)
        .map((violation) => ({ ...violation, set: smallestSet(trials, render, service, violation) }));
    });
  });
}
