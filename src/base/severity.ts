export const SEVERITIES = ['note', 'warning', 'error'] as const;
export type Severity = (typeof SEVERITIES)[number];
export type FailOn = Severity | 'never';

export const rank = (severity: Severity): number => SEVERITIES.indexOf(severity);

export const reaches = (severity: Severity, threshold: FailOn): boolean =>
  threshold !== 'never' && rank(severity) >= rank(threshold);

export function worst(severities: Severity[]): Severity | undefined {
  return SEVERITIES.findLast((severity) => severities.includes(severity));
}
