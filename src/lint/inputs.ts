import { uniqueBy } from '../base/collections.js';
import { FatalError, InputError } from '../base/errors.js';
import { isMap } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { absolute, statOf } from '../base/paths.js';
import { readTextFile, textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';
import { namesManifests } from '../inputs/manifests.js';
import { definesReleases } from '../releases/definitions.js';
import type { Options } from './options.js';
import { VALUE_FLAGS } from './supplied-values.js';

/** The paths of a run, by what they hold. Releases come alone. */
export interface Inputs {
  /** Absent if there are none. An empty list leaves it to `ct`'s config, or the working directory. */
  charts?: string[];
  manifests: string[];
  releases: string[];
}

type FlagNames = [keyof Options, string][];

/** The flags that mean nothing without a chart, and would otherwise seem to have been applied. */
const FOR_CHARTS: FlagNames = [
  ['fix', '--fix'],
  ['diff', '--diff'],
  ['printValues', '--print-values'],
  ['postRenderer', '--post-renderer'],
];
const NOT_FOR_MANIFESTS: FlagNames = [...VALUE_FLAGS, ...FOR_CHARTS, ['printPatch', '--print-patch']];
const NOT_FOR_RELEASES: FlagNames = [
  ['valuesSet', '--values-set'],
  ...FOR_CHARTS,
  ['repo', '--repo'],
  ['version', '--version'],
  ['changedSince', '--changed-since'],
];

const firstSet = (flags: FlagNames, options: Options): string | undefined => flags.find(([name]) => options[name])?.[1];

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

function refuseLoneFlags(options: Options): void {
  const { clusterDomain, destinationDomains } = options;
  if (options.printValues && !clusterDomain)
    throw new InputError('--print-values needs the domain to move to. Add --cluster-domain DOMAIN.');
  if (options.printPatch && !clusterDomain && !destinationDomains.size)
    throw new InputError('--print-patch needs the domain to move to. Add --cluster-domain DOMAIN.');
  if (options.postRenderer && !clusterDomain)
    throw new InputError('--post-renderer belongs to one installation. Add --cluster-domain DOMAIN, which may be cluster.local.');
  if (options.postRendererArgs && !options.postRenderer)
    throw new InputError('--post-renderer-args needs --post-renderer. Add it.');
  if (options.unsafeFixes && !options.fix && !options.diff)
    throw new InputError('--unsafe-fixes only adds to the repairs. Add --diff to see them, or --fix to write them.');
}

/** Those of `--releases`, or files of which one holds a HelmRelease or an Application. */
function releaseEntries(paths: string[], options: Options): string[] {
  if (options.releases && paths.length)
    throw new InputError(
      `--releases takes one path, and ${paths[0]} is another. Repeat the flag, or check charts in a run of their own.`,
    );
  const isFile = (written: string): boolean => Boolean(statOf(written)?.isFile()) && namesManifests(written);
  const holdsRelease = (written: string): boolean =>
    /^(?:HelmRelease|Application)/.test(releaseKindIn(readTextFile(written, 'file', LIMITS.outputBytes)) ?? '');
  return options.releases ?? (!options.repo && paths.every(isFile) && paths.some(holdsRelease) ? paths : []);
}

export function inputsOf(options: Options): Inputs {
  refuseLoneFlags(options);
  const { paths } = options;
  const releases = releaseEntries(paths, options);
  if (releases.length) {
    const flag = firstSet(NOT_FOR_RELEASES, options);
    if (flag)
      throw new InputError(
        `${flag} is for a chart, and ${releases[0]} is read with --releases. Name the chart, or drop the flag.`,
      );
    return { manifests: [], releases };
  }
  if (options.destinationDomains.size)
    throw new InputError('Only releases have destinations. Add --releases, or give --cluster-domain the domain alone.');

  const manifests = new Set(options.repo ? [] : paths.filter(namesManifests));
  const charts = paths.filter((written) => !manifests.has(written));
  const [onlyManifests] = charts.length ? [] : manifests;
  const flag = onlyManifests && firstSet(NOT_FOR_MANIFESTS, options);
  if (flag)
    throw new InputError(
      `${flag} needs a chart, and ${onlyManifests} is read as rendered manifests. Name the chart, or drop the flag.`,
    );
  if (manifests.has('-') && options.values?.includes('-'))
    throw new InputError('Standard input cannot hold both manifests and values. Put one in a file.');
  return {
    charts: onlyManifests ? undefined : charts,
    manifests: uniqueBy([...manifests], (written) => absolute(written)),
    releases,
  };
}
