import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { lazy, remember } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asMaps, asText } from '../base/json.js';
import { shownUrl, withoutLogins, type Login } from './credentials.js';
import type { Helm } from './process.js';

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

/** Has Helm download charts, so that its repositories, logins and getter plugins apply. */
export class Downloader {
  readonly repositories = lazy(() => addedRepositories(this.helm));
  private readonly refreshed = new Map<string, Promise<unknown>>();

  constructor(private readonly helm: Helm) {}

  /** Renews the index of an added repository, as `helm dependency update` does. If that fails, the old one may still do. */
  async refresh(repository: string): Promise<void> {
    await remember(this.refreshed, repository, () => this.helm.runOnline(['repo', 'update', '--', repository]));
  }

  async pull(remote: RemoteChart, login: Login = {}): Promise<Buffer> {
    const scratch = this.helm.scratch.folder();
    try {
      const flags = [...remoteFlags(remote), ...asFlags(login)];
      const result = await this.helm.runOnline(['pull', '--destination', scratch.root, ...flags, '--', remote.name]);
      const [fileName] = readdirSync(scratch.root);
      if (result.ok && fileName) return readFileSync(path.join(scratch.root, fileName));
      const reason = withoutLogins(result.ok ? 'Helm saved no archive' : result.error, login, [remote.name, remote.repo ?? '']);
      throw new InputError(
        `Cannot download ${shownUrl(remote.name)}: ${reason}\nCheck the name and the version, and that "helm pull" can reach it.`,
      );
    } finally {
      scratch.remove();
    }
  }
}
