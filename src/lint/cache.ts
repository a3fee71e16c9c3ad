import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { buildId } from '#compiled-schemas';
import { FatalError, reasonOf } from '../base/errors.js';
import { displayPath, statOf, writeAtomically } from '../base/paths.js';
import { digest } from '../base/text.js';
import { allFiles, type LoadedChart } from '../chart/chart.js';
import type { Job } from '../check/job.js';
import type { ChartReport } from '../findings/chart-report.js';
import { BUILT_IN_RULES } from '../rules/rule.js';

const ENTRY = /^[\da-f]{64}\.json$/;
const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;

/** Reports by a hash of all that they depend on. Any entry that cannot be used is a miss. */
export class Cache {
  constructor(private readonly folder: string) {
    try {
      mkdirSync(folder, { recursive: true });
    } catch (error) {
      throw new FatalError(`Cannot make the cache folder ${folder}: ${reasonOf(error)}. Name another with --cache-dir.`);
    }
  }

  async through(job: Job, loaded: LoadedChart, check: () => Promise<ChartReport>): Promise<ChartReport> {
    const key = await keyOf(job, loaded);
    const known = this.read<ChartReport>(key);
    if (known) return { ...known, isCached: true };
    const report = await check();
    // A failure may be a time-out, or a full disk.
    if (!report.isUnchecked && !report.tried.some(({ error }) => error?.startsWith('Helm ')))
      this.write(key, withoutErrors(report));
    return report;
  }

  read<T>(key: string): T | undefined {
    const file = path.join(this.folder, `${key}.json`);
    const entry = attempt(() => JSON.parse(readFileSync(file, 'utf8')) as { checksum?: string; report?: T } | null);
    if (!entry?.report || entry.checksum !== digest(key, JSON.stringify(entry.report))) return undefined;
    attempt(() => utimesSync(file, new Date(), new Date()));
    return entry.report;
  }

  write(key: string, report: object): void {
    const text = JSON.stringify({ checksum: digest(key, JSON.stringify(report)), report });
    attempt(() => writeAtomically(path.join(this.folder, `${key}.json`), text));
  }

  /** Removes the entries that no run has used for a month. */
  prune(): void {
    attempt(() => {
      for (const name of readdirSync(this.folder).filter((entry) => ENTRY.test(entry))) {
        const file = path.join(this.folder, name);
        if (Date.now() - (statOf(file)?.mtimeMs ?? Date.now()) > MAX_AGE_MS) rmSync(file, { force: true });
      }
    });
  }
}

export async function keyOf(
  { helm, settings, config, rules }: Job,
  { location, top, ciFiles, unmet, twins, needsBuild }: LoadedChart,
): Promise<string> {
  const ownRules = rules.map((rule) => (BUILT_IN_RULES.includes(rule) ? rule.id : rule.schema));
  const inputs = {
    settings,
    config: { ...config, folder: displayPath(config.folder) },
    ownRules,
    ciFiles,
    unmet,
    twins,
    needsBuild,
    location: { ...location, path: undefined },
  };
  // Absolute paths are left out, so that a checkout in another folder still hits.
  const described = JSON.stringify(inputs, function (this: Record<string, unknown>, key, value: unknown) {
    const raw = this[key];
    return Buffer.isBuffer(raw) ? digest(raw) : key === 'disk' ? Boolean(value) : value;
  });
  return digest(
    buildId,
    await helm.version(),
    described,
    ...allFiles(top).flatMap(([inside, file]) => [inside, file.name, file.encoding, file.data]),
  );
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Helm's errors may quote a manifest. */
function withoutErrors(report: ChartReport): ChartReport {
  return { ...report, tried: report.tried.map(({ name, error }) => ({ name, error: error && 'it did not render' })) };
}
