import { InputError } from '../base/errors.js';
import { uninterrupted } from '../base/interrupts.js';
import type { LoadedChart } from '../chart/chart.js';
import { checkChart, type Check } from '../check/check.js';
import type { Job } from '../check/job.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { ChartReport } from '../findings/chart-report.js';
import { problemOf } from '../findings/problems.js';
import { redactor } from '../findings/redact.js';
import { sharingRenders } from '../render/renderer.js';
import { whyNotEditable, type Purpose } from './editable.js';
import { applyEdits } from './edits.js';
import { removeLeftovers, withoutLeftovers } from './leftovers.js';
import { patchOf } from './patch.js';
import { declarationsOf, editsOf, type Refusal, type Repair } from './plan.js';
import { Prover } from './proof.js';
import { printedRaw } from './raw-uses.js';
import { Remaining } from './remaining.js';
import { remarksOn } from './remarks.js';
import { editedChart } from './repaired-chart.js';
import { planRepair, withFixable } from './repairs.js';
import { trialsFor } from './trials.js';
import { writeFiles } from './write.js';

/** Repairs what can be proved, and reports what remains. Without `write`, the repairs are only in the patch. */
export function fixChart(job: Job, loaded: LoadedChart, write: boolean): Promise<ChartReport> {
  if (write) removeLeftovers(loaded);
  return sharingRenders(loaded.location, () => repair(job, withoutLeftovers(loaded), write ? 'write' : 'patch'));
}

async function repair(job: Job, loaded: LoadedChart, purpose: Purpose): Promise<ChartReport> {
  const before = await checkChart(job, loaded);
  const { analysis } = before;
  if (!analysis) return before.report;
  const planned = before.findings.flatMap((backed) => {
    const plan = planRepair(analysis, backed, purpose);
    return typeof plan === 'object' ? [{ ...plan, backed }] : [];
  });
  const dropped = new Map<Repair, Refusal>();
  const proved = await prove(job, analysis, before, planned, dropped);
  const redact = redactor(job.settings, loaded.top);
  const explain = (reason: Refusal): string => redact(analysis.program.markers.restore(reason));
  for (const [{ backed }, reason] of dropped) backed.finding.notFixed = explain(reason);
  if (!proved) return withReasons(before, purpose);

  const { repairs, after } = proved;
  const remaining = new Remaining(after, repairs);
  for (const [each, reason] of dropped) for (const finding of remaining.at(each)) finding.notFixed = explain(reason);
  const rows = declarationsOf(repairs)
    .flatMap(({ readmeRow }) => readmeRow() ?? [])
    .filter(({ file }) => !whyNotEditable(loaded, file, purpose));
  const edits = [...editsOf(repairs), ...rows];
  const fixed = { count: repairs.length, patch: patchOf(edits, loaded), remarks: remarksOn(loaded, repairs, rows) };
  if (purpose === 'patch') return { ...withReasons(before, purpose), findings: leftByPatch(before, after, repairs), fixed };
  try {
    await uninterrupted(() => writeFiles(applyEdits(edits)));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...withReasons(before, purpose), isUnchecked: true, problems: [...before.report.problems, problemOf(error)] };
  }
  return { ...withReasons(after, purpose), fixed };
}

/** A repair must change the output only as it is meant to, and a new check must not find its fault again. */
async function prove(
  job: Job,
  analysis: ChartAnalysis,
  before: Check,
  planned: Repair[],
  dropped: Map<Repair, Refusal>,
): Promise<{ repairs: Repair[]; after: Check } | undefined> {
  if (!planned.length) return undefined;
  const checked = before.renders.map(({ set }) => set);
  const prover = new Prover(job.helm, analysis, checked, trialsFor(analysis, checked, planned));
  try {
    for (let repairs = planned; repairs.length; repairs = repairs.filter((each) => !dropped.has(each))) {
      const after = await checkChart(job, editedChart(analysis.program.loaded, editsOf(repairs)));
      const passed = await prover.sift(repairs, after.analysis, dropped);
      if (passed.length === repairs.length) dropUnsound(analysis, after, repairs, dropped);
      if (!repairs.some((each) => dropped.has(each))) return { repairs, after };
    }
    return undefined;
  } finally {
    prover.close();
  }
}

/** What the check of the repaired chart tells against repairs whose renders passed. */
function dropUnsound({ program }: ChartAnalysis, after: Check, repairs: Repair[], dropped: Map<Repair, Refusal>): void {
  const [render] = after.renders;
  const raw = render && printedRaw(program, render.analysis.program, render.set.world, repairs);
  const remaining = new Remaining(after, repairs);
  for (const each of repairs) {
    if (!raw || remaining.at(each).length) dropped.set(each, 'with the edit, the fault still shows');
    else if (raw.has(each)) dropped.set(each, 'a branch prints this text without tpl, and would print the edit as it is');
  }
}

/** The findings that the patch would leave, at their lines in the untouched files. */
function leftByPatch(before: Check, after: Check, repairs: Repair[]): ChartReport['findings'] {
  const repaired = new Set(repairs.map(({ backed }) => backed.finding));
  const left = new Set(after.report.findings.map(({ rule }) => rule));
  return before.report.findings.filter((finding) => !repaired.has(finding) && left.has(finding.rule));
}

function withReasons(check: Check, purpose: Purpose): ChartReport {
  for (const each of check.findings) {
    const planned = check.analysis && planRepair(check.analysis, each, purpose);
    if (typeof planned === 'string') each.finding.notFixed ??= planned;
  }
  return withFixable(check);
}
