import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { LIMITS } from '../src/base/limits.ts';
import { FORMATS } from '../src/report/formats.ts';
import { chartWorkspace, configMap, FAULTY, pod, service } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const MINE = ['--cluster-domain', 'corp.example'];
const RULE = 'invalid-dns-config';
/** One error, on line 5. */
const BAD = pod('dnsPolicy: ClusterFist');
const NAMING = configMap('url: http://db.default.svc.cluster.local');

const at = (file, line) => `error ${RULE} ${file}:${line}`;
const piped = (input, ...flags) => new Workspace().report(['-', ...flags], { input });

test('a finding is at its line of the input, with nothing of a chart in it', async () => {
  const { status, lines, findings } = await piped(`${service('db')}---\n${BAD}`);
  assert.equal([status, lines, findings[0].reproduce, findings[0].fixable], [1, [at('<stdin>', 11)], null, false]);
});

test('the domain is checked only against --cluster-domain, and the summary says so, and what it checked', async () => {
  const workspace = new Workspace({ 'a.yaml': NAMING, 'b.yaml': `${service('db')}---\n${pod()}` });
  const { status, stdout } = await workspace.lint(['a.yaml', 'b.yaml']);
  assert.is(status, 0);
  assert.match(stdout, /domain in manifests was not checked.*\nNo findings in 2 files: 3 resources/);
  const moved = await workspace.report(['a.yaml', 'b.yaml', ...MINE]);
  assert.equal(moved.lines, ['error cluster-domain-mismatch a.yaml:5']);
  assert.not.match(moved.findings[0].message, /values|chart/i);
});

test('every format holds the finding and the file that could not be read', async () => {
  const workspace = new Workspace({ 'out/a b.yaml': BAD, 'out/empty.yaml': '' });
  const outputs = FORMATS.flatMap((format) => ['--output', `${format}=reports/${format}`]);
  assert.is((await workspace.lint(['out/a b.yaml', 'out/empty.yaml', ...outputs])).status, 2);
  for (const format of FORMATS)
    for (const words of [RULE, /out\/a( |%20)b\.yaml/, 'no resource in out/empty.yaml'])
      assert.match(workspace.read(`reports/${format}`), words, format);
  assert.equal(JSON.parse(workspace.read('reports/gitlab'))[1].location, { path: 'out/a b.yaml', lines: { begin: 5 } });
  assert.match(workspace.read('reports/text'), '1 file could not be checked; 1 error in 1 file: 1 resource');
});

test('a comment, an annotation and the config each ignore a finding', async () => {
  const named = (name, text = BAD) => text.replace('name: app, labels', `name: ${name}, labels`);
  const workspace = new Workspace({
    'all.yaml': [
      named('kept'),
      named('comment', pod(`dnsPolicy: ClusterFist # lint-dns-ignore ${RULE}: on purpose`)),
      named(`annotation, annotations: {lint-dns/ignore: ${RULE}}`),
      named('config'),
    ].join('---\n'),
    'vendor/all.yaml': named('file'),
    '.helm-lint-dns.yaml': 'ignore: [{resource: Pod/config}, {files: vendor}]',
  });
  assert.equal((await workspace.report(['all.yaml', 'vendor/all.yaml'])).lines, [at('all.yaml', 5)]);
});

test('the baseline holds a finding when its line moves, and not the same fault in another resource', async () => {
  const workspace = new Workspace();
  const run = (input, ...flags) => workspace.report(['-', '--baseline', 'known.json', ...flags], { input });
  await run(BAD, '--update-baseline');
  const moved = await run(`${service('db')}---\n${BAD}`);
  assert.equal([moved.status, moved.baselined], [0, 1]);
  assert.equal((await run(`${BAD.replace('name: app,', 'name: other,')}---\n${BAD}`)).lines, [at('<stdin>', 5)]);
});

test('Lists, JSON and streams of JSON are read, each finding at its own line', async () => {
  const items = [parse(service('db')), parse(BAD)];
  const pretty = (value) => JSON.stringify(value, null, 2);
  const files = {
    'list.yaml': `apiVersion: v1\nkind: List\nitems:\n${[service('db'), BAD].map((text) => text.replace(/^(?=.)/gm, '  ').replace(' ', '-')).join('')}`,
    'list.json': pretty({ apiVersion: 'v1', kind: 'List', items }),
    'array.json': pretty(items),
    'stream.json': items.map(pretty).join('\n'),
    'lines.json': items.map((item) => JSON.stringify(item)).join('\n'),
  };
  const expected = Object.entries(files).map(([name, text]) =>
    at(name, text.split('\n').findIndex((line) => line.includes('ClusterFist')) + 1),
  );
  assert.equal((await new Workspace(files).report(Object.keys(files))).lines, expected.sort());
});

test('a byte order mark, CRLF and UTF-16 change nothing', async () => {
  const text = `${service('db')}---\n${BAD}`;
  const { findings } = await piped(text);
  assert.is(findings.length, 1);
  const saved = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  for (const bytes of [Buffer.from(saved), Buffer.from(saved, 'utf16le'), Buffer.from(saved, 'utf16le').swap16()])
    assert.equal((await piped(bytes)).findings, findings);
});

test('JSON that is joined in any way is read whole, and a piece that is cut short is an error', async () => {
  const [sound, bad] = [service('db'), BAD].map((text) => JSON.stringify(parse(text)));
  const joins = [
    sound + bad,
    `${sound} \ufeff${bad}`,
    `[${sound}][${bad}]`,
    `# all\n---\n${sound}\n${bad}`,
    `# all\n${sound}${bad}`,
  ];
  const files = Object.fromEntries(
    joins.map((text, index) => [`${index}.json`, text.replaceAll('"metadata":{', `$&"namespace":"n${index}",`)]),
  );
  const { findings, status } = await new Workspace(files).report(Object.keys(files));
  assert.equal([status, findings.map(({ file }) => file)], [1, Object.keys(files)]);
  for (const rest of [bad.slice(0, -1), 'oops', `,${bad}`]) assert.is((await piped(sound + rest)).status, 2, rest);
});

test('what is not manifests gives exit 2 and the next step', async () => {
  const refusals = {
    'empty.yaml': ['', 'no resource in empty.yaml. Check that the command'],
    'comments.yaml': ['---\n# nothing\n---\n', 'no resource'],
    'list.json': ['{"apiVersion": "v1", "kind": "List", "items": []}', 'no resource'],
    'values.yaml': ['replicas: 2\n', 'pass a values file with -f'],
    'template.yaml': [configMap('{{- if .Values.a }}', 'a: b', '{{- end }}'), "Name the chart's folder"],
    'inline.yaml': [configMap('a: {{ .Values.a }}'), "Name the chart's folder"],
    'broken.yaml': [configMap('a: [b'), /broken\.yaml:\d: not valid YAML/],
    'deep.yaml': [configMap(`a: ${'['.repeat(LIMITS.nesting + 1)}${']'.repeat(LIMITS.nesting + 1)}`), String(LIMITS.nesting)],
  };
  const workspace = new Workspace(Object.fromEntries(Object.entries(refusals).map(([name, [text]]) => [name, text])));
  const { status, charts } = await workspace.report(Object.keys(refusals));
  assert.equal([status, charts.length], [2, Object.keys(refusals).length]);
  for (const { path, status: own, problems } of charts) {
    assert.is(own, 'failed', path);
    assert.match(problems[0].message, refusals[path][1], path);
  }
});

test('a broken document does not hide the findings of the others', async () => {
  const { status, lines, charts } = await piped(`${BAD}---\na: [b\n`);
  assert.equal([status, lines, charts[0].status], [2, [at('<stdin>', 5)], 'incomplete']);
});

test('input past the limit is refused', async () => {
  const workspace = new Workspace();
  const mebibyte = Buffer.alloc(1024 * 1024, '#');
  await pipeline(
    Readable.from(Array(LIMITS.outputBytes / mebibyte.length + 1).fill(mebibyte)),
    createWriteStream(workspace.path('big.yaml')),
  );
  const { status, said } = await workspace.lint(['big.yaml']);
  assert.is(status, 2);
  assert.match(said, 'than the limit of 128 MiB. Check the path, or split the file');
});

test('a flag that needs a chart is refused', async () => {
  const { status, stderr } = await new Workspace({ 'a.yaml': BAD }).lint(['a.yaml', '--set', 'a=b']);
  assert.is(status, 2);
  assert.match(stderr, '--set needs a chart');
});

test('the output of helm template is checked as it comes', async () => {
  const workspace = chartWorkspace({ ...FAULTY, 'templates/pod.yaml': BAD, 'templates/off.yaml': '# switched off\n' });
  const { stdout } = await workspace.helm('template', 'chart', '--set', 'clusterDomain=corp.example');
  const { findings } = await workspace.report(['-', ...MINE], { input: stdout });
  assert.equal(
    findings.map(({ rule, line }) => [rule, stdout.split('\n')[line - 1].trim()]),
    [
      ['cluster-domain-mismatch', 'a: db.default.svc.cluster.local'],
      [RULE, 'dnsPolicy: ClusterFist'],
    ],
  );
});

test.run();
