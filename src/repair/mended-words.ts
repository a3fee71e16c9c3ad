import { remember } from '../base/collections.js';
import { formatPath, getIn } from '../base/json.js';
import { withoutIndexes, type FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import { passagesOf } from '../cluster/passages.js';
import { servicePortsOf } from '../cluster/ports.js';
import { referencesOf } from '../cluster/references.js';
import { resolve } from '../cluster/resolve.js';
import type { Resources } from '../cluster/resources.js';
import { NOTES_KIND } from '../chart/scratch-copy.js';
import { splitAtWords, type Comparison, type Difference } from './differences.js';

/** What a repair of a reference sets out to change. */
export interface Mending {
  service: Manifest;
  fields: FieldRef[];
  /** With the Service switched off, the name may become what the Service would be called. */
  followsWhenOff: boolean;
  /** How many Services its template writes while it is on. */
  siblings: number;
}

export const servicesLike = (resources: Resources, { source }: Manifest): Manifest[] =>
  resources.ofKind('Service').filter((each) => each.source === source);

const labels = new WeakMap<Manifest, Map<string, string>>();

/** The same for a field in every render, wherever it stands in its list. */
function identityOf({ manifest, path }: FieldRef): string {
  const byPath = remember(labels, manifest, () => new Map(passagesOf(manifest).map((each) => [each.path.join(), each.label])));
  return [manifest.source, manifest.kind, withoutIndexes(path), byPath.get(path.join())].join('\n');
}

/** A label or a database may be called as the Service is, and must not change with it. */
function holdsReference({ manifest, path }: Difference, fields: FieldRef[]): boolean {
  if (manifest.kind === NOTES_KIND || fields.map(identityOf).includes(identityOf({ manifest, path }))) return true;
  return referencesOf(manifest).some((each) => [each.path.join(), each.namespacePath?.join()].includes(path.join()));
}

/** A dependency's Secret often has the name of its Service, and one helper guesses both. It was as broken as the host. */
function isMendedMount({ manifest, path, before = '', after = '' }: Difference, resources: Resources): boolean {
  const [, kind] = /(secret|configMap)(?:(?:KeyRef|Ref)?\.name|Name)$/.exec(formatPath(path)) ?? [];
  const exists = (quoted: string): boolean =>
    resources
      .named(kind === 'secret' ? 'Secret' : 'ConfigMap', quoted.slice(1, -1))
      .some(({ namespace }) => namespace === manifest.namespace);
  return kind !== undefined && !exists(before) && exists(after);
}

/** A dependency that is on may lack the Service in one of its modes, where the old name reached nothing either. */
function isChartOn({ manifests }: Resources, { source }: Manifest): boolean {
  const templates = source.slice(0, source.lastIndexOf('/templates/') + '/templates/'.length);
  return manifests.some((each) => each.source.startsWith(templates));
}

/** Whether all that differs is words that reached nothing, and that now have the Service's name, namespace or port. */
export function isMendedReference(difference: Difference, { before: { resources } }: Comparison, mending: Mending): boolean {
  const [old, fresh] = [splitAtWords(difference.before), splitAtWords(difference.after)];
  if (old.length !== fresh.length) return false;
  if (!holdsReference(difference, mending.fields) && !isMendedMount(difference, resources)) return false;
  const services = servicesLike(resources, mending.service);
  const sets = resources
    .ofKind('StatefulSet')
    .filter(({ body }) => services.some(({ name }) => name === getIn(body, ['spec', 'serviceName'])));
  const isServices = (label: string): boolean =>
    sets.some(({ name }) => label === name || label.startsWith(`${name}-`)) ||
    services.some(
      (service) =>
        [service.name, service.namespace].includes(label) ||
        servicePortsOf(service).some(({ name, port, targetPort }) => [name, String(port), String(targetPort)].includes(label)),
    );
  const isMended = (was: string, is: string): boolean => {
    const [labels, newLabels] = [was.split('.'), is.split('.')];
    if (labels.length !== newLabels.length || resolve(resources, was, difference.manifest.namespace)) return false;
    const mayBeOff = services.length < mending.siblings;
    return (
      newLabels.every((label, index) => label === labels[index] || isServices(label)) ||
      (mayBeOff && (mending.followsWhenOff || isChartOn(resources, mending.service)))
    );
  };
  return old.every((word, index) => word === fresh[index] || (index % 2 === 1 && isMended(word, fresh[index] ?? '')));
}
