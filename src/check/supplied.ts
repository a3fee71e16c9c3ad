import { InputError } from '../base/errors.js';
import type { Program } from '../chart/program.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { failsOnLookup } from '../explore/blame.js';
import type { Explorer } from '../explore/explorer.js';
import type { RenderLog } from '../explore/render-log.js';
import type { Problem } from '../findings/chart-report.js';
import { problemOf, renderProblem } from '../findings/problems.js';
import type { Experiment, Failure } from '../render/experiment.js';
import { Predictor } from '../template/predict.js';
import { DEFAULTS_SET, suppliedSet, suppliedSetNames, userLayers, type ValuesSet } from '../values/values-set.js';
import type { Job } from './job.js';

export type Sets = [defaults: ValuesSet, ...others: ValuesSet[]];

/** The supplied sets, and a problem for each whose file cannot be read. */
export async function readSuppliedSets({ helm, settings }: Job, program: Program): Promise<{ sets: Sets; problems: Problem[] }> {
  const user = await userLayers(helm, program, settings);
  const sets: Sets = [await suppliedSet(helm, program, settings, { name: DEFAULTS_SET, files: [] }, user)];
  const problems: Problem[] = [];
  for (const named of suppliedSetNames(program, settings)) {
    try {
      sets.push(await suppliedSet(helm, program, settings, named, user));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(problemOf(error, named.name));
    }
  }
  return { sets, problems };
}

/** Renders the supplied sets. Defaults that only lack values are no problem, if another set or exploring supplies those. */
export async function renderSuppliedSets(
  analysis: ChartAnalysis,
  sets: Sets,
  experiment: Experiment,
  log: RenderLog,
  explorer?: Explorer,
): Promise<Problem[]> {
  const outcomes = await Promise.all(sets.map(async (set) => ({ set, outcome: await experiment.run(set) })));
  for (const { set, outcome } of outcomes) log.record(set, outcome);

  const isExcused = async (defaults: ValuesSet, { error, stopped }: Failure): Promise<boolean> => {
    if (stopped || (!log.renders.length && !explorer)) return false;
    // If the chart renders without the user's values, it is they that break it.
    if (defaults.layers.length && (await experiment.render({ ...defaults, layers: [] }, 'plain')).ok) return false;
    return log.renders.length > 0 || Boolean(await explorer?.fillDefaults(defaults, error));
  };

  const problems: Problem[] = [];
  for (const { set, outcome } of outcomes) {
    if (outcome.ok || (set === sets[0] && (await isExcused(set, outcome)))) continue;
    const needsCluster = !outcome.stopped && failsOnLookup(analysis.program, outcome.error, new Predictor(set.world));
    problems.push(renderProblem(analysis, set.name, needsCluster ? withLookupAdvice(outcome) : outcome));
  }
  return withoutRepeats(problems);
}

const LOOKUP_ADVICE =
  'The chart asks the cluster with lookup, which finds nothing here, as in "helm template". Put that check behind a value and switch it off with --set, or check an installed release with: helm get manifest NAME | helm lint-dns -';

/** Marked as stopped, since it brings its own next step. */
const withLookupAdvice = ({ error }: Failure): Failure => ({ ok: false, error: `${error}\n${LOOKUP_ADVICE}`, stopped: true });

/** A broken template fails every set in the same way, which is one problem. */
function withoutRepeats(problems: Problem[]): Problem[] {
  const [first] = problems;
  return problems.filter(
    (problem) => problem === first || first?.valuesSet !== DEFAULTS_SET || problem.message !== first.message,
  );
}
