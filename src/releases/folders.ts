import path from 'node:path';
import type { Context } from './context.js';
import { build, hasEdits, type Edits } from './kustomize/build.js';
import { kustomizationIn } from './kustomize/stage.js';
import { attempt, found, objectsIn, together, type Found } from './objects.js';
import { wholeFile } from './sites.js';
import { pathsBelow, type Tree } from './tree.js';

const KUSTOMIZATION_FILE = /^(?:kustomization\.ya?ml|Kustomization)$/;

export const isChartFolder = (tree: Tree, folder: string): boolean =>
  tree.kindOf(path.posix.join(folder, 'Chart.yaml')) === 'file';

const hasKustomization = (tree: Tree, folder: string): boolean => tree.list(folder).some((name) => KUSTOMIZATION_FILE.test(name));

/** The resources of plain files. One that cannot be read does not stop the others. */
export async function readFiles(tree: Tree, files: string[]): Promise<Found> {
  const read = (file: string): Promise<Found> =>
    attempt(
      () => ({
        subject: tree.nameOf(file),
        site: wholeFile({ name: tree.nameOf(file), data: Buffer.alloc(0), encoding: 'utf8' }),
      }),
      () => found({ objects: objectsIn(tree.read(file)) }),
    );
  return together(await Promise.all(files.map(read)));
}

/** A folder as Flux reads it: its kustomization, or else its YAML files and the kustomizations below it. */
export async function readFolder(context: Context, tree: Tree, folder: string, edits?: Edits): Promise<Found> {
  const own = kustomizationIn(tree, folder);
  if (own) return build(context, tree, own, edits);
  const isHidden = (inside: string): boolean => path.posix.basename(inside).startsWith('.');
  const enters = (inner: string): boolean => !isHidden(inner) && !hasKustomization(tree, inner) && !isChartFolder(tree, inner);
  const paths = pathsBelow(tree, folder, enters).filter((inside) => !isHidden(inside));
  const files = paths.filter((inside) => /\.ya?ml$/.test(inside) && tree.kindOf(inside) === 'file');
  const bases = paths.filter((inside) => tree.kindOf(inside) === 'folder' && hasKustomization(tree, inside));
  if (edits && hasEdits(edits)) {
    const manifests = files.filter((file) => objectsIn(tree.read(file)).length);
    const resources = [...manifests, ...bases].map((inside) => `/${inside}`);
    return build(context, tree, { folder, body: { resources }, trace: () => edits.trace([]) }, edits);
  }
  const readBase = (base: string): Promise<Found> =>
    attempt(
      () => ({ subject: tree.nameOf(base) }),
      () => {
        const layer = kustomizationIn(tree, base);
        // A component is only a part of the kustomizations that name it.
        return layer && layer.body.kind !== 'Component' ? build(context, tree, layer) : found();
      },
    );
  return together(await Promise.all([readFiles(tree, files), ...bases.map(readBase)]));
}
