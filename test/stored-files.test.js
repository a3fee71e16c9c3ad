import { cpSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot } from '../scripts/lib/project.js';
import { Workspace } from './support/workspace.js';

const TEMPLATES = 'charts/shop/templates';
const WITH_BASELINE = ['.', '--baseline', 'baseline.json'];

function stored(folder = 'release-0.1.0') {
  const workspace = new Workspace();
  cpSync(inRoot('testdata', folder), workspace.root, { recursive: true });
  return workspace;
}

const rewrite = (workspace, name, from, to) =>
  workspace.write({ [`${TEMPLATES}/${name}`]: workspace.read(`${TEMPLATES}/${name}`).replace(from, to) });

const failing = ({ lines }) => lines.filter((line) => !line.startsWith('note'));
const staleEntries = ({ findings }) => findings.filter(({ rule }) => rule === 'stale-baseline-entry');

/** Whether `now` has every key of `then`, with a value of the same type. */
function assertKeepsShape(now, then, path = 'report') {
  if (then === null) return assert.is.not(now, undefined, path);
  assert.is(Array.isArray(now), Array.isArray(then), path);
  assert.type(now, typeof then, path);
  if (Array.isArray(then)) return then.length && assertKeepsShape(now[0], then[0], `${path}[0]`);
  if (typeof then === 'object') for (const key of Object.keys(then)) assertKeepsShape(now[key], then[key], `${path}.${key}`);
}

test('the config and the own rule of 0.1.0 give its report, with three places corrected', async () => {
  const workspace = stored();
  const [old, report] = [JSON.parse(workspace.read('report.json')), await workspace.report(['.'])];
  assert.is(report.status, 1);
  assert.equal(failing(report), [
    `error invalid-dns-config ${TEMPLATES}/line-one.yaml:7`,
    `error invalid-dns-config ${TEMPLATES}/list-item.yaml:8`,
    `error hardcoded-cluster-domain ${TEMPLATES}/settings.yaml:6`,
    `error hardcoded-cluster-domain ${TEMPLATES}/settings.yaml:8`,
    `warning high-ports ${TEMPLATES}/two-faults.yaml:9`,
    `warning high-ports ${TEMPLATES}/two-faults.yaml:14`,
  ]);
  assert.is(report.version, old.version);
  assertKeepsShape(JSON.parse(report.stdout), old);
  const unmoved = ({ findings }) =>
    findings
      .filter(({ rule }) => rule === 'hardcoded-cluster-domain')
      .map(({ message, help, ...stable }) => (assert.ok(message && help), stable));
  for (const [index, then] of unmoved(old).entries())
    for (const key of Object.keys(then)) assert.equal(unmoved(report)[index][key], then[key], key);
});

test('its baseline covers every finding, at a corrected line too, and no entry is stale', async () => {
  const report = await stored().report(WITH_BASELINE);
  assert.equal([report.status, failing(report), staleEntries(report)], [0, [], []]);
});

test('its baseline does not cover a new fault', async () => {
  const workspace = stored();
  rewrite(workspace, 'settings.yaml', '  db:', '  queue: queue.shared.svc.cluster.local\n  db:');
  rewrite(workspace, 'list-item.yaml', '  dnsConfig:', '  dnsPolicy: Nowhere\n  dnsConfig:');
  assert.equal(failing(await workspace.report(WITH_BASELINE)), [
    `error invalid-dns-config ${TEMPLATES}/list-item.yaml:5`,
    `error hardcoded-cluster-domain ${TEMPLATES}/settings.yaml:6`,
  ]);
});

test('an entry for a former line goes stale once its fault is mended', async () => {
  const workspace = stored();
  rewrite(workspace, 'list-item.yaml', 'value: 2', 'value: "2"');
  const stale = staleEntries(await workspace.report(WITH_BASELINE));
  assert.is(stale.length, 1);
  assert.match(stale[0].message, 'list-item.yaml');
});

test('updating its baseline keeps the fingerprints of the lines that were right', async () => {
  const workspace = stored();
  const entries = () => JSON.parse(workspace.read('baseline.json')).findings;
  const unmoved = () =>
    entries()
      .filter(({ rule }) => rule === 'hardcoded-cluster-domain')
      .map(({ chart, file, fingerprint }) => [chart, file, fingerprint]);
  const before = unmoved();
  await workspace.lint([...WITH_BASELINE, '--update-baseline']);
  assert.equal(unmoved(), before);
  assert.is(entries().filter(({ rule }) => rule === 'high-ports').length, 2);
  assert.equal((await workspace.report(WITH_BASELINE)).lines, []);
});

test("the config, ignores, own rule and baseline of b14c567 hide what they hid, in a chart's helpers too", async () => {
  const workspace = stored('stored-b14c567');
  workspace.commitAll();
  workspace.git('remote', 'add', 'origin', 'https://git.invalid/shop.git');
  const runs = [['charts'], ['manifests/agent.yaml'], ['--releases', 'apps', '--cluster-domain', 'corp.example']];
  for (const report of await Promise.all(runs.map((args) => workspace.report(args))))
    assert.equal([report.status, report.lines, report.stderr], [0, [], '']);

  const { findings } = await workspace.report(['charts', '--no-baseline']);
  const filesOf = (id) => findings.filter(({ rule }) => rule === id).map(({ file }) => file);
  assert.equal(filesOf('no-legacy-hosts'), [`${TEMPLATES}/web.yaml`]);
  assert.is(filesOf('absent-service').length, 1);
});

test.run();
