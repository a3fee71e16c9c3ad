import { formatPath } from '../base/json.js';
import type { Check } from '../check/check.js';
import { passagesOf } from '../cluster/passages.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { LocatedViolation } from '../findings/located.js';

export const violationsOf = ({ findings }: Check): LocatedViolation[] => findings.flatMap(({ violations }) => violations);

/** A domain in the output that is not the cluster's, and that someone would act on. */
export const isWrongDomain = ({ subject, severity }: LocatedViolation): boolean =>
  subject.kind === 'domain' && !subject.facts.isClusterDomain && severity !== 'note';

export const ONLY_THE_CHART = 'It is inside a signed certificate, which no patch can mend: only a change to the chart will do.';

export function isInCertificate({ field }: LocatedViolation): boolean {
  if (!field?.text) return false;
  const { manifest, path, text } = field;
  return passagesOf(manifest).some(
    (passage) => passage.form === 'certificate' && formatPath(passage.path) === formatPath(path) && passage.text.includes(text),
  );
}

/** The report of a check, in which each wrong domain that was left for a reason has that as its advice. */
export function withReasons(
  { report, findings, secrets }: Check,
  reasonFor: (left: LocatedViolation) => string | undefined,
): ChartReport {
  const reasons = new Map(
    findings.map(({ finding, violations }) => [finding, violations.filter(isWrongDomain).map(reasonFor).find(Boolean)]),
  );
  return {
    ...report,
    findings: report.findings.map((finding) => ({ ...finding, advice: secrets.hide(reasons.get(finding) ?? finding.advice) })),
  };
}
