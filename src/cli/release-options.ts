import { FatalError, InputError } from '../base/errors.js';
import { isMap } from '../base/json.js';
import { statOf } from '../base/paths.js';
import { readTextFile, textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';
import { namesManifests } from '../inputs/manifests.js';
import { definesReleases } from '../releases/cluster.js';
import { helmRenderer, type PostRenderer } from '../render/post-render.js';
import type { Helm } from '../tools/helm.js';
import { Kustomize } from '../tools/kustomize.js';
import type { Options } from './options.js';
import { VALUE_FLAGS } from './supplied-values.js';

/** A release has its own values, name and chart, and these would otherwise seem to have been applied. */
const NOT_FOR_RELEASES: [keyof Options, string][] = [
  ...VALUE_FLAGS,
  ['repo', '--repo'],
  ['version', '--version'],
  ['postRenderer', '--post-renderer'],
  ['changedSince', '--changed-since'],
  ['fix', '--fix'],
  ['diff', '--diff'],
  ['printValues', '--print-values'],
  ['printSubjects', '--print-subjects'],
  ['printNames', '--print-names'],
];

/** The kind of the first object in the file that stands for releases. */
function releaseKindIn(file: TextFile): string | undefined {
  const text = textOf(file);
  const documents = /(?:fluxcd\.io|argoproj\.io)\//.test(text) ? readYaml(text) : undefined;
  const body = documents?.filter(isMap).find((document) => definesReleases({ body: document }));
  return body && String(body.kind);
}

export function refuseReleaseAsValues(file: TextFile): void {
  const kind = releaseKindIn(file);
  if (kind)
    throw new FatalError(
      `${file.name} holds ${/^A/.test(kind) ? 'an' : 'a'} ${kind}, not a chart's values. Check it with: helm lint-dns --releases ${file.name}`,
    );
}

/** The paths to read releases from: those of `--releases`, or files of which one holds a HelmRelease or an Application. */
export function releaseEntries(paths: string[], options: Options): string[] {
  if (options.printPatch && !options.clusterDomain)
    throw new InputError('--print-patch needs the domain to move to. Add --cluster-domain DOMAIN.');
  if (options.postRenderer && !options.clusterDomain)
    throw new InputError('--post-renderer belongs to one installation. Add --cluster-domain DOMAIN, which may be cluster.local.');
  if (options.postRendererArgs && !options.postRenderer)
    throw new InputError('--post-renderer-args needs --post-renderer. Add it.');
  if (options.releases && paths.length)
    throw new InputError(
      `--releases takes one path, and ${paths[0]} is another. Repeat the flag, or check charts in a run of their own.`,
    );
  const isFile = (written: string): boolean => Boolean(statOf(written)?.isFile()) && namesManifests(written);
  const holdsRelease = (written: string): boolean =>
    /^(?:HelmRelease|Application)/.test(releaseKindIn(readTextFile(written, 'file')) ?? '');
  const entries = options.releases ?? (!options.repo && paths.every(isFile) && paths.some(holdsRelease) ? paths : []);
  const [, flag] = (entries.length && NOT_FOR_RELEASES.find(([name]) => options[name])) || [];
  if (flag)
    throw new InputError(`${flag} is for a chart, and ${entries[0]} is read with --releases. Name the chart, or drop the flag.`);
  return entries;
}

export const kustomizeFor = (helm: Helm, { jobs, timeout }: Options): Kustomize =>
  new Kustomize(helm.scratch, { jobs, timeoutSeconds: timeout });

export const postRenderersOf = (helm: Helm, { postRenderer, postRendererArgs = [] }: Options): PostRenderer[] =>
  postRenderer ? [helmRenderer(helm, postRenderer, postRendererArgs)] : [];
