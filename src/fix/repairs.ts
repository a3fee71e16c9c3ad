import { isUtf8 } from 'node:buffer';
import { existsSync, realpathSync } from 'node:fs';
import { isInside } from '../base/paths.js';
import type { TextFile } from '../base/text-file.js';
import { unique } from '../base/text.js';
import { isLibrary } from '../chart/chart.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { literalOf } from '../domain/domain-subjects.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { BackedFinding } from '../findings/to-findings.js';
import type { Check } from '../run/check.js';
import { repairLiteral } from './domain-repair.js';
import type { Edit, Refusal } from './edits.js';
import { repairPolicy } from './policy-repair.js';

export interface Repair {
  backed: BackedFinding;
  edits: Edit[];
}

/** The edits for a finding, the reason that there are none, or undefined for a rule that `--fix` does not mend. */
export function planRepair(analysis: ChartAnalysis, { violations: [best] }: BackedFinding): Edit[] | Refusal | undefined {
  const { rule, subject, position, set } = best;
  const isLiteral = rule.repair === 'use-domain-value';
  if (!isLiteral && rule.repair !== 'add-host-network-policy') return undefined;
  const literal = literalOf(subject);
  const chart = analysis.program.owners.get(position.file);
  if (!chart || position.file.archive) return chart ? 'it is in a packaged chart' : 'it is not in a file of the chart';
  if (chart.origin === 'sibling' || isLibrary(chart)) return 'it is in a dependency that other charts may share';
  if (isLiteral && subject.facts.use !== 'lookup') return 'it is not a name that is resolved';
  // `--fix` explores the notes too, which a plain run does not.
  if (!set && (analysis.settings.exploreNotes || !subject.facts.isInNotes))
    return 'no render reached it, so a fix cannot be proved';
  if (isLiteral && !literal) return 'the domain is put together from pieces, or is also compared';
  const edits = literal ? repairLiteral(analysis, literal, position.file, chart) : repairPolicy(best);
  return typeof edits === 'string'
    ? edits
    : (unique(edits.map(({ file }) => file))
        .map((file) => whyUnwritable(analysis, file))
        .find(Boolean) ?? edits);
}

function whyUnwritable({ program }: ChartAnalysis, file: TextFile): Refusal | undefined {
  const { location } = program.loaded;
  if (!file.disk || location.kind !== 'folder') return 'it is in a packaged chart';
  if (!file.encoding.startsWith('utf8') || !isUtf8(file.data)) return `${file.name} is not saved as UTF-8`;
  if (!existsSync(file.disk)) return undefined;
  if (!program.owners.has(file)) return `.helmignore hides ${file.name}`;
  const real = realpathSync(file.disk);
  return isInside(realpathSync(location.path), real) ? undefined : `${file.name} lies outside the chart, by a symlink`;
}

/** The report, with `fixable` set on each finding that has an edit to try. */
export function withFixable({ report, findings, analysis }: Check): ChartReport {
  if (!analysis || analysis.settings.clusterDomain) return report;
  for (const each of findings) each.finding.fixable = Array.isArray(planRepair(analysis, each)) && !each.finding.notFixed;
  const addsValue = findings.some(({ finding, violations: [{ rule }] }) => finding.fixable && rule.repair === 'use-domain-value');
  for (const { finding, violations } of findings) {
    const [{ rule, position }] = violations;
    if (rule.repair === 'declare-domain-value' && !position.length) finding.fixable = addsValue;
  }
  return report;
}
