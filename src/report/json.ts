import type { RunResult } from '../lint/outcome.js';
import { fullMessage } from '../rules/finding.js';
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
    findings: findings.map((finding) => {
      const {
        rule,
        severity,
        help,
        chart,
        file,
        line,
        column,
        archive,
        rendered,
        resources,
        valuesSets,
        reproduce,
        fixable,
        notFixed,
        fingerprint,
      } = finding;
      return {
        rule,
        severity,
        message: fullMessage(finding),
        help,
        chart,
        file,
        line,
        column,
        archive,
        rendered,
        resources,
        valuesSets,
        reproduce,
        fixable,
        notFixed,
        fingerprint,
      };
    }),
    baselined,
  });
}
