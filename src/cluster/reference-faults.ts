import { remember } from '../base/collections.js';
import { asList, asMaps, asText, getIn, startsWith } from '../base/json.js';
import { portsMissedBy } from './dialled-port.js';
import type { Manifest } from './manifest.js';
import { inputsOf } from './pod-inputs.js';
import { podsIn, type Pod } from './pod-specs.js';
import { answerTo, destinationOf, hooksOf, purposeOf, type Reference } from './references.js';
import { isAnsweredWithoutService } from './resolve.js';
import type { Resources } from './resources.js';

/** What goes wrong when a reference is dialled in one installation, whoever is to blame. */
export type Symptom = 'unanswered' | 'hook-order' | 'port';

export function symptomOf(resources: Resources, reference: Reference): Symptom | undefined {
  if (!destinationOf(resources, reference) || isAliased(resources, reference)) return undefined;
  const service = answerTo(resources, reference);
  if (!service) return 'unanswered';
  // Of these, too little says how they are dialled.
  if (reference.host?.isCertificateName || reference.host?.form === 'word') return undefined;
  if (waitsTooEarly(reference, service)) return 'hook-order';
  return portsMissedBy(resources, reference, service) && 'port';
}

const readers = new WeakMap<Resources, Map<Manifest, Pod[]>>();

/** The pods whose programs get to see a reference. */
export function readersOf(resources: Resources, { manifest, path }: Reference): Pod[] {
  if (podsIn(manifest).length) return podsIn(manifest).filter((pod) => startsWith(path, pod.path));
  const byManifest = remember(readers, resources, () => {
    const index = new Map<Manifest, Pod[]>();
    for (const pod of resources.pods)
      for (const read of new Set(inputsOf(resources, pod).map((input) => input.manifest)))
        remember(index, read, () => []).push(pod);
    return index;
  });
  return (byManifest.get(manifest) ?? []).filter((pod) =>
    inputsOf(resources, pod).some((input) => input.manifest === manifest && startsWith(path, input.path)),
  );
}

/** An alias answers only in its own pod. Where no pod is known to read the name, any may. */
export function isAliased(resources: Resources, reference: Reference): boolean {
  if (reference.host && isAnsweredWithoutService(resources, reference.name, reference.manifest.namespace)) return true;
  if (!reference.host || !resources.aliasedHosts().has(reference.name)) return false;
  return readersOf(resources, reference).every(({ spec }) =>
    asMaps(spec.hostAliases).some(({ hostnames }) => asList(hostnames).includes(reference.name)),
  );
}

/** Helm makes a release's own resources only once its pre-install hooks have ended. */
function waitsTooEarly(reference: Reference, service: Manifest): boolean {
  const { manifest } = reference;
  const isEarly = (each: Manifest): boolean => hooksOf(each).includes('pre-install');
  const weightOf = ({ body }: Manifest): number =>
    Number(asText(getIn(body, ['metadata', 'annotations', 'helm.sh/hook-weight']))) || 0;
  if (!isEarly(manifest) || !/^(?:Job|Pod)$/.test(manifest.kind) || manifest.release !== service.release) return false;
  return purposeOf(reference) === 'wait' && !(isEarly(service) && weightOf(service) <= weightOf(manifest));
}
