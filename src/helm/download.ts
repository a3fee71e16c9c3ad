import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../base/errors.js';
import { asMaps, type JsonMap } from '../base/json.js';
import type { Helm } from './process.js';
import type { Scratch } from './scratch.js';

export interface RemoteChart {
  name: string;
  repo?: string;
  version?: string;
  plainHttp?: boolean;
}

export function remoteFlags({ repo, version, plainHttp }: RemoteChart): string[] {
  return [...(repo ? ['--repo', repo] : []), ...(version ? ['--version', version] : []), ...(plainHttp ? ['--plain-http'] : [])];
}

export async function repositoryNames(helm: Helm): Promise<string[]> {
  const result = await helm.run(['repo', 'list', '--output', 'json']);
  return result.ok ? asMaps(JSON.parse(result.stdout.trim() || '[]')).map((repository) => String(repository.name)) : [];
}

export function pullChart(helm: Helm, remote: RemoteChart): Promise<Buffer> {
  return inFolder(helm, async ({ root }) => {
    const result = await helm.runOnline(['pull', '--destination', root, ...remoteFlags(remote), '--', remote.name]);
    const [archive] = archivesIn(root).values();
    if (result.ok && archive) return archive;
    const reason = result.ok ? 'Helm saved no archive' : result.error;
    throw new InputError(
      `Cannot download ${remote.name}: ${reason}\nCheck the name and --version, and that "helm pull" can reach it.`,
    );
  });
}

/** The archives of these dependencies by file name, fetched for an empty chart that declares them. */
export function downloadDependencies(helm: Helm, dependencies: JsonMap[], label: string): Promise<Map<string, Buffer>> {
  return inFolder(helm, async ({ root }) => {
    writeFileSync(
      path.join(root, 'Chart.yaml'),
      JSON.stringify({ apiVersion: 'v2', name: 'dependencies', version: '0.1.0', dependencies }),
    );
    const result = await helm.runOnline(['dependency', 'update', root]);
    if (result.ok) return archivesIn(path.join(root, 'charts'));
    throw new InputError(
      `Cannot download the dependencies of ${label}: ${result.error.replaceAll(root, label)}\nMend that, or pass --skip-missing-dependencies in place of --dependency-update.`,
    );
  });
}

function archivesIn(folder: string): Map<string, Buffer> {
  const names = readdirSync(folder).filter((name) => name.endsWith('.tgz'));
  return new Map(names.map((name) => [name, readFileSync(path.join(folder, name))]));
}

async function inFolder<T>(helm: Helm, work: (scratch: Scratch) => Promise<T>): Promise<T> {
  const scratch = helm.scratch.folder();
  try {
    return await work(scratch);
  } finally {
    scratch.remove();
  }
}
