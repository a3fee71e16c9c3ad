import path from 'node:path';
import { groupBy, lazy, remember, uniqueBy } from '../../base/collections.js';
import { InputError } from '../../base/errors.js';
import { asMaps, asText, type JsonMap } from '../../base/json.js';
import { withoutLogin, type Context } from '../context.js';
import type { Inventory } from '../inventory.js';
import { kindOf, nameOf, namespaceOf, objectsIn, specOf, typeOf, type ClusterObject } from '../objects.js';
import { pathsBelow, type Tree } from '../tree.js';
import { Artifact } from './artifacts.js';

export interface SourceRef {
  kind: string;
  namespace: string;
  name: string;
}

export function sourceRefOf(written: JsonMap, asker: ClusterObject): SourceRef {
  return { kind: asText(written.kind), namespace: asText(written.namespace) || namespaceOf(asker), name: asText(written.name) };
}

export const labelOfRef = ({ kind, namespace, name }: SourceRef): string => `${kind} ${namespace}/${name}`;

/** Finds the sources that Flux's objects refer to. */
export class Sources {
  private readonly artifacts = new Map<JsonMap, Artifact>();

  constructor(
    private readonly context: Context,
    private readonly inventory: Inventory,
  ) {}

  /** The chart sources anywhere in the checkout, for a run that starts below the place where they are applied. */
  private readonly elsewhere = lazy(() => {
    const { checkout } = this.context;
    const files = pathsBelow(checkout, '.', (folder) => !/^(?:\..*|node_modules|templates)$/.test(path.posix.basename(folder)));
    const sources = files.flatMap((file) => {
      try {
        const isCandidate = /\.ya?ml$/.test(file) && /^kind: *(?:Helm|OCI)Repository/m.test(checkout.read(file).data.toString());
        return isCandidate ? objectsIn(checkout.read(file)) : [];
      } catch (error) {
        // A file that nothing leads to is not this cluster's.
        if (error instanceof InputError) return [];
        throw error;
      }
    });
    return groupBy(sources, (source) => `${kindOf(source)} ${nameOf(source)}`);
  });

  chartSource(reference: SourceRef, asker: ClusterObject): ClusterObject | undefined {
    const applied = this.inventory.find(labelOfRef(reference), asker);
    if (applied) return applied;
    const namesakes = this.elsewhere().get(`${reference.kind} ${reference.name}`) ?? [];
    const distinct = uniqueBy(namesakes, (source) => JSON.stringify([specOf(source).url, specOf(source).ref]));
    return distinct.length === 1 ? distinct[0] : undefined;
  }

  /** Whether `treeOf` needs an object that has not been read yet. */
  isAwaited(reference: SourceRef, inside: string): boolean {
    if (reference.kind === 'ExternalArtifact') return !this.generated(reference);
    return inside === '.' && reference.name !== 'flux-system' && !this.inventory.find(labelOfRef(reference));
  }

  /** The files of a source that has the path `inside`. */
  treeOf(reference: SourceRef, inside: string, asker: ClusterObject): Tree {
    const { checkout, own } = this.context;
    const label = labelOfRef(reference);
    if (reference.kind === 'ExternalArtifact') {
      const { artifact, generator } = this.generated(reference) ?? {};
      if (!artifact || !generator) throw new InputError(`No ArtifactGenerator that was read makes ${label}.`);
      const tree = remember(this.artifacts, artifact, () => new Artifact(checkout, artifact, generator));
      if (!tree.kindOf(inside)) throw new InputError(`${label} has no ${inside}. Correct the path, or the ArtifactGenerator.`);
      return tree;
    }
    const urlOf = (source: ClusterObject | undefined): string => (source ? asText(specOf(source).url) : '');
    own.add(urlOf(this.inventory.find('GitRepository flux-system/flux-system')));
    const url = urlOf(this.inventory.find(label));
    const isOwn = (): boolean =>
      reference.kind === 'GitRepository' ? own.covers(url, inside, asker) : inside !== '.' || reference.name === 'flux-system';
    if (checkout.kindOf(inside) && isOwn()) return checkout;
    throw new InputError(
      `${inside === '.' ? 'The root' : `The path ${inside}`} of ${label}${url && ` (${withoutLogin(url)})`} is not in this checkout, and other repositories are not fetched.`,
    );
  }

  private generated({ namespace, name }: SourceRef): { artifact: JsonMap; generator: ClusterObject } | undefined {
    return this.inventory
      .all()
      .filter((object) => typeOf(object) === 'ArtifactGenerator.source.extensions.fluxcd.io' && namespaceOf(object) === namespace)
      .flatMap((generator) => asMaps(specOf(generator).artifacts).map((artifact) => ({ artifact, generator })))
      .find(({ artifact }) => artifact.name === name);
  }
}
