import { distance } from 'fastest-levenshtein';
import { remember } from '../base/collections.js';
import { asText } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Manifest } from './manifest.js';
import { podsIn } from './pod-specs.js';
import { servicePortsOf } from './ports.js';
import { isHeadless } from './resolve.js';
import { isService, type Resources } from './resources.js';

/** What a Service's name says of its role, as opposed to which program answers. */
export const ROLE_WORD =
  /^(?:headless|hl|svc|service|server|http|https|api|master|primary|leader|internal|discovery|cluster|client)$/;
const MIN_TYPO_LENGTH = 6;
const MAX_WORDS_APART = 2;
/** Well past what DNS allows, so that a name which is too long still finds its Service. */
const MAX_LABEL = 127;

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

/** The name itself, and with a letter or up to two words left out. Two near names have one of these in common. */
function shortenings(name: string): string[] {
  const lessOneWord = (longer: string): string[] =>
    longer.split('-').map((_, index, words) => words.toSpliced(index, 1).join('-'));
  const shorter = lessOneWord(name);
  return [name, ...shorter, ...shorter.flatMap(lessOneWord)];
}

const lessOneLetter = (name: string): string[] => [name, ...[...name].map((_, at) => name.slice(0, at) + name.slice(at + 1))];

/** The Services of one namespace, by what a near name would share with them. */
class NearIndex {
  private readonly byLetters = new Map<string, Manifest[]>();
  private readonly byWords = new Map<string, Manifest[]>();
  private readonly byName: Map<string, Manifest>;
  private readonly order: Map<Manifest, number>;

  constructor(services: Manifest[]) {
    this.byName = new Map(services.map((service) => [service.name, service]));
    this.order = new Map(services.map((service, index) => [service, index]));
    for (const service of services.filter(({ name }) => name.length <= MAX_LABEL)) {
      const endings = service.name.split('-').map((_, index, words) => words.slice(index).join('-'));
      for (const key of unique(lessOneLetter(service.name))) remember(this.byLetters, key, () => []).push(service);
      for (const key of unique([...shortenings(service.name), ...endings])) remember(this.byWords, key, () => []).push(service);
    }
  }

  candidatesFor(dialled: string): Manifest[] {
    return unique([
      ...lessOneLetter(dialled).flatMap((key) => this.byLetters.get(key) ?? []),
      ...(this.byWords.get(dialled) ?? []),
      ...shortenings(dialled).flatMap((key) => this.byName.get(key) ?? []),
    ]).sort((a, b) => (this.order.get(a) ?? 0) - (this.order.get(b) ?? 0));
  }
}

const indexes = new WeakMap<Resources, Map<string, NearIndex>>();

/** The Service in `namespace` that `dialled` most likely stands for. One that could answer it comes first. */
export function nearMissOf(
  resources: Resources,
  dialled: string,
  namespace: string,
  { port, isOfPod }: { port?: number | string; isOfPod?: boolean } = {},
): Manifest | undefined {
  if (dialled.length > MAX_LABEL) return undefined;
  const services = remember(
    remember(indexes, resources, () => new Map<string, NearIndex>()),
    namespace,
    () => new NearIndex(resources.ofKindIn('Service', namespace).filter(isService)),
  ).candidatesFor(dialled);
  const hasPort = (service: Manifest): boolean => servicePortsOf(service).some((each) => [each.port, each.name].includes(port));
  const fitting = services.filter((service) => (isOfPod ? isHeadless(service) : port && hasPort(service)));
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

/** The Service that a StatefulSet most likely means: of those that select its pods, the one nearest to its serviceName. */
export function governingServiceOf(resources: Resources, statefulSet: Manifest, serviceName: string): Manifest | undefined {
  const selecting = podsIn(statefulSet).flatMap((pod) => resources.servicesSelecting(pod));
  // A gossip ring's Service selects other workloads too, and is not meant for this one.
  const headless = selecting.filter(
    (service) => isHeadless(service) && resources.podsBehind(service).every(({ manifest }) => manifest === statefulSet),
  );
  return nearestOf(headless, serviceName) ?? headless[0] ?? nearestOf(selecting, serviceName);
}
