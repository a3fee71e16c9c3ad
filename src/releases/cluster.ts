import { remember, uniqueBy } from '../base/collections.js';
import { readApplicationSet } from './argo/application-set.js';
import { readApplication } from './argo/application.js';
import type { Context } from './context.js';
import { helmRelease } from './flux/helm-release.js';
import { applyKustomization, buildKustomization, folderOf, sourceOf, syncKustomization } from './flux/kustomization.js';
import { variableSources } from './flux/post-build.js';
import { readResourceSet } from './flux/resource-set.js';
import { Sources } from './flux/sources.js';
import { Inventory } from './inventory.js';
import { mergedValues } from './layers.js';
import { found, labelOf, specOf, typeOf, type ClusterObject, type Found } from './objects.js';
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
const UNFOLLOWED = new Set(['HelmChart.helm.cattle.io', 'HelmRelease.helm.fluxcd.io']);

/** Objects that make others with new names, such as a Kustomization that adds to its own variable, would never end. */
const MAX_FOLLOWED = 5000;
const MAX_ROUNDS = 100;

/** Whether an object stands for releases, or for more objects. */
export const definesReleases = (object: Pick<ClusterObject, 'body'>): boolean => Object.values(TYPES).includes(typeOf(object));

interface Waiting {
  kustomization: ClusterObject;
  built?: Promise<Found>;
}

/** Follows the objects of a cluster to all that they lead to. */
export class Cluster {
  private readonly inventory = new Inventory();
  private readonly sources: Sources;
  private readonly followed = new Set<string>();
  private readonly releases: Release[] = [];
  private readonly problems: Unread[] = [];
  private readonly helmReleases: ClusterObject[] = [];
  private readonly given = new Map<string, Set<string>>();
  private argo: ClusterObject[] = [];
  private waiting: Waiting[] = [];

  constructor(private readonly context: Context) {
    this.sources = new Sources(context, this.inventory);
  }

  get unread(): Unread[] {
    return uniqueBy(this.problems, ({ subject, reason }) => `${subject}\n${reason}`);
  }

  /** The plain resources: not those that define releases, nor the ConfigMaps and Secrets that hold their values. */
  get manifests(): ClusterObject[] {
    const plain = this.inventory
      .all()
      .filter((object) => !object.isRendered && !definesReleases(object) && !this.inventory.consumed.has(object));
    return uniqueBy(plain.reverse(), (object) => `${object.cluster ?? ''} ${typeOf(object)} ${labelOf(object)}`).reverse();
  }

  /** Follows `start`, and gives the releases that no earlier call gave. */
  async follow(start: Found): Promise<Release[]> {
    this.add(start);
    for (let round = 0; this.argo.length || this.waiting.length; round++) {
      if (round === MAX_ROUNDS || this.followed.size > MAX_FOLLOWED) this.giveUp();
      else for (const result of await Promise.all([...this.readArgo(), ...(await this.applyKustomizations())])) this.add(result);
    }
    const ofFlux = this.helmReleases.splice(0).map((object) => helmRelease(this.sources, this.inventory, object));
    return [...this.releases.splice(0), ...ofFlux].filter((release) => this.isNewRelease(release));
  }

  /** Two ways may lead to one release. Two releases of one name are two clusters' versions of it, and both are checked. */
  private isNewRelease({ cluster, namespace, name, chart, layers, postRenderers, site }: Release): boolean {
    const versions = remember(this.given, JSON.stringify([cluster, namespace, name, chart.name]), () => new Set<string>());
    const content = JSON.stringify([chart, mergedValues(layers), postRenderers], sortedKeys);
    if (versions.has(content)) return false;
    const reason = 'It is defined twice, in different ways. If the path holds several clusters, check each in a run of its own.';
    if (versions.size) this.problems.push({ subject: `Release ${namespace}/${name}`, reason, site });
    return Boolean(versions.add(content));
  }

  private add({ objects, releases, unread }: Found): void {
    this.inventory.add(objects);
    this.releases.push(...releases);
    this.problems.push(...unread);
    for (const object of objects) {
      const type = typeOf(object);
      if (UNFOLLOWED.has(type))
        this.problems.push({
          subject: labelOf(object),
          reason: `The releases of a ${type} are not read.`,
          site: object.trace([]),
        });
      if (type.endsWith('.helm.toolkit.fluxcd.io') && type !== TYPES.helmRelease)
        this.problems.push({
          subject: labelOf(object),
          reason: 'Flux has no such kind. Write HelmRelease.',
          site: object.trace([]),
        });
      if (type === TYPES.helmRelease) this.helmReleases.push(object);
      else if (!definesReleases(object) || !this.isNew(object)) continue;
      else if (type === TYPES.fluxInstance) this.add(found({ objects: syncKustomization(this.context, object) }));
      else if (type === TYPES.resourceSet) this.add(readResourceSet(object));
      else if (type === TYPES.kustomization) this.waiting.push({ kustomization: object });
      else this.argo.push(object);
    }
  }

  /** A cycle ends at the object that was followed before. */
  private isNew(object: ClusterObject): boolean {
    const key = `${labelOf(object)} ${JSON.stringify(specOf(object), sortedKeys)}`;
    return !this.followed.has(key) && Boolean(this.followed.add(key));
  }

  private readArgo(): Promise<Found>[] {
    return this.argo
      .splice(0)
      .map((object) =>
        typeOf(object) === TYPES.application
          ? readApplication(this.context, object)
          : readApplicationSet(this.context, object, this.inventory.all()),
      );
  }

  /** Applies those that have their source and variables. If none has, the rest is not in git, and they go on without it. */
  private async applyKustomizations(): Promise<Promise<Found>[]> {
    const { context, sources, inventory, waiting } = this;
    const build = (item: Waiting): Promise<Found> => (item.built ??= buildKustomization(context, sources, item.kustomization));
    const lacking = ({ kustomization }: Waiting): string[] =>
      variableSources(kustomization).filter((label) => !inventory.find(label));
    const buildable = waiting.filter(({ kustomization }) => !sources.isAwaited(sourceOf(kustomization), folderOf(kustomization)));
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
    const reason = 'It leads to ever more objects. Remove the loop.';
    if (object) this.problems.push({ subject: labelOf(object), reason, site: object.trace([]) });
    this.argo = [];
    this.waiting = [];
  }
}

/** Kustomize sorts keys, which makes no other object. */
function sortedKeys(_key: string, value: unknown): unknown {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
