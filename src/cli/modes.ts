import { stringify } from 'yaml';
import type { JsonMap } from '../base/json.js';
import type { ChartReport } from '../findings/chart-report.js';
import { fixChart } from '../fix/fix-chart.js';
import { withFixable } from '../fix/repairs.js';
import { toJson } from '../report/escape.js';
import type { Cache } from '../run/cache.js';
import { checkChart } from '../run/check.js';
import type { Job } from '../run/job.js';
import { movingValues } from '../run/moving-values.js';
import type { Inspect } from '../run/run.js';
import type { Options } from './options.js';
import { listManifestSubjects, listSubjects } from './subject-listing.js';

/** What to do with each chart. A mode with a `product` prints that on standard output, and the report on standard error. */
interface Mode {
  inspect: Inspect;
  inspectManifests?: (job: Job, paths: string[]) => Promise<ChartReport[]>;
  product?: (charts: ChartReport[]) => string;
}

export function modeOf(options: Options, cache: Cache | undefined): Mode {
  if (options.fix || options.diff) {
    const product = (charts: ChartReport[]): string => charts.map(({ fixed }) => fixed?.patch ?? '').join('');
    return { inspect: (job, loaded) => fixChart(job, loaded, !options.diff), product: options.diff ? product : undefined };
  }
  if (options.printSubjects) {
    const listings = new Map<string, JsonMap[]>();
    return {
      inspect: listSubjects(listings),
      inspectManifests: listManifestSubjects(listings),
      product: (charts) => toJson(charts.flatMap(({ path }) => listings.get(path) ?? [])),
    };
  }
  if (options.printValues) {
    let printed = '';
    const inspect: Inspect = async (job, loaded) => {
      const { values, report } = await movingValues(job, loaded, options.clusterDomain ?? '');
      if (report.status !== 'failed') printed = stringify(values, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
      return report;
    };
    return { inspect, product: () => printed };
  }
  const check: Inspect = async (job, loaded) => withFixable(await checkChart(job, loaded));
  return { inspect: cache ? (job, loaded) => cache.through(job, loaded, () => check(job, loaded)) : check };
}
