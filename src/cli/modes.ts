import { stringify } from 'yaml';
import { FatalError } from '../base/errors.js';
import type { JsonMap } from '../base/json.js';
import { checkChart } from '../check/check.js';
import type { Job } from '../check/job.js';
import { movingValues } from '../check/moving-values.js';
import type { ChartReport } from '../findings/chart-report.js';
import { chartPatch } from '../installer/mend.js';
import type { Cache } from '../lint/cache.js';
import type { Inspect } from '../lint/run.js';
import { postRenderWith } from '../render/post-render.js';
import { fixChart } from '../repair/fix-chart.js';
import { withFixable } from '../repair/repairs.js';
import { toJson } from '../report/escape.js';
import { namesReport } from '../report/names.js';
import type { Options } from './options.js';
import { kustomizeFor, postRenderersOf, refuseReleaseAsValues } from './release-options.js';
import { listManifestSubjects, listSubjects } from './subject-listing.js';

/** What to do with each chart. A mode with a `product` prints that on standard output, and the report on standard error. */
interface Mode {
  inspect: Inspect;
  inspectManifests?: (job: Job, paths: string[]) => Promise<ChartReport[]>;
  product?: (charts: ChartReport[]) => string;
}

export function modeOf(options: Options, cache: Cache | undefined): Mode {
  // What a post-renderer does cannot be part of a cache's key.
  const mode = chosenMode(options, options.postRenderer ? undefined : cache);
  const inspect: Inspect = (job, loaded) => {
    for (const file of job.settings.valuesFiles) refuseReleaseAsValues(file);
    const postRender = postRenderWith(job.helm, postRenderersOf(job.helm, options), job.settings.namespace);
    return mode.inspect({ ...job, postRender }, loaded);
  };
  return { ...mode, inspect };
}

function chosenMode(options: Options, cache: Cache | undefined): Mode {
  if (options.printPatch) {
    let printed: string | undefined;
    const inspect: Inspect = async (job, loaded) => {
      if (printed !== undefined) throw new FatalError('--print-patch takes one chart, and the paths hold more. Name one.');
      printed = '';
      const domain = options.clusterDomain ?? '';
      const { text, report } = await chartPatch({
        job,
        loaded,
        domain,
        kustomize: kustomizeFor(job.helm, options),
        postRenderWith: (more) =>
          postRenderWith(job.helm, [...postRenderersOf(job.helm, options), ...more], job.settings.namespace),
      });
      printed = text;
      return report;
    };
    return { inspect, product: () => printed ?? '' };
  }
  if (options.fix || options.diff) {
    const product = (charts: ChartReport[]): string => charts.map(({ fixed }) => fixed?.patch ?? '').join('');
    return { inspect: (job, loaded) => fixChart(job, loaded, !options.diff), product: options.diff ? product : undefined };
  }
  if (options.printSubjects || options.printNames) {
    const listings = new Map<string, JsonMap[]>();
    return {
      inspect: listSubjects(listings),
      inspectManifests: listManifestSubjects(listings),
      product: (charts) => {
        const listing = charts.flatMap(({ path }) => listings.get(path) ?? []);
        return options.printNames ? namesReport(options.printNames, listing) : toJson(listing);
      },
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
