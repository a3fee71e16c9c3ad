import type { CommandOptions } from '../api/flags.js';
import type { JsonMap } from '../base/json.js';
import { compareText } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import { chartPatch, releasePatch } from '../installer/patches.js';
import { chartValues } from '../installer/values.js';
import { postRenderersOf } from '../lint/charts.js';
import type { Hooks } from '../lint/hooks.js';
import { secretsOf } from '../releases/install/placing.js';
import type { CheckedRelease } from '../releases/install/render.js';
import { postRenderWith } from '../render/post-render.js';
import { toJson } from '../report/escape.js';
import { namesReport } from '../report/names.js';
import { Kustomize } from '../tools/kustomize.js';
import { Listing, listSubjects } from './subject-listing.js';

/** A mode with a `product` prints that on standard output, and the report on standard error. */
interface Mode {
  inspect?: Hooks['inspect'];
  product?: (charts: ChartReport[]) => string;
  /** The report is printed only to say what could not be checked. */
  hidesFindings?: boolean;
}

export function modeOf(options: CommandOptions): Mode {
  if (options.printPatch) return patchMode(options);
  if (options.printValues) return valuesMode(options);
  if (options.printSubjects || options.printNames) return listingMode(options);
  return options.diff ? { product: (charts) => charts.map(({ fixed }) => fixed?.patch ?? '').join('') } : {};
}

function patchMode(options: CommandOptions): Mode {
  const patches: string[] = [];
  return {
    inspect: {
      chart: async (job, loaded) => {
        const { helm } = job;
        const { text, report } = await chartPatch({
          job,
          loaded,
          domain: options.clusterDomain ?? '',
          kustomize: new Kustomize(helm.scratch, { jobs: options.jobs, timeoutSeconds: options.timeout }),
          postRenderWith: (more, namespace) => postRenderWith(helm, [...postRenderersOf(helm, options), ...more], namespace),
        });
        patches.push(text);
        return report;
      },
      release: async (checked, kustomize) => void patches.push(await patchOfRelease(checked, kustomize)),
    },
    product: () => patches.sort(compareText).join(''),
  };
}

async function patchOfRelease(checked: CheckedRelease, kustomize: Kustomize): Promise<string> {
  const { release, job, values, domain, postRenderWith, beyondValues } = checked;
  if (!domain || !beyondValues.length) return '';
  const patching = { job, loaded: values.loaded, domain, kustomize, postRenderWith, secrets: secretsOf(checked) };
  return releasePatch(patching, `${release.namespace}/${release.name}, in ${release.site.file.name}`, release.isSubstituted);
}

function valuesMode({ clusterDomain = '' }: CommandOptions): Mode {
  let printed = '';
  return {
    inspect: {
      chart: async (job, loaded) => {
        const { text, report } = await chartValues({ job, loaded, domain: clusterDomain });
        printed = text;
        return report;
      },
    },
    product: () => printed,
  };
}

function listingMode({ printNames }: CommandOptions): Mode {
  const listings = new Map<string, JsonMap[]>();
  const ofClusters = new Listing();
  return {
    inspect: { chart: listSubjects(listings), subject: (subject, path) => ofClusters.add(path, subject, null) },
    hidesFindings: true,
    product: (charts) => {
      ofClusters.addTo(listings);
      const listing = charts.flatMap(({ path }) => listings.get(path) ?? []);
      return printNames ? namesReport(printNames, listing) : toJson(listing);
    },
  };
}
