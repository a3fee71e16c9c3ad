import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { filesIn, inRoot } from '../scripts/lib/project.js';
import { exampleText } from '../src/report/rule-docs.ts';
import { BUILT_IN_RULES } from '../src/rules/rule.ts';
import { chart, chartWorkspace } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const ajv = new Ajv2020({ strict: false });
const validator = (name) =>
  ajv.getSchema(name) ?? ajv.addSchema(JSON.parse(readFileSync(inRoot('schemas', `${name}.json`), 'utf8')), name).getSchema(name);
const conforms = (name, value) =>
  assert.ok(validator(name)(value), `${name}: ${ajv.errorsText(validator(name).errors)} in ${JSON.stringify(value)}`);
const filesOf = (example) =>
  Object.fromEntries(Object.entries(example).map(([name, content]) => [name, `${exampleText(content)}\n`]));

for (const { id, severity, help, examples, schema } of BUILT_IN_RULES) {
  test(`${id} finds its bad example, and no rule objects to its good one`, async () => {
    conforms('rule', schema);
    assert.match(help, /Turn it off/);
    const workspace = new Workspace({ ...chart(filesOf(examples.bad), 'bad'), ...chart(filesOf(examples.good), 'good') });
    const { status, stdout, findings, charts } = await workspace.report(['bad', 'good', ...(examples.args ?? [])]);
    conforms('report', JSON.parse(stdout));
    assert.not.equal(status, 2, JSON.stringify(charts));
    const found = findings.find((finding) => finding.rule === id && finding.chart === 'bad');
    assert.is(found?.severity, severity);
    assert.not.match(found.message.replace(/\{\{.*?\}\}/g, 'x'), / {2}|\{\w/);
    assert.equal(
      findings.filter((finding) => finding.chart === 'good').map(({ rule }) => rule),
      [],
    );
  });
}

test('what is said about plain manifests speaks of no chart', async () => {
  const said = new Set();
  for (const { id, examples } of BUILT_IN_RULES) {
    const workspace = chartWorkspace(filesOf(examples.bad));
    const { stdout } = await workspace.helm('template', 'myrelease', 'chart', '--namespace', 'myns');
    if (!stdout.trim()) continue;
    const { findings } = await new Workspace({ 'all.yaml': stdout }).report([
      'all.yaml',
      '-n',
      'myns',
      '--cluster-domain',
      'corp.test',
    ]);
    for (const { message } of findings)
      assert.not.match(message, /chart|template|\.Values|\b(?:no|a|domain) value\b|values/i, `${id}: ${message}`);
    for (const { rule } of findings) said.add(rule);
  }
  assert.ok(said.size >= 12, [...said].join());
});

test('every subject has the facts that its schema describes', async () => {
  const plain = BUILT_IN_RULES.filter(({ examples }) => !examples.args);
  const workspace = new Workspace(Object.assign({}, ...plain.map(({ id, examples }) => chart(filesOf(examples.bad), id))));
  const subjects = JSON.parse((await workspace.lint(['.', '--print-subjects'])).stdout);
  for (const { subject, facts } of subjects) conforms(`subjects/${subject}`, facts);
  assert.is(new Set(subjects.map(({ subject }) => subject)).size, filesIn('schemas/subjects').length);
});

test('--list-rules and --explain describe the rules', async () => {
  const workspace = chartWorkspace({});
  const listed = (await workspace.lint(['--list-rules'])).stdout;
  for (const { id } of BUILT_IN_RULES) assert.match(listed, id);
  assert.match((await workspace.lint(['--explain', 'bootstrap-dns-deadlock'])).stdout, 'dnsPolicy: Default');
  const misspelt = await workspace.lint(['--explain', 'bootstrap-deadlock']);
  assert.is(misspelt.status, 2);
  assert.match(misspelt.stderr, 'Did you mean bootstrap-dns-deadlock?');
});

test.run();
