import { stringify } from 'yaml';
import { groupBy, uniqueBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import type { JsonMap } from '../base/json.js';
import { compareText, plural } from '../base/text.js';
import { discoverCharts } from '../chart/discover.js';
import { fixChart } from '../fix/fix-chart.js';
import { withFixable } from '../fix/repairs.js';
import type { Helm } from '../helm/process.js';
import { Baseline } from '../lint/baseline.js';
import { Cache } from '../lint/cache.js';
import { checkChart } from '../lint/check.js';
import type { ChartReport } from '../lint/job.js';
import type { Jobs } from '../lint/jobs.js';
import { movingValues } from '../lint/moving-values.js';
import { gather, unusedConfigIgnores, type RunResult } from '../lint/outcome.js';
import { runTasks, type Inspect, type Task } from '../lint/run.js';
import { printable, toJson } from '../report/escape.js';
import type { Finding } from '../rules/finding.js';
import { STALE_BASELINE_ENTRY, withHousekeeping } from '../rules/rule.js';
import type { Options } from './options.js';
import { isExcluded, selectCharts } from './selection.js';
import { cacheFolder, settingsFrom } from './settings.js';
import { progressLine, writeReports } from './streams.js';
import { listSubjects } from './subject-listing.js';

/** What to do with each chart. A mode with a `product` prints that on standard output, and the report on standard error. */
interface Mode {
  inspect: Inspect;
  product?: (charts: ChartReport[]) => string;
}

function modeOf(options: Options, cache: Cache | undefined): Mode {
  if (options.fix || options.diff) {
    const product = (charts: ChartReport[]): string => charts.map(({ fixed }) => fixed?.patch ?? '').join('');
    return { inspect: (job, loaded) => fixChart(job, loaded, !options.diff), product: options.diff ? product : undefined };
  }
  if (options.printSubjects) {
    const listings = new Map<string, JsonMap[]>();
    return { inspect: listSubjects(listings), product: (charts) => toJson(charts.flatMap(({ path }) => listings.get(path) ?? [])) };
  }
  if (options.printValues) {
    let printed = '';
    const inspect: Inspect = async (job, loaded) => {
      const { values, report } = await movingValues(job, loaded, options.clusterDomain ?? '');
      if (report.status !== 'failed') printed = stringify(values, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
      // Whatever values cannot mend breaks this installation, in a packaged dependency too.
      const findings = report.findings.map((finding): Finding => (finding.rule === 'hardcoded-cluster-domain' && finding.severity === 'warning' ? { ...finding, severity: 'error' } : finding));
      return { ...report, findings };
    };
    return { inspect, product: () => printed };
  }
  const check: Inspect = async (job, loaded) => withFixable(await checkChart(job, loaded));
  return { inspect: cache ? (job, loaded) => cache.through(job, loaded, () => check(job, loaded)) : check };
}

/** An ignore that this run's charts did not use may be for another chart, unless the run took all that the config governs. */
async function unusedIgnores(helm: Helm, jobs: Jobs, tasks: Task[], reports: ChartReport[], isWholeRepository: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [config, own] of groupBy(tasks, ({ job }) => job.config)) {
    const labels = new Set(own.map(({ location }) => location.label));
    const unused = own[0].job.settings.explore ? unusedConfigIgnores(config, reports.filter(({ path }) => labels.has(path))) : [];
    const governed = unused.length && !isWholeRepository ? (await discoverCharts(helm, [config.folder])).charts : [];
    if (governed.every((chart) => labels.has(chart.label) || isExcluded(jobs, chart))) findings.push(...unused);
  }
  return findings;
}

export async function lintCommand(helm: Helm, jobs: Jobs, paths: string[], options: Options): Promise<RunResult> {
  const flags = await settingsFrom(options, process.env);
  const baseline = options.baseline === undefined ? undefined : new Baseline(options.baseline, Boolean(options.updateBaseline));
  const cache = options.cache ? new Cache(cacheFolder(options, process.env)) : undefined;
  const { tasks, failed } = await selectCharts(helm, jobs, flags, paths, options);
  if (options.printValues && tasks.length > 1) throw new InputError(`--print-values takes one chart, and the paths hold ${tasks.length}. Name one.`);

  const mode = modeOf(options, cache);
  const progress = progressLine(tasks.length);
  const reports = await runTasks(tasks, options.jobs, mode.inspect, progress.advance).finally(progress.clear);
  cache?.prune();
  const charts = [...failed, ...reports].sort((a, b) => compareText(a.path, b.path));

  if (baseline && options.updateBaseline) baseline.update(charts);
  const all = charts.flatMap(({ findings }) => findings);
  const fresh = baseline?.newAmong(all) ?? all;
  const staleLevel = tasks[0]?.job.config.rules?.[STALE_BASELINE_ENTRY.id] ?? STALE_BASELINE_ENTRY.severity;
  const stale = staleLevel === 'off' ? [] : (baseline?.staleFindings(charts) ?? []).map((finding) => ({ ...finding, severity: staleLevel }));
  const unused = options.printSubjects ? [] : await unusedIgnores(helm, jobs, tasks, reports, !paths.length && !options.shard && !options.changedSince);
  const result: RunResult = {
    charts,
    ...gather(charts, [...fresh, ...stale, ...unused], options.strict ? 'warning' : options.failOn),
    rules: withHousekeeping(uniqueBy(tasks.flatMap(({ job }) => job.rules), ({ id }) => id)),
    baselined: all.length - fresh.length,
    seconds: process.uptime(),
  };

  if (mode.product) process.stdout.write(mode.product(charts));
  if (!options.printSubjects || charts.some(({ problems }) => problems.length)) writeReports(result, options, mode.product ? process.stderr : process.stdout);
  if (options.updateBaseline) process.stderr.write(`Wrote ${plural(result.baselined, 'finding')} to ${printable(options.baseline ?? '')}.\n`);
  return result;
}
