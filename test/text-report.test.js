import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Layout } from '../src/report/layout.ts';
import { chart, chartWorkspace, configMap, DOMAIN, FAULTY, HARD, metadata, pod, service, SOFT, SOUND } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const summaryIn = ({ stdout }) =>
  stdout
    .trimEnd()
    .split('\n')
    .at(-1)
    .replace(/ \([^(]*\)$/, '');
const occurrences = (text, words) => text.split(words).length - 1;

test('a clean run says what it checked, and counts once what several sets show', async () => {
  const workspace = chartWorkspace({
    ...SOUND,
    'templates/pod.yaml': pod(),
    'templates/db.yaml': service('db'),
    'ci/a-values.yaml': 'a: 1',
  });
  assert.is(summaryIn(await workspace.lint()), 'No findings in app 0.1.0: 1 pod, 1 name, domain set by clusterDomain');
});

test('each chart counts once in the summary', async () => {
  const workspace = new Workspace({
    ...chart(FAULTY, 'faulty'),
    ...chart(SOUND, 'sound'),
    ...chart(FAULTY, 'old'),
    '.helm-lint-dns.yaml': 'exclude: [old]\n',
    ...chart({ ...SOUND, 'ci/a-values.yaml': '[' }, 'partial'),
    ...chart({ 'templates/a.yaml': '{{' }, 'broken'),
    ...chart({ 'Chart.yaml': metadata('base', 'type: library\n') }, 'base'),
  });
  assert.match(
    summaryIn(await workspace.lint([])),
    /^1 chart could not be checked; 1 error in 1 of 3 charts, 1 checked in part: .*; 1 library chart skipped; 1 chart excluded$/,
  );
});

test('--quiet says that it hides notes', async () => {
  const workspace = chartWorkspace({ ...SOUND, 'templates/NOTES.txt': HARD });
  assert.match(summaryIn(await workspace.lint(['chart', '--quiet'])), /^No errors or warnings in app 0\.1\.0.*; 1 note hidden$/);
});

test('many findings of a rule in a file are one block, which keeps what differs', async () => {
  const lines = ['a', 'b', 'c'].map((key) => `${key}: ${HARD}`);
  const workspace = chartWorkspace({
    'values.yaml': `${DOMAIN}extra: false\n`,
    'templates/cm.yaml': configMap(...lines, '{{- if .Values.extra }}', `d: ${HARD}`, '{{- end }}', `e: ${SOFT}`),
  });
  const { stdout } = await workspace.lint();
  assert.is(occurrences(stdout, 'error  hardcoded'), 1);
  for (const words of ['cm.yaml:5:38  and 3 more in this file', `6 | ${lines[1]}`, `7 | ${lines[2]}`, '4 errors in'])
    assert.match(stdout, words);
  assert.match(stdout, /9 \| d: .*\n.*\^\n.*\n +seen with .*extra=true/);
  assert.is(occurrences((await workspace.lint(['chart', '--verbose'])).stdout, 'error  hardcoded'), 4);
});

test('the lines of one cause are one block, whichever files they are in', async () => {
  const workspace = chartWorkspace({
    ...FAULTY,
    'templates/pod.yaml': pod(`containers: [{name: a, image: a, args: ["${HARD}"]}]`),
    'templates/other.yaml': configMap('a: queue.data.svc.cluster.local').replace('app', 'other'),
  });
  const { stdout } = await workspace.lint();
  assert.is(occurrences(stdout, 'error  hardcoded'), 2);
  assert.match(stdout, /cm\.yaml:5:38 {2}and 1 more\n.*\n.*\n +--> chart\/templates\/pod\.yaml:5:\d+\n +5 \| containers/);
});

test('a very long block says where it stops', async () => {
  const lines = Array.from({ length: 33 }, (_, index) => `a${index}: ${HARD}`);
  const { stdout } = await chartWorkspace({ ...FAULTY, 'templates/cm.yaml': configMap(...lines, `b: ${SOFT}`) }).lint();
  assert.match(stdout, '3 more from line 35 on; --verbose shows each.');
});

test('prose wraps at words, and what is to be typed stays whole', async () => {
  const workspace = chartWorkspace(FAULTY);
  const [wide, narrow] = await Promise.all(
    [{}, { COLUMNS: '50' }].map(async (env) => (await workspace.lint(['chart'], { env })).stdout),
  );
  const words = (text) => text.replace(/[\d.]+\s+s\)/, '').split(/\s+/);
  assert.equal(words(narrow), words(wide));
  assert.equal(
    narrow.split('\n').filter((line) => line.length > 50 && !/\||^error/.test(line)),
    [],
  );
  assert.match(narrow, '{{ .Values.clusterDomain }}');
});

test('wrapping starts no line with a CI command', () => {
  const lines = new Layout({ colour: false, width: 30 }).wrapped(`${'a'.repeat(30)} ::error::b`);
  assert.equal(lines, ['a'.repeat(30), ': :error::b']);
});

test('SARIF doubles braces, names its columns, and leaves the line hash to the uploader', async () => {
  const { runs } = JSON.parse((await chartWorkspace(FAULTY).lint(['chart', '--format', 'sarif'])).stdout);
  const [{ columnKind, results }] = runs;
  assert.match(results[0].message.text, '{{{{ .Values.clusterDomain }}}}');
  assert.equal([columnKind, Object.keys(results[0].partialFingerprints)], ['utf16CodeUnits', ['helmLintDns/v1']]);
});

test.run();
