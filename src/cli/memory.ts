import { existsSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../base/paths.js';
import type { Options } from './options.js';

/** By how many times its size Bun's heap may grow between collections. On a large machine it is 2 by default. */
const GROWTH_VARIABLE = 'BUN_JSC_heapGrowthMaxIncrease';
const GROWTH = '0.9';

type Execve = (file: string, args: string[], env: NodeJS.ProcessEnv) => never;

function mayBeManyCharts(paths: string[], { releases }: Options): boolean {
  const [only = '.', other] = paths;
  return Boolean(releases ?? other) || (Boolean(statOf(only)?.isDirectory()) && !existsSync(path.join(only, 'Chart.yaml')));
}

/**
 * Bun reads that setting only from its environment, so the executable replaces itself with a copy that has it.
 * One chart is done before garbage piles up, and is spared the second start.
 */
export function restartWithSmallerHeap(paths: string[], options: Options): void {
  const { execve } = process as { execve?: Execve };
  const isExecutable = Boolean(process.versions.bun) && process.argv[1]?.startsWith('/$bunfs/');
  if (!isExecutable || !execve || process.env[GROWTH_VARIABLE] || !mayBeManyCharts(paths, options)) return;
  execve(process.execPath, [process.execPath, ...process.argv.slice(2)], { ...process.env, [GROWTH_VARIABLE]: GROWTH });
}
