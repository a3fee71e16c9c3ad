import { InputError } from '../base/errors.js';
import { unique } from '../base/text.js';
import type { LoadedChart, UnmetDependency } from '../chart/chart.js';
import type { Problem } from '../findings/chart-report.js';
import type { Job } from './job.js';

function describe({ name, version, of, nearest }: UnmetDependency): string {
  const remarks = [of && `for ${of}`, nearest].filter(Boolean).join('; ');
  return [name, version, remarks && `(${remarks})`].filter(Boolean).join(' ');
}

export function missingDependencyProblems({ unmet, location }: LoadedChart, { settings }: Job): Problem[] {
  if (!unmet.length) return [];
  const listed = unique(unmet.map(describe));
  const [noun, verb] = listed.length > 1 ? ['dependencies', 'are'] : ['dependency', 'is'];
  const names = `${noun} ${listed.join(', ')}`;
  if (settings.skipMissingDependencies)
    return [{ message: `Left out the ${names}, not downloaded.`, valuesSet: null, file: null, line: null }];
  const cause = unmet.some(({ isOffline }) => isOffline)
    ? 'not in charts/ or the cache, and --offline forbids a download.\nRun once without --offline, or pass'
    : `not in charts/.\nRun "helm dependency build ${unmet[0]?.of ?? location.label}", or pass --dependency-build or --dependency-update to download into a scratch copy,`;
  throw new InputError(
    `The ${names} ${verb} ${cause} --charts-from DIR to take a copy from disk, or --skip-missing-dependencies to check the rest.`,
  );
}

/** Each leaves a copy unchecked that Helm may well install. */
export function twinProblems({ twins = [] }: LoadedChart): Problem[] {
  return twins.map(([checked, other]) => ({
    message: `${other} was not checked. It differs from ${checked}, and Helm takes either at random.\nRemove one, or run "helm dependency update" to pack it anew.`,
    valuesSet: null,
    file: null,
    line: null,
  }));
}
