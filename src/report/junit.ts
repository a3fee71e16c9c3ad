import { groupBy } from '../base/collections.js';
import { unique } from '../base/text.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { Finding } from '../findings/finding.js';
import type { RunResult } from '../findings/run-result.js';
import { findingText, problemText } from './entries.js';
import { xml } from './escape.js';

interface TestCase {
  name: string;
  file?: string;
  outcome?: 'failure' | 'error' | 'skipped' | 'system-out';
  text?: string;
}

function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${xml(String(value)).replaceAll('\n', '&#10;')}"`))
    .join('');
}

function counts(cases: TestCase[]): Record<string, number> {
  const count = (outcome: TestCase['outcome']): number => cases.filter((each) => each.outcome === outcome).length;
  return { tests: cases.length, failures: count('failure'), errors: count('error'), skipped: count('skipped') };
}

function casesOf(chart: ChartReport | undefined, findings: Finding[], failing: Set<Finding>): TestCase[] {
  const cases: TestCase[] = [
    ...(chart?.problems ?? []).map((problem, index): TestCase => ({
      name: `renders with ${problem.valuesSet ?? `its files (${index + 1})`}`,
      outcome: chart?.isUnchecked ? 'error' : 'skipped',
      text: chart && problemText(chart, problem),
    })),
    ...findings.map((finding): TestCase => {
      const place = `${finding.file}:${finding.line}:${finding.column}`;
      return {
        name: `${finding.rule} ${place}`,
        file: finding.file,
        outcome: failing.has(finding) ? 'failure' : 'system-out',
        text: `${finding.severity}: ${place}: ${findingText(finding)}`,
      };
    }),
  ];
  return cases.length
    ? cases
    : [
        chart?.status === 'skipped'
          ? { name: 'DNS', outcome: 'skipped', text: 'A library chart renders nothing.' }
          : { name: 'DNS' },
      ];
}

function caseElement(suite: string, { name, file, outcome, text = '' }: TestCase): string {
  const open = `    <testcase${attributes({ name, classname: suite, file, time: 0 })}`;
  if (!outcome) return `${open}/>`;
  return `${open}>\n      <${outcome}${outcome === 'system-out' ? '' : attributes({ message: text })}>${xml(text)}</${outcome}>\n    </testcase>`;
}

/** A suite for each chart. A finding below `--fail-on` is a case that passes. */
export function junitReport({ charts, findings, failing, seconds }: RunResult): string {
  const byChart = groupBy(findings, ({ chart }) => chart);
  const suites = unique([...charts.map(({ path }) => path), ...byChart.keys()]).map((name) => ({
    name,
    cases: casesOf(
      charts.find(({ path }) => path === name),
      byChart.get(name) ?? [],
      failing,
    ),
  }));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: 'helm lint-dns', ...counts(suites.flatMap(({ cases }) => cases)), time: seconds.toFixed(3) })}>`,
    ...suites.flatMap(({ name, cases }) => [
      `  <testsuite${attributes({ name, ...counts(cases), time: 0 })}>`,
      ...cases.map((each) => caseElement(name, each)),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}
