import { asText, getIn, parsePath } from '../base/json.js';
import type { Resources } from '../cluster/resources.js';
import type { DomainFacts } from '../facts/types.js';
import type { ValuesSet } from '../values/values-set.js';

/** Whose Service a full name is. `resources` are those of the render that shows it, if one does. */
export function ownerOfHost(host: string, { world }: ValuesSet, resources?: Resources): DomainFacts['serviceOwner'] {
  const [, pod = '', service, namespace] = /(?:([^.]+)\.)?([^.]+)\.([^.]+)\.svc\./.exec(host.toLowerCase()) ?? [];
  if (!service) return undefined;
  if (resources?.services(service).length) return 'chart';
  if (namespace === 'kube-system' || service === 'kubernetes') return 'kubernetes';
  // Another release name or another switch may give the chart that Service.
  const isAlike = (name: string): boolean => {
    const rest = name.replace(world.releaseName, '').replace(/^-/, '');
    return rest !== '' && (service === rest || service.endsWith(`-${rest}`));
  };
  const mayBeOurs = [pod, service].some((label) => label.includes(world.releaseName)) || /[${]/.test(service);
  return mayBeOurs || resources?.serviceNames.some(isAlike) ? undefined : 'other';
}

const ADDRESS = /^(?:[a-z][\w+.:-]*:\/\/+)?(?:[^\s@/]*@)?[\w.-]+(?::\w+)?(?:[/?]\S*)?$/i;

/** Whether each of these values holds addresses and nothing else. */
export function holdOnlyAddresses(keys: string[], { world }: ValuesSet): boolean {
  const texts = keys.map((key) => asText(getIn(world.values, parsePath(key))).replace(/\{\{.*?\}\}/g, 'x'));
  return texts.length > 0 && texts.every((text) => text.split(',').every((part) => ADDRESS.test(part.trim())));
}
