import path from 'node:path';
import { lazy, remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { absolute, isInside, kindOf, namesIn, readUserText } from '../base/paths.js';
import { withoutUrlLogins } from '../base/secret-syntax.js';
import { shellWords } from '../base/text.js';
import { meetsRange, newest } from '../base/versions.js';
import { gitIn, writeRevision } from '../tools/git-revision.js';
import type { Scratch } from '../tools/scratch.js';
import type { ClusterObject } from './objects.js';
import { Checkout, Snapshot, stepsTo } from './tree.js';

/** A git repository at a revision, as a tool names it. */
export interface GitSource {
  /** Empty where it can only be this checkout. */
  url: string;
  /** A branch, a tag, a commit, or a range of versions. Empty for the default branch. */
  revision: string;
  /** Absent where the tool does not say. */
  isBranch?: boolean;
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

/** A repository on this machine. */
class Clone {
  private readonly snapshots = new Map<string, Promise<Checkout | undefined>>();
  private readonly refs = lazy(() => this.git('for-each-ref', '--format=%(refname)'));
  private readonly unrelated = new Map<string, Promise<boolean>>();

  readonly identities = lazy(async (): Promise<string[]> => {
    const config = path.join(this.checkout.root, '.git', 'config');
    // A linked worktree or a submodule keeps its settings elsewhere.
    const text = kindOf(config) ? readUserText(config, 'file') : (await this.git('config', '--list')).join('\n');
    return [...text.matchAll(/^(?:\s*|remote\..*\.)url\s*=\s*(\S+)/gm)].map(([, url = '']) => identityOf(url));
  });

  constructor(
    readonly checkout: Checkout,
    private readonly scratch: Scratch,
  ) {}

  /**
   * The working tree stands for a branch, since that is what a change will make of it. It cannot be that branch if it
   * lacks even the start of the path `inside`, or shares no history with it.
   */
  async at({ revision, isBranch, tagPrefix = '' }: GitSource, inside: string): Promise<Checkout> {
    if (/^(?:HEAD)?$/.test(revision)) return this.checkout;
    const refs = await this.refs();
    const name = revision.replace(/^refs\/(?:heads|tags)\//, '');
    const branches = refs.filter((ref) => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '') === name);
    const isRange = /[*^~<>=|]|\.x\b/i.test(name);
    // A shallow clone knows few branches, and a tag that it does not know has a digit.
    const seemsBranch = branches.length > 0 || !(refs.includes(`refs/tags/${name}`) || isRange || /\d/.test(name));
    let snapshot: Checkout | undefined;
    if (isBranch ?? (revision === name ? seemsBranch : revision.startsWith('refs/heads/'))) {
      const [branch] = branches;
      const isApart =
        !this.checkout.kindOf(stepsTo(inside)[0] ?? '.') || (branch !== undefined && (await this.isUnrelated(branch)));
      if (!isApart || /^(?:main|master)$/.test(name) || (await this.git('branch', '--show-current')).includes(name))
        return this.checkout;
      snapshot = branch === undefined ? undefined : await this.snapshot(branch, name);
    } else {
      const tags = refs.flatMap((ref) => /^refs\/tags\/(.*)/.exec(ref)?.[1] ?? []).filter((tag) => tag.startsWith(tagPrefix));
      const allowed = tags
        .map((tag) => ({ tag, version: tag.slice(tagPrefix.length) }))
        .filter(({ version }) => isRange && meetsRange(name, version));
      const pinned = isRange ? newest(allowed)?.tag : name;
      snapshot = pinned === undefined ? undefined : await this.snapshot(pinned, pinned);
    }
    if (snapshot) return snapshot;
    const where = this.checkout.nameOf('.');
    const fetch = [
      'git',
      ...(where === '.' ? [] : ['-C', where]),
      'fetch',
      '--tags',
      'origin',
      '+refs/heads/*:refs/remotes/origin/*',
    ];
    throw new InputError(
      `It is installed from ${name}, which git does not have here.\nFetch it (in CI, fetch-depth: 0): ${shellWords(fetch)}`,
    );
  }

  private isUnrelated(branch: string): Promise<boolean> {
    return remember(this.unrelated, branch, async () => {
      const bases = await this.git('merge-base', 'HEAD', branch);
      return !bases.length && (await this.git('rev-parse', '--is-shallow-repository')).includes('false');
    });
  }

  private snapshot(revision: string, shownAs: string): Promise<Checkout | undefined> {
    return remember(this.snapshots, revision, async () => {
      const [commit] = await this.git('rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`);
      return commit
        ? new Snapshot(await writeRevision(this.scratch, this.checkout.root, commit), shownAs, this.checkout)
        : undefined;
    });
  }

  /** The lines that git prints. None, if it fails. */
  private async git(...args: string[]): Promise<string[]> {
    const { root } = this.checkout;
    const result = kindOf(path.join(root, '.git')) ? await gitIn(root, args) : undefined;
    return result?.ok ? result.stdout.split('\n').filter(Boolean) : [];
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
    if (!source.url || known.includes(identity)) return this.own.at(source, inside);
    for (const clone of this.others()) if ((await clone.identities()).includes(identity)) return clone.at(source, inside);
    if (!known.length && this.presume(identity, inside, asker)) return this.own.at(source, inside);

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
