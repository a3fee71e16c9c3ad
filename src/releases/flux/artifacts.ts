import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMaps, asText, type JsonMap } from '../../base/json.js';
import type { TextFile } from '../../base/text-file.js';
import { compareText, unique } from '../../base/text.js';
import { specOf, type ClusterObject } from '../objects.js';
import { globOf, isGlob, pathsBelow, pathsMatching, resolveIn, type Checkout, type Tree } from '../tree.js';

/** An artifact of an ArtifactGenerator: files of the checkout under other paths. */
export class Artifact implements Tree {
  /** The files that make each path: the first is copied, and the others are merged into it. */
  private readonly files = new Map<string, string[]>();

  constructor(
    private readonly checkout: Checkout,
    artifact: JsonMap,
    generator: ClusterObject,
  ) {
    for (const copy of asMaps(artifact.copy)) this.copy(copy, generator);
  }

  kindOf(inside: string): 'file' | 'folder' | undefined {
    return this.files.has(inside) ? 'file' : this.list(inside).length ? 'folder' : undefined;
  }

  list(folder: string): string[] {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const below = [...this.files.keys()].filter((file) => file.startsWith(prefix));
    return unique(below.map((file) => file.slice(prefix.length).replace(/\/.*/s, ''))).sort(compareText);
  }

  read(inside: string): TextFile {
    const [first] = this.partsOf(inside);
    if (!first) throw new InputError(`The ArtifactGenerator copies no file to ${inside}. Add it to the artifact.`);
    return first;
  }

  partsOf(inside: string): TextFile[] {
    return (this.files.get(inside) ?? []).map((file) => this.checkout.read(file));
  }

  nameOf(inside: string): string {
    const [source] = this.files.get(inside) ?? [];
    return source ? this.checkout.nameOf(source) : path.posix.join('@artifact', inside);
  }

  /** What `folder/**` matches goes below the target, and so does a named file or folder. Other patterns keep their whole path. */
  private copy(copy: JsonMap, generator: ClusterObject): void {
    const { checkout } = this;
    const [written = '.', to = '.'] = [copy.from, copy.to].map((text) => resolveIn('.', asText(text).replace(/^@[^/]*\/?/, '')));
    const fixed = written.replace(/(?:^|\/)[^/]*[*?[{].*/, '') || '.';
    const { kind } =
      asMaps(specOf(generator).sources).find(({ alias }) => asText(copy.from).startsWith(`@${asText(alias)}/`)) ?? {};
    const root = sourceRoot(checkout, asText(kind), fixed, generator);
    const from = path.posix.join(root, written);
    const isFolder = (inside: string): boolean => checkout.kindOf(inside) === 'folder';
    const matches = isGlob(from) ? pathsMatching(checkout, from) : [from];
    const files = unique(matches.flatMap((match) => (isFolder(match) ? pathsBelow(checkout, match) : [match]))).filter(
      (file) => checkout.kindOf(file) === 'file',
    );
    if (!files.length && copy.optional !== true)
      throw new InputError(`The ArtifactGenerator copies ${asText(copy.from)}, which is not in this checkout.`);

    const base = !isGlob(from) ? path.posix.dirname(from) : written === `${fixed}/**` ? path.posix.join(root, fixed) : root;
    const below = (folder: string, file: string): string => path.posix.relative(`/${folder}`, `/${file}`);
    const excluded = asList(copy.exclude).map((pattern) => globOf(asText(pattern).replace(/^(?=[^/]*$)/, '**/')));
    const isRenamed = !isGlob(from) && !isFolder(from) && !asText(copy.to).endsWith('/') && this.kindOf(to) !== 'folder';
    for (const file of files) {
      if (excluded.some((glob) => [root, path.posix.join(root, fixed)].some((folder) => glob.match(below(folder, file)))))
        continue;
      const target = isRenamed ? to : path.posix.join(to, below(base, file));
      this.files.set(target, [...(copy.strategy === 'Merge' ? (this.files.get(target) ?? []) : []), file]);
    }
  }
}

/**
 * The folder of the checkout from which a source has the path `inside`. An OCI artifact or a bucket is often made from
 * one folder, which is then among those around the object that uses it.
 */
export function sourceRoot(checkout: Checkout, kind: string, inside: string, asker: ClusterObject): string {
  if (!['OCIRepository', 'Bucket'].includes(kind) || checkout.kindOf(inside)) return '.';
  const steps = checkout.inside(asker.trace([]).file.disk ?? checkout.root).split('/');
  const around = steps.map((_, count) => path.posix.join(...steps.slice(0, count)));
  return around.find((folder) => !folder.startsWith('..') && checkout.kindOf(path.posix.join(folder, inside))) ?? '.';
}
