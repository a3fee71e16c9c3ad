import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRoot } from '../scripts/lib/project.js';
import { chart, pod, service } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const page = readFileSync(inRoot('docs', 'own-rules.md'), 'utf8');
const head = (rest = '') => `x-lint: {id: mine, subject: pod, severity: warning, message: m${rest}}\n`;

const files = Object.fromEntries([...page.matchAll(/```yaml\n# (\S+)\n([^]*?)```/g)].map(([, name, text]) => [name, text]));

test('the example of the docs prints what the docs say', async () => {
  const [, command, printed] = /```console\n\$ helm lint-dns (.*)\n([^]*?)```/.exec(page);
  const { stdout } = await new Workspace({ ...chart({}), ...files }).lint(command.split(' '));
  assert.is(stdout.slice(0, printed.length), printed);
});

test('a pod rule that explores is one file, and its cases decide the level', async () => {
  const behind = (name, ...lines) => `{{- if .Values.${name} }}\n${pod('dnsPolicy: Default', ...lines)}{{- end }}\n`;
  const templates = {
    'values.yaml': 'a: false\nb: false\nc: false\n',
    'templates/a.yaml': behind('a'),
    'templates/b.yaml': behind('b', 'hostNetwork: true'),
    'templates/c.yaml': behind('c', 'priorityClassName: system-node-critical'),
  };
  const { lines, findings } = await new Workspace({ ...files, ...chart(templates) }).report(['chart', '--rules-dir', 'cases']);
  assert.equal(lines, ['error node-resolver chart/templates/a.yaml:6', 'note node-resolver chart/templates/b.yaml:6']);
  assert.match(findings[0].reproduce.join(' '), 'a=true');
});

test('a resource rule points at the failing field, and a branch has its own level and words', async () => {
  const rule = {
    'x-lint': { id: 'no-external-name', subject: 'resource', severity: 'warning', message: 'outer' },
    properties: {
      spec: {
        properties: {
          type: {
            'x-lint': { severity: 'error', message: '{metadata.name} is {value}' },
            anyOf: [{ const: 'ClusterIP' }, { const: 'NodePort' }],
          },
        },
      },
    },
  };
  const workspace = new Workspace({
    ...chart({ 'templates/a.yaml': service('db', ',\n  type: ExternalName, externalName: db.example.com') }),
    'policy/rule.json': JSON.stringify(rule, null, '\t'),
    '.helm-lint-dns.yaml': 'rulesDirs: [policy]',
  });
  const { lines, findings } = await workspace.report();
  assert.equal([lines, findings[0].message], [['error no-external-name chart/templates/a.yaml:6'], 'db is ExternalName']);
  assert.match((await workspace.lint(['--list-rules'])).stdout, 'no-external-name');
});

test('a rule with a misspelt fact loads, and the run names the nearest', async () => {
  const rule = `${head()}properties:\n  resolvr: {const: cluster}\n`;
  const workspace = new Workspace({ ...chart({ 'templates/a.yaml': pod() }), 'policy/rule.yaml': rule });
  const { status, stderr } = await workspace.lint(['chart', '--rules-dir', 'policy']);
  assert.is(status, 0);
  assert.match(stderr, /rule\.yaml:3: .*"resolvr".*Did you mean "resolver"/);
});

test('a broken rule gets exit 2, with its file, its line and the reason', async () => {
  const broken = {
    [`${head()}required: spec`]: /rule\.yaml:2: .*required must be array/,
    [`${head()}propertis: {}`]: /rule\.yaml:2: .*"properties"/,
    [`${head()}pattern: "("`]: /rule\.yaml:2: .*regular expression/,
    [`${head()}$ref: other.json`]: /rule\.yaml:1: .*other\.json/,
    [`${head()}not:\n  x-lint: {severty: note}`]: /rule\.yaml:3: .*"severity"/,
    [head().replace('pod', 'pods')]: /rule\.yaml:1: .*"pod"/,
    [head().replace('mine', 'malformed-dns-name')]: /already called/,
    [head(',\n  explore: {text: [a,\n    "(b"]}')]: /rule\.yaml:3: x-lint\.explore\.text\[1\]: .*regular expression/,
    [head(',\n  explore: {values: {type: "["}}')]: /rule\.yaml:2: .*regular expression/,
    [head(',\n  supersedes: [malformed-dns-nam]')]: /rule\.yaml:2: .*Did you mean "malformed-dns-name"/,
    [head(',\n  cases: [{wen: {role: cni}}]')]: /rule\.yaml:2: .*Did you mean "when"/,
    [head(',\n  when: {serviceNames: {minItems: some}}')]: /rule\.yaml:2: .*minItems must be integer/,
    'type: object': /needs the key "x-lint"/,
  };
  for (const [text, message] of Object.entries(broken)) {
    const { status, stderr } = await new Workspace({ ...chart({ 'templates/a.yaml': pod() }), 'policy/rule.yaml': text }).lint([
      'chart',
      '--rules-dir',
      'policy',
    ]);
    assert.is(status, 2, text);
    assert.match(stderr, message);
  }
});

test.run();
