import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { uninterrupted } from '../base/interrupts.js';
import type { TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import { checkChart, type Check } from '../check/check.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import type { BackedFinding } from '../findings/to-findings.js';
import { problemOf } from '../findings/problems.js';
import { redacted } from '../findings/redact.js';
import { whyNotEditable, type Purpose } from './editable.js';
import { identityOf, type Texts } from './edited-chart.js';
import { applyEdits, type Edit } from './edits.js';
import { removeLeftovers, withoutLeftovers } from './leftovers.js';
import { atUntouchedLines, patchOf, withEdits } from './patch.js';
import { declarationsOf, editsOf, type Plan, type Refusal } from './plan.js';
import { valuesFilesOf } from './proof.js';
import { remarksOn } from './remarks.js';
import { repairsOf, withFixable, type Repair } from './repairs.js';
import { Round } from './round.js';
import type { OpenChart, SharedFiles } from './shared-files.js';
import { writeFiles } from './write.js';

/** One repair can bring another fault to light, as when a name that is mended turns out to have the wrong port. */
const MAX_ROUNDS = 6;

/** What the repairs of one chart come to. */
interface Outcome {
  /** What each round made. */
  rounds: Map<Repair, Plan>[];
  /** By the file as it was read. */
  texts: Map<TextFile, string>;
  readmeRows: Edit[];
  last: Check;
}

const byIdentity = (texts: Map<TextFile, string>): Texts => new Map([...texts].map(([file, text]) => [identityOf(file), text]));

/** Repairs what can be proved, and reports what remains. For a `patch`, no file is written. */
export async function fixChart<Task>(
  { job, loaded }: OpenChart,
  shared: SharedFiles<Task>,
  purpose: Purpose,
): Promise<ChartReport> {
  if (purpose === 'write') removeLeftovers(loaded);
  const chart = { job, loaded: withoutLeftovers(shared.withRepairs(loaded)) };
  const first = await checkChart(job, chart.loaded);
  const { rounds, texts, readmeRows, last } = await repairInRounds(chart, first, shared, purpose);
  const remaining = withFixable(last);
  shared.recordReasons(remaining.findings);
  if (!texts.size) return redacted(remaining, last.secrets);

  const made = rounds.flatMap((round) => [...round]);
  const mended = mendedFindings(first, last, rounds[0] ?? new Map());
  const fixed = {
    count: mended.length + unique(rounds.slice(1).flatMap((round) => [...round.keys()].map(({ backed }) => backed))).length,
    patch: patchOf(texts, loaded),
    remarks: remarksOn(
      loaded,
      made.map(([, plan]) => plan),
      readmeRows,
    ),
  };
  try {
    if (purpose === 'write') await uninterrupted(() => writeFiles(texts));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const untouched = withFixable(first);
    return redacted({ ...untouched, isUnchecked: true, problems: [...untouched.problems, problemOf(error)] }, first.secrets);
  }
  shared.record(byIdentity(texts));
  if (purpose === 'write') return redacted({ ...remaining, fixed }, last.secrets);
  const findings = atUntouchedLines(remaining.findings, texts);
  return redacted({ ...remaining, findings, fixed: { ...fixed, findings: mended } }, last.secrets);
}

/** A chart's lack of a domain value has no repair of its own, and goes with those of its literals. */
function mendedFindings(first: Check, last: Check, made: Map<Repair, Plan>): Finding[] {
  const byFinding = groupBy(made, ([{ backed }]) => backed);
  const isLack = ({ violations: [{ rule }] }: BackedFinding): boolean => rule.repair === 'declare-domain-value';
  const declaring = last.findings.some(isLack) ? [] : [...made.values()].filter(({ declared }) => declared);
  return first.findings.flatMap((backed) => {
    const plans = isLack(backed) ? declaring : (byFinding.get(backed) ?? []).map(([, plan]) => plan);
    return plans.length ? withEdits(backed.finding, plans) : [];
  });
}

/** Goes on until a check has nothing more to try, so that a second run changes nothing. */
async function repairInRounds<Task>(
  { job, loaded }: OpenChart,
  first: Check,
  shared: SharedFiles<Task>,
  purpose: Purpose,
): Promise<Outcome> {
  const outcome: Outcome = { rounds: [], texts: new Map(), readmeRows: [], last: first };
  const { rounds, texts, readmeRows } = outcome;
  if (!first.analysis) return outcome;
  const [released, oldValues] = [first.analysis.program, valuesFilesOf(first.analysis)];
  const reasons = new Map<string, Refusal>();
  const chartsSharing = (files: TextFile[]): Promise<OpenChart[]> => shared.chartsSharing(loaded, files, byIdentity(texts));

  while (outcome.last.analysis) {
    const [before, analysis] = [outcome.last, outcome.last.analysis];
    const planning = { analysis, renders: before.renders, released, isDependency: shared.isDependency(loaded) };
    const permission = { purpose, libraries: shared.librariesOf(analysis.program.loaded) };
    const repairs = before.findings.flatMap((backed) => {
      const planned =
        reasons.get(backed.finding.fingerprint) ?? shared.reasonFor(backed.finding) ?? repairsOf(backed, planning, permission);
      if (typeof planned !== 'string') return planned;
      backed.finding.notFixed = released.markers.restore(planned);
      return [];
    });
    if (!repairs.length || rounds.length === MAX_ROUNDS) break;
    const round = new Round({ job, before, analysis, oldValues, chartsSharing });
    const proved = await round.prove(repairs);
    for (const [
      {
        backed: { finding },
      },
      reason,
    ] of round.refused)
      reasons.set(finding.fingerprint, (finding.notFixed = analysis.program.markers.restore(reason)));
    if (!proved) break;

    const plans = [...proved.made.values()];
    const { program } = analysis;
    const rows = [...declarationsOf(plans), ...plans]
      .flatMap(({ readmeRow }) => readmeRow?.() ?? [])
      .filter(({ file }) => !whyNotEditable(program, file, permission));
    for (const [file, text] of applyEdits([...editsOf(plans), ...rows]))
      texts.set([...texts.keys()].find((earlier) => identityOf(earlier) === identityOf(file)) ?? file, text);
    readmeRows.push(...rows);
    rounds.push(proved.made);
    outcome.last = proved.after;
  }
  return outcome;
}
