import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { bundle } from './lib/bundle.js';
import { attempt, filesIn, inRoot, root, stop } from './lib/project.js';
import { findHelm, fromCondaForge, onPath, pathWith } from './lib/tools.js';

const FILE_TIMEOUT_MS = 15 * 60 * 1000;
/** Files that run under one Helm only: those that need no particular one, and those that take long. */
const RUNS_ONCE = /\.(?:unit|slow)\.test\.js$/;
const CHECKS = [
  { name: 'eslint', program: 'eslint/bin/eslint.js', args: [] },
  { name: 'tsc', program: 'typescript/bin/tsc', args: [] },
  { name: 'prettier', program: 'prettier/bin/prettier.cjs', args: ['--check', '--log-level=warn', '**/*.{ts,js,cjs}'] },
];

const words = process.argv.slice(2);
const isFull = words.includes('--all');
const filters = words.filter((word) => word !== '--all');

await bundle();
const helms = isFull ? [await findHelm(3), await findHelm(4)] : [await findHelm()];
const tools = {
  CT_BIN: onPath('ct') ?? fromCondaForge('ct', 'chart-testing', 'ct'),
  ACTIONLINT_BIN: onPath('actionlint') ?? fromCondaForge('actionlint', 'actionlint', 'actionlint'),
};
if (isFull && Object.values(tools).includes(undefined))
  stop('--all needs ct and actionlint. Put them on the PATH, or install micromamba.');

const failedChecks = (filters.length ? [] : CHECKS)
  .filter(({ program, args }) => !attempt(process.execPath, [inRoot('node_modules', program), ...args]))
  .map(({ name }) => name);

/**
 * uvu exits with 0 when a file runs no test, so each file has a process of its own, and must report its tests as passed.
 * @type {(run: {file: string, helm: string}) => Promise<{passed: number, failed: number, skipped: number}>}
 */
function runFile({ file, helm }) {
  const env = { ...process.env, ...tools, PATH: pathWith(helm), HELM_BIN: helm, NO_COLOR: '1', FORCE_COLOR: '0' };
  const args = ['--import', 'tsx', inRoot('node_modules', 'uvu', 'bin.js'), 'test', `^${file}$`];
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      args,
      { cwd: root, env, timeout: FILE_TIMEOUT_MS, maxBuffer: 1 << 26 },
      (error, stdout, stderr) => {
        const [total = 0, passed = 0, skipped = 0] = ['Total', 'Passed', 'Skipped'].map((label) =>
          Number(new RegExp(`${label}:\\s+(\\d+)`).exec(stdout)?.[1] ?? 0),
        );
        const isGood = !error && total + skipped > 0 && passed === total && !(isFull && skipped);
        const label = `${file}${helms.length > 1 ? ` (Helm ${helms.indexOf(helm) + 3})` : ''}`;
        console.log(
          isGood ? `ok    ${label}: ${passed}${skipped ? `, ${skipped} skipped` : ''}` : `FAIL  ${label}\n${stdout}${stderr}`,
        );
        resolve({ passed, skipped, failed: isGood ? 0 : Math.max(1, total - passed) });
      },
    );
  });
}

/** @type {(file: string) => boolean} */
const isSlow = (file) => file.endsWith('.slow.test.js');

const files = filesIn('test')
  .filter((file) => file.endsWith('.test.js'))
  .filter((file) => (filters.length ? filters.some((filter) => file.includes(filter)) : isFull || !isSlow(file)))
  // A slow file that started last would leave the other cores idle.
  .sort((a, b) => Number(isSlow(b)) - Number(isSlow(a)));
const { default: pLimit } = await import('p-limit');
const results = await pLimit(availableParallelism()).map(
  files.flatMap((file) => (RUNS_ONCE.test(file) ? helms.slice(-1) : helms).map((helm) => ({ file, helm }))),
  runFile,
);
/** @type {(key: 'passed' | 'failed' | 'skipped') => number} */
const count = (key) => results.reduce((sum, result) => sum + result[key], 0);
const [passed, failed, skipped] = [count('passed'), count('failed'), count('skipped')];
for (const name of failedChecks) console.log(`FAIL  ${name}`);
console.log(`${passed} passed, ${failed + failedChecks.length} failed${skipped ? `, ${skipped} skipped` : ''}`);
process.exit(passed && !failed && !failedChecks.length ? 0 : 1);
