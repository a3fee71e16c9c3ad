import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot } from '../scripts/lib/project.js';
import { createCommand } from '../src/api/flags.ts';
import { chart, chartWorkspace, configMap, FAULTY, SOUND } from './support/charts.js';
import { helmRelease, OLD, Repository } from './support/gitops.js';
import { read } from './support/recipes.js';
import { Workspace } from './support/workspace.js';

/** Runs `body` in a process of its own, from a folder that holds no chart, and gives what it returns. */
async function withLibrary(body, ...args) {
  const caller = new Workspace({
    'call.cjs': `const { lint } = require(${JSON.stringify(inRoot('dist', 'index.cjs'))});
      const args = process.argv.slice(2);
      (async () => { ${body} })().then((result) => console.log(JSON.stringify(result)));`,
  });
  const { stdout, stderr, status } = await caller.run(process.execPath, ['call.cjs', ...args]);
  assert.equal([status, stderr], [0, '']);
  assert.equal(readdirSync(caller.temp), []);
  return JSON.parse(stdout);
}

test('calls that run at once each give the JSON report of the command, from their own folder', async () => {
  const calls = [
    [chartWorkspace(FAULTY), { paths: ['chart'] }, ['chart']],
    [
      new Workspace({ ...chart(SOUND), 'a,"b".yaml': 'clusterDomain: other.example\n' }),
      { paths: 'chart', values: 'a,"b".yaml', clusterDomain: 'corp.example', namespace: 'there', explore: false },
      ['chart', '-f', '"a,""b"".yaml"', '--cluster-domain', 'corp.example', '-n', 'there'],
    ],
    [
      new Workspace({ '-all.yaml': configMap(`a: ${OLD}`) }),
      { paths: ['-all.yaml'], clusterDomain: 'corp.example' },
      ['./-all.yaml', '--cluster-domain', 'corp.example'],
    ],
    [
      new Repository({ 'cluster/web.yaml': helmRelease('shop/web', { values: { dial: { db: OLD } } }) }),
      { releases: 'cluster', clusterDomain: 'corp.example' },
      ['--releases', 'cluster', '--cluster-domain', 'corp.example'],
    ],
  ];
  const options = calls.map(([{ root }, own]) => JSON.stringify({ ...own, cwd: root }));
  const reports = await withLibrary('return Promise.all(args.map((each) => lint(JSON.parse(each))));', ...options);
  for (const [index, [workspace, , args]] of calls.entries()) {
    assert.equal(reports[index], JSON.parse((await workspace.report(args)).stdout));
    assert.ok(
      reports[index].findings.some(({ failing }) => failing),
      args.join(' '),
    );
  }
});

test("a call leaves the caller's process as it was, also when it is aborted or cannot start Helm", async () => {
  const [before, after, reasons] = await withLibrary(
    `const state = () => [process.cwd(), process.env, process.exitCode ?? null, process.eventNames().map((name) => [String(name), process.listenerCount(name)])];
    const before = JSON.stringify(state());
    const [cwd] = args;
    const reason = (promise) => promise.then(() => 'passed', (error) => error.message);
    await lint({ cwd, paths: 'chart', debug: true, fix: true });
    const stop = new AbortController();
    const aborted = reason(lint({ cwd, paths: 'chart', signal: stop.signal }));
    setImmediate(() => stop.abort(new Error('enough')));
    const reasons = [await aborted];
    const after = JSON.stringify(state());
    process.env.HELM_BIN = 'no-such-helm';
    return [before, after, [...reasons, await reason(lint({ cwd, paths: 'chart' }))]];`,
    chartWorkspace(FAULTY).root,
  );
  assert.is(after, before);
  assert.is(reasons[0], 'enough');
  assert.match(reasons[1], 'no-such-helm');
});

test('bad usage rejects, with the cause', async () => {
  const mistakes = [
    [{ clusterDomian: 'a.b' }, 'Did you mean clusterDomain?'],
    [{ clusterDomain: 'not a domain' }, 'Give a DNS name'],
    [{ clusterDomain: 'a.b', fix: true }, 'cannot be used with'],
    [{ set: { a: 1 } }, 'as a string'],
    [{ config: true }, 'as a string'],
    [{ fix: 'yes' }, 'true or false'],
    [{ printValues: true }, 'for the command line'],
    [{ cwd: 'nowhere' }, 'is no folder'],
  ];
  const reasons = await withLibrary(
    "return Promise.all(args.map((each) => lint(JSON.parse(each)).then(() => 'passed', (error) => error.message)));",
    ...mistakes.map(([options]) => JSON.stringify(options)),
  );
  mistakes.forEach(([, expected], index) => assert.match(reasons[index], expected));
});

test('the types name each option that lint() takes', async () => {
  const names = [...new Set(createCommand().options.map((option) => option.attributeName()))];
  const refused = await withLibrary(
    "return Promise.all(args.map((name) => lint({ [name]: {} }).catch((error) => error.message.includes('for the command line'))));",
    ...names,
  );
  const typed = [...read('types/index.d.ts').matchAll(/^ {2}(\w+)\?:/gm)].map(([, name]) => name);
  assert.equal(typed.sort(), ['paths', 'cwd', 'signal', ...names.filter((_, index) => !refused[index])].sort());
});

test.run();
