import { worst } from '../base/severity.js';
import { nearest } from '../base/text.js';
import type { Survey } from '../plan/survey.js';
import type { Finding } from '../rules/finding.js';
import type { Observation } from '../rules/observation.js';
import { LITERAL_RULES, UNUSED_IGNORE } from '../rules/rule.js';
import { chartSubject } from '../subjects/chart.js';
import { findingAt, mergeObservations } from './findings.js';
import type { Ignores } from './ignores.js';
import type { Job } from './job.js';
import type { Ledger } from './ledger.js';
import { subchartShowing } from './witnesses.js';

/** The observations that no ignore covers, at the levels of the config. */
export function applyConfig({ config }: Job, ignores: Ignores, observations: Observation[]): Observation[] {
  return observations.flatMap((observation) => {
    if (ignores.covers(observation)) return [];
    const level = config.rules?.[observation.rule.id];
    // A rule's notes are the cases that it is not sure of, and raising the rule does not make it surer.
    const isDoubtful = observation.severity === 'note' && observation.rule.severity !== 'note';
    return [level && level !== 'off' && !isDoubtful ? { ...observation, severity: level } : observation];
  });
}

/** Judges the chart as a whole, which rests on what is left of the findings about its literals. */
export function judgeChart(survey: Survey, ledger: Ledger, kept: Observation[]): Observation[] {
  const [release] = ledger.releases;
  if (!release) return [];
  const { owners, loaded } = survey.program;
  const own = mergeObservations(
    kept.filter(({ rule, position }) => LITERAL_RULES.includes(rule.id) && owners.get(position.file) === loaded.top),
  ).map(([best]) => best);
  const literalLevel = worst(own.map(({ severity }) => severity));
  const subject = chartSubject(survey, release.set, {
    shown: new Set(ledger.shown.keys()),
    cutShort: new Set(ledger.cutShort.keys()),
    literalLevel,
  });
  const witnesses: Record<string, Observation['set']> = {
    'missing-cluster-domain-value':
      [...ledger.cutShort.values()][0]?.release.set ??
      own
        .filter(({ severity }) => severity === literalLevel)
        .map(({ set }) => set)
        .sort(byEffort)[0],
    'subchart-cluster-domain': subchartShowing(survey, ledger)?.release.set,
  };
  const hasOnlyUnreached = literalLevel === 'warning' && own.every(({ set, severity }) => !set || severity === 'note');
  return ledger.judge([subject]).map((observation) => {
    const isUnproved = hasOnlyUnreached && observation.rule.id === 'missing-cluster-domain-value';
    return { ...observation, set: isUnproved ? undefined : (witnesses[observation.rule.id] ?? release.set) };
  });
}

const byEffort = (a: Observation['set'], b: Observation['set']): number =>
  (a?.changes.length ?? 1e6) - (b?.changes.length ?? 1e6);

/** A name that an undeclared value cuts short is one fault, and the value is its cause. */
export function withoutEchoes(ledger: Ledger, observations: Observation[]): Observation[] {
  const cut = [...ledger.cutShort.values()].map(({ spot }) => spot);
  const isExplained = observations.some(
    ({ rule, severity }) => rule.id === 'missing-cluster-domain-value' && severity !== 'note',
  );
  return observations.filter(
    ({ rule, spot }) =>
      !(
        isExplained &&
        rule.id === 'malformed-dns-name' &&
        cut.some(({ manifest, text }) => manifest.source === spot?.manifest.source && text === spot.text)
      ),
  );
}

export function unusedIgnoreFindings({ config, ruleIds }: Job, survey: Survey, ledger: Ledger, ignores: Ignores): Finding[] {
  const { top, location } = survey.program.loaded;
  const severity = config.rules?.[UNUSED_IGNORE.id] ?? UNUSED_IGNORE.severity;
  if (severity === 'off') return [];
  const scanned = new Set(survey.program.markers.scannedFiles);
  const files = [...top.files].flatMap(([inside, file]) => (scanned.has(file) && !inside.endsWith('.md') ? [file] : []));
  return ignores.unused(files, ledger.releases).flatMap(({ rule, position }) => {
    if (config.rules?.[rule] === 'off') return [];
    const advice = ruleIds.includes(rule)
      ? 'Remove it.'
      : rule
        ? `There is no rule ${rule}. Did you mean ${nearest(rule, ruleIds)}?`
        : 'Name the rule: lint-dns-ignore RULE: reason.';
    return [{ ...findingAt(UNUSED_IGNORE, location.label, position), severity, advice, excerpt: null }];
  });
}
