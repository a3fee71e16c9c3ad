import { remember, uniqueBy } from '../base/collections.js';
import { asMaps, asText, getIn } from '../base/json.js';
import type { Manifest } from '../cluster/manifest.js';
import { hasEnded, isCopy, workloadOf } from '../cluster/owners.js';
import { podsIn } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import { subjectsOf } from '../facts/collect.js';
import { writtenDomainSubjects } from '../facts/domains.js';
import type { Installation } from '../facts/installation.js';
import { isFieldRef } from '../facts/subject.js';
import { judge, type Violation } from '../rules/judge.js';
import type { Rule } from '../rules/rule.js';

/** The same for the pods of one owner, whether or not that is in the input. */
function familyOf(resources: Resources, manifest: Manifest): string | undefined {
  const [owner] = asMaps(getIn(manifest.body, ['metadata', 'ownerReferences']));
  if (manifest.kind !== 'Pod' || !owner) return undefined;
  const { kind, name } = isCopy(resources, manifest) ? workloadOf(resources, manifest) : owner;
  return `${manifest.namespace}/${asText(kind)}/${asText(name)}`;
}

/** What a webhook may add to a pod, and a rule reads. */
function settingsOf(manifest: Manifest): unknown {
  return podsIn(manifest).map(({ spec: { hostAliases, hostNetwork, dnsPolicy, dnsConfig }, containers }) => [
    [hostAliases, hostNetwork, dnsPolicy, dnsConfig],
    containers.map(({ container: { image, command, args, env } }) => [image, command, args, env]),
  ]);
}

/** Leaves out what only repeats a template, or is history. Of an owner's pods, one of each sort stays, as it may have been changed on admission. */
export const withoutCopies = (resources: Resources, manifests: Manifest[]): Manifest[] =>
  uniqueBy(
    manifests.filter((manifest) => !isCopy(resources, manifest) || (manifest.kind === 'Pod' && !hasEnded(manifest))),
    (manifest) => {
      const family = familyOf(resources, manifest);
      return family ? JSON.stringify([family, settingsOf(manifest)]) : manifest;
    },
  );

const faultOf = ({ rule, anchor }: Violation): string => `${rule.id} ${(isFieldRef(anchor) && anchor.text) || ''}`;

/** Drops what a pod has in common with its owner, or with an earlier pod of that owner. */
export function withoutRepeats<V extends Violation>(installation: Installation, rules: Rule[], violations: V[]): V[] {
  const { resources } = installation;
  const faultsOfOwner = (pod: Manifest): string[] => {
    const owner = isCopy(resources, pod) ? [workloadOf(resources, pod)] : [];
    const ofDomain = writtenDomainSubjects({ ...installation, resources: resources.part(owner) });
    return judge(rules, [...subjectsOf(installation, owner), ...ofDomain], 'manifests').map(faultOf);
  };
  const firstWith = new Map<string, Map<string, Manifest | undefined>>();
  return violations.filter((violation) => {
    const { anchor } = violation.subject;
    const pod = isFieldRef(anchor) ? anchor.manifest : undefined;
    const family = pod && familyOf(resources, pod);
    if (!pod || !family) return true;
    const faults = remember(firstWith, family, () => new Map(faultsOfOwner(pod).map((fault) => [fault, undefined])));
    return remember(faults, faultOf(violation), () => pod) === pod;
  });
}
