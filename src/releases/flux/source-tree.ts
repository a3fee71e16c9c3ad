import path from 'node:path';
import { remember } from '../../base/collections.js';
import { InputError } from '../../base/errors.js';
import { asList, asText, type JsonMap } from '../../base/json.js';
import { textOf, type TextFile } from '../../base/text-file.js';
import { compareText, unique } from '../../base/text.js';
import { globOf, isAtOrBelow, relativeIn, resolveIn, stepsTo, type Checkout, type Tree } from '../tree.js';

const IGNORE_FILE = '.sourceignore';

/** The YAML that Flux leaves out of a source that has no patterns of its own. */
const DEFAULT_PATTERNS =
  '.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-*.yml .goreleaser.yml .sops.yaml .flux.yaml';

interface IgnorePattern {
  keeps: boolean;
  matches: (file: string) => boolean;
}

/** Lines as in a `.gitignore` of `folder`. Unlike git, Flux can keep a file whose folder is ignored. */
function patternsIn(text: string, folder: string): IgnorePattern[] {
  const lines = text.split(/[ \t]*\r?\n|\s+$/).filter((line) => line && !line.startsWith('#'));
  return lines.map((line) => {
    const pattern = line.replace(/^!|\/$/g, '');
    const glob = globOf(pattern.includes('/') ? pattern.replace(/^\//, '') : `**/${pattern}`);
    const matches = (file: string): boolean =>
      stepsTo(relativeIn(folder, file))
        .slice(0, line.endsWith('/') ? -1 : undefined)
        .some((step) => glob.match(step));
    return { keeps: line.startsWith('!'), matches };
  });
}

/** A folder of another source that a GitRepository includes. */
export interface Included {
  from: string;
  to: string;
  /** Throws if that source is not at hand. */
  tree: () => Tree;
}

/** What source-controller makes of a repository: without the files that are ignored, and with the folders that are included. */
export class SourceTree implements Tree {
  private readonly written = new Map<string, IgnorePattern[]>();
  private readonly last: IgnorePattern[];
  private readonly sparse: string[];

  constructor(
    private readonly checkout: Checkout,
    spec: JsonMap,
    private readonly included: Included[],
  ) {
    const ignore = asText(spec.ignore);
    this.sparse = asList(spec.sparseCheckout).map((folder) => resolveIn('.', asText(folder)));
    const hasOwn = ignore || this.patternsOf('.').length;
    this.last = patternsIn(hasOwn ? ignore : DEFAULT_PATTERNS.replaceAll(' ', '\n'), '.');
  }

  kindOf(inside: string): 'file' | 'folder' | undefined {
    if (this.included.some(({ to }) => to !== inside && isAtOrBelow(inside, to))) return 'folder';
    const [tree, there] = this.locate(inside);
    const kind = tree.kindOf(there);
    return kind === 'file' && tree === this.checkout && this.isIgnored(inside) ? undefined : kind;
  }

  list(folder: string): string[] {
    const [tree, there] = this.locate(folder);
    const own = tree.kindOf(there) === 'folder' ? tree.list(there) : [];
    const mounted = this.included
      .filter(({ to }) => to !== folder && isAtOrBelow(folder, to))
      .map(({ to }) => relativeIn(folder, to).replace(/\/.*/s, ''));
    return unique([...own, ...mounted])
      .filter((name) => this.kindOf(path.posix.join(folder, name)))
      .sort(compareText);
  }

  read(inside: string): TextFile {
    const [tree, there] = this.locate(inside);
    if (tree.kindOf(there) && !this.kindOf(inside))
      throw new InputError(
        `Flux leaves ${this.nameOf(inside)} out of its source.\nCorrect ${IGNORE_FILE}, or the source's ignore or sparseCheckout.`,
      );
    return tree.read(there);
  }

  nameOf(inside: string): string {
    const [tree, there] = this.locate(inside);
    return tree.nameOf(there);
  }

  originOf(inside: string): [Checkout, string] {
    const [tree, there] = this.locate(inside);
    return tree.originOf(there);
  }

  private locate(inside: string): [Tree, string] {
    const mount = this.included.findLast(({ to }) => isAtOrBelow(to, inside));
    if (!mount) return [this.checkout, inside];
    return [mount.tree(), path.posix.join(mount.from, relativeIn(mount.to, inside))];
  }

  private patternsOf(folder: string): IgnorePattern[] {
    const file = path.posix.join(folder, IGNORE_FILE);
    return remember(this.written, folder, () =>
      this.checkout.kindOf(file) ? patternsIn(textOf(this.checkout.read(file)), folder) : [],
    );
  }

  private isIgnored(file: string): boolean {
    if (this.sparse.length && !this.sparse.some((folder) => isAtOrBelow(folder, file))) return true;
    const patterns = [...['.', ...stepsTo(file).slice(0, -1)].flatMap((folder) => this.patternsOf(folder)), ...this.last];
    return patterns.findLast(({ matches }) => matches(file))?.keeps === false;
  }
}
