import path from 'node:path';
import { getIn } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import type { YamlReader } from '../base/yaml.js';
import type { ReaderContext } from './context.js';
import { build, hasEdits, type Edits } from './kustomize/build.js';
import { kustomizationIn } from './kustomize/stage.js';
import { attempt, found, objectsIn, together, type ClusterObject, type Discovered } from './objects.js';
import { wholeFile } from './sites.js';
import { pathsBelow, type Tree } from './tree.js';

const KUSTOMIZATION_FILE = /^(?:kustomization\.ya?ml|Kustomization)$/;

/** A YAML file, or a folder with a kustomization. */
export interface FolderPart {
  inside: string;
  isBase: boolean;
}

/** Tells by its text whether a file is meant to hold resources. */
type FileFilter = (text: string) => boolean;

export const isChartFolder = (tree: Tree, folder: string): boolean =>
  tree.kindOf(path.posix.join(folder, 'Chart.yaml')) === 'file';

const hasKustomization = (tree: Tree, folder: string): boolean => tree.list(folder).some((name) => KUSTOMIZATION_FILE.test(name));

/** The resources of a plain file, or why it cannot be read. */
export function readFile(tree: Tree, file: string, reader: YamlReader, isWanted?: FileFilter): Promise<Discovered> {
  const name = tree.nameOf(file);
  return attempt(
    () => ({ subject: name, site: wholeFile({ name, data: Buffer.alloc(0), encoding: 'utf8' }) }),
    () => found({ objects: isWanted?.(textOf(tree.read(file))) === false ? [] : objectsIn(tree.read(file), reader) }),
  );
}

/** What Flux takes from a folder that has no kustomization. */
export function partsOf(tree: Tree, folder: string, isSeen = (_inside: string): boolean => true): FolderPart[] {
  const enters = (inner: string): boolean => isSeen(inner) && !hasKustomization(tree, inner) && !isChartFolder(tree, inner);
  return pathsBelow(tree, folder, enters).flatMap((inside) => {
    const isBase = tree.kindOf(inside) === 'folder';
    return isSeen(inside) && (isBase ? hasKustomization(tree, inside) : /\.ya?ml$/.test(inside)) ? [{ inside, isBase }] : [];
  });
}

/** What kustomize leaves out of its output. */
const isLocalConfig = ({ body }: ClusterObject): boolean =>
  String(getIn(body, ['metadata', 'annotations', 'config.kubernetes.io/local-config']) ?? false) !== 'false';

export async function readPart(
  context: ReaderContext,
  tree: Tree,
  { inside, isBase }: FolderPart,
  isWanted?: FileFilter,
): Promise<Discovered> {
  if (!isBase) {
    const read = await readFile(tree, inside, 'kustomize', isWanted);
    return { ...read, objects: read.objects.filter((object) => !isLocalConfig(object)) };
  }
  const name = tree.nameOf(path.posix.join(inside, tree.list(inside).find((file) => KUSTOMIZATION_FILE.test(file)) ?? ''));
  return attempt(
    () => ({ subject: tree.nameOf(inside), site: wholeFile({ name, data: Buffer.alloc(0), encoding: 'utf8' }) }),
    () => {
      const layer = kustomizationIn(tree, inside);
      // A component is only a part of the kustomizations that name it.
      return layer && layer.body.kind !== 'Component' ? build(context, tree, layer) : found();
    },
  );
}

/** A folder as Flux reads it: its kustomization, or else its parts. One that cannot be read does not stop the others. */
export async function readFolder(context: ReaderContext, tree: Tree, folder: string, edits?: Edits): Promise<Discovered> {
  const own = kustomizationIn(tree, folder);
  if (own) return build(context, tree, own, edits);
  const parts = partsOf(tree, folder);
  if (!edits || !hasEdits(edits)) return together(await Promise.all(parts.map((part) => readPart(context, tree, part))));
  const resources = parts
    .filter(({ inside, isBase }) => isBase || objectsIn(tree.read(inside)).length)
    .map(({ inside }) => `/${inside}`);
  return build(context, tree, { folder, body: { resources }, trace: () => edits.trace([]) }, edits);
}
