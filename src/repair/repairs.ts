import { remember } from '../base/collections.js';
import { isLibrary } from '../chart/chart.js';
import type { Check } from '../check/check.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { literalOf } from '../domain/domain-subjects.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { BackedFinding } from '../findings/to-findings.js';
import { repairLiteral } from './domain-repair.js';
import { whyNotEditable, type Purpose } from './editable.js';
import { editsOf, type Plan, type Refusal } from './plan.js';
import { repairPolicy } from './policy-repair.js';

const plans = new WeakMap<BackedFinding, Plan | Refusal | undefined>();

/** The plan for a finding, the reason that there is none, or undefined for a rule that `--fix` does not mend. */
export function planRepair(analysis: ChartAnalysis, backed: BackedFinding, purpose: Purpose): Plan | Refusal | undefined {
  const plan = remember(plans, backed, () => planEdits(analysis, backed));
  if (typeof plan !== 'object') return plan;
  const refusals = editsOf([plan]).map(({ file }) => whyNotEditable(analysis.program.loaded, file, purpose));
  return refusals.find(Boolean) ?? plan;
}

function planEdits(analysis: ChartAnalysis, { violations: [best] }: BackedFinding): Plan | Refusal | undefined {
  const { rule, subject, position, set } = best;
  const isLiteral = rule.repair === 'use-domain-value';
  if (!isLiteral && rule.repair !== 'add-host-network-policy') return undefined;
  const literal = literalOf(subject);
  const chart = analysis.program.owners.get(position.file);
  if (!chart) return 'it is not in a file of the chart';
  if (position.file.archive && chart.origin !== 'top') return 'it is in a packaged chart';
  if (chart.origin === 'sibling' || isLibrary(chart)) return 'it is in a dependency that other charts may share';
  if (isLiteral && subject.facts.use !== 'lookup') return 'it is not a name that is resolved';
  const unreached = 'no render reached it, so a fix cannot be proved';
  if (!isLiteral) return set ? repairPolicy(analysis.program, best, set) : unreached;
  // `--fix` explores the notes too, which a plain run does not.
  if (!set && (analysis.settings.exploreNotes || !subject.facts.isInNotes)) return unreached;
  if (!literal) return 'the domain is put together from pieces, or is also compared';
  return repairLiteral(analysis, literal, position.file, chart);
}

/** The report, with `fixable` set on each finding that has an edit to try. */
export function withFixable({ report, findings, analysis }: Check): ChartReport {
  if (!analysis || analysis.settings.clusterDomain) return report;
  for (const each of findings)
    each.finding.fixable = typeof planRepair(analysis, each, 'write') === 'object' && !each.finding.notFixed;
  const addsValue = findings.some(({ finding, violations: [{ rule }] }) => finding.fixable && rule.repair === 'use-domain-value');
  for (const { finding, violations } of findings) {
    const [{ rule, position }] = violations;
    if (rule.repair === 'declare-domain-value' && !position.length) finding.fixable = addsValue;
  }
  return report;
}
