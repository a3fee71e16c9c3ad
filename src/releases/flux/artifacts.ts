import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMaps, asText, type JsonMap } from '../../base/json.js';
import type { TextFile } from '../../base/text-file.js';
import { compareText, unique } from '../../base/text.js';
import {
  fixedPartOf,
  globOf,
  isGlob,
  pathsBelow,
  pathsMatching,
  relativeIn,
  resolveIn,
  type Checkout,
  type Tree,
} from '../tree.js';

/** The folder of a tree at which a source's paths start. */
export interface SourceFolder {
  tree: Tree;
  root: string;
}

/** An artifact of an ArtifactGenerator: files of its sources under other paths. */
export class Artifact implements Tree {
  /** The files that make each path: the first is copied, and the others are merged into it. */
  private readonly files = new Map<string, [Checkout, string][]>();

  kindOf(inside: string): 'file' | 'folder' | undefined {
    return this.files.has(inside) ? 'file' : this.list(inside).length ? 'folder' : undefined;
  }

  list(folder: string): string[] {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const below = [...this.files.keys()].filter((file) => file.startsWith(prefix));
    return unique(below.map((file) => file.slice(prefix.length).replace(/\/.*/s, ''))).sort(compareText);
  }

  originOf(inside: string): [Checkout, string] {
    const [first] = this.files.get(inside) ?? [];
    if (!first) throw new InputError(`The ArtifactGenerator copies no file to ${inside}.\nAdd it to the artifact.`);
    return first;
  }

  read(inside: string): TextFile {
    if (this.partsOf(inside).length > 1)
      throw new InputError(
        `The ArtifactGenerator merges files into ${inside}, which is followed only for a chart's values.yaml.`,
      );
    const [checkout, file] = this.originOf(inside);
    return checkout.read(file);
  }

  partsOf(inside: string): TextFile[] {
    return (this.files.get(inside) ?? []).map(([checkout, file]) => checkout.read(file));
  }

  nameOf(inside: string): string {
    const [checkout, file = ''] = this.files.get(inside)?.[0] ?? [];
    return checkout ? checkout.nameOf(file) : path.posix.join('@artifact', inside);
  }

  /** What `folder/**` matches goes below the target, and so does a named file or folder. Other patterns keep their whole path. */
  copy(copy: JsonMap, { tree, root }: SourceFolder): void {
    const [written, to] = [pathOf(copy.from), pathOf(copy.to)];
    const fixed = fixedPartOf(written);
    const from = path.posix.join(root, written);
    const isFolder = (inside: string): boolean => tree.kindOf(inside) === 'folder';
    const matches = isGlob(from) ? pathsMatching(tree, from) : [from];
    const files = unique(matches.flatMap((match) => (isFolder(match) ? pathsBelow(tree, match) : [match]))).filter(
      (file) => tree.kindOf(file) === 'file',
    );
    if (!files.length && copy.optional !== true)
      throw new InputError(`The ArtifactGenerator copies ${asText(copy.from)}, which does not exist.\nCorrect the path.`);
    if (copy.strategy === 'Extract')
      throw new InputError(`The ArtifactGenerator extracts ${asText(copy.from)}, which is not read.`);

    const base = !isGlob(from) ? path.posix.dirname(from) : written === `${fixed}/**` ? path.posix.join(root, fixed) : root;
    const excluded = asList(copy.exclude).map((pattern) => globOf(asText(pattern).replace(/^(?=[^/]*$)/, '**/')));
    const isRenamed = !isGlob(from) && !isFolder(from) && !asText(copy.to).endsWith('/') && this.kindOf(to) !== 'folder';
    for (const file of files) {
      if (excluded.some((glob) => [root, path.posix.join(root, fixed)].some((folder) => glob.match(relativeIn(folder, file)))))
        continue;
      const target = isRenamed ? to : path.posix.join(to, relativeIn(base, file));
      this.files.set(target, [...(copy.strategy === 'Merge' ? (this.files.get(target) ?? []) : []), tree.originOf(file)]);
    }
  }
}

/** Of `@alias/path`. */
const pathOf = (written: unknown): string => resolveIn('.', asText(written).replace(/^@[^/]*\/?/, ''));

export async function artifactOf(
  written: JsonMap,
  folderOf: (alias: string, inside: string) => Promise<SourceFolder>,
): Promise<Artifact> {
  const artifact = new Artifact();
  for (const copy of asMaps(written.copy)) {
    const [, alias = ''] = /^@([^/]*)/.exec(asText(copy.from)) ?? [];
    artifact.copy(copy, await folderOf(alias, fixedPartOf(pathOf(copy.from))));
  }
  return artifact;
}
