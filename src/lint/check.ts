import { InputError } from '../base/errors.js';
import { isLibrary, type LoadedChart } from '../chart/chart.js';
import { buildProgram } from '../chart/program.js';
import { DEFAULTS } from '../config/settings.js';
import { surveyChart, type Survey } from '../plan/survey.js';
import type { ValuesSet } from '../plan/values-set.js';
import { applyConfig, judgeChart, unusedIgnoreFindings, withoutEchoes } from './conclude.js';
import { Experiment } from './experiment.js';
import { Explorer } from './explorer.js';
import { toCases, type Case } from './findings.js';
import { Ignores } from './ignores.js';
import { emptyReport, type ChartReport, type Job, type Problem } from './job.js';
import { Ledger, type SubjectListener } from './ledger.js';
import { unreachedSubjects } from './literals.js';
import { redactor } from './redact.js';
import { readSuppliedSets, renderSuppliedSets, type Sets } from './supplied.js';
import { witnessesOf } from './witnesses.js';

/** A report, with what `--fix` and `--print-values` need to go on from it. */
export interface Check {
  report: ChartReport;
  cases: Case[];
  survey?: Survey;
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
  const survey = surveyChart(program, job.settings, sets);
  const experiment = new Experiment(job, survey);
  try {
    return await examine(job, survey, { sets, unreadable: problems, leftOut }, experiment, new Ledger(job, survey, listener));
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
  survey: Survey,
  { sets, unreadable, leftOut }: Inputs,
  experiment: Experiment,
  ledger: Ledger,
): Promise<Check> {
  const { settings } = job;
  const { loaded } = survey.program;
  const explorer = settings.explore
    ? new Explorer(survey, experiment, ledger, settings.maxRenders ?? sets.length + DEFAULTS.exploredRenders)
    : undefined;
  const failures = [...unreadable, ...(await renderSuppliedSets(survey, sets, experiment, ledger, explorer))];
  const problems = [...leftOut, ...failures];
  const [first] = ledger.releases;
  const ignores = new Ignores(job.config);
  let unreached: string[] = [];
  if (explorer && first) {
    unreached = await explorer.reachPlaces();
    await explorer.compareReleaseNames();
    await explorer.minimise(() => witnessesOf(survey, ledger, applyConfig(job, ignores, ledger.observations)));
    ledger.judge(unreachedSubjects(survey, ledger, first.set));
  }

  const kept = applyConfig(job, ignores, ledger.observations);
  if (!settings.clusterDomain) kept.push(...applyConfig(job, ignores, judgeChart(survey, ledger, kept)));
  const redact = redactor(settings, loaded.top);
  const cases = toCases(survey, withoutEchoes(ledger, kept), redact);
  const isThorough = explorer && first && !explorer.boundHit && !problems.length;
  const clean = (text: string): string => redact(survey.program.markers.restore(text));
  const report: ChartReport = {
    ...emptyReport(loaded.location.label, loaded.top.name, !first ? 'failed' : problems.length ? 'incomplete' : 'checked'),
    isUnchecked: failures.length > 0,
    domainValues: survey.domains.values.map(({ key }) => key).sort(),
    renders: experiment.renderer.count,
    problems: problems.map((problem) => ({ ...problem, message: clean(problem.message) })),
    findings: [...cases.map(({ finding }) => finding), ...(isThorough ? unusedIgnoreFindings(job, survey, ledger, ignores) : [])],
    boundHit: explorer?.boundHit ?? false,
    tried: ledger.tried.map(({ name, error }) => ({ name: clean(name), error: error && clean(error) })),
    unreached,
    usedIgnores: [...ignores.usedEntries],
  };
  return { report, cases, survey, sets: ledger.releases.map(({ set }) => set) };
}
