import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { context, inContext } from '../base/context.js';
import { asMaps } from '../base/json.js';
import { absolute, isInside, kindOf, namesIn, realPath } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { requestOf } from '../chart/dependencies.js';
import { metadataIn } from '../chart/metadata.js';
import { readYamlMap } from '../chart/values-file.js';
import { meetsRange } from '../base/versions.js';
import { CommitCheckout, WITHOUT_REPOSITORY } from '../tools/git-checkout.js';
import { overlapping, type GitChange } from '../tools/git.js';
import type { Hooks } from './hooks.js';
import type { Session } from './session.js';
import { jobsFor } from './settings.js';

export type Inspectors = NonNullable<Hooks['inspect']>;

const isChartsFolder = (folder: string): boolean =>
  path.basename(folder) === 'charts' && kindOf(path.join(folder, '..', 'Chart.yaml')) !== undefined;

/** The repository as it was at the merge base, in a scratch folder, and the same run as it would have been there. */
export class MergeBase {
  private constructor(
    private readonly session: Session,
    readonly change: GitChange,
    private readonly checkout: CommitCheckout,
  ) {}

  static async open(session: Session, change: GitChange): Promise<MergeBase> {
    const checkout = new CommitCheckout(session.helm.scratch, change.root, change.base);
    await checkout.joinRepository();
    return new MergeBase(session, change, checkout);
  }

  /** Where a path of the working tree is in the base. One outside the repository is the same for both. */
  placeOf(file: string): string {
    const inside = [absolute(file), realPath(file)].find((each) => isInside(this.change.root, each));
    return inside ? this.checkout.placeOf(inside) : absolute(file);
  }

  /** Writes these paths. What git ignores there, such as a generated file, is taken as it is now. */
  async fill(paths: string[]): Promise<void> {
    await this.checkout.write(paths);
    const ignored = this.change.ignored.filter(overlapping(paths));
    for (const file of ignored.flatMap((each) =>
      isChartsFolder(each) ? namesIn(each).map((name) => path.join(each, name)) : each,
    ))
      if (await this.holdsForBase(file)) this.checkout.borrow(file);
  }

  /** Runs `work` in the base's own working directory, with its config and its versions of the files that the flags name. */
  run<T>(inspect: Inspectors, work: (session: Session) => Promise<T>): Promise<T> {
    const { flags, options, helm } = this.session;
    const cwd = this.placeOf('.');
    mkdirSync(cwd, { recursive: true });
    const places = (paths: string[] = []): string[] => paths.map((each) => this.placeOf(each)).filter(kindOf);
    const [caFile, certFile, keyFile] = [options.caFile, options.certFile, options.keyFile].map((file) => file && absolute(file));
    const { postRenderer, config } = options;
    const baseOptions = {
      ...options,
      fix: false,
      diff: false,
      baseline: false as const,
      newSince: undefined,
      config: config && (places([config])[0] ?? absolute(config)),
      rulesDir: places(options.rulesDir),
      postRenderer: postRenderer && /[\\/]/.test(postRenderer) ? places([postRenderer])[0] : postRenderer,
    };
    const baseFlags = {
      ...flags,
      valuesFiles: flags.valuesFiles.flatMap((file) => this.formerly(file)),
      setFlags: flags.setFlags.flatMap((flag) => this.formerly(flag.file).map((file) => ({ ...flag, file }))),
      valuesSets: flags.valuesSets
        .map(({ name, files }) => ({ name, files: files.flatMap((file) => this.formerly(file)) }))
        .filter(({ files }) => files.length),
      sources: {
        ...flags.sources,
        chartsFrom: places(flags.sources.chartsFrom),
        transport: { ...flags.sources.transport, caFile, certFile, keyFile },
      },
    };
    const hooks = {
      inspect,
      onProgress: () => this.session.hooks.onProgress?.(`Checking the merge base with ${this.change.ref}`),
    };
    return inContext({ cwd, env: { ...context().env, ...WITHOUT_REPOSITORY }, overlay: new Map(), filesRead: new Set() }, () =>
      work({ helm, hooks, options: baseOptions, flags: baseFlags, jobs: jobsFor(baseOptions) }),
    );
  }

  /** Nothing, for a file that the change adds. */
  private formerly(file: TextFile): TextFile[] {
    const place = file.disk && this.placeOf(file.disk);
    if (!place || place === file.disk) return [file];
    return kindOf(place) ? [{ ...readTextFile(place, 'values file'), name: file.name }] : [];
  }

  /** What `helm dependency build` made of today's Chart.yaml would pass a new version's faults off as old ones. */
  private async holdsForBase(ignored: string): Promise<boolean> {
    if (/^(?:Chart|requirements)\.lock$/.test(path.basename(ignored))) return false;
    if (!isChartsFolder(path.dirname(ignored)) || !ignored.endsWith('.tgz')) return true;
    const { helm } = this.session;
    const chart = this.placeOf(path.join(ignored, '..', '..'));
    const lock = ['Chart.lock', 'requirements.lock'].map((name) => path.join(chart, name)).find(kindOf);
    const declared = lock
      ? asMaps((await readYamlMap(helm, readTextFile(lock, 'file'))).dependencies)
      : ((await metadataIn(helm, chart))?.dependencies ?? []);
    const archive = path.basename(ignored, '.tgz');
    return declared
      .map(requestOf)
      .some(
        ({ name, version, repository }) =>
          !repository.startsWith('file://') &&
          archive.startsWith(`${name}-`) &&
          meetsRange(version, archive.slice(name.length + 1)),
      );
  }
}
