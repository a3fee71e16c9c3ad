import { remember, uniqueBy } from '../base/collections.js';
import { compareText, unique } from '../base/text.js';
import { isLibrary, type LoadedChart } from '../chart/chart.js';
import { buildProgram, type Program } from '../chart/program.js';
import { DEFAULTS } from '../config/settings.js';
import { analyseChart, type ChartAnalysis } from '../domain/analysis.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { Explorer } from '../explore/explorer.js';
import { gapSubjects, type Gap } from '../explore/gaps.js';
import { unreachedSubjects } from '../explore/literal-targets.js';
import { RenderLog } from '../explore/render-log.js';
import { emptyReport, type ChartReport, type Problem } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import { scopeInChart } from '../findings/fingerprints.js';
import { unusedIgnoreFindings } from '../findings/levels.js';
import type { LocatedViolation } from '../findings/located.js';
import { withoutSuperseded } from '../findings/merge.js';
import { renderProblem } from '../findings/problems.js';
import { redactor } from '../findings/redact.js';
import { reproductionOf } from '../findings/reproduce.js';
import { toFindings, type BackedFinding } from '../findings/to-findings.js';
import { Experiment } from '../render/experiment.js';
import { explores } from '../rules/rule.js';
import { Assessor, type SubjectListener } from './assessor.js';
import type { Job } from './job.js';
import { missingDependencyProblems } from './missing-dependencies.js';
import { compareInstallations } from './names.js';
import { reproducersOf } from './reproducers.js';
import { SubjectCounts } from './subject-counts.js';
import { readSuppliedSets, renderSuppliedSets } from './supplied.js';
import { judgeWholeChart } from './whole-chart.js';

/** A report, with what `--fix` and `--print-values` need to go on from it. */
export interface Check {
  report: ChartReport;
  findings: BackedFinding[];
  analysis?: ChartAnalysis;
  renders: RenderedChart[];
}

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

export async function checkChart(job: Job, loaded: LoadedChart, listener?: SubjectListener): Promise<Check> {
  if (isLibrary(loaded.top))
    return { report: emptyReport(loaded.location.label, loaded.top.name, 'skipped'), findings: [], renders: [] };
  const { helm, settings, rules, postRender } = job;
  const leftOut = missingDependencyProblems(loaded, job);
  const program = await remember(programs, loaded, () => buildProgram(helm, loaded));
  const { sets, problems: unreadable } = await readSuppliedSets(job, program);
  const analysis = analyseChart(program, settings, sets);
  const readsCrdSchemas = rules.some(({ subject }) => subject === 'resource');
  const experiment = new Experiment(helm, analysis, { readsCrdSchemas, postRender });
  const log = new RenderLog(analysis);
  const maxRenders = settings.maxRenders ?? sets.length + DEFAULTS.exploredRenders;
  const explorer = settings.explore ? new Explorer(analysis, experiment, log, maxRenders) : undefined;
  const counts = new SubjectCounts();
  const assessor = new Assessor(job, (subject, set) => {
    counts.add(subject);
    listener?.(subject, set);
  });
  try {
    const { problems: failures, needsCluster } = await renderSuppliedSets(analysis, sets, experiment, log, explorer);
    const bench = { job, analysis, experiment, log, explorer, assessor, counts };
    const result = await findViolations(bench, needsCluster);
    return toCheck(bench, result, leftOut, [...unreadable, ...failures, ...stopProblems(bench, failures)]);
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

interface Result {
  violations: LocatedViolation[];
  unreached: string[];
}

async function findViolations({ job, analysis, log, assessor, explorer }: Workbench, needsCluster: boolean): Promise<Result> {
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
    besidesRenders.push(...assessor.ofSubjects([...unreachedSubjects(analysis, log, first.set), ...gapSubjects(gaps, first)]));
  } else if (explorer && needsCluster) {
    besidesRenders.push(...assessor.ofSubjects(unreachedSubjects(analysis, log, analysis.sets[0])));
  }
  const found = soFar();
  const ofWholeChart = job.settings.clusterDomain ? [] : judgeWholeChart(analysis, log, assessor, found);
  return {
    violations: withoutSuperseded([...found, ...ofWholeChart]),
    unreached: unique(gaps.map(({ target }) => target.label)),
  };
}

function toCheck(bench: Workbench, { violations, unreached }: Result, leftOut: Problem[], failures: Problem[]): Check {
  const { job, analysis, experiment, log, assessor, explorer } = bench;
  const { program } = analysis;
  const { location, top } = program.loaded;
  const redact = redactor(job.settings, top);
  const clean = (text: string): string => redact(program.markers.restore(text));
  const findings = toFindings(
    {
      label: location.label,
      clean,
      scopeOf: scopeInChart(program),
      reproduce: (violation) => reproductionOf(analysis, violation, redact),
      hasBaseline: job.settings.hasBaseline,
    },
    violations,
  );
  const problems = [...leftOut, ...failures];
  const status = !log.renders.length ? 'failed' : problems.length ? 'incomplete' : 'checked';
  const isThorough = explorer && !explorer.boundHit && status === 'checked';
  const report: ChartReport = {
    ...emptyReport(location.label, top.name, status),
    isUnchecked: failures.length > 0,
    domainValues: analysis.domains.values.map(({ key }) => key).sort(),
    counts: bench.counts.totals,
    renders: experiment.renderer.count,
    problems: problems.map((problem) => ({
      ...problem,
      message: clean(problem.message),
      valuesSet: problem.valuesSet && clean(problem.valuesSet),
    })),
    findings: [...findings.map(({ finding }) => finding), ...(isThorough ? unusedIgnoresOf(bench) : [])],
    boundHit: explorer?.boundHit ?? false,
    tried: log.tried.map(({ name, error }) => ({ name: clean(name), error: error && clean(error) })),
    unreached,
    usedIgnores: [...assessor.ignores.usedEntries],
  };
  return { report, findings, analysis, renders: log.renders };
}

function unusedIgnoresOf({ job, analysis, log, assessor }: Workbench): Finding[] {
  const { loaded, markers } = analysis.program;
  const scanned = new Set(markers.scannedFiles);
  const files = [...loaded.top.files].flatMap(([inside, file]) => (scanned.has(file) && !inside.endsWith('.md') ? [file] : []));
  return unusedIgnoreFindings(job.config, job.ruleIds, loaded.location.label, assessor.ignores.unused(files, log.renders));
}
