import { existsSync, readFileSync } from 'node:fs';
import { create } from 'tar';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sha256 } from '../scripts/lib/archives.js';
import { fromHelmRelease } from '../scripts/lib/tools.js';
import { serving, Workspace } from './support/workspace.js';

test("Helm's own release is taken only if its checksum matches", async () => {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const name = `helm-v9.0.0-${platform}.tar.gz`;
  const workspace = new Workspace({ [`${platform}/helm`]: 'the program', [`${name}.sha256sum`]: `${'0'.repeat(64)}  ${name}` });
  await create({ file: workspace.path(name), cwd: workspace.root, gzip: true }, [platform]);
  await serving(workspace.root, async (url) => {
    assert.match(await fromHelmRelease('v9.0.0', workspace.path('tools'), url).catch(({ message }) => message), 'checksum');
    assert.not.ok(existsSync(workspace.path('tools')));
    workspace.write({
      [`${name}.sha256sum`]: `${sha256(workspace.path(name))}  ${name}\n`,
    });
    assert.is(readFileSync(await fromHelmRelease('v9.0.0', workspace.path('tools'), url), 'utf8'), 'the program');
  });
});

test.run();
