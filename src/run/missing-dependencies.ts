import { InputError } from '../base/errors.js';
import type { LoadedChart } from '../chart/chart.js';
import type { Problem } from '../findings/chart-report.js';
import type { Job } from './job.js';

export function missingDependencyProblems({ missing, location }: LoadedChart, { settings }: Job): Problem[] {
  if (!missing.length) return [];
  const names = `${missing.length > 1 ? 'dependencies' : 'dependency'} ${missing.join(', ')}`;
  if (settings.skipMissingDependencies)
    return [{ message: `Left out the ${names}, not downloaded.`, valuesSet: null, file: null, line: null }];
  throw new InputError(
    `The ${names} ${missing.length > 1 ? 'are' : 'is'} not in charts/. Run "helm dependency build ${location.label}", ` +
      'or pass --dependency-update to download into a scratch copy, or --skip-missing-dependencies to check the rest.',
  );
}
