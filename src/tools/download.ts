import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { lazy, remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asMaps, asText, parseJson } from '../base/json.js';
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
  const listed = result.ok ? asMaps(JSON.parse(result.stdout.trim() || '[]')) : [];
  return listed.map(({ name, url }) => ({ name: asText(name), url: asText(url) }));
}

function failure({ name, repo = '' }: RemoteChart, error: string, login: Login = {}): InputError {
  return new InputError(
    `Cannot download ${shownUrl(name)}: ${withoutLogins(error, login, [name, repo])}\nCheck the name and the version, and that "helm pull" can reach it.`,
  );
}

/** A chart in a repository whose index Helm has: `repository/chart`, and the flags that point Helm at that index. */
interface Listing {
  name: string;
  flags: string[];
}

/** The flags that point Helm at a repository's index, or why there is none. */
interface Index {
  flags: string[];
  error?: string;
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
    const { name, flags } = await this.listingOf(remote);
    return this.archive(remote, [...remoteFlags({ ...remote, repo: undefined }), ...flags, '--', name]);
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
    const { flags, error } = await remember(this.indexes, repo ?? added, () =>
      repo ? this.addAside(repo, remote) : this.update(added),
    );
    if (error) throw failure(remote, error);
    return { name: repo ? `${ASIDE}/${name}` : name, flags };
  }

  /** If that fails, the old index may still do. */
  private async update(repository: string): Promise<Index> {
    await this.helm.runOnline(['repo', 'update', '--', repository]);
    return { flags: [] };
  }

  /** Adds a repository to a list of our own, and not to the user's. */
  private async addAside(url: string, transport: Transport): Promise<Index> {
    const { root } = this.helm.scratch.folder();
    const { caFile, certFile, keyFile, insecureSkipTlsVerify } = transport;
    const flags = ['--repository-config', path.join(root, 'repositories.yaml'), '--repository-cache', root];
    const tls = asFlags({ caFile, certFile, keyFile, insecureSkipTlsVerify });
    const result = await this.helm.runOnline(['repo', 'add', ...flags, ...tls, '--', ASIDE, url]);
    return { flags, error: result.ok ? undefined : result.error };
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
