import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart, configMap, FAULTY, SOUND } from './support/charts.js';
import { packageInto, withRepository } from './support/repository.js';
import { Workspace } from './support/workspace.js';

/** Nothing listens there, and no test that names it downloads. */
const NOWHERE = 'http://127.0.0.1:1';

const described = (name, version, more = {}) => ({ 'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name, version, ...more }) });
const cache = (version, files = SOUND) => ({ ...described('cache', version), ...files });
const needing = (version, repository = NOWHERE, name = 'web') =>
  described(name, '0.1.0', { dependencies: [{ name: 'cache', version, repository }] });
const locking = (version, repository = NOWHERE) => ({
  'Chart.lock': JSON.stringify({ dependencies: [{ name: 'cache', version, repository }] }),
});
const filesOf = ({ findings }) => findings.filter(({ rule }) => rule === 'hardcoded-cluster-domain').map(({ file }) => file);
const takenBy = ({ charts }) => charts[0].taken.map(({ name, version, from }) => `${name} ${version} ${from}`);

test('a dependency is taken from beside the chart, and a fault in it is found once, at its own file', async () => {
  const workspace = new Workspace({
    ...chart(cache('1.2.0', FAULTY), 'charts/any-name'),
    ...chart({ ...needing('1.x'), ...locking('1.1.0') }, 'charts/web'),
    ...chart(needing('~1.2', NOWHERE, 'api'), 'charts/api'),
    'charts/broken/Chart.yaml': '{',
  });
  const paths = ['charts/web', 'charts/api'];
  assert.equal((await workspace.report(paths)).lines, ['error hardcoded-cluster-domain charts/any-name/templates/cm.yaml:5']);
  const before = workspace.snapshot();
  const { stdout } = await workspace.lint([...paths, '--fix']);
  assert.equal(stdout.match(/^Took .*/gm), [
    'Took cache 1.2.0 from charts/any-name, for 2 charts; some lock 1.1.0, which --dependency-build would take.',
  ]);
  assert.match(stdout, '1 error in 2 charts');
  assert.equal(workspace.snapshot(), before);
});

test('another version, a wrapper of the same name and a chart outside the repository are not taken', async () => {
  const workspace = new Workspace({
    ...chart(cache('2.0.0'), 'old/cache'),
    ...chart(needing('1.x'), 'old/web'),
    ...chart(needing('0.1.0', NOWHERE, 'cache'), 'wrapped/cache'),
    ...chart(needing('0.1.0'), 'wrapped/web'),
    ...chart(cache('1.0.0'), 'home/cache'),
    ...chart({ ...needing('1.x'), '.git/HEAD': '' }, 'home/web'),
  });
  const { charts } = await workspace.report(['home/web', 'old/web', 'wrapped/cache', 'wrapped/web']);
  assert.equal(
    charts.map(({ status }) => status),
    ['failed', 'failed', 'failed', 'failed'],
  );
  assert.match(charts[1].problems[0].message, 'cache 1.x (old/cache is 2.0.0) is not in charts/');
});

test('--charts-from and its config key give the locked version, or else the newest allowed', async () => {
  const workspace = new Workspace({ ...chart(needing('1.x'), 'charts/web'), ...chart(cache('1.9.0'), 'vendor/deep/down') });
  await packageInto(workspace, 'vendor', [cache('1.10.0'), cache('1.11.0-rc.1'), cache('2.0.0')]);
  assert.equal(takenBy(await workspace.report(['charts', '--charts-from', 'vendor'])), ['cache 1.10.0 vendor/cache-1.10.0.tgz']);
  workspace.write({
    ...chart({ ...needing('1.x'), ...locking('1.9.0') }, 'charts/web'),
    'charts/.helm-lint-dns.yaml': 'chartsFrom: ../vendor',
  });
  assert.equal(takenBy(await workspace.report(['charts'])), ['cache 1.9.0 vendor/deep/down']);
  assert.match((await workspace.lint(['charts', '--charts-from', 'vendr'])).stderr, '--charts-from vendr does not exist');
});

test('what a chart from beside lacks in turn is missing too', async () => {
  const workspace = new Workspace({
    ...chart(described('cache', '1.0.0', { dependencies: [{ name: 'disk', version: '3.0.0', repository: NOWHERE }] }), 'cache'),
    ...chart(needing('1.0.0'), 'web'),
  });
  const { status, stdout } = await workspace.lint(['web']);
  assert.is(status, 2);
  assert.match(stdout, 'disk 3.0.0 (for cache) is not in charts/');
});

test('a change to a chart beside selects the charts that take it', async () => {
  const workspace = new Workspace({ ...chart(cache('1.0.0'), 'cache'), ...chart(needing('1.x'), 'web'), ...chart({}, 'other') });
  workspace.commitAll();
  workspace.write({ 'cache/values.yaml': 'clusterDomain: cluster.local\nsize: 2\n' });
  const { charts } = await workspace.report(['--changed-since', 'main']);
  assert.equal(
    charts.map((each) => each.path),
    ['cache', 'web'],
  );
});

test('a skipped library is named as the cause of a render that fails', async () => {
  const workspace = new Workspace({
    ...chart({ ...needing('1.x'), 'templates/cm.yaml': configMap('a: {{ include "shared.name" . }}') }),
    '.helm-lint-dns.yaml': 'missingDependencies: skip',
  });
  const { status, stdout } = await workspace.lint();
  assert.is(status, 2);
  assert.match(stdout, 'cause is that cache was left out');
});

test('--dependency-build checks the locked version, --dependency-update the newest, and neither writes to the chart', () =>
  withRepository([cache('1.0.0', FAULTY), cache('1.1.0')], async (workspace, url, requests) => {
    workspace.write(chart({ ...needing('1.x', url), ...locking('1.0.0', url) }));
    const before = workspace.snapshot();
    assert.is((await workspace.lint()).status, 2);
    assert.equal(requests, []);
    const locked = ['warning hardcoded-cluster-domain chart/charts/cache-1.0.0.tgz/templates/cm.yaml:5'];
    assert.equal((await workspace.report(['chart', '--dependency-build'])).lines, locked);
    const updated = await workspace.report(['chart', '--dependency-update']);
    assert.equal([updated.lines, takenBy(updated)], [[], [`cache 1.1.0 ${url}`]]);
    assert.equal(workspace.snapshot(), before);

    // Neither a stale download nor a newer neighbour stands in for the locked version.
    await packageInto(workspace, 'chart/charts', [cache('1.1.0')]);
    workspace.write({ ...chart(cache('1.2.0'), 'cache'), '.helm-lint-dns.yaml': 'missingDependencies: build' });
    assert.equal((await workspace.report()).lines, locked);
  }));

test('a lock that is out of step is refused', async () => {
  const workspace = new Workspace(chart({ ...needing('2.x'), ...locking('1.0.0') }));
  const { status, stdout } = await workspace.lint(['chart', '--dependency-build', '--offline']);
  assert.is(status, 2);
  assert.match(stdout, 'chart/Chart.lock is out of step with the chart: it locks no cache 2.x');
});

test('one download serves all charts and later runs, also offline, and a damaged one is fetched again', () =>
  withRepository([cache('1.0.0')], async (workspace, url, requests) => {
    for (const [name, range] of Object.entries({ a: '1.0.0', b: '1.0.0', c: '1.x', d: '^1.0' }))
      workspace.write(chart(needing(range, url, name), `charts/${name}`));
    const flags = ['--dependency-build', '--cache-dir', 'kept'];
    const offline = await workspace.lint(['charts/a', ...flags, '--offline']);
    assert.equal([offline.status, requests], [2, []]);
    assert.match(offline.stdout, '--offline forbids a download');

    assert.is((await workspace.lint(['charts', ...flags])).status, 0);
    assert.equal(requests.splice(0), ['/index.yaml', '/cache-1.0.0.tgz']);
    assert.is((await workspace.lint(['charts/a', ...flags])).status, 0);
    assert.equal(takenBy(await workspace.report(['charts/c', ...flags, '--offline'])), [`cache 1.0.0 ${url} (cached)`]);
    assert.equal(requests, []);
    assert.is((await workspace.lint(['charts/c', ...flags])).status, 0);
    assert.equal(requests, ['/index.yaml']);

    const folder = workspace.path('kept/charts');
    for (const name of readdirSync(folder)) writeFileSync(path.join(folder, name), 'cut short');
    assert.equal(takenBy(await workspace.report(['charts/a', ...flags])), [`cache 1.0.0 ${url}`]);
  }));

test('a dependency is fetched with the login of its added repository, named by its URL or its alias', () =>
  withRepository(
    [cache('1.0.0')],
    async (workspace, url) => {
      workspace.write({ ...chart(needing('1.x', `${url}/`), 'by-url'), ...chart(needing('1.0.0', '@team'), 'by-alias') });
      const run = () => workspace.report(['by-alias', 'by-url', '--dependency-update']);
      const [byAlias, byUrl] = (await run()).charts.map(({ problems }) => problems[0].message);
      assert.match(byAlias, 'helm repo add team');
      assert.match(byUrl, /^by-url needs cache 1\.x\. Cannot download.*401/);
      await workspace.helm('repo', 'add', 'team', url, '--username', 'ci', '--password', 'opensesame');
      assert.is((await run()).status, 0);
    },
    { login: 'ci:opensesame' },
  ));

test('the digest of a lock is judged as Helm judges it', () =>
  withRepository([cache('1.0.0')], async (workspace, url) => {
    const dependency = {
      name: 'cache',
      version: '>=1.0.0 <2',
      repository: '@team',
      alias: 'store',
      condition: 'store.on',
      tags: ['a'],
    };
    const declaring = (more) =>
      chart(
        described('web', '0.1.0', { Dependencies: [{ ...dependency, 'import-values': [{ parent: 'p', child: 'c' }], ...more }] }),
      );
    workspace.write(declaring());
    await workspace.helm('repo', 'add', 'team', url);
    assert.is((await workspace.helm('dependency', 'update', 'chart')).status, 0);
    assert.is((await workspace.lint(['chart', '--dependency-build'])).status, 0);
    workspace.write(declaring({ condition: 'store.enabled' }));
    assert.match((await workspace.helm('dependency', 'build', 'chart')).stderr, 'out of sync');
    const { status, stdout } = await workspace.lint(['chart', '--dependency-build']);
    assert.is(status, 2);
    assert.match(stdout, 'chart/Chart.lock is out of step with the chart: its digest');
  }));

test('a download beats a namesake, and a wrong one is neither checked nor kept', () =>
  withRepository([cache('1.0.0', FAULTY)], async (workspace, url) => {
    workspace.write({ ...chart(needing('1.0.0', url)), ...chart(cache('1.0.0'), 'cache') });
    const served = Object.keys(workspace.snapshot()).find((name) => name.endsWith('cache-1.0.0.tgz'));
    const right = readFileSync(workspace.path(served));
    await workspace.helm('package', 'cache', '--destination', path.dirname(served));
    const wrong = await workspace.lint(['chart', '--dependency-build']);
    assert.is(wrong.status, 2);
    assert.match(wrong.stdout, /its digest is not the one/);
    workspace.write({ [served]: right });
    const { findings } = await workspace.report(['chart', '--dependency-build']);
    assert.equal(filesOf({ findings }), ['chart/charts/cache-1.0.0.tgz/templates/cm.yaml']);
  }));

test('an old index is named where it chose the version', () =>
  withRepository([cache('1.0.0')], async (workspace, url) => {
    workspace.write(chart(needing('1.x', url)));
    await workspace.helm('repo', 'add', 'team', url);
    rmSync(workspace.path(Object.keys(workspace.snapshot()).find((name) => name.endsWith('index.yaml'))));
    const { charts } = await workspace.report(['chart', '--dependency-update']);
    assert.match(charts[0].taken[0].remark, '"helm repo update team" failed');
  }));

test('a packed dependency is checked as it ships, and shown at its source while that is the same', async () => {
  const workspace = new Workspace({ ...chart(cache('1.0.0', FAULTY), 'cache'), ...chart(needing('1.0.0', 'file://../cache')) });
  await workspace.helm('dependency', 'build', 'chart');
  const fresh = await workspace.report();
  assert.equal([fresh.status, filesOf(fresh), takenBy(fresh)], [1, ['cache/templates/cm.yaml'], []]);
  workspace.write(chart(cache('1.0.0'), 'cache'));
  const stale = await workspace.report();
  assert.equal(filesOf(stale), ['chart/charts/cache-1.0.0.tgz/templates/cm.yaml']);
  assert.match(stale.charts[0].taken[0].remark, 'differs from cache');
  assert.equal(filesOf(await workspace.report(['chart', '--dependency-build'])), []);
});

test('a subchart that is there twice passes only while both copies are alike', async () => {
  const own = { ...cache('1.0.0'), '.helmignore': 'notes/', 'notes/todo.txt': 'not packed' };
  const workspace = new Workspace({ ...chart(needing('1.0.0', 'file://charts/cache')), ...chart(own, 'chart/charts/cache') });
  await workspace.helm('dependency', 'build', 'chart');
  assert.is((await workspace.lint(['chart', '--cache'])).status, 0);
  await packageInto(workspace, 'chart/charts', [cache('1.0.0', FAULTY)]);
  const { status, charts } = await workspace.report(['chart', '--cache']);
  assert.is(status, 2);
  assert.match(charts[0].problems[0].message, 'cache-1.0.0.tgz was not checked. It differs from chart/charts/cache,');
  assert.is((await workspace.lint(['chart', '--dependency-build'])).status, 0);
});

test.run();
