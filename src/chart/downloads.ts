import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asText } from '../base/json.js';
import { absolute, statOf, writeAtomically } from '../base/paths.js';
import { digest } from '../base/text.js';
import { shownUrl, type Login } from '../tools/credentials.js';
import { Downloader, wrongArchive, type RemoteChart, type Transport } from '../tools/download.js';
import type { Helm } from '../tools/helm.js';
import { readChartArchive, SizeBudget } from './files.js';
import { readMetadata } from './metadata.js';
import { isExact, meetsRange, newest } from '../base/versions.js';

export interface DownloadOptions {
  offline: boolean;
  cacheFolder: string;
  transport: Transport;
  /** Only for a chart that the user names: any other address comes from a file that someone else may have written. */
  login: Login;
}

/** A chart by its name, as a dependency or a release asks for it. */
export interface ChartRequest {
  name: string;
  /** A range. */
  version?: string;
  /** A URL, `oci://` and a path without the chart's name, or `@` and the name of an added repository. */
  repository?: string;
  /** Of an OCI manifest. It wins over the version. */
  digest?: string;
  plainHttp?: boolean;
}

interface Archive {
  version: string;
  file: string;
  isCached: boolean;
}

export interface Download extends Archive {
  remote: RemoteChart;
  remark?: string;
}

const ENTRY = /^(?<source>[\da-f]{32})-(?<checksum>[\da-f]{16})-(?<version>.+)\.tgz$/;
const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;

const checksumOf = (bytes: Buffer): string => digest(bytes).slice(0, 16);
const aliasIn = (repository: string): string | undefined => /^(?:@|alias:)(.+)/.exec(repository)?.[1];
const withoutSlash = (url: string): string => url.replace(/\/+$/, '');

/** The cache only saves time, so no fault of it ends a run. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Downloads each chart once in a run, and keeps it in the cache folder for the next. */
export class Downloads {
  private readonly downloader: Downloader;
  private readonly folder: string;
  private readonly requested = new Map<string, Promise<Download | undefined>>();
  private readonly archives = new Map<string, Promise<Archive | undefined>>();
  private readonly files = new Map<RemoteChart, string>();

  constructor(
    private readonly helm: Helm,
    private readonly options: DownloadOptions,
  ) {
    this.downloader = new Downloader(helm);
    this.folder = path.join(absolute(options.cacheFolder), 'charts');
  }

  /** Nothing, if it is not in the cache and the run is offline. */
  get({ name, version = '', repository = '', digest: pinned, plainHttp }: ChartRequest): Promise<Download | undefined> {
    const request = { name, version, repository: withoutSlash(repository), digest: pinned, plainHttp };
    return remember(this.requested, JSON.stringify(request), () => this.fetch(request));
  }

  /** The archive of a remote chart. One that the user names is pulled afresh, as Helm would. */
  async archiveOf(remote: RemoteChart): Promise<Buffer> {
    const file = this.files.get(remote);
    if (file) return readFileSync(file);
    if (this.options.offline)
      throw new InputError(`${shownUrl(remote.name)} is a remote chart, and --offline forbids a download. Name a copy on disk.`);
    return this.downloader.pull(remote, this.options.login);
  }

  /** The URL for the name of an added repository. Any other address stays. */
  async addressOf(repository: string): Promise<string> {
    const alias = aliasIn(repository);
    return (alias && (await this.downloader.repositories()).find(({ name }) => name === alias)?.url) || repository;
  }

  private async fetch(request: ChartRequest): Promise<Download | undefined> {
    const { offline, transport } = this.options;
    const { remote: reference, url } = await this.remoteOf(request);
    const asked = { ...reference, ...transport, plainHttp: request.plainHttp || transport.plainHttp };
    const source = digest(shownUrl(url), request.name, request.digest ?? '').slice(0, 32);
    const isSettled = offline || request.digest || isExact(request.version ?? '');
    const remote = isSettled ? asked : { ...asked, version: (await this.downloader.resolve(asked)) ?? asked.version };
    const found = await remember(this.archives, `${source} ${remote.version}`, async () => {
      // A range may have come to mean a newer version than the cache has.
      const cached =
        isSettled || isExact(remote.version ?? '') ? this.cached(source, { ...request, version: remote.version }) : undefined;
      return cached || offline ? cached : this.keep(source, remote, request.name);
    });
    if (!found) return undefined;
    const pinned = { ...remote, version: request.digest ? undefined : found.version };
    this.files.set(pinned, found.file);
    return { ...found, remote: pinned, remark: isSettled ? undefined : await this.downloader.stalenessOf(asked) };
  }

  /** Helm has the login and the certificates of an added repository only under its name. */
  private async remoteOf(request: ChartRequest): Promise<{ remote: RemoteChart; url: string }> {
    const { name, version, repository = '' } = request;
    if (repository.startsWith('oci://')) {
      const reference = request.digest
        ? { name: `${repository}/${name}@${request.digest}` }
        : { name: `${repository}/${name}`, version };
      return { remote: reference, url: repository };
    }
    const alias = aliasIn(repository);
    const added = (await this.downloader.repositories()).find(
      (each) => each.name === alias || withoutSlash(each.url) === repository,
    );
    if (added) return { remote: { name: `${added.name}/${name}`, version }, url: withoutSlash(added.url) };
    if (alias)
      throw new InputError(
        `${name} is in the repository "${alias}", which Helm does not know. Run "helm repo add ${alias} URL".`,
      );
    return { remote: { name, version, repo: repository }, url: repository };
  }

  private cached(source: string, request: ChartRequest): Archive | undefined {
    const entries = this.entries().flatMap((name) => {
      const entry = ENTRY.exec(name)?.groups;
      if (entry?.source !== source) return [];
      const [file, version] = [path.join(this.folder, name), entry.version ?? ''];
      const isWanted = request.digest || meetsRange(request.version ?? '', version);
      return isWanted && attempt(() => checksumOf(readFileSync(file))) === entry.checksum
        ? [{ file, version, isCached: true }]
        : [];
    });
    const best = newest(entries);
    if (best) attempt(() => utimesSync(best.file, new Date(), new Date()));
    return best;
  }

  private async keep(source: string, remote: RemoteChart, name: string): Promise<Archive> {
    const bytes = await this.downloader.pullListed(remote);
    const { metadata } = (await readMetadata(this.helm, await readChartArchive(bytes, name, new SizeBudget(name)))) ?? {};
    if (!metadata) throw wrongArchive(name, 'it has no Chart.yaml');
    const version = asText(metadata.version).replace(/[^\w.+-]/g, '_');
    // A registry's client checks digests itself, and a chart may be mirrored there under any name.
    if (!remote.name.startsWith('oci://') && (metadata.name !== name || !meetsRange(remote.version ?? '', version)))
      throw wrongArchive(name, `it holds ${asText(metadata.name)} ${version}`);
    const file = path.join(this.folder, `${source}-${checksumOf(bytes)}-${version}.tgz`);
    attempt(() => {
      // A chart may be private.
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      this.removeOutdated(source, version);
      writeAtomically(file, bytes);
    });
    return { file: this.helm.scratch.write(bytes, '.tgz'), version, isCached: false };
  }

  /** Removes what no run has used for a month, and an earlier download of this version. */
  private removeOutdated(source: string, version: string): void {
    for (const name of this.entries()) {
      const [file, entry] = [path.join(this.folder, name), ENTRY.exec(name)?.groups];
      const isOld = Date.now() - (statOf(file)?.mtimeMs ?? Date.now()) > MAX_AGE_MS;
      if (entry && (isOld || (entry.source === source && entry.version === version))) rmSync(file, { force: true });
    }
  }

  private entries(): string[] {
    return attempt(() => readdirSync(this.folder)) ?? [];
  }
}
