import path from 'node:path';
import { InputError } from '../../../base/errors.js';
import { asList, asMaps, asText, type JsonMap } from '../../../base/json.js';
import type { TextFile } from '../../../base/text-file.js';
import { compareText, unique } from '../../../base/text.js';
import { globOf, isGlob, pathsBelow, pathsMatching, resolveIn, type Tree } from '../tree.js';

/** An artifact of an ArtifactGenerator: files of the checkout under other paths. */
export class Artifact implements Tree {
  /** The files that make each path: the first is copied, and the others are merged into it. */
  private readonly files = new Map<string, string[]>();

  constructor(
    private readonly checkout: Tree,
    artifact: JsonMap,
  ) {
    for (const copy of asMaps(artifact.copy)) this.copy(copy);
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

  /** As `cp` would: a pattern's matches go below the target, and so does a folder itself. */
  private copy(copy: JsonMap): void {
    const { checkout } = this;
    const [from = '.', to = '.'] = [copy.from, copy.to].map((written) =>
      resolveIn('.', asText(written).replace(/^@[^/]*\/?/, '')),
    );
    const steps = from.split('/');
    const base = isGlob(from) ? steps.slice(0, steps.findIndex(isGlob)).join('/') : path.posix.dirname(from);
    const isFolder = checkout.kindOf(from) === 'folder';
    const sources = isGlob(from) ? pathsMatching(checkout, from) : isFolder ? pathsBelow(checkout, from) : [from];
    const files = sources.filter((file) => checkout.kindOf(file) === 'file');
    if (!files.length) throw new InputError(`The ArtifactGenerator copies ${asText(copy.from)}, which is not in this checkout.`);
    const excluded = asList(copy.exclude).map((pattern) => globOf(asText(pattern).replace(/^(?=[^/]*$)/, '**/')));
    const isRenamed = !isGlob(from) && !isFolder && !asText(copy.to).endsWith('/');
    for (const file of files) {
      const relative = path.posix.relative(`/${base}`, `/${file}`);
      if (excluded.some((glob) => glob.match(relative) || glob.match(file))) continue;
      const target = isRenamed ? to : path.posix.join(to, relative);
      this.files.set(target, [...(copy.strategy === 'Merge' ? (this.files.get(target) ?? []) : []), file]);
    }
  }
}
