import { fullMessage } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import { toJson } from './escape.js';
import { releasesJson } from './releases.js';

/** See schemas/report.json. Fields may be added, but never changed or removed. */
export function jsonReport(result: RunResult): string {
  const { charts, findings, baselined } = result;
  return toJson({
    version: 1,
    charts: charts.map(({ path, name, status, domainValues, renders, boundHit, problems, taken = [] }) => ({
      path,
      name,
      status,
      domainValues,
      renders,
      boundHit,
      problems,
      taken,
    })),
    findings: findings.map((finding) => ({
      rule: finding.rule,
      severity: finding.severity,
      message: fullMessage(finding),
      help: finding.help,
      chart: finding.chart,
      file: finding.file,
      line: finding.line,
      column: finding.column,
      approximate: finding.isApproximate,
      archive: finding.archive,
      rendered: finding.rendered,
      resources: finding.resources,
      valuesSets: finding.valuesSets,
      reproduce: finding.reproduce,
      fixable: finding.fixable,
      notFixed: finding.notFixed,
      fingerprint: finding.fingerprint,
    })),
    releases: result.releases && releasesJson(result),
    baselined,
  });
}
