import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { timeGrowth, timeOneByOne, timeReleases, timeRepository, timeSmallCharts } from './bench/parts.js';
import { Stopwatch } from './bench/stopwatch.js';
import { bundle } from './lib/bundle.js';
import { compile } from './lib/executable.js';
import { programFile, thisPlatform } from './lib/platforms.js';
import { fromCaller, inRoot, readArguments, root, stop } from './lib/project.js';
import { findHelm } from './lib/tools.js';

const USAGE = `npm run bench -- [DIR] [--only charts|others|small|growth]... [--size N] [--node]
npm run bench -- [--chart CHART]... [--node]
npm run bench -- --releases PATH [--node] -- [FLAG]...
  charts   the charts directly below DIR, against a loop of "helm template"
  others   the same, and also "helm lint" and Trivy
  small    the test charts, each against its "helm template"
  growth   generated inputs of size N (2000), against smaller ones
  --node   time the build for Node.js, and not the executable
  --chart  only that chart: an editor's first diagnostics against its "helm template", and --diff against its check
  --releases  only that run, with the FLAGs, against a loop of "helm template" over its releases`;
const PARTS = ['charts', 'others', 'small', 'growth'];

const { values, positionals } = readArguments(USAGE, {
  only: { type: 'string', multiple: true },
  size: { type: 'string', default: '2000' },
  node: { type: 'boolean' },
  releases: { type: 'string' },
  chart: { type: 'string', multiple: true },
});
const folder = !values.releases && positionals[0] && fromCaller(positionals[0]);
const parts = values.only ?? (folder ? PARTS : values.releases || values.chart ? [] : ['small', 'growth']);
const needsFolder = parts.includes('charts') || parts.includes('others');
if (parts.some((part) => !PARTS.includes(part)) || !/^[1-9]\d*$/.test(values.size) || (needsFolder && !folder))
  stop(`Usage: ${USAGE}`);
const charts = (folder && existsSync(folder) ? readdirSync(folder).map((name) => path.join(folder, name)) : []).filter((chart) =>
  existsSync(path.join(chart, 'Chart.yaml')),
);
if (folder && !charts.length) stop(`${folder} has no charts directly below it.`);

await bundle();
const helm = await findHelm();
const scratch = mkdtempSync(path.join(tmpdir(), 'lint-dns-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** @type {() => string} A plugin's folder as an install from a release leaves it. */
function pluginWithExecutable() {
  const plugin = path.join(scratch, 'plugin');
  compile(thisPlatform(), path.join(plugin, 'dist', programFile('helm-lint-dns', thisPlatform())));
  cpSync(inRoot('plugin.yaml'), path.join(plugin, 'plugin.yaml'));
  return plugin;
}

const watch = new Stopwatch(helm, scratch, values.node ? root : pluginWithExecutable());
const helmVersion = spawnSync(helm, ['version', '--short'], { encoding: 'utf8' }).stdout.trim();
console.log(
  `${values.node ? `Node.js ${process.version}` : 'The executable'}, Helm ${helmVersion}, ${availableParallelism()} cores`,
);
if (folder && needsFolder) timeRepository(watch, folder, charts, parts.includes('others'));
if (parts.includes('small')) timeSmallCharts(watch);
if (parts.includes('growth')) timeGrowth(watch, Number(values.size));
if (values.chart) await timeOneByOne(watch, values.chart.map(fromCaller));
if (values.releases) {
  process.chdir(fromCaller('.'));
  timeReleases(watch, ['--releases', values.releases, ...positionals]);
}
