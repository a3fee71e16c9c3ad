import { asMap, asMaps, asText, getIn } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { passagesReadBy } from '../cluster/pod-inputs.js';
import type { Pod } from '../cluster/pod-specs.js';
import type { Resources } from '../cluster/resources.js';
import { isInComment, settingAt } from '../cluster/text-context.js';
import type { PodFacts } from './types.js';

/** The kinds whose pods are known to get no record. Another controller may give its pods one. */
const NAMELESS = /^(?:Pod|Deployment|DaemonSet|ReplicaSet|ReplicationController|Rollout|Job|CronJob)$/;

const isAdvertisedAddress = (setting: string): boolean =>
  /advertis|announce|broadcast/i.test(setting) && /host|addr|ur[li]|listener|endpoint|ip$|advertised?$/i.test(setting);

interface AdvertisedName {
  facts: PodFacts['advertisedName'];
  field: FieldRef;
}

/** Where a pod that has no DNS record tells others to reach it by its name. */
export function advertisedName(resources: Resources, pod: Pod): AdvertisedName | undefined {
  const { manifest, spec, containers } = pod;
  const hasRecord =
    Boolean(spec.hostname && spec.subdomain) || (manifest.kind === 'Pod' && resources.services(manifest.name).length > 0);
  if (!NAMELESS.test(manifest.kind) || hasRecord) return undefined;
  const found = (setting: string, field: FieldRef): AdvertisedName => ({
    facts: { setting, isAlone: asMap(manifest.body.spec).replicas === 1 },
    field,
  });

  const nameVariables = containers.flatMap(({ path, container }) =>
    asMaps(container.env).flatMap((entry, index) =>
      getIn(entry, ['valueFrom', 'fieldRef', 'fieldPath']) === 'metadata.name'
        ? [{ name: asText(entry.name), path: [...path, 'env', index, 'valueFrom', 'fieldRef', 'fieldPath'] }]
        : [],
    ),
  );
  const direct = nameVariables.find(({ name }) => isAdvertisedAddress(name));
  if (direct) return found(direct.name, { manifest, path: direct.path });

  const isHostnameOwn = spec.hostNetwork !== true && !spec.hostname && !spec.hostnameOverride;
  const names = [...nameVariables.map(({ name }) => escapeRegExp(name)), ...(isHostnameOwn ? ['HOSTNAME', 'hostname'] : [])];
  if (!names.length) return undefined;
  // The variable is a whole host, or the first label of one.
  const any = `(?:${names.join('|')})`;
  const asHost = new RegExp(String.raw`(?<![\w.)}-])(\$\(${any}\)|\$\{${any}\}|\$${any})(?:\.([\w-]+)|(?![\w.$-]))`, 'g');
  for (const { manifest: holder, path, text, label } of passagesReadBy(resources, pod)) {
    for (const { index, 0: host, 2: below } of text.includes('$') ? text.matchAll(asHost) : []) {
      const setting = settingAt(text, index) ?? label;
      if (isAdvertisedAddress(setting) && (!below || resources.services(below).length) && !isInComment(text, index))
        return found(setting, { manifest: holder, path, text: host });
    }
  }
  return undefined;
}
