import { fullMessage } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import { toJson } from './escape.js';

/** See schemas/report.json. Fields may be added, but never changed or removed. */
export function jsonReport({ charts, findings, baselined }: RunResult): string {
  return toJson({
    version: 1,
    charts: charts.map(({ path, name, status, domainValues, renders, boundHit, problems }) => ({
      path,
      name,
      status,
      domainValues,
      renders,
      boundHit,
      problems,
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
    baselined,
  });
}
