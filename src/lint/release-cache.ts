import { asMap, isMap, type Json } from '../base/json.js';
import { readBytes, statOf } from '../base/paths.js';
import type { Redact } from '../base/secrets.js';
import type { TextFile } from '../base/text-file.js';
import { digest, toUtf8 } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Installing } from '../releases/install/render.js';
import { keyOf, type Cache } from './cache.js';

/** A release's report holds while its chart and values, the files that it points into, and the rest of the cluster stay. */
export interface CachedRelease {
  report: ChartReport;
  /** What its neighbours are judged against. */
  summary: Manifest[];
  /** A digest of the cluster that it was judged in. */
  cluster: string;
  files: [name: string, digest: string][];
}

/** A Secret's values, and what changes often or is large, and bears on no neighbour. */
const LEFT_OUT = { Secret: /^(?:data|stringData|annotations)$/, other: /^(?:image|openAPIV3Schema|checksum\/.*)$/ };

export function summaryOf(manifests: Manifest[], hide: Redact = (text) => text): Manifest[] {
  return manifests.map(({ source, release, kind, name, namespace, body }) => {
    const leftOut = kind === 'Secret' ? LEFT_OUT.Secret : LEFT_OUT.other;
    const abridged = (value: Json | undefined): Json => {
      if (Array.isArray(value)) return value.map(abridged);
      if (!isMap(value)) return typeof value === 'string' ? hide(value) : (value ?? null);
      return Object.fromEntries(
        Object.entries(value).flatMap(([key, item]) => (leftOut.test(key) ? [] : [[key, abridged(item)]])),
      );
    };
    return { source, release, kind, name, namespace, body: asMap(abridged(body)), pathInDocument: [] };
  });
}

/** Nothing, if the release has read a Secret: a template may have put its text anywhere, and in any form. */
export async function releaseKey({ job, values, release, domain }: Installing): Promise<string | undefined> {
  const { site, layers, ...rest } = release;
  if (release.secrets.length || layers.some(({ isSecret }) => isSecret)) return undefined;
  const described = { ...rest, chart: rest.chart.kind, domain, site: [site.file.name, site.offset] };
  return digest(await keyOf(job, values.loaded), JSON.stringify(described), site.file.data);
}

export function readCachedRelease(cache: Cache, key: string): CachedRelease | undefined {
  const entry = cache.read<CachedRelease>(key);
  const isUnchanged = ([name, known]: [string, string]): boolean =>
    Boolean(statOf(name)?.isFile()) && digest(toUtf8(readBytes(name)).data) === known;
  return entry?.files.every(isUnchanged) ? entry : undefined;
}

export const digestsOf = (files: TextFile[]): CachedRelease['files'] => files.map(({ name, data }) => [name, digest(data)]);
