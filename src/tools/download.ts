import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { lazy, remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asMaps, asText, getIn, parseJson } from '../base/json.js';
import { absolute, statOf } from '../base/paths.js';
import { isSameVersion } from '../base/versions.js';
import { readYaml } from '../base/yaml.js';
import { shownUrl, withoutLogins, type Login } from './credentials.js';
import type { Helm } from './helm.js';

/** A chart as `helm pull` takes it. */
export interface RemoteChart extends Transport {
  name: string;
  repo?: string;
  version?: string;
  devel?: boolean;
}

/** The flags of `helm pull` that say how to reach a server. */
export interface Transport {
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  insecureSkipTlsVerify?: boolean;
  plainHttp?: boolean;
}

/** What we call a repository that the user has not added. Helm's errors speak of the "repository index". */
const ASIDE = 'repository';

/** `{ plainHttp: true, caFile: 'x' }` as `--plain-http --ca-file x`. */
function asFlags(settings: Login | Partial<RemoteChart>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return !value ? [] : value === true ? [flag] : [flag, String(value)];
  });
}

export const remoteFlags = (remote: RemoteChart): string[] => asFlags({ ...remote, name: undefined });

/** The repositories of `helm repo add`. */
export async function addedRepositories(helm: Helm): Promise<{ name: string; url: string }[]> {
  const result = await helm.run(['repo', 'list', '--output', 'json']);
  const listed = result.ok ? asMaps(parseJson(result.stdout)) : [];
  return listed.map(({ name, url }) => ({ name: asText(name), url: asText(url) }));
}

function failure({ name, repo = '' }: RemoteChart, error: string, login: Login = {}): InputError {
  return new InputError(
    `Cannot download ${shownUrl(name)}: ${withoutLogins(error, login, [name, repo])}\nCheck the name and the version, and that "helm pull" can reach it.`,
  );
}

export const wrongArchive = (name: string, how: string): InputError =>
  new InputError(
    `The download of ${shownUrl(name)} is not the chart that was asked for: ${how}.\nTell the repository's owner, or put a copy that you trust in a folder of --charts-from.`,
  );

/** Helm does not compare them. An index is large, and is parsed only if the digest stands nowhere in it. */
function fitsIndex(file: string, chart: string, version: string | undefined, archive: Buffer): boolean {
  const index = statOf(file) ? readFileSync(file) : undefined;
  if (!index || index.includes(createHash('sha256').update(archive).digest('hex'))) return true;
  const listed = asMaps(getIn(readYaml(index.toString())?.[0], ['entries', chart]));
  return !listed.some(
    (entry) => isSameVersion(asText(entry.version), version ?? '') && /^(?:sha256:)?[\da-f]{64}$/.test(asText(entry.digest)),
  );
}

/** A chart in a repository whose index Helm has: `repository/chart`, and the flags that point Helm at that index. */
interface Listing extends Index {
  name: string;
}

/** The flags that point Helm at a repository's index, or why there is none. */
interface Index {
  flags: string[];
  file?: string;
  error?: string;
  /** Why an old index has to do. */
  staleness?: string;
}

/** Has Helm download charts, so that its repositories, logins and getter plugins apply. */
export class Downloader {
  readonly repositories = lazy(() => addedRepositories(this.helm));
  private readonly indexes = new Map<string, Promise<Index>>();

  constructor(private readonly helm: Helm) {}

  /** As `helm pull` would. */
  pull(remote: RemoteChart, login: Login): Promise<Buffer> {
    return this.archive(remote, [...remoteFlags(remote), ...asFlags(login), '--', remote.name], login);
  }

  /** For one of many charts: a repository's index is renewed, and only once in a run. */
  async pullListed(remote: RemoteChart): Promise<Buffer> {
    const { name, flags, file } = await this.listingOf(remote);
    const bytes = await this.archive(remote, [...remoteFlags({ ...remote, repo: undefined }), ...flags, '--', name]);
    if (file && !fitsIndex(file, name.slice(name.indexOf('/') + 1), remote.version, bytes))
      throw wrongArchive(remote.name, "its digest is not the one in the repository's index");
    return bytes;
  }

  /** Why the version that a range came to may not be the newest. */
  async stalenessOf(remote: RemoteChart): Promise<string | undefined> {
    return (await this.listingOf(remote)).staleness;
  }

  /** The version that the chart's range means today. Nothing for a registry, where only a pull tells. */
  async resolve(remote: RemoteChart): Promise<string | undefined> {
    if (remote.name.startsWith('oci://')) return undefined;
    const { name, flags } = await this.listingOf(remote);
    const result = await this.helm.run([
      'search',
      'repo',
      '--output',
      'json',
      ...asFlags({ version: remote.version }),
      ...flags,
      '--',
      name,
    ]);
    return asText(asMaps(result.ok && parseJson(result.stdout)).find((found) => found.name === name)?.version) || undefined;
  }

  private async listingOf(remote: RemoteChart): Promise<Listing> {
    const { name, repo } = remote;
    if (name.startsWith('oci://')) return { name, flags: [] };
    const [added = ''] = name.split('/');
    const index = await remember(this.indexes, repo ?? added, () => (repo ? this.addAside(repo, remote) : this.update(added)));
    if (index.error) throw failure(remote, index.error);
    return { ...index, name: repo ? `${ASIDE}/${name}` : name };
  }

  /** If that fails, the old index may still do. */
  private async update(repository: string): Promise<Index> {
    const result = await this.helm.runOnline(['repo', 'update', '--', repository]);
    // Helm 3 says so, and exits 0.
    const isStale = !result.ok || result.stdout.includes('Unable to get an update');
    const cache = await this.helm.run(['env', 'HELM_REPOSITORY_CACHE']);
    return {
      flags: [],
      file: cache.ok ? path.join(absolute(cache.stdout.trim()), `${repository}-index.yaml`) : undefined,
      staleness: isStale ? `an old index chose the version, as "helm repo update ${repository}" failed` : undefined,
    };
  }

  /** Adds a repository to a list of our own, and not to the user's. */
  private async addAside(url: string, transport: Transport): Promise<Index> {
    const { root } = this.helm.scratch.folder();
    const { caFile, certFile, keyFile, insecureSkipTlsVerify } = transport;
    const flags = ['--repository-config', path.join(root, 'repositories.yaml'), '--repository-cache', root];
    const tls = asFlags({ caFile, certFile, keyFile, insecureSkipTlsVerify });
    const result = await this.helm.runOnline(['repo', 'add', ...flags, ...tls, '--', ASIDE, url]);
    return { flags, file: path.join(root, `${ASIDE}-index.yaml`), error: result.ok ? undefined : result.error };
  }

  private async archive(remote: RemoteChart, args: string[], login?: Login): Promise<Buffer> {
    const scratch = this.helm.scratch.folder();
    try {
      const result = await this.helm.runOnline(['pull', '--destination', scratch.root, ...args]);
      const [fileName] = readdirSync(scratch.root);
      if (result.ok && fileName) return readFileSync(path.join(scratch.root, fileName));
      throw failure(remote, result.ok ? 'Helm saved no archive' : result.error, login);
    } finally {
      scratch.remove();
    }
  }
}
