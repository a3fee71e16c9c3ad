import { remember, uniqueBy } from '../base/collections.js';
import { shellWords, unique } from '../base/text.js';
import { destinationNamer } from './argo/destinations.js';
import { readApplicationSet } from './argo/application-set.js';
import { readApplication } from './argo/application.js';
import type { ReaderContext } from './context.js';
import { helmRelease } from './flux/helm-release.js';
import { applyKustomization, buildKustomization, sourceOf, syncObjects } from './flux/kustomization.js';
import { variableSources } from './flux/post-build.js';
import { readResourceSet } from './flux/resource-set.js';
import { Sources } from './flux/sources.js';
import { Inventory } from './inventory.js';
import { mergedValues } from './layers.js';
import { contentOf, found, kindOf, labelOf, specOf, typeOf, type ClusterObject, type Discovered } from './objects.js';
import type { Release, Unread } from './release.js';

const TYPES = {
  kustomization: 'Kustomization.kustomize.toolkit.fluxcd.io',
  helmRelease: 'HelmRelease.helm.toolkit.fluxcd.io',
  fluxInstance: 'FluxInstance.fluxcd.controlplane.io',
  resourceSet: 'ResourceSet.fluxcd.controlplane.io',
  application: 'Application.argoproj.io',
  applicationSet: 'ApplicationSet.argoproj.io',
};

/** These install charts too, in ways that no reader follows. */
const UNFOLLOWED = new Set([
  'HelmChart.helm.cattle.io',
  'HelmRelease.helm.fluxcd.io',
  'Release.helm.crossplane.io',
  'HelmChartProxy.addons.cluster.x-k8s.io',
  'GitRepo.fleet.cattle.io',
  'HelmOp.fleet.cattle.io',
  'Chart.helm.k0sproject.io',
]);

/** Objects that make others with new names, such as a Kustomization that adds to its own variable, would never end. */
const MAX_FOLLOWED = 5000;
const MAX_ROUNDS = 100;
const MAX_LISTED = 7;

/** Whether an object stands for releases, or for more objects. */
export const definesReleases = (object: Pick<ClusterObject, 'body'>): boolean => Object.values(TYPES).includes(typeOf(object));

function whyUnread(object: ClusterObject): string | undefined {
  const type = typeOf(object);
  if (!object.body.apiVersion || !kindOf(object))
    return `It has no ${kindOf(object) ? 'apiVersion' : 'kind'}.\nAdd it, or correct its spelling.`;
  if (UNFOLLOWED.has(type)) return `The releases of a ${type} are not read.`;
  const isMisspelt = type.endsWith('.helm.toolkit.fluxcd.io') && type !== TYPES.helmRelease;
  return isMisspelt ? 'Flux has no such kind.\nWrite HelmRelease.' : undefined;
}

function oneRunEach(starts: string[]): string {
  const advice = 'If the path holds several clusters, check each in a run of its own';
  const [first = '', ...others] = starts;
  if (!others.length) return `${advice}.`;
  const more = others.length > MAX_LISTED ? ` and ${others.length - MAX_LISTED} more` : '';
  return `${advice}: ${shellWords(['helm', 'lint-dns', '--releases', first])} (then ${others.slice(0, MAX_LISTED).join(', ')}${more})`;
}

interface Waiting {
  kustomization: ClusterObject;
  built?: Promise<Discovered>;
}

/** Follows the objects of a cluster to all that they lead to. */
export class Definitions {
  private readonly inventory = new Inventory();
  private readonly sources: Sources;
  private readonly followed = new Set<string>();
  private readonly releases: Release[] = [];
  private readonly problems: Unread[] = [];
  private readonly helmReleases: ClusterObject[] = [];
  private readonly given = new Map<string, Set<string>>();
  private argo: ClusterObject[] = [];
  private waiting: Waiting[] = [];
  /** The one name of a cluster, from any that it has. */
  destinationOf = destinationNamer([]);

  constructor(
    private readonly context: ReaderContext,
    /** The places in the entries from which a cluster seems to be installed. */
    private readonly starts: string[],
  ) {
    this.sources = new Sources(context, this.inventory);
  }

  get unread(): Unread[] {
    return uniqueBy(this.problems, ({ subject, reason }) => `${subject}\n${reason}`);
  }

  /** The text that Secrets have put into any object. */
  get secrets(): string[] {
    return unique(this.inventory.all().flatMap(({ secrets = [] }) => secrets));
  }

  /** The plain resources: not those that define releases, nor the ConfigMaps and Secrets that hold their values. */
  get manifests(): ClusterObject[] {
    const plain = this.inventory
      .all()
      .filter((object) => !object.isRendered && !definesReleases(object) && !this.inventory.consumed.has(object));
    return uniqueBy(plain.reverse(), (object) => `${object.destination ?? ''} ${typeOf(object)} ${labelOf(object)}`).reverse();
  }

  /** Follows `start`, and gives the releases that no earlier call gave. */
  async follow(start: Discovered): Promise<Release[]> {
    this.add(start);
    for (let round = 0; this.argo.length || this.waiting.length; round++) {
      if (round === MAX_ROUNDS || this.followed.size > MAX_FOLLOWED) this.giveUp();
      else for (const result of await Promise.all([...this.readArgo(), ...(await this.applyKustomizations())])) this.add(result);
    }
    const ofFlux = await Promise.all(
      this.helmReleases.splice(0).map((object) => helmRelease(this.sources, this.inventory, object)),
    );
    const releases = [...this.releases.splice(0), ...ofFlux];
    this.destinationOf = destinationNamer(this.inventory.all());
    for (const placed of [...releases, ...this.inventory.all()]) placed.destination &&= this.destinationOf(placed.destination);
    return releases.filter((release) => this.isNewRelease(release));
  }

  /** Two ways may lead to one release. Two releases of one name are two clusters' versions of it, and both are checked. */
  private isNewRelease({ destination, namespace, name, chart, layers, postRenderers, site }: Release): boolean {
    const versions = remember(this.given, JSON.stringify([destination, namespace, name, chart.name]), () => new Set<string>());
    const content = contentOf([chart, mergedValues(layers), postRenderers]);
    if (versions.has(content)) return false;
    const reason = `It is defined twice, in different ways.\n${oneRunEach(this.starts)}`;
    if (versions.size) this.problems.push({ subject: `Release ${namespace}/${name}`, reason, site });
    return Boolean(versions.add(content));
  }

  private add({ objects, releases, unread }: Discovered): void {
    this.inventory.add(objects);
    this.releases.push(...releases);
    this.problems.push(...unread);
    for (const object of objects) {
      const type = typeOf(object);
      const reason = whyUnread(object);
      if (reason) this.problems.push({ subject: labelOf(object).trim(), reason, site: object.trace([]) });
      if (type === TYPES.helmRelease) this.helmReleases.push(object);
      else if (!definesReleases(object) || !this.isNew(object)) continue;
      else if (type === TYPES.fluxInstance) this.add(found({ objects: syncObjects(this.context, object) }));
      else if (type === TYPES.resourceSet) this.add(readResourceSet(object));
      else if (type === TYPES.kustomization) this.waiting.push({ kustomization: object });
      else this.argo.push(object);
    }
  }

  /** A cycle ends at the object that was followed before. */
  private isNew(object: ClusterObject): boolean {
    const key = contentOf([object.destination || '', labelOf(object), specOf(object)]);
    return !this.followed.has(key) && Boolean(this.followed.add(key));
  }

  private readArgo(): Promise<Discovered>[] {
    // A generator of clusters needs their Secrets, which anything else may still lead to.
    const others = this.argo.filter((object) => !JSON.stringify(specOf(object).generators ?? '').includes('"clusters":'));
    const next = others.length || this.waiting.length ? others : this.argo;
    this.argo = this.argo.filter((object) => !next.includes(object));
    return next.map((object) =>
      typeOf(object) === TYPES.application
        ? readApplication(this.context, object)
        : readApplicationSet(this.context, object, this.inventory.all()),
    );
  }

  /** Applies those that have their source and variables. If none has, the rest is not in git, and they go on without it. */
  private async applyKustomizations(): Promise<Promise<Discovered>[]> {
    const { context, sources, inventory, waiting } = this;
    const build = (item: Waiting): Promise<Discovered> =>
      (item.built ??= buildKustomization(context, sources, item.kustomization));
    const lacking = ({ kustomization }: Waiting): string[] =>
      variableSources(kustomization).filter((label) => !inventory.find(label, kustomization));
    const buildable = waiting.filter(({ kustomization }) => !sources.isAwaited(sourceOf(kustomization), kustomization));
    const built = await Promise.all(buildable.map(build));
    const wanted = new Set(waiting.flatMap(lacking));
    const choices = [
      buildable.filter((item) => !lacking(item).length),
      buildable.filter((_, index) => built[index]?.objects.some((object) => wanted.has(labelOf(object)))),
      buildable.filter((_, index) => built[index]?.objects.some((object) => typeOf(object) === TYPES.kustomization)),
      buildable,
    ];
    const next = choices.find((items) => items.length) ?? waiting;
    this.waiting = waiting.filter((item) => !next.includes(item));
    return next.map(async (item) => applyKustomization(inventory, item.kustomization, await build(item)));
  }

  private giveUp(): void {
    const [object] = [...this.argo, ...this.waiting.map(({ kustomization }) => kustomization)];
    const reason = 'It leads to ever more objects.\nRemove the loop.';
    if (object) this.problems.push({ subject: labelOf(object), reason, site: object.trace([]) });
    this.argo = [];
    this.waiting = [];
  }
}
