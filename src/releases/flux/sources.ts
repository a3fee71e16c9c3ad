import path from 'node:path';
import { groupBy, lazy, remember, uniqueBy } from '../../base/collections.js';
import { InputError } from '../../base/errors.js';
import { asMap, asMaps, asText, getIn, type JsonMap } from '../../base/json.js';
import { withoutUrlLogins } from '../../base/secret-syntax.js';
import { textOf } from '../../base/text-file.js';
import { treeToApply, type ReaderContext } from '../context.js';
import type { Inventory } from '../inventory.js';
import { kindOf, nameOf, namespaceOf, objectsIn, specOf, typeOf, type ClusterObject } from '../objects.js';
import { messageOf } from '../release.js';
import type { GitSource } from '../repositories.js';
import { pathsBelow, resolveIn, type Checkout, type Tree } from '../tree.js';
import { artifactOf, type SourceFolder } from './artifacts.js';
import { SourceTree, type Included } from './source-tree.js';

/** The source that Flux itself is installed from. */
export const BOOTSTRAP = 'flux-system';

const MAX_INCLUDE_DEPTH = 4;

export interface SourceRef {
  kind: string;
  namespace: string;
  name: string;
}

export function sourceRefOf(written: JsonMap, asker: ClusterObject): SourceRef {
  return { kind: asText(written.kind), namespace: asText(written.namespace) || namespaceOf(asker), name: asText(written.name) };
}

const labelOfRef = ({ kind, namespace, name }: SourceRef): string => `${kind} ${namespace}/${name}`;

function gitSourceOf({ url, ref }: JsonMap): GitSource {
  const { commit, name, semver, tag, branch } = asMap(ref);
  const pinned = asText(commit || name || semver || tag);
  return { url: asText(url), revision: pinned || asText(branch), isBranch: !pinned || pinned.startsWith('refs/heads/') };
}

/** Finds the sources that Flux's objects refer to. */
export class Sources {
  private readonly artifacts = new Map<JsonMap, Promise<Tree>>();

  constructor(
    private readonly context: ReaderContext,
    private readonly inventory: Inventory,
  ) {}

  /** The sources anywhere in the checkout, for a run that starts below the place where they are applied. */
  private readonly elsewhere = lazy(() => {
    const { checkout } = this.context;
    const files = pathsBelow(checkout, '.', (folder) => !/^(?:\..*|node_modules|templates)$/.test(path.posix.basename(folder)));
    const sources = files.flatMap((file) => {
      try {
        const isCandidate = /\.ya?ml$/.test(file) && /^kind: *(?:Helm|OCI|Git)Repository/m.test(textOf(checkout.read(file)));
        return isCandidate ? objectsIn(checkout.read(file)) : [];
      } catch (error) {
        // A file that nothing leads to is not this cluster's.
        if (error instanceof InputError) return [];
        throw error;
      }
    });
    return groupBy(sources, (source) => `${kindOf(source)} ${nameOf(source)}`);
  });

  find(reference: SourceRef, asker: ClusterObject): ClusterObject | undefined {
    const applied = this.inventory.find(labelOfRef(reference), asker);
    // Each cluster has a bootstrap of its own.
    if (applied || reference.name === BOOTSTRAP) return applied;
    const namesakes = this.elsewhere().get(`${reference.kind} ${reference.name}`) ?? [];
    const distinct = uniqueBy(namesakes, (source) => JSON.stringify([specOf(source).url, specOf(source).ref]));
    return distinct.length === 1 ? distinct[0] : undefined;
  }

  /** Whether `folderOf` would know more from an object that has not been read yet. */
  isAwaited(reference: SourceRef, asker: ClusterObject): boolean {
    if (reference.kind === 'ExternalArtifact') return !this.generated(reference, asker);
    return reference.name !== BOOTSTRAP && !this.inventory.find(labelOfRef(reference), asker);
  }

  /** The files of a source that should have the path `inside`. */
  async folderOf(reference: SourceRef, inside: string, asker: ClusterObject, depth = 0): Promise<SourceFolder> {
    if (depth > MAX_INCLUDE_DEPTH) throw new InputError(`${labelOfRef(reference)} is made of itself.\nRemove the loop.`);
    if (reference.kind === 'ExternalArtifact') return { tree: await this.artifact(reference, asker, depth), root: '.' };
    const source = this.find(reference, asker);
    if (reference.kind !== 'GitRepository') return this.pushedFolder(reference, source, inside, asker);
    if (!source && reference.name !== BOOTSTRAP && (inside === '.' || !this.context.checkout.kindOf(inside)))
      throw new InputError(notRead(reference));
    const bootstrap = this.inventory.find(`GitRepository ${BOOTSTRAP}/${BOOTSTRAP}`);
    this.context.repositories.declareOwn(asText(bootstrap && specOf(bootstrap).url));
    const spec = source ? specOf(source) : {};
    const checkout = await treeToApply(this.context, gitSourceOf(spec), inside, asker);
    const included = asMaps(spec.include).map((entry) => this.included(entry, source ?? asker, depth));
    return { tree: new SourceTree(checkout, spec, await Promise.all(included)), root: '.' };
  }

  private async included(entry: JsonMap, source: ClusterObject, depth: number): Promise<Included> {
    const name = asText(getIn(entry, ['repository', 'name']));
    const [from, to] = [resolveIn('.', asText(entry.fromPath)), resolveIn('.', asText(entry.toPath) || name)];
    try {
      const { tree } = await this.folderOf(sourceRefOf({ kind: 'GitRepository', name }, source), from, source, depth + 1);
      return { from, to, tree: () => tree };
    } catch (error) {
      const reason = messageOf(error);
      const fail = (): Tree => {
        throw new InputError(reason);
      };
      return { from, to, tree: fail };
    }
  }

  /**
   * An OCI artifact or a bucket that follows a moving tag is taken to be pushed from this checkout, if its path is here.
   * It is often made from one folder, which is then among those around the object that uses it.
   */
  private pushedFolder(
    reference: SourceRef,
    source: ClusterObject | undefined,
    inside: string,
    asker: ClusterObject,
  ): SourceFolder {
    const checkout: Checkout = this.context.checkout;
    const { url, ref } = source ? specOf(source) : ({} as JsonMap);
    const { digest, semver, tag } = asMap(ref);
    const isPinned = Boolean(digest || semver) || /\d/.test(asText(tag));
    const steps = checkout.inside(asker.trace([]).file.disk ?? checkout.root).split('/');
    const around = steps.map((_, count) => path.posix.join(...steps.slice(0, count)));
    const root = around.find((folder) => !folder.startsWith('..') && checkout.kindOf(path.posix.join(folder, inside)));
    const isEntry = root !== undefined && this.context.entries.includes(path.posix.join(root, inside));
    const isOwn = (!isPinned || isEntry) && (inside !== '.' || reference.name === BOOTSTRAP);
    if (root !== undefined && isOwn) return { tree: checkout, root };
    const named = `${labelOfRef(reference)}${url ? ` (${withoutUrlLogins(asText(url))})` : ''}`;
    throw new InputError(`It needs ${inside === '.' ? 'the root' : inside} of ${named}, and such artifacts are not fetched.`);
  }

  private artifact(reference: SourceRef, asker: ClusterObject, depth: number): Promise<Tree> {
    const { artifact, generator } = this.generated(reference, asker) ?? {};
    if (!artifact || !generator) throw new InputError(notRead(reference));
    const folderOf = (alias: string, inside: string): Promise<SourceFolder> => {
      const written = asMaps(specOf(generator).sources).find((source) => source.alias === alias);
      const source = sourceRefOf(written ?? { kind: 'GitRepository', name: BOOTSTRAP }, generator);
      if (source.kind === 'ExternalArtifact') throw new InputError('An artifact that is made of another one is not read.');
      return this.folderOf(source, inside, generator, depth + 1);
    };
    return remember(this.artifacts, artifact, () => artifactOf(artifact, folderOf));
  }

  /** Of several, the one that is written nearest to `asker`. */
  private generated(
    { namespace, name }: SourceRef,
    asker: ClusterObject,
  ): { artifact: JsonMap; generator: ClusterObject } | undefined {
    const all = this.inventory
      .all()
      .filter((object) => typeOf(object) === 'ArtifactGenerator.source.extensions.fluxcd.io' && namespaceOf(object) === namespace)
      .flatMap((generator) => asMaps(specOf(generator).artifacts).map((artifact) => ({ artifact, generator })))
      .filter(({ artifact }) => artifact.name === name);
    const folderOf = (object: ClusterObject): string => path.posix.dirname(object.trace([]).file.name);
    return all.find(({ generator }) => folderOf(generator) === folderOf(asker)) ?? all[0];
  }
}

export const notRead = (reference: SourceRef): string =>
  `Its source, ${labelOfRef(reference)}, is not in what was read.\nAdd another --releases for the folder or file that has the source.`;
