import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { inRoot, stop } from '../lib/project.js';

/**
 * @typedef {{seconds: number, cpu: number}} Cost The CPU is that of all processes, Helm's included.
 * @typedef {Cost & {ownCpu: number, ownMebibytes: number, findings: number, renders: number, unchecked: number}} LintCost
 */

const TICKS_PER_SECOND = 100;

/** @type {() => number} The seconds of CPU that our finished children have used. Only Linux tells. */
function childrenCpu() {
  if (process.platform !== 'linux') return NaN;
  const fields = readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /, '')
    .split(' ');
  const [user, system] = fields.slice(13, 15);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** Times commands, with one build of the plugin installed in Helm. */
export class Stopwatch {
  /**
   * @param {string} helm
   * @param {string} scratch
   * @param {string} plugin Its folder.
   */
  constructor(helm, scratch, plugin) {
    this.helm = helm;
    this.scratch = scratch;
    const plugins = path.join(scratch, 'plugins');
    mkdirSync(plugins);
    symlinkSync(plugin, path.join(plugins, 'lint-dns'));
    /** @type {NodeJS.ProcessEnv} */
    this.env = { ...process.env, HELM_PLUGINS: plugins };
  }

  /** @type {(command: string, runs: string[][], env?: NodeJS.ProcessEnv) => Cost} The runs, one after the other. */
  time(command, runs, env) {
    const [start, startCpu] = [performance.now(), childrenCpu()];
    for (const args of runs) spawnSync(command, args, { env: { ...this.env, ...env }, stdio: 'ignore' });
    return { seconds: (performance.now() - start) / 1000, cpu: childrenCpu() - startCpu };
  }

  /** @type {(...args: string[]) => LintCost} */
  lint(...args) {
    const [reportFile, usageFile] = [path.join(this.scratch, 'report.json'), path.join(this.scratch, 'usage.json')];
    for (const file of [reportFile, usageFile]) rmSync(file, { force: true });
    const preload = inRoot('scripts', 'bench', 'report-usage.cjs');
    const env = {
      BENCH_USAGE_FILE: usageFile,
      NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
      BUN_OPTIONS: `--preload ${preload.replaceAll(' ', '\\ ')}`,
    };
    const cost = this.time(this.helm, [['lint-dns', ...args, '--output', `json=${reportFile}`]], env);
    if (!existsSync(reportFile)) stop(`"helm lint-dns ${args.join(' ')}" wrote no report. Run it to see why.`);
    /** @type {{findings: unknown[], charts: {renders: number, status: string}[]}} */
    const { findings, charts } = JSON.parse(readFileSync(reportFile, 'utf8'));
    /** @type {NodeJS.ResourceUsage} */
    const usage = JSON.parse(readFileSync(usageFile, 'utf8'));
    return {
      ...cost,
      ownCpu: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
      ownMebibytes: Math.round(usage.maxRSS / 1024),
      findings: findings.length,
      renders: charts.reduce((sum, chart) => sum + chart.renders, 0),
      unchecked: charts.filter(({ status }) => status === 'failed').length,
    };
  }
}
