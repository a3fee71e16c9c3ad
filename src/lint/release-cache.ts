import { readFileSync } from 'node:fs';
import { statOf } from '../base/paths.js';
import type { TextFile } from '../base/text-file.js';
import { digest, toUtf8 } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import type { ChartReport } from '../findings/chart-report.js';
import { keyOf, type Cache } from './cache.js';
import type { Installing } from './release-check.js';
import type { Neighbours } from './release-names.js';

/** A release's report holds while its chart and values, the files that it points into, and the rest of the cluster's Services stay. */
export interface CachedRelease {
  report: ChartReport;
  answering: Manifest[];
  neighbours: string;
  files: [name: string, digest: string][];
}

export const digestOf = (neighbours: Neighbours): string => digest(JSON.stringify(neighbours));

async function releaseKey({ job, values, release, domain }: Installing): Promise<string> {
  const { site, layers, ...rest } = release;
  const described = {
    ...rest,
    chart: rest.chart.kind,
    domain,
    site: [site.file.name, site.offset],
    secret: layers.map(({ isSecret }) => isSecret),
  };
  return digest(await keyOf(job, values.loaded), JSON.stringify(described), site.file.data);
}

export async function readCachedRelease(cache: Cache, installing: Installing): Promise<CachedRelease | undefined> {
  const entry = cache.read<CachedRelease>(await releaseKey(installing));
  const isUnchanged = ([name, known]: [string, string]): boolean =>
    Boolean(statOf(name)?.isFile()) && digest(toUtf8(readFileSync(name)).data) === known;
  return entry?.files.every(isUnchanged) ? entry : undefined;
}

export async function writeCachedRelease(
  cache: Cache,
  installing: Installing,
  entry: Omit<CachedRelease, 'files'>,
  files: TextFile[],
): Promise<void> {
  const others = files.filter((file) => file !== installing.release.site.file);
  cache.write(await releaseKey(installing), { ...entry, files: others.map(({ name, data }) => [name, digest(data)]) });
}
