import { plural } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import { shownFindings } from './entries.js';
import { releasesSummary } from './releases.js';

const NOT_EXPLORED = 'not-explored';
const MAX_KEYS = 3;

const joined = (parts: (string | number | false | undefined)[], separator: string): string =>
  parts.filter(Boolean).join(separator);

function nounFor(reports: ChartReport[]): string {
  const [noun = 'chart', other] = new Set(reports.map(({ manifests }) => (manifests ? 'file' : 'chart')));
  return other ? 'input' : noun;
}

function levelCounts(findings: Finding[]): string {
  const counts = (['error', 'warning', 'note'] as const).map((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count && plural(count, severity);
  });
  return joined(counts, ', ');
}

/** Such as "app 1.4.0", or "2 of 3 charts". */
function scopeOf(checked: ChartReport[], findings: Finding[], noun: string, isAlone: boolean): string {
  const partial = checked.filter(({ status }) => status === 'incomplete').length;
  const [only] = checked;
  if (isAlone && only) return joined([only.name || only.path, only.version], ' ') + (partial ? ', checked in part' : '');
  // A line that several charts share is one finding, and each of them has it.
  const placeOf = ({ rule, file, line }: Finding): string => [rule, file, line].join('\n');
  const places = new Set(findings.map(placeOf));
  const affected = checked.filter((report) => report.findings.some((finding) => places.has(placeOf(finding)))).length;
  const share = affected && affected < checked.length ? `${affected} of ` : '';
  return `${share}${plural(checked.length, noun)}${partial ? `, ${partial} checked in part` : ''}`;
}

/** Such as "12 pods, 31 names, domain set by clusterDomain". */
function contentOf(checked: ChartReport[], isAlone: boolean): string {
  const total = (count: (report: ChartReport) => number | undefined): number =>
    checked.reduce((sum, report) => sum + (count(report) ?? 0), 0);
  const resources = total(({ manifests }) => manifests?.count);
  const isCounted = checked.some(({ counts }) => counts);
  const keys = (isAlone && checked[0]?.domainValues) || [];
  const more = keys.length > MAX_KEYS ? ` and ${keys.length - MAX_KEYS} more` : '';
  return joined(
    [
      resources && plural(resources, 'resource'),
      isCounted &&
        plural(
          total(({ counts }) => counts?.pods),
          'pod',
        ),
      isCounted &&
        plural(
          total(({ counts }) => counts?.names),
          'name',
        ),
      keys.length && `domain set by ${keys.slice(0, MAX_KEYS).join(', ')}${more}`,
    ],
    ', ',
  );
}

/** What was found, and in what. Each input counts once: as failed, as checked whole or in part, or as skipped. */
export function summaryOf(result: RunResult, quiet: boolean): string {
  const { charts, findings, baselined, excluded, newSince } = result;
  const count = (status: ChartReport['status']): number => charts.filter((chart) => chart.status === status).length;
  const checked = charts.filter(({ status }) => status === 'checked' || status === 'incomplete');
  const noun = nounFor(charts);
  const isAlone = charts.length === 1;
  const shown = shownFindings(result, quiet);
  const hidden = findings.length - shown.length;
  const unexplored = findings.filter(({ rule }) => rule === NOT_EXPLORED).length;
  const found =
    levelCounts(shown) || (hidden ? 'No errors or warnings' : baselined || newSince ? 'No new findings' : 'No findings');
  const ofNotes = [unexplored && `${plural(unexplored, 'place')} not explored`, hidden && `${plural(hidden, 'note')} hidden`];
  const besides = [
    excluded && `${plural(excluded, result.releases ? 'release' : 'chart')} excluded`,
    newSince?.old && `${newSince.old} also at ${newSince.ref}`,
    newSince?.mended && `${newSince.mended} mended`,
    newSince?.uncompared.length && `${plural(newSince.uncompared.length, 'input')} not compared with the merge base`,
  ];
  if (result.releases) return joined([releasesSummary(result, [found]), ...ofNotes, ...besides], '; ').replace('; No ', '; no ');
  const parts = [
    count('failed') && `${plural(count('failed'), noun)} could not be checked`,
    checked.length
      ? joined([`${found} in ${scopeOf(checked, shown, noun, isAlone)}`, contentOf(checked, isAlone)], ': ')
      : levelCounts(shown),
    ...ofNotes,
    count('skipped') && `${plural(count('skipped'), 'library chart')} skipped`,
    baselined && `${baselined} in the baseline`,
  ];
  const none = newSince ? `No chart has changed since ${newSince.ref}` : 'No chart was selected';
  return joined([joined(parts, '; ') || none, ...besides], '; ').replace('; No ', '; no ');
}
