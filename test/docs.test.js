import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { generatedFiles } from '../scripts/lib/generated-files.js';
import { filesIn, inRoot, manifest } from '../scripts/lib/project.js';
import { createCommand } from '../src/api/flags.ts';
import { chart, SOUND } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const read = (name) => readFileSync(inRoot(name), 'utf8');

test('the generated files are up to date; "npm run docs" writes them', () => {
  for (const [name, text] of Object.entries(generatedFiles())) assert.fixture(read(name), text, name);
});

test('every flag is in the docs', () => {
  const docs = filesIn('docs')
    .map((name) => read(`docs/${name}`))
    .join('\n');
  assert.equal(
    createCommand()
      .options.map(({ long }) => long)
      .filter((flag) => !docs.includes(flag)),
    [],
  );
});

test('the README shows what the demo prints', async () => {
  const demo = Object.fromEntries(
    filesIn('testdata/demo').map((name) => [`testdata/demo/${name}`, read(`testdata/demo/${name}`)]),
  );
  const { stdout } = await new Workspace(demo).lint(['testdata/demo']);
  assert.ok(stdout.includes(/```text\n([^]*?)```/.exec(read('README.md'))[1]), stdout);
});

test("the docs' config is valid", async () => {
  const config = /```yaml\n([^]*?)```/.exec(read('docs/configuration.md'))[1];
  const rule = 'x-lint: {id: mine, subject: pod, severity: note, message: m}';
  const { status, said } = await new Workspace({
    '.helm-lint-dns.yaml': config,
    'envs/base.yaml': '',
    'vendor/charts/README.md': '',
    '.helm-lint-dns-baseline.json': '{"version": 1, "findings": []}',
    'policy/dns/mine.yaml': rule,
    ...chart(SOUND),
  }).lint();
  assert.is(status, 0, said);
});

test('the plugin and the package have one version', async () => {
  assert.equal(
    [parse(read('plugin.yaml')).version, (await new Workspace().lint(['--plugin-version'])).stdout.trim()],
    [manifest.version, manifest.version],
  );
});

test.run();
