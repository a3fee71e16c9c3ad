import { worst } from '../base/severity.js';
import { nearest } from '../base/text.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { Finding } from '../findings/finding.js';
import type { LocatedViolation } from '../findings/located.js';
import { LITERAL_RULES, UNUSED_IGNORE } from '../rules/rule.js';
import { chartSubject } from '../domain/chart-subject.js';
import { findingAt, mergeViolations } from '../findings/merge.js';
import type { Ignores } from '../findings/ignores.js';
import type { Job } from './job.js';
import type { RenderLog } from '../explore/render-log.js';
import { subchartShowing } from './reproducers.js';

/** The violations that no ignore covers, at the levels of the config. */
export function applyConfig({ config }: Job, ignores: Ignores, violations: LocatedViolation[]): LocatedViolation[] {
  return violations.flatMap((violation) => {
    if (ignores.covers(violation)) return [];
    const level = config.rules?.[violation.rule.id];
    // A rule's notes are the cases that it is not sure of, and raising the rule does not make it surer.
    const isDoubtful = violation.severity === 'note' && violation.rule.severity !== 'note';
    return [level && level !== 'off' && !isDoubtful ? { ...violation, severity: level } : violation];
  });
}

/** Judges the chart as a whole, which rests on what is left of the findings about its literals. */
export function judgeChart(analysis: ChartAnalysis, log: RenderLog, kept: LocatedViolation[]): LocatedViolation[] {
  const [release] = log.releases;
  if (!release) return [];
  const { owners, loaded } = analysis.program;
  const own = mergeViolations(
    kept.filter(({ rule, position }) => LITERAL_RULES.includes(rule.id) && owners.get(position.file) === loaded.top),
  ).map(([best]) => best);
  const literalLevel = worst(own.map(({ severity }) => severity));
  const subject = chartSubject(analysis, release.set, {
    shown: new Set(log.shown.keys()),
    cutShort: new Set(log.cutShort.keys()),
    literalLevel,
  });
  const reproducers: Record<string, LocatedViolation['set']> = {
    'missing-cluster-domain-value':
      [...log.cutShort.values()][0]?.release.set ??
      own
        .filter(({ severity }) => severity === literalLevel)
        .map(({ set }) => set)
        .sort(byEffort)[0],
    'subchart-cluster-domain': subchartShowing(analysis, log)?.release.set,
  };
  const hasOnlyUnreached = literalLevel === 'warning' && own.every(({ set, severity }) => !set || severity === 'note');
  return log.judge([subject]).map((violation) => {
    const isUnproved = hasOnlyUnreached && violation.rule.id === 'missing-cluster-domain-value';
    return { ...violation, set: isUnproved ? undefined : (reproducers[violation.rule.id] ?? release.set) };
  });
}

const byEffort = (a: LocatedViolation['set'], b: LocatedViolation['set']): number =>
  (a?.changes.length ?? 1e6) - (b?.changes.length ?? 1e6);

/** A name that an undeclared value cuts short is one fault, and the value is its cause. */
export function withoutEchoes(log: RenderLog, violations: LocatedViolation[]): LocatedViolation[] {
  const cut = [...log.cutShort.values()].map(({ field }) => field);
  const isExplained = violations.some(({ rule, severity }) => rule.id === 'missing-cluster-domain-value' && severity !== 'note');
  return violations.filter(
    ({ rule, field }) =>
      !(
        isExplained &&
        rule.id === 'malformed-dns-name' &&
        cut.some(({ manifest, text }) => manifest.source === field?.manifest.source && text === field.text)
      ),
  );
}

export function unusedIgnoreFindings(
  { config, ruleIds }: Job,
  analysis: ChartAnalysis,
  log: RenderLog,
  ignores: Ignores,
): Finding[] {
  const { top, location } = analysis.program.loaded;
  const severity = config.rules?.[UNUSED_IGNORE.id] ?? UNUSED_IGNORE.severity;
  if (severity === 'off') return [];
  const scanned = new Set(analysis.program.markers.scannedFiles);
  const files = [...top.files].flatMap(([inside, file]) => (scanned.has(file) && !inside.endsWith('.md') ? [file] : []));
  return ignores.unused(files, log.releases).flatMap(({ rule, position }) => {
    if (config.rules?.[rule] === 'off') return [];
    const advice = ruleIds.includes(rule)
      ? 'Remove it.'
      : rule
        ? `There is no rule ${rule}. Did you mean ${nearest(rule, ruleIds)}?`
        : 'Name the rule: lint-dns-ignore RULE: reason.';
    return [{ ...findingAt(UNUSED_IGNORE, location.label, position), severity, advice, excerpt: null }];
  });
}
