import { groupBy, uniqueBy } from '../base/collections.js';
import { rank, reaches, type FailOn } from '../base/severity.js';
import type { Config } from '../config/config-file.js';
import { UNUSED_IGNORE, type RuleInfo } from '../rules/rule.js';
import { keyPosition } from '../sourcemap/value-positions.js';
import type { ChartReport } from './chart-report.js';
import { compareFindings, type Finding } from './finding.js';
import { findingAt } from './to-findings.js';

/** All that a report is made from. */
export interface RunResult {
  charts: ChartReport[];
  findings: Finding[];
  /** The findings that reach `--fail-on`. */
  failing: Set<Finding>;
  rules: RuleInfo[];
  baselined: number;
  /** How many charts a config leaves out. */
  excluded?: number;
  /** How many findings the merge base has too, how many of its own are gone, and why some inputs could not be compared. */
  newSince?: { ref: string; old: number; mended: number; uncompared: string[] };
  /** What to tell the user beside the report. */
  notices: string[];
  seconds: number;
  /** Set for a run on releases. */
  releases?: { isDomainChecked: boolean; remarks?: string[] };
}

/** Notes for the config's ignores that no chart used. It takes a run over all the config's charts to tell. */
export function unusedConfigIgnores(config: Config, reports: ChartReport[]): Finding[] {
  const { file, ignore = [], rules = {} } = config;
  const severity = rules[UNUSED_IGNORE.id] ?? UNUSED_IGNORE.severity;
  if (
    !file ||
    severity === 'off' ||
    reports.some(({ status, boundHit }) => boundHit || status === 'failed' || status === 'incomplete')
  )
    return [];
  const used = new Set(reports.flatMap(({ usedIgnores }) => usedIgnores));
  return [...ignore.keys()]
    .filter((index) => !used.has(index))
    .map((index) => ({
      ...findingAt(UNUSED_IGNORE, reports[0]?.path ?? '.', keyPosition(file, ['ignore', index])),
      severity,
      advice: 'Remove it.',
    }));
}

/** Sorts the findings, with one for a line that several charts share, and picks those that fail the run. */
export function gather(
  charts: ChartReport[],
  findings: Finding[],
  failOn: FailOn | undefined,
): Pick<RunResult, 'findings' | 'failing'> {
  const thresholds = new Map(charts.map((chart) => [chart.path, failOn ?? chart.failOn]));
  const fails = ({ chart, severity }: Finding): boolean => reaches(severity, thresholds.get(chart) ?? failOn ?? 'error');
  const failing = new Set<Finding>();
  const merged = [
    ...groupBy(findings, ({ rule, file, line, column, advice, isApproximate, resources }) =>
      [rule, file, line, column, rule === UNUSED_IGNORE.id && advice, isApproximate && resources[0]?.field].join('\n'),
    ).values(),
  ].map((group) => {
    const best = group.reduce((a, b) => (rank(b.severity) > rank(a.severity) ? b : a));
    const finding = {
      ...best,
      resources: uniqueBy(
        group.flatMap(({ resources }) => resources),
        (resource) => JSON.stringify(resource),
      ),
    };
    if (group.some(fails)) failing.add(finding);
    return finding;
  });
  return { findings: merged.sort(compareFindings), failing };
}
