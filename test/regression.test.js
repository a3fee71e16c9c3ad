import { cpSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot } from '../scripts/lib/project.js';
import { Workspace } from './support/workspace.js';

function regressionCharts() {
  const workspace = new Workspace();
  cpSync(inRoot('testdata', 'regression'), workspace.root, { recursive: true });
  return workspace;
}

const loud = ({ findings, lines }) => ({
  findings: findings.filter(({ severity }) => severity !== 'note'),
  lines: lines.filter((line) => !line.startsWith('note')),
});

test('the charts give the expected errors and warnings, each shown by a render', async () => {
  const workspace = regressionCharts();
  const report = await workspace.report(['.']);
  assert.equal([...new Set(report.charts.map(({ status }) => status))], ['checked']);
  assert.equal(loud(report).lines, workspace.read('expected.txt').trim().split(/\r?\n/));
  for (const { rule, rendered } of loud(report).findings) assert.ok(rendered || rule === 'missing-cluster-domain-value', rule);
});

test('--fix mends every hardcoded domain and the host network, and a second run changes nothing', async () => {
  const workspace = regressionCharts();
  const args = ['quorum', 'gateway', 'node-agent', '--fix'];
  assert.equal(loud(await workspace.report(args)).lines, []);
  const mended = workspace.snapshot();
  await workspace.lint(args);
  assert.equal(workspace.snapshot(), mended);
});

test.run();
