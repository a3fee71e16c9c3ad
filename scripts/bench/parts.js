import { mkdtempSync } from 'node:fs';
import path from 'node:path';
import { inRoot } from '../lib/project.js';
import { onPath } from '../lib/tools.js';
import { forkingHelpers, literalsOnOneLine, manyCharts, manyLiterals, manyPods, manyTemplates } from './charts.js';
import { editorDelays } from './editor.js';
import { releaseTemplates } from './releases.js';

/** @import { Cost, LintCost, Stopwatch } from './stopwatch.js' */

const SHORT_RUNS = 15;
const EDITS = 5;

/** @type {(name: string, ...cells: (string | number)[]) => void} */
const row = (name, ...cells) => console.log(name.padEnd(46) + cells.map((cell) => String(cell).padStart(12)).join(''));

/** @type {(title: string, ...columns: string[]) => void} */
function heading(title, ...columns) {
  console.log();
  row(title, ...columns);
}

/** @type {(cost: number, against: number) => string} */
const ratio = (cost, against) => (Number.isFinite(cost / against) ? `${(cost / against).toFixed(2)} x` : '-');

/** @type {(cost: Cost, against: Cost) => string[]} */
const compared = (cost, against) => [
  `${cost.seconds.toFixed(2)} s`,
  ratio(cost.seconds, against.seconds),
  ratio(cost.cpu, against.cpu),
];

/** @type {(cost: LintCost) => (string | number)[]} */
const details = ({ ownCpu, ownMebibytes, renders, findings, unchecked }) => [
  `${ownCpu.toFixed(2)} s`,
  `${ownMebibytes} MiB`,
  renders,
  findings,
  ...(unchecked ? [`  ${unchecked} charts failed`] : []),
];
const DETAILS = ['own CPU', 'own peak', 'renders', 'findings'];

/** @type {(costs: Cost[]) => Cost} The median of the times. CPU is counted in ticks, so there the mean says more. */
const typical = (costs) => ({
  seconds: costs.map(({ seconds }) => seconds).sort((a, b) => a - b)[Math.floor(costs.length / 2)] ?? NaN,
  cpu: costs.reduce((sum, { cpu }) => sum + cpu, 0) / costs.length,
});

/** @type {(watch: Stopwatch, name: string, args: string[], templates: string[][]) => void} */
function compareRepeatedly(watch, name, args, templates) {
  const work = watch.lint(...args);
  // Without the preload that reports our usage, which would show in so short a run.
  const pairs = Array.from({ length: SHORT_RUNS }, () => ({
    plain: watch.time(watch.helm, templates),
    ours: watch.time(watch.helm, [['lint-dns', ...args]]),
  }));
  row(name, ...compared(typical(pairs.map(({ ours }) => ours)), typical(pairs.map(({ plain }) => plain))), ...details(work));
}

/** @type {(watch: Stopwatch, folder: string, charts: string[], withOthers: boolean) => void} */
export function timeRepository(watch, folder, charts, withOthers) {
  const templates = charts.map((chart) => ['template', 'x', chart]);
  const cached = [folder, '--cache', '--cache-dir', path.join(watch.scratch, 'cache')];
  // This fills our cache, and the system's.
  watch.lint(...cached);
  // The loop runs before and after us, so that a machine whose speed drifts treats both alike.
  const before = watch.time(watch.helm, templates);
  const runs = {
    'helm lint-dns': watch.lint(folder),
    'helm lint-dns --no-explore': watch.lint(folder, '--no-explore'),
    'helm lint-dns --cache, nothing changed': watch.lint(...cached),
  };
  const after = watch.time(watch.helm, templates);
  const loop = { seconds: (before.seconds + after.seconds) / 2, cpu: (before.cpu + after.cpu) / 2 };

  heading(`${charts.length} charts`, 'time', 'time ratio', 'CPU ratio', ...DETAILS);
  row('a loop of helm template', ...compared(loop, loop));
  for (const [name, cost] of Object.entries(runs)) row(name, ...compared(cost, loop), ...details(cost));
  if (!withOthers) return;
  row('helm lint', ...compared(watch.time(watch.helm, [['lint', ...charts]]), loop));
  const trivy = onPath('trivy');
  const offline = ['--skip-check-update', '--skip-version-check', '--disable-telemetry'];
  const args = ['config', '--quiet', ...offline, '--cache-dir', path.join(watch.scratch, 'trivy'), folder];
  if (trivy) row('trivy config', ...compared(watch.time(trivy, [args]), loop));
}

/** @type {(watch: Stopwatch) => void} */
export function timeSmallCharts(watch) {
  heading(`Against its helm template, ${SHORT_RUNS} runs`, 'time', 'time ratio', 'CPU ratio', ...DETAILS);
  for (const name of ['sound', 'demo']) {
    const chart = inRoot('testdata', name);
    compareRepeatedly(watch, `testdata/${name}`, [chart], [['template', 'x', chart]]);
  }
}

/** @type {(watch: Stopwatch, args: string[]) => void} */
export function timeReleases(watch, args) {
  const templates = releaseTemplates(watch, args);
  heading(`Against a loop of helm template, ${SHORT_RUNS} runs`, 'time', 'time ratio', 'CPU ratio', ...DETAILS);
  compareRepeatedly(watch, `${templates.length} releases`, args, templates);
}

/** @type {(watch: Stopwatch, size: number) => void} `size` is that of the larger input. */
export function timeGrowth(watch, size) {
  /** @type {(name: string, write: import('./charts.js').WriteCharts, large: number, factor: number, ...flags: string[]) => void} */
  function compare(name, write, large, factor, ...flags) {
    /** @type {(count: number) => LintCost} */
    function lint(count) {
      const folder = path.join(mkdtempSync(path.join(watch.scratch, 'growth-')), 'app');
      write(folder, count);
      return watch.lint(folder, ...flags);
    }
    const small = Math.ceil(large / factor);
    const [base, cost] = [lint(small), lint(large)];
    row(`${name}: ${large} against ${small}`, ratio(cost.cpu, base.cpu), ratio(cost.ownCpu, base.ownCpu), ...details(cost));
  }

  heading('Growth', 'CPU ratio', 'own ratio', ...DETAILS);
  compare('charts', manyCharts, Math.ceil(size / 10), 10);
  compare('templates', manyTemplates, Math.ceil(size / 2), 10);
  compare('faulty pods in a file', manyPods, size, 10);
  compare('literals', manyLiterals, size, 10);
  compare('literals, --fix', manyLiterals, size, 10, '--fix');
  compare('literals on a line', literalsOnOneLine, size, 10);
  compare('literals on a line, --fix', literalsOnOneLine, size, 10, '--fix');
  compare('depth of helpers that fan out', forkingHelpers, 18, 2);
}

/** @type {(watch: Stopwatch, charts: string[]) => Promise<void>} */
export async function timeOneByOne(watch, charts) {
  heading('chart', 'template', 'editor', 'ratio', 'check', '--diff', 'ratio');
  for (const chart of charts) {
    /** @type {(...args: string[]) => Cost} */
    const helm = (...args) => watch.time(watch.helm, [args]);
    const template = typical(Array.from({ length: EDITS }, () => helm('template', 'x', chart)));
    const editor = typical((await editorDelays(watch, chart, EDITS)).map((seconds) => ({ seconds, cpu: NaN })));
    const [check, diff] = [helm('lint-dns', chart), helm('lint-dns', chart, '--diff')];
    /** @type {(cost: Cost, against: Cost) => string[]} */
    const beside = (cost, against) => [`${against.seconds.toFixed(2)} s`, ...compared(cost, against).slice(0, 2)];
    row(path.basename(chart), ...beside(editor, template), ...beside(diff, check));
  }
}
