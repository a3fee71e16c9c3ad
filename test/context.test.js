import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inContext } from '../src/base/context.ts';
import { expandGlob } from '../src/base/glob.ts';
import { displayPath, readUserFile, writeAtomically } from '../src/base/paths.ts';
import { readChartFolder, SizeBudget } from '../src/chart/files.ts';
import { withHelm } from '../src/tools/helm.ts';
import { runProgram } from '../src/tools/program.ts';
import { chart, configMap, SOUND } from './support/charts.js';
import { LINTER, Workspace } from './support/workspace.js';

const within = (workspace, changes, work) => inContext({ cwd: workspace.root, env: workspace.env, ...changes }, work);
const LIMITED = { jobs: 2, timeoutSeconds: 600 };

test('a program gets the folder and the environment of its run, and each way to fail is told apart', () => {
  const workspace = new Workspace({ 'note.txt': 'here ' });
  return within(workspace, { env: { ...workspace.env, OF_RUN: 'run' } }, async () => {
    const shell = (script, options) => runProgram('sh', ['-c', script], options);
    const { stdout } = await shell('cat note.txt -; echo " $OF_RUN $OF_CALL"', { input: 'in', env: { OF_CALL: 'call' } });
    assert.is(stdout, 'here in run call\n');
    const failures = await Promise.all([
      runProgram('no-such-program', []),
      runProgram('./note.txt', []),
      shell('echo no >&2; exit 3'),
      shell('exec sleep 600', { timeoutSeconds: 0.05 }),
    ]);
    assert.equal(
      failures.map(({ failure, reason }) => `${failure}: ${reason}`),
      ['missing: it does not exist', 'unstartable: permission is denied', 'exit: no', 'timeout: it did not finish within 0.05 s'],
    );
  });
});

test('an abort ends its own run and leaves nothing of it, while another goes on', async () => {
  const [aborted, other] = [new Workspace(), new Workspace()];
  const controller = new AbortController();
  const listeners = () => ['SIGINT', 'SIGTERM', 'exit'].map((name) => process.listenerCount(name));
  const before = listeners();
  const waiting = (workspace, signal) =>
    within(workspace, signal && { signal }, () =>
      withHelm({ ...LIMITED, binary: '/bin/sh' }, (helm) =>
        helm.run(['-c', 'echo $$ > pid; until [ -e go ]; do sleep 0.05; done']),
      ),
    );
  const [first, second] = [waiting(aborted, controller.signal).catch((error) => error), waiting(other)];
  while (!aborted.snapshot().pid) await sleep(20);
  assert.equal(listeners(), before);
  controller.abort(new Error('enough'));
  assert.is((await first).message, 'enough');
  assert.equal([readdirSync(aborted.temp).length, readdirSync(other.temp).length], [0, 1]);
  other.write({ go: '' });
  assert.ok((await second).ok);
  assert.match((await aborted.run('ps', ['-o', 'stat=', '-p', aborted.read('pid').trim()])).stdout, /^(?:Z|$)/);
  assert.equal(readdirSync(other.temp), []);
});

test('the settings that speed Helm up change neither its output nor its errors', () => {
  const value = '{{ list 1.5 1e7 (toDate "2006-01-02" "2024-03-05" | date "Monday January") (title "école") | toJson | quote }}';
  const workspace = new Workspace(
    chart({ 'templates/cm.yaml': configMap(`a: ${value}`), 'values.schema.json': '{"properties": {"n": {"maximum": 1000}}}' }),
  );
  return within(workspace, {}, () =>
    withHelm(LIMITED, async (helm) => {
      const results = [];
      for (const flags of [[], ['--set', 'n=1234567'], ['--no-such-flag'], ['--kube-version', 'x']]) {
        const args = ['template', 'chart', ...flags];
        const [tuned, untuned] = await Promise.all([helm.run(args), helm.runUntuned(args)]);
        assert.equal(tuned, untuned);
        results.push([tuned.ok, tuned.stopped]);
      }
      assert.equal(results, [[true, undefined], ...Array(3).fill([false, false])]);
    }),
  );
});

test('a Helm that panics has said nothing about the chart', () =>
  within(new Workspace(), {}, () =>
    withHelm({ ...LIMITED, binary: '/bin/sh' }, async (helm) => {
      const { stopped, error } = await helm.run(['-c', 'printf "Error: early\\npanic: nil map\\n" >&2; exit 2']);
      assert.equal([stopped, error.split('.')[0]], [true, 'Helm crashed: panic: nil map']);
    }),
  ));

test('a temporary folder that takes no more is named', async () => {
  const workspace = new Workspace(chart({ ...SOUND, blob: 'x'.repeat(200_000) }));
  const { status, said } = await workspace.run('sh', ['-c', 'ulimit -f 100; exec "$@"', 'sh', process.execPath, LINTER, 'chart']);
  assert.is(status, 2);
  assert.match(said, /Cannot write in the temporary folder .*TMPDIR/);
});

test('the overlay stands in for files, also for those that are nowhere else, and all that is read is recorded', () => {
  const workspace = new Workspace({ 'real/Chart.yaml': 'saved', 'real/values.yaml': 'saved', 'real/ci/a.yaml': '' });
  symlinkSync('real', workspace.path('chart'));
  const unsaved = ['real/values.yaml', 'chart/templates/new.yaml', 'chart/ci/b.yaml'];
  const overlay = new Map(unsaved.map((name) => [workspace.path(name), Buffer.from('unsaved')]));
  const filesRead = new Set();
  within(workspace, { overlay, filesRead }, () => {
    const files = [...readChartFolder('chart', new SizeBudget('chart')).values()];
    assert.equal(
      files.map(({ name, data }) => `${name} ${data}`),
      ['Chart.yaml saved', 'ci/a.yaml ', 'ci/b.yaml unsaved', 'templates/new.yaml unsaved', 'values.yaml unsaved'].map(
        (each) => `chart/${each}`,
      ),
    );
    assert.equal(
      [...filesRead],
      files.map(({ disk }) => disk),
    );
    assert.equal(expandGlob('.', 'chart/ci/*.yaml').map(displayPath), ['chart/ci/a.yaml', 'chart/ci/b.yaml']);
  });
});

test('a symlink that leads nowhere is never passed over', async () => {
  const workspace = new Workspace({ ...chart(SOUND, 'charts/sound'), 'charts/half/values.yaml': '', 'sets/a.yaml': '' });
  for (const link of ['charts/moved', 'charts/half/Chart.yaml', 'charts/README.md', 'sets/b.yaml'])
    symlinkSync('nowhere', workspace.path(link));
  const { status, charts } = await workspace.report(['charts']);
  assert.equal(
    [status, charts.map(({ path, problems }) => [path, problems.some(({ message }) => message.includes('is a symlink to'))])],
    [
      2,
      [
        ['charts/half', true],
        ['charts/moved', true],
        ['charts/sound', false],
      ],
    ],
  );
  assert.match((await workspace.lint(['charts/sound', '--values-set', 'sets/*.yaml'])).said, 'sets/b.yaml: it is a symlink to');
});

test('a file without end is refused at the limit', () => {
  assert.throws(() => readUserFile('/dev/zero', 'baseline'), /baseline .*zero: it is larger than the limit of 32 MiB/);
});

test('an atomic write keeps the symlink and the mode', () => {
  const workspace = new Workspace({ 'real.json': 'old' });
  chmodSync(workspace.path('real.json'), 0o666);
  symlinkSync('real.json', workspace.path('link.json'));
  within(workspace, {}, () => writeAtomically('link.json', 'new'));
  assert.equal(workspace.snapshot(), { 'real.json': 'new' });
  assert.ok(lstatSync(workspace.path('link.json')).isSymbolicLink());
  assert.is(statSync(workspace.path('real.json')).mode & 0o777, 0o666);
});

test.run();
