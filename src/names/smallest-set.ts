import { formatPath } from '../base/json.js';
import { answerTo, destinationOf } from '../cluster/references.js';
import { nearestServiceTo } from '../facts/broken-references.js';
import { writtenServices } from '../sourcemap/hidden-services.js';
import { keysTestedBy, type Guard } from '../template/predict.js';
import { assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Failure } from './comparison.js';
import { forecastOf } from './forecast.js';
import type { Trials } from './trials.js';

/** The render's set without the changes that neither the reference, by its `guards`, nor its Service depends on. */
export function smallestSet(
  trials: Trials,
  { fails: { render, reference, service }, causes }: Failure,
  guards: Guard[],
): ValuesSet {
  const { resources, sourceMap, set } = render;
  if (set.changes.length < 2) return set;
  const name = destinationOf(resources, reference)?.service ?? '';
  const hidden = service ? undefined : writtenServices(sourceMap.program, sourceMap.predictor).get(name);
  const meant = service ?? resources.services(name)[0] ?? (hidden ? undefined : nearestServiceTo(resources, reference));
  const ofService = meant ? [...forecastOf(render).guardsOf(meant), ...sourceMap.nameGuards(meant)] : [];
  // Where the name resolves, the fault is in which ports the Service has.
  const ofPorts =
    meant && answerTo(resources, reference)
      ? sourceMap
          .outline(meant)
          .strokesOf(meant)
          .flatMap((stroke) => stroke.guards)
      : [];
  const read = keysTestedBy([...(hidden?.guards ?? []), ...ofPorts]).map((key) => sourceMap.predictor.resolve(key));
  const kept = new Set([...read, ...assignmentsIn(causes)].map(({ path }) => formatPath(path)));
  const ofResource = forecastOf(render).guardsOf(reference.manifest);
  return trials.smallerSet(
    render,
    [...guards, ...ofResource, ...ofService],
    (change) => change.kind !== 'value' || kept.has(formatPath(change.path)),
  );
}
