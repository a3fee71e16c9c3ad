import { InputError } from '../base/errors.js';
import { isLibrary, type LoadedChart } from '../chart/chart.js';
import { buildProgram } from '../chart/program.js';
import { DEFAULTS } from '../config/settings.js';
import { analyseChart, type ChartAnalysis } from '../domain/analysis.js';
import type { ValuesSet } from '../values/values-set.js';
import { applyConfig, judgeChart, unusedIgnoreFindings, withoutEchoes } from './conclude.js';
import { Experiment } from '../render/experiment.js';
import { Explorer } from '../explore/explorer.js';
import { toCases, type BackedFinding } from '../findings/merge.js';
import { Ignores } from '../findings/ignores.js';
import { emptyReport, type ChartReport, type Job, type Problem } from './job.js';
import { RenderLog, type SubjectListener } from '../explore/render-log.js';
import { unreachedSubjects } from '../explore/literal-targets.js';
import { redactor } from '../findings/redact.js';
import { readSuppliedSets, renderSuppliedSets, type Sets } from './supplied.js';
import { reproducersOf } from './reproducers.js';

/** A report, with what `--fix` and `--print-values` need to go on from it. */
export interface Check {
  report: ChartReport;
  cases: BackedFinding[];
  analysis?: ChartAnalysis;
  /** The sets that rendered. */
  sets: ValuesSet[];
}

function missingDependencies({ missing, location }: LoadedChart, { settings }: Job): Problem[] {
  if (!missing.length) return [];
  const names = `${missing.length > 1 ? 'dependencies' : 'dependency'} ${missing.join(', ')}`;
  if (settings.skipMissingDependencies)
    return [{ message: `Left out the ${names}, not downloaded.`, valuesSet: null, file: null, line: null }];
  throw new InputError(
    `The ${names} ${missing.length > 1 ? 'are' : 'is'} not in charts/. Run "helm dependency build ${location.label}", ` +
      'or pass --dependency-update to download into a scratch copy, or --skip-missing-dependencies to check the rest.',
  );
}

export async function checkChart(job: Job, loaded: LoadedChart, listener?: SubjectListener): Promise<Check> {
  if (isLibrary(loaded.top))
    return { report: emptyReport(loaded.location.label, loaded.top.name, 'skipped'), cases: [], sets: [] };
  const leftOut = missingDependencies(loaded, job);
  const program = await buildProgram(job.helm, loaded);
  const { sets, problems } = await readSuppliedSets(job, program);
  const analysis = analyseChart(program, job.settings, sets);
  const experiment = new Experiment(job, analysis);
  try {
    return await examine(
      job,
      analysis,
      { sets, unreadable: problems, leftOut },
      experiment,
      new RenderLog(job, analysis, listener),
    );
  } finally {
    experiment.renderer.close();
  }
}

/** The supplied sets, and what is known to be missing before any render. */
interface Inputs {
  sets: Sets;
  unreadable: Problem[];
  leftOut: Problem[];
}

async function examine(
  job: Job,
  analysis: ChartAnalysis,
  { sets, unreadable, leftOut }: Inputs,
  experiment: Experiment,
  log: RenderLog,
): Promise<Check> {
  const { settings } = job;
  const { loaded } = analysis.program;
  const explorer = settings.explore
    ? new Explorer(analysis, experiment, log, settings.maxRenders ?? sets.length + DEFAULTS.exploredRenders)
    : undefined;
  const failures = [...unreadable, ...(await renderSuppliedSets(analysis, sets, experiment, log, explorer))];
  const problems = [...leftOut, ...failures];
  const [first] = log.releases;
  const ignores = new Ignores(job.config);
  let unreached: string[] = [];
  if (explorer && first) {
    unreached = await explorer.reachTargets();
    await explorer.compareReleaseNames();
    await explorer.minimise(() => reproducersOf(analysis, log, applyConfig(job, ignores, log.violations)));
    log.judge(unreachedSubjects(analysis, log, first.set));
  }

  const kept = applyConfig(job, ignores, log.violations);
  if (!settings.clusterDomain) kept.push(...applyConfig(job, ignores, judgeChart(analysis, log, kept)));
  const redact = redactor(settings, loaded.top);
  const cases = toCases(analysis, withoutEchoes(log, kept), redact);
  const isThorough = explorer && first && !explorer.boundHit && !problems.length;
  const clean = (text: string): string => redact(analysis.program.markers.restore(text));
  const report: ChartReport = {
    ...emptyReport(loaded.location.label, loaded.top.name, !first ? 'failed' : problems.length ? 'incomplete' : 'checked'),
    isUnchecked: failures.length > 0,
    domainValues: analysis.domains.values.map(({ key }) => key).sort(),
    renders: experiment.renderer.count,
    problems: problems.map((problem) => ({ ...problem, message: clean(problem.message) })),
    findings: [...cases.map(({ finding }) => finding), ...(isThorough ? unusedIgnoreFindings(job, analysis, log, ignores) : [])],
    boundHit: explorer?.boundHit ?? false,
    tried: log.tried.map(({ name, error }) => ({ name: clean(name), error: error && clean(error) })),
    unreached,
    usedIgnores: [...ignores.usedEntries],
  };
  return { report, cases, analysis, sets: log.releases.map(({ set }) => set) };
}
