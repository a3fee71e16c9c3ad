import { existsSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../base/paths.js';
import type { Options } from './options.js';

const engineSettings = ({ releases }: Options): NodeJS.ProcessEnv => ({
  // By how many times its size the heap may grow between collections. On a large machine it is 2.
  // Releases are all kept until their names are resolved, so collecting sooner frees little of them.
  BUN_JSC_heapGrowthMaxIncrease: releases ? '2' : '0.9',
  // The compilers take a core that Helm needs, mostly for code that does not run long enough to repay it.
  BUN_JSC_useFTLJIT: '0',
  BUN_JSC_thresholdForOptimizeAfterWarmUp: '8000',
  BUN_JSC_thresholdForOptimizeAfterLongWarmUp: '8000',
  BUN_JSC_thresholdForOptimizeSoon: '8000',
});

type Execve = (file: string, args: string[], env: NodeJS.ProcessEnv) => never;

function mayBeManyCharts(paths: string[], { releases }: Options): boolean {
  const [only = '.', other] = paths;
  return Boolean(releases ?? other) || (Boolean(statOf(only)?.isDirectory()) && !existsSync(path.join(only, 'Chart.yaml')));
}

/**
 * Bun reads those settings only from its environment, so the executable replaces itself with a copy that has them.
 * One chart is done before garbage piles up, and is spared the second start.
 */
export function restartForManyCharts(paths: string[], options: Options): void {
  const { execve } = process as { execve?: Execve };
  const isExecutable = Boolean(process.versions.bun) && process.argv[1]?.startsWith('/$bunfs/');
  if (!isExecutable || !execve || process.env.BUN_JSC_heapGrowthMaxIncrease || !mayBeManyCharts(paths, options)) return;
  execve(process.execPath, [process.execPath, ...process.argv.slice(2)], { ...process.env, ...engineSettings(options) });
}
