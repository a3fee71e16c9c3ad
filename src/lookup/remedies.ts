import { unique } from '../base/text.js';
import { nearMissOf } from '../cluster/near-miss.js';
import type { Pod } from '../cluster/pod-specs.js';
import { namesTried, type Resolver } from '../cluster/resolver.js';
import type { Resources } from '../cluster/resources.js';
import { askClusterDns, placeOf } from './records.js';

const MAX_NAMES = 3;

/** Other spellings of a name that this pod would get an answer for, the nearest first. */
export function namesThatWork(
  resources: Resources,
  { manifest }: Pod,
  resolver: Resolver,
  domain: string,
  name: string,
): string[] {
  const short = name.replace(/\.svc(?:\..*)?$|\.$/, '').split('.');
  const parsed = resources.parse(name.replace(/\.$/, '')) ?? {
    service: short.at(-2) ?? short[0] ?? '',
    pod: short.at(-3),
    namespace: short.at(-1),
  };
  const { pod, service: label, namespace = manifest.namespace } = parsed;
  const namesakes = resources.services(label);
  const services = unique([
    ...namesakes.filter((each) => each.namespace === namespace),
    ...namesakes,
    ...[nearMissOf(resources, label, namespace, { isOfPod: pod !== undefined }) ?? []].flat(),
  ]);
  const isAnswered = (spelling: string, full: string): boolean =>
    namesTried(spelling, resolver).includes(full) && askClusterDns(resources, domain, full).status === 'answered';
  return services
    .flatMap((service) => {
      const own = pod ? `${pod}.${service.name}` : service.name;
      const full = `${own}.${service.namespace}.svc.${domain}`;
      const spelling = [own, `${own}.${service.namespace}`, full].find((each) => isAnswered(each, full));
      return spelling ? [`Use ${spelling}, which names ${pod ? 'that pod of ' : ''}${placeOf(service)}.`] : [];
    })
    .slice(0, MAX_NAMES);
}
