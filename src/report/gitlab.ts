import type { RunResult } from '../findings/run-result.js';
import { entriesOf, NOT_CHECKED } from './entries.js';
import { toJson } from './escape.js';

const SEVERITIES = { error: 'major', warning: 'minor', note: 'info' } as const;

export function gitlabReport(result: RunResult): string {
  return toJson(
    entriesOf(result).map(({ rule, severity, message, file, line, fingerprint }) => ({
      description: message,
      check_name: rule,
      fingerprint,
      severity: rule === NOT_CHECKED.id && severity === 'error' ? 'blocker' : SEVERITIES[severity],
      location: { path: file, lines: { begin: line } },
    })),
  );
}
