import type { Report, ReportedChart, ReportedFinding, ReportedRelease } from '../../types/report.js';
import type { ChartReport } from '../findings/chart-report.js';
import { fullMessage, type Finding } from '../findings/finding.js';
import { isReleaseReport, type ReleaseReport } from '../findings/release-report.js';
import type { RunResult } from '../findings/run-result.js';
import { withMended } from './entries.js';

/** See schemas/report.json. Fields may be added, but never changed or removed. */
export function jsonReport(result: RunResult): Report {
  const { charts, failing, releases, baselined, excluded = 0, newSince } = result;
  return {
    version: 1,
    charts: charts.map(reportedChart),
    findings: withMended(result).map((finding) => reportedFinding(finding, failing.has(finding))),
    ...(releases && { releases: charts.filter(isReleaseReport).map(reportedRelease) }),
    baselined,
    excluded,
    ...(newSince && { newSince }),
  };
}

function reportedChart(chart: ChartReport): ReportedChart {
  const { path, name, status, isUnchecked, domainValues, renders, boundHit, taken = [] } = chart;
  const problems = chart.problems.map(({ message, valuesSet, file, line }) => ({ message, valuesSet, file, line }));
  return { path, name, status, unchecked: isUnchecked, domainValues, renders, boundHit, problems, taken };
}

function reportedFinding(finding: Finding, failing: boolean): ReportedFinding {
  const { notFixed, edits, cause } = finding;
  return {
    rule: finding.rule,
    severity: finding.severity,
    failing,
    message: fullMessage(finding),
    help: finding.help,
    chart: finding.chart,
    file: finding.file,
    line: finding.line,
    column: finding.column,
    endLine: finding.endLine ?? finding.line,
    endColumn: finding.endColumn,
    related: (finding.related ?? []).map(({ file, line, message }) => ({ file, line, message })),
    approximate: finding.isApproximate,
    archive: finding.archive,
    rendered: finding.rendered,
    resources: finding.resources,
    valuesSets: finding.valuesSets,
    reproduce: finding.reproduce,
    fixable: finding.fixable,
    ...(notFixed && { notFixed }),
    ...(edits && { edits }),
    ...(cause && { cause }),
    fingerprint: finding.fingerprint,
  };
}

function reportedRelease({ release, status, path }: ReleaseReport): ReportedRelease {
  const { namespace, name, chart, version, file, line, cluster, values, needsPatch, unknowns } = release;
  return { namespace, name, chart, version, file, line, status, path, cluster: cluster || null, values, needsPatch, unknowns };
}
