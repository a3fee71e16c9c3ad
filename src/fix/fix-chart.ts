import { InputError } from '../base/errors.js';
import { textOf } from '../base/text-file.js';
import { lineEnd, lineStart } from '../base/text.js';
import type { LoadedChart } from '../chart/chart.js';
import { literalOf } from '../domain/domain-subjects.js';
import type { ChartReport } from '../findings/chart-report.js';
import { problemOf } from '../findings/problems.js';
import type { BackedFinding } from '../findings/to-findings.js';
import { checkChart, type Check } from '../run/check.js';
import type { Job } from '../run/job.js';
import { applyEdits, shifted } from './edits.js';
import { patchOf } from './patch.js';
import { Prover, repairedChart } from './proof.js';
import { planRepair, withFixable, type Repair } from './repairs.js';
import { writeFiles } from './write.js';

/** Repairs what can be proved, and reports what remains. Without `write`, the repairs are only in the patch. */
export async function fixChart(job: Job, loaded: LoadedChart, write: boolean): Promise<ChartReport> {
  const before = await checkChart(job, loaded);
  const { analysis } = before;
  if (!analysis || loaded.location.kind !== 'folder') return withReasons(before);
  const planned = before.findings.flatMap((each) => {
    const edits = planRepair(analysis, each);
    return Array.isArray(edits) ? [{ backed: each, edits }] : [];
  });
  const dropped = new Map<Repair, string>();
  const prover = new Prover(
    job,
    analysis,
    before.renders.map(({ set }) => set),
  );
  const { repairs, after } = await prove(job, loaded, prover, planned, dropped).finally(() => prover.close());
  for (const [repair, reason] of dropped) repair.backed.finding.notFixed = reason;
  if (!after) return withReasons(before);

  for (const [repair, reason] of dropped)
    for (const { finding } of findingsOnLineOf(repair, repairs, after)) finding.notFixed = reason;
  const texts = applyEdits(repairs.flatMap(({ edits }) => edits));
  const fixed = { count: repairs.length, patch: patchOf(texts, loaded.location.path) };
  if (!write) return { ...withReasons(before), findings: remainingOf(before, after, repairs), fixed };
  try {
    writeFiles(texts);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...withReasons(before), isUnchecked: true, problems: [...before.report.problems, problemOf(error)] };
  }
  return { ...withReasons(after), fixed };
}

/** A repair must leave the output as it was, and a new check must not find its fault again. */
async function prove(
  job: Job,
  loaded: LoadedChart,
  prover: Prover,
  planned: Repair[],
  dropped: Map<Repair, string>,
): Promise<{ repairs: Repair[]; after?: Check }> {
  const repairs = await prover.sift(planned, dropped);
  if (!repairs.length) return { repairs };
  const after = await checkChart(job, repairedChart(loaded, repairs));
  const isInVain = (repair: Repair): boolean =>
    after.report.status === 'failed' ||
    findingsOnLineOf(repair, repairs, after).some((each) => isWrittenBy(each, repair, repairs));
  const vain = repairs.filter(isInVain);
  for (const repair of vain) dropped.set(repair, 'with the edit, the fault still shows');
  return vain.length
    ? prove(
        job,
        loaded,
        prover,
        repairs.filter((repair) => !vain.includes(repair)),
        dropped,
      )
    : { repairs, after };
}

/** The findings of the repair's rule that stand, after all the repairs, on its line. */
function findingsOnLineOf(
  {
    backed: {
      violations: [old],
    },
  }: Repair,
  repairs: Repair[],
  after: Check,
): BackedFinding[] {
  const offset = shifted(
    repairs.flatMap(({ edits }) => edits),
    old.position.file,
    lineStart(textOf(old.position.file), old.position.offset),
  );
  return after.findings.filter(
    ({ violations: [{ rule, position }] }) =>
      rule === old.rule &&
      position.file.name === old.position.file.name &&
      position.offset >= offset &&
      position.offset <= lineEnd(textOf(position.file), offset),
  );
}

/** Another literal on the line, which this repair did not touch, is not its failure. */
function isWrittenBy({ violations: [{ position, subject }] }: BackedFinding, repair: Repair, repairs: Repair[]): boolean {
  const all = repairs.flatMap(({ edits }) => edits);
  const literal = literalOf(subject);
  return (
    !literal ||
    repair.edits.some(
      ({ file, start, text }) =>
        text.includes(literal.text) &&
        file.name === position.file.name &&
        Math.abs(shifted(all, file, start) - position.offset) <= text.length,
    )
  );
}

/** The findings that the patch would leave, at their lines in the untouched files. */
function remainingOf(before: Check, after: Check, repairs: Repair[]): ChartReport['findings'] {
  const repaired = new Set(repairs.map((repair) => repair.backed.finding));
  const left = new Set(after.report.findings.map(({ rule }) => rule));
  return before.report.findings.filter((finding) => !repaired.has(finding) && left.has(finding.rule));
}

function withReasons(check: Check): ChartReport {
  for (const each of check.findings) {
    const planned = check.analysis && planRepair(check.analysis, each);
    if (typeof planned === 'string') each.finding.notFixed ??= planned;
  }
  return withFixable(check);
}
