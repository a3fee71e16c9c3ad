import * as assert from 'uvu/assert';
import { chartWorkspace } from './charts.js';

/** Fixes a chart whose files hold `«before»«after»` pairs, and compares every file. A second run must change nothing. */
export async function expectFixed(files, status = 0, flags = []) {
  const side = (group) =>
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [name, text.replace(/«([^»]*)»«([^»]*)»/g, (...match) => match[group])]),
    );
  const workspace = chartWorkspace(side(1));
  const report = await workspace.report(['chart', '--fix', ...flags]);
  for (const [name, text] of Object.entries(side(2))) assert.fixture(workspace.read(`chart/${name}`), text);
  assert.is(report.status, status, report.stdout);
  const once = workspace.snapshot();
  await workspace.lint(['chart', '--fix', ...flags]);
  assert.equal(workspace.snapshot(), once);
  return { ...report, workspace };
}

export const reasons = ({ findings }) => findings.flatMap(({ notFixed }) => notFixed ?? []);
