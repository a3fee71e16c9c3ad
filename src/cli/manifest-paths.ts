import { uniqueBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { absolute } from '../base/paths.js';
import { namesManifests } from '../inputs/manifests.js';
import type { Options } from './options.js';
import { VALUE_FLAGS } from './supplied-values.js';

/** The flags that mean nothing without a chart, and would otherwise seem to have been applied. */
const FOR_CHARTS: [keyof Options, string][] = [
  ...VALUE_FLAGS,
  ['fix', '--fix'],
  ['diff', '--diff'],
  ['printValues', '--print-values'],
  ['printPatch', '--print-patch'],
  ['postRenderer', '--post-renderer'],
];

/** Parts the paths of manifests from those of charts. */
export function partPaths(paths: string[], options: Options): { manifests: string[]; charts: string[] } {
  const manifests = options.repo ? [] : paths.filter(namesManifests);
  const charts = paths.filter((written) => !manifests.includes(written));
  const [, flag] = (manifests.length && !charts.length && FOR_CHARTS.find(([name]) => options[name])) || [];
  if (flag)
    throw new InputError(
      `${flag} needs a chart, and ${manifests[0]} is read as rendered manifests. Name the chart, or drop the flag.`,
    );
  if (manifests.includes('-') && options.values?.includes('-'))
    throw new InputError('Standard input cannot hold both manifests and values. Put one in a file.');
  return { manifests: uniqueBy(manifests, (written) => absolute(written)), charts };
}
