import path from 'node:path';
import { InputError } from '../base/errors.js';
import { displayPath, statOf } from '../base/paths.js';
import { STANDARD_INPUT } from '../base/text-file.js';
import { compareText, plural } from '../base/text.js';
import type { RunResult } from '../findings/run-result.js';
import { releasePatch } from '../installer/mend.js';
import { Cache } from '../lint/cache.js';
import type { Jobs } from '../lint/jobs.js';
import { ReleaseCharts } from '../lint/release-charts.js';
import type { CheckedRelease } from '../lint/release-check.js';
import { checkReleases } from '../lint/release-run.js';
import { contextFor, readEntries } from '../releases/entry.js';
import { printable } from '../report/escape.js';
import type { Helm } from '../tools/helm.js';
import { concludeRun } from './conclude.js';
import type { Options } from './options.js';
import { kustomizeFor } from './release-options.js';
import { isInShard } from './selection.js';
import { baselineOf, cacheFolder, settingsFrom } from './settings.js';
import { statusLine, writeReports } from './streams.js';

/** `--releases`: all that the entries lead to, as one cluster. */
export async function releasesCommand(helm: Helm, jobs: Jobs, entries: string[], options: Options): Promise<RunResult> {
  const [entry = '.'] = entries;
  if (entries.includes('-') && process.stdin.isTTY)
    throw new InputError('"--releases -" reads standard input. Pipe in "helmfile build --embed-values", or name a path.');
  const flags = await settingsFrom(options, process.env);
  const job = await jobs.forManifests(helm, flags, statOf(entry)?.isDirectory() ? entry : path.dirname(entry));
  const baseline = baselineOf([job], options);
  const cache = options.cache && !options.printPatch ? new Cache(cacheFolder(options, process.env)) : undefined;
  const context = contextFor(helm, kustomizeFor(helm, options), entry);
  const patches: string[] = [];
  const addPatch = async (checked: CheckedRelease): Promise<void> =>
    void patches.push(await releasePatch(checked, context.kustomize));

  const show = statusLine();
  show('Reading the releases');
  const check = async (): ReturnType<typeof checkReleases> => {
    const run = {
      context,
      job,
      cache,
      charts: new ReleaseCharts(job.supply),
      jobs: options.jobs,
      isInShard: (label: string) => isInShard(label, options),
      onProgress: (done: number, total: number) => show(`Checking releases: ${done} of ${total} done`),
      onChecked: options.printPatch ? addPatch : undefined,
    };
    return checkReleases(run, await readEntries(context, entries), entry === '-' ? STANDARD_INPUT : displayPath(entry));
  };
  const reports = await check().finally(() => show(''));
  cache?.prune();

  const releases = { isDomainChecked: options.clusterDomain !== undefined };
  const result = { ...concludeRun(reports, { jobs: [job], baseline }, options), releases };
  if (options.printPatch) process.stdout.write(patches.sort(compareText).join(''));
  writeReports(result, options, options.printPatch ? process.stderr : process.stdout);
  if (options.updateBaseline)
    process.stderr.write(`Wrote ${plural(result.baselined, 'finding')} to ${printable(baseline?.name ?? '')}.\n`);
  return result;
}
