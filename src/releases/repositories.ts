import path from 'node:path';
import { lazy, remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { absolute, isInside, kindOf, namesIn, readUserText } from '../base/paths.js';
import { withoutUrlLogins } from '../base/secret-syntax.js';
import { shellWords } from '../base/text.js';
import { newest } from '../base/versions.js';
import { meetsRange } from '../chart/versions.js';
import { gitIn, writeRevision } from '../tools/git-revision.js';
import type { Scratch } from '../tools/scratch.js';
import type { ClusterObject } from './objects.js';
import { Checkout, Snapshot } from './tree.js';

/** A git repository at a revision, as a tool names it. */
export interface GitSource {
  /** Empty where it can only be this checkout. */
  url: string;
  /** A branch, a tag, a commit, or a range of versions. Empty for a branch. */
  revision: string;
  /** The tool says that the revision is no branch. */
  isPinned?: boolean;
  /** What the tags of a range have before their version. */
  tagPrefix?: string;
}

/** The owner and the name, which the SSH and HTTPS addresses of a repository share, and those of its mirrors. */
const identityOf = (url: string): string =>
  withoutUrlLogins(url)
    .toLowerCase()
    .replace(/(?:\.git)?\/*(?:\?.*)?$/, '')
    .split(/[:/]+/)
    .filter((step) => step !== '_git')
    .slice(-2)
    .join('/');

const linesOf = async (root: string, ...args: string[]): Promise<string[]> => {
  const result = kindOf(path.join(root, '.git')) ? await gitIn(root, args) : undefined;
  return result?.ok ? result.stdout.split('\n').filter(Boolean) : [];
};

/** A repository on this machine. Its working tree stands for every branch, since that is what a change will make of it. */
class Clone {
  private readonly snapshots = new Map<string, Promise<Checkout>>();
  private readonly refs = lazy(() => linesOf(this.checkout.root, 'for-each-ref', '--format=%(refname)'));

  readonly identities = lazy(async (): Promise<string[]> => {
    const config = path.join(this.checkout.root, '.git', 'config');
    // A linked worktree or a submodule keeps its settings elsewhere.
    const text = kindOf(config)
      ? readUserText(config, 'file')
      : (await linesOf(this.checkout.root, 'config', '--list')).join('\n');
    return [...text.matchAll(/^(?:\s*|remote\..*\.)url\s*=\s*(\S+)/gm)].map(([, url = '']) => identityOf(url));
  });

  constructor(
    readonly checkout: Checkout,
    private readonly scratch: Scratch,
  ) {}

  at(source: GitSource): Promise<Checkout> {
    return remember(this.snapshots, JSON.stringify({ ...source, url: '' }), () => this.read(source));
  }

  private async read({ revision, isPinned, tagPrefix = '' }: GitSource): Promise<Checkout> {
    if (/^(?:HEAD$|refs\/heads\/|$)/.test(revision)) return this.checkout;
    const { root } = this.checkout;
    const refs = await this.refs();
    if (!isPinned && refs.some((ref) => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '') === revision)) return this.checkout;
    const tags = refs.flatMap((ref) => /^refs\/tags\/(.*)/.exec(ref)?.[1] ?? []);
    const versions = tags
      .filter((tag) => tag.startsWith(tagPrefix))
      .map((tag) => ({ tag, version: tag.slice(tagPrefix.length) }));
    const isRange = /[*^~<>=|]|\.x\b/i.test(revision);
    const name = isRange ? newest(versions.filter(({ version }) => meetsRange(revision, version)))?.tag : revision;
    const [commit] = name ? await linesOf(root, 'rev-parse', '--verify', '--end-of-options', `${name}^{commit}`) : [];
    if (name && commit) return new Snapshot(await writeRevision(this.scratch, root, commit), name, this.checkout);
    // A shallow clone knows few branches, and a tag or a commit has a digit.
    if (!isPinned && !isRange && !/\d/.test(revision)) return this.checkout;
    const where = this.checkout.nameOf('.');
    const fetch = shellWords([
      'git',
      ...(where === '.' ? [] : ['-C', where]),
      'fetch',
      '--tags',
      'origin',
      '+refs/heads/*:refs/remotes/origin/*',
    ]);
    throw new InputError(
      `It is pinned to ${revision}, which git does not have here.\nFetch it (in CI, fetch-depth: 0): ${fetch}`,
    );
  }
}

/** The clones in a folder of `--charts-from`, or that folder itself. */
function clonesIn(folder: string, depth = 2): string[] {
  if (kindOf(path.join(folder, '.git'))) return [absolute(folder)];
  return depth && kindOf(folder) === 'folder'
    ? namesIn(folder).flatMap((name) => clonesIn(path.join(folder, name), depth - 1))
    : [];
}

/** Finds the files that a git source means: in this checkout, in its history, or in a clone that the user supplies. */
export class Repositories {
  private readonly own: Clone;
  private readonly others: () => Clone[];
  /** What the cluster's own bootstrap calls this checkout. */
  private readonly declared = new Set<string>();
  /** What it is taken to be, while nothing says. */
  private readonly presumed = new Set<string>();

  constructor(checkout: Checkout, scratch: Scratch, shelves: string[]) {
    this.own = new Clone(checkout, scratch);
    this.others = lazy(() => shelves.flatMap((folder) => clonesIn(folder)).map((root) => new Clone(new Checkout(root), scratch)));
  }

  declareOwn(url: string): void {
    if (url) this.declared.add(identityOf(url));
  }

  /** `inside` is a path that `asker` expects there. */
  async treeOf(source: GitSource, inside: string, asker?: ClusterObject): Promise<Checkout> {
    const identity = identityOf(source.url);
    const known = [...this.declared, ...(await this.own.identities())];
    if (!source.url || known.includes(identity)) return this.own.at(source);
    for (const clone of this.others()) if ((await clone.identities()).includes(identity)) return clone.at(source);
    if (!known.length && this.presume(identity, inside, asker)) return this.own.at(source);

    const url = withoutUrlLogins(source.url).replace(/\?.*/, '');
    const name = path.posix.basename(identity);
    const step = known.some((own) => path.posix.basename(own) === name)
      ? `If this checkout is a fork of it, run: ${shellWords(['git', 'remote', 'add', 'upstream', url])}. Else add`
      : 'Add';
    throw new InputError(
      `It needs ${inside === '.' ? 'the root' : inside} of another repository, ${url}, which is not fetched.\n` +
        `${step} --charts-from ../clones, after: ${shellWords(['git', 'clone', url, `../clones/${name}`])}`,
    );
  }

  /**
   * Without a remote, a source is this checkout if its path is here. But every repository has a root, and many a
   * `kubernetes` folder, so a path around the file that names it counts only for the first address.
   */
  private presume(identity: string, inside: string, asker?: ClusterObject): boolean {
    const { checkout } = this.own;
    if (this.presumed.has(identity)) return true;
    const isAround = inside === '.' || isInside(path.join(checkout.root, inside), asker?.trace([]).file.disk ?? checkout.root);
    if (!checkout.kindOf(inside) || (isAround && this.presumed.size)) return false;
    return Boolean(this.presumed.add(identity));
  }
}
