import { InputError } from '../base/errors.js';
import { nearest, unique } from '../base/text.js';
import { resourceName } from '../cluster/manifest.js';
import { hasEnded, isCopy, workloadOf } from '../cluster/owners.js';
import type { Pod } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';

/** As kubectl takes them. */
const SHORT_KINDS: Record<string, string> = {
  po: 'pod',
  deploy: 'deployment',
  sts: 'statefulset',
  ds: 'daemonset',
  rs: 'replicaset',
  cj: 'cronjob',
};

const MAX_LISTED = 8;

/** The pod that `--from` names. One that runs comes before its template, since it has what was added on admission. */
export function clientIn(resources: Resources, from: string, namespace: string | undefined): Pod | undefined {
  const [written = '', name] = from.split('/');
  const given = written.toLowerCase().replace(/\..*/, '');
  const kinds = [given, given.replace(/s$/, ''), SHORT_KINDS[given]];
  const named = resources.pods.filter(({ manifest }) => manifest.name === name && kinds.includes(manifest.kind.toLowerCase()));
  const inNamespace = named.filter(({ manifest }) => manifest.namespace === namespace);
  const namespaces = unique(named.map(({ manifest }) => manifest.namespace));
  if (!inNamespace.length && namespaces.length > 1)
    throw new InputError(`There is a ${from} in each of the namespaces ${namespaces.join(', ')}. Choose one with -n.`);
  const [template] = inNamespace.length ? inNamespace : named;
  const isItsPod = ({ manifest }: Pod): boolean =>
    manifest.kind === 'Pod' && !hasEnded(manifest) && workloadOf(resources, manifest) === template?.manifest;
  return template && (resources.podsMatching(template.manifest.namespace, {}).find(isItsPod) ?? template);
}

export function noSuchClient(clusters: Resources[], from: string, isUnchecked: boolean): InputError {
  if (isUnchecked) return new InputError(`What could be read has no ${from}. Mend what is said above, and try again.`);
  const names = unique(
    clusters.flatMap((resources) =>
      resources.pods.flatMap(({ manifest }) => (isCopy(resources, manifest) ? [] : [resourceName(manifest)])),
    ),
  );
  if (!names.length)
    return new InputError(`The input has no ${from}, nor any other workload. Add the one that looks the name up.`);
  const hint = names.length > MAX_LISTED ? `Did you mean ${nearest(from, names)}?` : `Name one of ${names.join(', ')}.`;
  return new InputError(`The input has no ${from} with pods. ${hint}`);
}
