import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot } from '../scripts/lib/project.js';
import { chart, SOUND } from './support/charts.js';
import { LINTER, Workspace } from './support/workspace.js';

const HANGING_HELM = '#!/bin/sh\necho $$ > pid.tmp && mv pid.tmp pid\nexec sleep 600\n';

async function until(isMet) {
  for (let tries = 0; tries < 1200 && !(await isMet()); tries++) await sleep(50);
  assert.ok(await isMet());
}

/** Starts Node with a Helm that hangs, signals it once Helm runs, and checks that nothing is left. */
async function interrupt(args, signal) {
  const workspace = new Workspace({ ...chart(SOUND), helm: HANGING_HELM });
  chmodSync(workspace.path('helm'), 0o755);
  const { child, done } = workspace.start(process.execPath, args, {
    env: { HELM_BIN: workspace.path('helm'), TSX_DISABLE_CACHE: '1' },
  });
  await until(() => existsSync(workspace.path('pid')));
  child.kill(signal);
  const { status } = await done;
  assert.equal(
    readdirSync(workspace.temp).filter((name) => name.startsWith('helm-lint-dns')),
    [],
  );
  const state = async () => (await workspace.run('ps', ['-o', 'stat=', '-p', workspace.read('pid').trim()])).stdout.trim();
  await until(async () => /^(?:Z|$)/.test(await state()));
  return child.signalCode ?? status;
}

test('a run that is killed outright leaves no scratch folder and no Helm', async () => {
  assert.is(await interrupt([LINTER, 'chart'], 'SIGKILL'), 'SIGKILL');
});

test('Ctrl-C ends a computation that does not yield', async () => {
  const source = (name) => JSON.stringify(pathToFileURL(inRoot('src', name)).href);
  const script = `
    const { writeFileSync } = await import('node:fs');
    const { withHelm } = await import(${source('tools/helm.ts')});
    const { interruptible } = await import(${source('cli/signals.ts')});
    await interruptible(() => withHelm({ binary: '/bin/sh', jobs: 2, timeoutSeconds: 600 }, async (helm) => {
      void helm.run(['-c', 'while [ ! -e computing ]; do sleep 0.1; done; exec ./helm']);
      await helm.run(['-c', 'sleep 0.2']);
      writeFileSync('computing', '');
      for (const start = Date.now(); Date.now() - start < 30_000; );
      process.exit(0);
    }));`;
  const args = ['--import', import.meta.resolve('tsx'), '--input-type=module', '--eval', script];
  assert.is(await interrupt(args, 'SIGINT'), 'SIGINT');
});

test.run();
