import type { TextFile } from '../base/text-file.js';
import type { LoadedChart } from '../chart/chart.js';
import { needsCrds } from '../chart/crds.js';
import type { Settings } from '../config/settings.js';
import { kubeVersionFlag, type ValuesSet } from '../values/values-set.js';

/** `-f` reads its argument as a line of CSV. */
export const valuesFlag = (path: string): string[] => ['-f', /[,"]/.test(path) ? `"${path.replaceAll('"', '""')}"` : path];

/** The arguments that our renders and the `reproduce` command have in common, up to the `--set` family. */
export function templateArgs(
  { top }: LoadedChart,
  settings: Settings,
  set: ValuesSet,
  chart: string[],
  pathOf: (file: TextFile) => string,
): string[] {
  const kubeVersion = set.changes.some(({ kind }) => kind === 'kube-version') ? undefined : kubeVersionFlag(top, settings);
  return [
    ...['template', set.world.releaseName, ...chart, '-n', set.world.namespace],
    ...(kubeVersion ? ['--kube-version', kubeVersion] : []),
    ...(needsCrds(top) ? ['--include-crds'] : []),
    ...(settings.skipSchemaValidation ? ['--skip-schema-validation'] : []),
    ...settings.apiVersions.flatMap((api) => ['--api-versions', api]),
    ...set.layers.flatMap(({ file, isFlag }) => (isFlag ? [] : valuesFlag(pathOf(file)))),
  ];
}
