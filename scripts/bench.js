import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { writeCharts } from './lib/bench-charts.js';
import { bundle } from './lib/bundle.js';
import { inRoot, root, stop } from './lib/project.js';
import { findHelm, onPath } from './lib/tools.js';

const SMALL_RUNS = 15;

if (!process.argv[2]) stop('Name a folder of charts: npm run bench -- DIR');
const folder = path.resolve(process.env.INIT_CWD ?? '.', process.argv[2]);
const charts = existsSync(folder)
  ? readdirSync(folder)
      .map((name) => path.join(folder, name))
      .filter((chart) => existsSync(path.join(chart, 'Chart.yaml')))
  : [];
if (!charts.length) stop(`${folder} has no charts directly below it.`);

await bundle();
const helm = await findHelm();
const scratch = mkdtempSync(path.join(tmpdir(), 'lint-dns-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const plugins = path.join(scratch, 'plugins');
mkdirSync(plugins);
symlinkSync(root, path.join(plugins, 'lint-dns'));
const usageFile = path.join(scratch, 'usage.json');
const env = {
  ...process.env,
  HELM_PLUGINS: plugins,
  BENCH_USAGE_FILE: usageFile,
  NODE_OPTIONS: `--require ${JSON.stringify(inRoot('scripts', 'lib', 'report-usage.cjs'))}`,
};

/** @type {(command: string, ...runs: string[][]) => number} The seconds that the runs take, one after the other. */
function time(command, ...runs) {
  const start = performance.now();
  for (const args of runs) spawnSync(command, args, { env, stdio: 'ignore' });
  return (performance.now() - start) / 1000;
}

/** @type {(...args: string[]) => {seconds: number, detail: string}} */
function lint(...args) {
  const report = path.join(scratch, 'report.json');
  rmSync(report, { force: true });
  const seconds = time(helm, ['lint-dns', ...args, '--output', `json=${report}`]);
  if (!existsSync(report)) stop(`"helm lint-dns ${args.join(' ')}" wrote no report. Run it to see why.`);
  const results = JSON.parse(readFileSync(report, 'utf8')).charts;
  const renders = results.reduce((sum, chart) => sum + chart.renders, 0);
  const failed = results.filter(({ status }) => status === 'failed').length;
  const usage = JSON.parse(readFileSync(usageFile, 'utf8'));
  const own = `${Math.round(usage.maxRSS / 1024)} MiB and ${((usage.userCPUTime + usage.systemCPUTime) / 1e6).toFixed(1)} s of CPU in our process`;
  return {
    seconds,
    detail: `${own}${args.includes('--cache') ? '' : `, ${renders} renders`}${failed ? `, ${failed} charts failed` : ''}`,
  };
}

/** @type {(name: string, result: {seconds: number, detail?: string}, against: number) => void} */
const row = (name, { seconds, detail = '' }, against) =>
  console.log(`${name.padEnd(34)}${seconds.toFixed(2).padStart(8)} s${(seconds / against).toFixed(2).padStart(8)} x   ${detail}`);

/** @type {(values: number[]) => number} */
const median = (values) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)];

console.log(
  `${charts.length} charts, ${availableParallelism()} cores, Helm ${spawnSync(helm, ['version', '--short'], { encoding: 'utf8' }).stdout.trim()}\n`,
);
const loopOnce = () => time(helm, ...charts.map((chart) => ['template', 'x', chart]));
// The loop runs before and after us, so that a machine whose speed drifts treats both alike.
const firstLoop = loopOnce();
const [exploring, supplied] = [lint(folder), lint(folder, '--no-explore')];
const loop = (firstLoop + loopOnce()) / 2;
row('a loop of helm template', { seconds: loop }, loop);
row('helm lint-dns', exploring, loop);
row('helm lint-dns --no-explore', supplied, loop);
const cached = [folder, '--cache', '--cache-dir', path.join(scratch, 'cache')];
lint(...cached);
row('helm lint-dns --cache, unchanged', lint(...cached), loop);
row('helm lint', { seconds: time(helm, ['lint', ...charts]) }, loop);
const trivy = onPath('trivy');
if (trivy)
  row(
    'trivy config',
    {
      seconds: time(trivy, [
        'config',
        '--quiet',
        '--skip-check-update',
        '--skip-version-check',
        '--disable-telemetry',
        '--cache-dir',
        path.join(scratch, 'trivy'),
        folder,
      ]),
    },
    loop,
  );

console.log('\nGenerated charts, each against a tenth of it:');
const generated = (count, templates) => lint(writeCharts(path.join(scratch, `${count}x${templates}`), count, templates));
row('200 charts of 10 templates', generated(200, 10), generated(20, 10).seconds);
row('1 chart of 1000 templates', generated(1, 1000), generated(1, 100).seconds);

console.log(`\nOne small chart, the median of ${SMALL_RUNS} runs, against its helm template:`);
for (const name of ['sound', 'demo']) {
  const chart = inRoot('testdata', name);
  const pairs = Array.from({ length: SMALL_RUNS }, () => [time(helm, ['template', 'x', chart]), time(helm, ['lint-dns', chart])]);
  row(`testdata/${name}`, { seconds: median(pairs.map(([, ours]) => ours)) }, median(pairs.map(([plain]) => plain)));
}
