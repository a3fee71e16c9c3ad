import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chartsWithHiddenLiterals } from './support/hidden-literals.js';
import { Workspace } from './support/workspace.js';

// A longer run: HIDDEN_LITERALS=200 npm test -- hidden-literals
const COUNT = Number(process.env.HIDDEN_LITERALS ?? 10);
const SEED = Number(process.env.HIDDEN_LITERALS_SEED ?? 1);
const SHARE_SHOWN = 0.92;

const charts = chartsWithHiddenLiterals(SEED, COUNT);
const workspace = new Workspace(
  Object.fromEntries(
    charts.flatMap(({ name, files, opening }) => [
      ...Object.entries(files).map(([file, content]) => [`charts/${name}/${file}`, content]),
      [`${name}.json`, JSON.stringify(opening)],
    ]),
  ),
);

async function outputsOf({ name }) {
  const flags = [[], ['-f', `${name}.json`]];
  const results = await Promise.all(flags.map((more) => workspace.helm('template', `charts/${name}`, ...more)));
  for (const { status, stderr } of results) assert.is(status, 0, `${name}: ${stderr}`);
  return results.map(({ stdout }) => stdout);
}

const describe = (some) => some.map(({ name, files }) => `${name}\n${Object.values(files).join('\n')}`).join('\n\n');

test('a literal that Helm can print is never passed over, and --fix changes no output', async () => {
  const before = new Map();
  for (const chart of charts) {
    before.set(chart, await outputsOf(chart));
    const counts = before.get(chart).map((output) => output.split('cluster.local').length - 1);
    assert.ok(counts[0] <= 1 && counts[1] >= 2, `Helm shows the literal only when asked:\n${describe([chart])}`);
  }

  const { findings } = await workspace.report(['charts']);
  const findingOf = ({ name }) =>
    findings.find(
      ({ chart, rule }) => chart === `charts/${name}` && /^(?:hardcoded-cluster-domain|cluster-domain-in-values)$/.test(rule),
    );
  const silent = charts.filter((chart) => !findingOf(chart));
  const unshown = charts.filter((chart) => !findingOf(chart)?.rendered);
  if (process.env.HIDDEN_LITERALS)
    console.log(`${COUNT} charts: ${silent.length} silent, ${COUNT - unshown.length} shown by a render`);
  assert.is(describe(silent), '');
  assert.ok(unshown.length <= Math.ceil((1 - SHARE_SHOWN) * COUNT - 1e-9), `No render showed:\n${describe(unshown)}`);

  const unfixed = workspace.snapshot();
  await workspace.lint(['charts', '--fix']);
  const changed = Object.entries(workspace.snapshot()).flatMap(([file, content]) => (content === unfixed[file] ? [] : file));
  const fixed = charts.filter(({ name }) => changed.some((file) => file.split(/[\\/]/)[1] === name));
  assert.ok(fixed.length, 'No chart was fixed');
  for (const chart of fixed) assert.equal(await outputsOf(chart), before.get(chart), describe([chart]));
});

test.run();
