import type { CommandOptions } from '../api/flags.js';
import { compareText } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import { chartPatch, releasePatch } from '../installer/patches.js';
import { chartValues } from '../installer/values.js';
import { postRenderersOf } from '../lint/charts.js';
import type { Hooks } from '../lint/hooks.js';
import { watchingInputs } from '../listing/judged.js';
import { formatNames, type NameFormat } from '../report/names.js';
import { diallingsOf, type Dialling } from '../listing/names.js';
import { SubjectListing } from '../listing/subjects.js';
import { secretsOf } from '../releases/install/placing.js';
import type { CheckedRelease } from '../releases/install/render.js';
import { postRenderWith } from '../render/post-render.js';
import { toJson } from '../report/escape.js';
import { Kustomize } from '../tools/kustomize.js';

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
  if (options.printNames) return namesMode(options.printNames);
  if (options.printSubjects) return subjectsMode();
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

function namesMode(format: NameFormat): Mode {
  const diallings = new Map<string, Dialling[]>();
  return {
    inspect: watchingInputs((judged) => diallings.set(judged.path, diallingsOf(judged))),
    hidesFindings: true,
    product: (charts) =>
      formatNames(
        format,
        charts.flatMap(({ path }) => diallings.get(path) ?? []),
      ),
  };
}

function subjectsMode(): Mode {
  const listing = new SubjectListing();
  return {
    inspect: watchingInputs((judged) => listing.add(judged)),
    hidesFindings: true,
    product: (charts) => toJson(charts.flatMap(({ path }) => listing.of(path))),
  };
}
