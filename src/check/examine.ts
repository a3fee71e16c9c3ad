import { remember, uniqueBy } from '../base/collections.js';
import { compareText, unique } from '../base/text.js';
import { type LoadedChart } from '../chart/chart.js';
import { buildProgram, type Program } from '../chart/program.js';
import { analyseChart, type ChartAnalysis } from '../domain/analysis.js';
import { Explorer } from '../explore/explorer.js';
import { gapSubjects, type Gap } from '../explore/gaps.js';
import { unreachedSubjects } from '../explore/unreached.js';
import { RenderLog } from '../explore/render-log.js';
import { type Problem } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';
import { withoutSuperseded } from '../findings/merge.js';
import { renderProblem } from '../findings/problems.js';
import { Experiment } from '../render/experiment.js';
import { explores } from '../rules/rule.js';
import { Assessor, type SubjectListener } from './assessor.js';
import type { Job } from './job.js';
import { missingDependencyProblems, twinProblems } from './missing-dependencies.js';
import { compareInstallations } from './names.js';
import { reproducersOf } from './reproducers.js';
import { SubjectCounts } from './subject-counts.js';
import { readSuppliedSets, renderSuppliedSets } from './supplied.js';
import { judgeWholeChart } from './whole-chart.js';

/** The parts that work on one chart. */
interface Workbench {
  job: Job;
  analysis: ChartAnalysis;
  experiment: Experiment;
  log: RenderLog;
  assessor: Assessor;
  counts: SubjectCounts;
  explorer?: Explorer;
}

/** The releases of one chart share its formulas. */
const programs = new WeakMap<LoadedChart, Promise<Program>>();

/** What the renders of one chart showed. */
export interface Examination extends Workbench, Result {
  /** What the user asked to leave out. */
  leftOut: Problem[];
  /** Each leaves something unchecked. */
  failures: Problem[];
}

export async function examine(job: Job, loaded: LoadedChart, listener?: SubjectListener): Promise<Examination> {
  const { helm, settings, rules, postRender } = job;
  const leftOut = missingDependencyProblems(loaded, job);
  const program = await remember(programs, loaded, () => buildProgram(helm, loaded));
  const { sets, problems: unreadable } = await readSuppliedSets(job, program);
  const analysis = analyseChart(program, settings, sets);
  const readsCrdSchemas = rules.some(({ subject }) => subject === 'resource');
  const experiment = new Experiment(helm, analysis, { readsCrdSchemas, postRender });
  const log = new RenderLog(analysis);
  const explorer = settings.explore ? new Explorer(analysis, experiment, log) : undefined;
  const counts = new SubjectCounts();
  const assessor = new Assessor(job, (subject, set) => {
    counts.add(subject);
    listener?.(subject, set);
  });
  try {
    const failures = await renderSuppliedSets(analysis, sets, experiment, log, explorer);
    const bench = { job, analysis, experiment, log, explorer, assessor, counts };
    const result = await findViolations(bench);
    return {
      ...bench,
      ...result,
      leftOut,
      failures: [...twinProblems(loaded), ...unreadable, ...failures, ...stopProblems(bench, failures), ...boundProblems(bench)],
    };
  } finally {
    experiment.renderer.close();
  }
}

/** A Helm that was stopped has said nothing about the chart, whichever render it was. */
function stopProblems({ analysis, experiment }: Workbench, known: Problem[]): Problem[] {
  const problems = experiment.stops
    .map(({ set, failure }) => renderProblem(analysis, set.name, failure))
    .sort((a, b) => compareText(a.valuesSet ?? '', b.valuesSet ?? ''));
  return uniqueBy(problems, ({ message }) => message).filter(({ message }) => !known.some((other) => other.message === message));
}

/** What the bound left unrendered may hide an error. */
function boundProblems({ explorer, experiment }: Workbench): Problem[] {
  if (!explorer?.untried || experiment.stops.length) return [];
  const parts = explorer.untried > 1 ? `${explorer.untried} parts of the chart were` : 'a part of the chart was';
  const message = `Exploring stopped at ${experiment.renderer.count} renders, and ${parts} not checked. Raise --max-renders, or pass --no-explore to check only the supplied values.`;
  return [{ message, valuesSet: null, file: null, line: null }];
}

interface Result {
  violations: LocatedViolation[];
  unreached: string[];
}

async function findViolations({ job, analysis, log, assessor, explorer }: Workbench): Promise<Result> {
  const [first] = log.renders;
  const besidesRenders: LocatedViolation[] = [];
  const soFar = (): LocatedViolation[] => [...assessor.ofRenders(log.outcomes), ...besidesRenders];
  let gaps: Gap[] = [];
  if (explorer && first) {
    gaps = await explorer.reachTargets(job.rules);
    const compared = explores(job.rules, 'installations') ? await compareInstallations(explorer, log, assessor) : [];
    // Those come with their fewest changes already.
    await explorer.minimise(() =>
      reproducersOf(
        analysis,
        log,
        withoutSuperseded([...soFar(), ...compared]).filter((each) => !compared.includes(each)),
        besidesRenders,
      ),
    );
    besidesRenders.push(...compared);
    if (job.rules.some(({ subject }) => subject === 'pod'))
      besidesRenders.push(...assessor.ofSubjects(await explorer.unparsableSettings()));
    besidesRenders.push(...assessor.ofSubjects([...unreachedSubjects(analysis, log, first.set), ...gapSubjects(gaps, first)]));
  } else if (first && explores(job.rules, 'installations')) {
    besidesRenders.push(...(await compareInstallations(undefined, log, assessor)));
  } else if (!first) {
    besidesRenders.push(...assessor.ofSubjects(unreachedSubjects(analysis, log, analysis.sets[0])));
  }
  const found = soFar();
  const ofWholeChart = job.settings.isInstallation ? [] : judgeWholeChart(analysis, log, assessor, found);
  return {
    violations: withoutSuperseded([...found, ...ofWholeChart]),
    unreached: unique(gaps.map(({ target }) => target.label)),
  };
}
