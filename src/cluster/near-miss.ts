import { distance } from 'fastest-levenshtein';
import { remember } from '../base/collections.js';
import { asList, asText, getIn } from '../base/json.js';
import type { Manifest } from './manifest.js';
import { isSelectedBy, podsIn } from './pod-specs.js';
import { isHeadless } from './resolve.js';
import type { Resources } from './resources.js';

/** What a Service's name says of its role, as opposed to which program answers. */
const ROLE_WORD = /^(?:headless|hl|svc|service|server|http|https|api|master|primary|leader|internal|discovery|cluster|client)$/;
const MIN_TYPO_LENGTH = 6;
const MAX_WORDS_APART = 2;

/** The words of `longer` that `shorter` lacks, if it has all the others in order. */
function extraWords(shorter: string[], longer: string[]): string[] | undefined {
  let matched = 0;
  const extra = longer.filter((word) => word !== shorter[matched] || !++matched);
  return matched === shorter.length && extra.length <= MAX_WORDS_APART ? extra : undefined;
}

/** How far a dialled name is from a Service's, if it is near enough to have been meant for it. */
function gapBetween(dialled: string, service: string): number | undefined {
  const withoutNumbers = (name: string): string => name.replace(/\d+/g, '0');
  // `db-1` and `db-2` are two things, not one and its typo.
  if (withoutNumbers(dialled) === withoutNumbers(service)) return undefined;
  if (dialled.length >= MIN_TYPO_LENGTH && distance(dialled, service) === 1) return 0;
  const [ours, theirs] = [dialled.split('-'), service.split('-')];
  const lacking = extraWords(ours, theirs);
  // As in `db` for `myrelease-app-db`.
  if (!lacking && service.endsWith(`-${dialled}`)) return 2 * MAX_WORDS_APART;
  if (lacking) return lacking.length + (lacking.every((word) => ROLE_WORD.test(word)) ? 0 : MAX_WORDS_APART);
  // A longer name is usually another program's, such as `app-redis` beside `app`.
  const spare = extraWords(theirs, ours);
  const endsAlike = ours.at(-1) === theirs.at(-1) && theirs.length > 1;
  return spare && (endsAlike || spare.every((word) => ROLE_WORD.test(word))) ? spare.length : undefined;
}

function nearestOf(services: Manifest[], dialled: string): Manifest | undefined {
  const near = services.flatMap((service) => {
    const gap = gapBetween(dialled, service.name);
    return gap === undefined ? [] : [{ service, gap }];
  });
  return near.sort((a, b) => a.gap - b.gap)[0]?.service;
}

const hasPort = ({ body }: Manifest, port: string): boolean =>
  asList(getIn(body, ['spec', 'ports'])).some((each) => ['port', 'name'].some((key) => asText(getIn(each, [key])) === port));

/** The Service in `namespace` that `dialled` most likely stands for. One that could answer it comes first. */
export function nearMissOf(
  resources: Resources,
  dialled: string,
  namespace: string,
  { port, isOfPod }: { port?: string; isOfPod?: boolean } = {},
): Manifest | undefined {
  const services = resources.ofKind('Service').filter((service) => service.namespace === namespace);
  const fitting = services.filter((service) => (isOfPod ? isHeadless(service) : port && hasPort(service, port)));
  return nearestOf(fitting, dialled) ?? nearestOf(services, dialled);
}

/** Kinds that no controller answers with a Service, and whose names are often a Service's too. */
const MAKES_NO_SERVICE =
  /Monitor$|Rule$|Route(?:TCP|UDP)?$|Policy$|Secret$|Issuer$|^(?:Certificate|VirtualService|HTTPProxy|Middleware|Scaled\w+|\w*Autoscaler|\w+Config|\w*Scrape|SecurityContextConstraints|Grafana\w+)$/;

function mayMakeServices({ kind, body }: Manifest): boolean {
  const group = asText(body.apiVersion).replace(/\/?v\w+$/, '');
  const isCustom = group.includes('.') && (!group.endsWith('.k8s.io') || kind === 'Gateway');
  return isCustom && !MAKES_NO_SERVICE.test(kind);
}

const operatorResources = new WeakMap<Resources, Manifest[]>();

/** The custom resource whose operator may well make a Service of that name. */
export function operatorResourceFor(resources: Resources, dialled: string): Manifest | undefined {
  return remember(operatorResources, resources, () => resources.manifests.filter(mayMakeServices)).find(
    ({ kind, name }) => `-${dialled}-`.includes(`-${name}-`) || dialled.startsWith(`${kind.toLowerCase()}-`),
  );
}

const servicesSelecting = (resources: Resources, workload: Manifest): Manifest[] =>
  resources.ofKind('Service').filter((service) => podsIn(workload).some((pod) => isSelectedBy(service, pod)));

/** Those that select no other workload's pods, unlike a gossip ring's. */
export const servicesOfItsOwn = (resources: Resources, workload: Manifest): Manifest[] =>
  servicesSelecting(resources, workload).filter((service) =>
    resources.pods.every((pod) => pod.manifest === workload || !isSelectedBy(service, pod)),
  );

/** The Service that a StatefulSet most likely means: of those that select its pods, the one nearest to its serviceName. */
export const governingServiceOf = (resources: Resources, statefulSet: Manifest, serviceName: string): Manifest | undefined =>
  nearestOf(servicesSelecting(resources, statefulSet), serviceName);
