import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart } from './support/charts.js';
import { Workspace } from './support/workspace.js';

// An own rule objects to every value that starts with "wrong", however deep it lies. Each row is a file, and one run checks a table.
// A line that ends in "<<<" must get a finding for each such mark, and no other line any.
const RULE = JSON.stringify({
  'x-lint': { id: 'wrong', subject: 'resource', severity: 'warning', message: '{value}' },
  properties: { spec: { $ref: '#/$defs/sound' } },
  $defs: {
    sound: {
      not: { type: 'string', pattern: '^wrong' },
      items: { $ref: '#/$defs/sound' },
      additionalProperties: { $ref: '#/$defs/sound' },
    },
  },
});

const head = (name = 'app') => `apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: ${name}}\nspec:`;
const widget = (spec, name) => `${head(name)}${spec}\n`;
const unmarked = (text) => text.replace(/(?: <<<)+/g, '');
const markedLines = (text) => text.split('\n').flatMap((line, index) => Array.from(line.matchAll(/ <<</g), () => index + 1));
const fileOf = (title) => title.replace(/\W+/g, '-');

/** `values` and `helpers` become the row's part of values.yaml and a file of its own. */
const TEMPLATES = {
  'the second of three list items': widget(`
  ports:
    - name: sound
    - name: wrong <<<
    - name: fine`),
  'equal items of two lists': widget(`
  groups:
    - members:
        - name: wrong <<<
        - name: sound
    - members:
        - name: sound
        - name: wrong <<<`),
  'a list of plain strings': widget(`
  names:
    - sound
    - wrong <<<
    - sound
    - wrong <<<`),
  'a key that is also nested in an earlier field': widget(`
  inner:
    mode: sound
  mode: wrong <<<`),
  'one value under two parents': widget(`
  first:
    mode: wrong <<<
  second:
    mode: wrong <<<`),
  'one value that is also nested in an earlier field': widget(`
  inner:
    mode: wrong <<<
  mode: wrong <<<`),
  'a repeated key counts where it last stands': widget(`
  mode: sound
  size: 1
  mode: wrong <<<`),
  'a key in a comment': widget(`
  # mode: wrong
  {{- /* mode: wrong */}}
  mode: wrong <<<`),
  'flow style over several lines': widget(`
  ports: [
    {name: sound, size: 1},
    {name: wrong, size: 2}, <<<
    {"name": "sound", "size": 3}]`),
  'keys that are numbers': widget(`
  routes:
    - "8080": sound
      "443": wrong <<<
      "80": sound`),
  'an item after one that is switched off': widget(`
  ports:
    {{- if .Values.absent }}
    - name: wrong
    {{- end }}
    - name: sound
    - name: wrong <<<`),
  'the arm that is taken': widget(`
  {{- if .Values.absent }}
  mode: wrong
  {{- else }}
  mode: wrong <<<
  {{- end }}`),
  'a line of a range loop, and an item after it': {
    values: '\nloop: [a, b, c]',
    template: widget(`
  ports:
    {{- range .Values.loop }}
    - name: {{ . }}
      mode: wrong <<<
    {{- end }}
    - name: z
      mode: sound
    - name: zz
      mode: wrong <<<`),
  },
  'a loop over a count': widget(`
  ports:
    - mode: sound
    {{- range until 3 }}
    - index: {{ . }}
      mode: wrong <<<
    {{- end }}
    - mode: sound`),
  'the late rounds of a long loop': {
    values: `\nlong: [${Array.from({ length: 50 }, (_, index) => `n${index}`)}]`,
    template: widget(`
  ports:
    {{- range .Values.long }}
    - name: {{ . }}
      mode: wrong <<<
    {{- end }}
    - name: last
      mode: sound`),
  },
  'the value that a loop prints': {
    values: `
printed:
  - mode: sound
  - mode: wrong <<<
  - mode: fine`,
    template: widget(`
  ports:
    {{- range .Values.printed }}
    - mode: {{ .mode | quote }}
    {{- end }}`),
  },
  'an item that toYaml prints, with its keys sorted': {
    values: `
extra:
  - {name: one, mode: sound}
  - name: two
    mode: wrong <<<
  - {name: three, mode: sound}`,
    template: widget(`
  ports:
    - mode: sound
    {{- toYaml .Values.extra | nindent 4 }}
    - mode: wrong <<<`),
  },
  'a string in a list that toYaml prints': {
    values: `
strings:
  - sound
  - wrong <<<`,
    template: widget(`
  names: {{- toYaml .Values.strings | nindent 4 }}`),
  },
  'an item that a helper writes': {
    helpers: `{{- define "ports" }}
- name: sound
- name: wrong <<<
{{- end }}`,
    template: widget(`
  ports:
    - name: fine
    {{- include "ports" . | nindent 4 }}
    - name: wrong <<<`),
  },
  'a helper that only prints a parameter leads to its call': {
    helpers: '{{- define "backend" }}\nname: {{ .service | quote }}\n{{- end }}',
    template: widget(`
  backends:
    - {{- include "backend" (dict "service" "wrong-one") | nindent 6 }} <<<
    - {{- include "backend" (dict "service" "sound") | nindent 6 }}
    - {{- include "backend" (dict
        "service" (print "wrong-" .Release.Name)) | nindent 6 }} <<<`),
  },
  'a template in the values': {
    values: `
templated: |
  - name: {{ .Release.Name }}
  - name: wrong <<<`,
    template: widget(`
  ports: {{- tpl .Values.templated . | nindent 4 }}`),
  },
  'the second of two documents of a kind': `${widget('\n  mode: sound', 'one')}---\n${widget('\n  mode: wrong <<<', 'two')}`,
  'two documents with the same fault': `${widget('\n  mode: wrong <<<', 'one')}---\n${widget('\n  mode: wrong <<<', 'two')}`,
  'two documents whose names are computed': ['one', 'two']
    .map((name) => widget('\n  mode: wrong <<<', `"{{ .Release.Name }}-${name}"`))
    .join('---\n'),
  'two documents whose names cannot be predicted': ['one', 'two']
    .map((name) => widget('\n  mode: wrong <<<', `"${name}-{{ sha1sum .Release.Name }}"`))
    .join('---\n'),
  'one name in two namespaces': ['east', 'west']
    .map((namespace) => widget('\n  mode: wrong <<<', `app, namespace: ${namespace}`))
    .join('---\n'),
  'the items of a List': `apiVersion: v1
kind: List
items:
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: one}
    spec:
      mode: wrong <<<
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: two}
    spec:
      mode: wrong <<<
`,
  'fields that cannot be followed stay apart, at the closest line': widget(`
  hidden: {{ "PMRGCIR2EJ3XE33OM4RCYITCEI5CE53SN5XGOIT5" | b32dec | fromJson | toPrettyJson }} <<< <<<`),
};

const PLAIN = {
  'list items': widget(`
  groups:
    - members:
        - name: wrong <<<
        - name: sound
    - members: [sound,
        wrong] <<<`),
  'a repeated key': widget(`
  mode: wrong
  mode: wrong <<<`),
  'an alias leads to its anchor': widget(`
  first: &shared
    size: 1
    mode: wrong <<<
  second: *shared`),
  'a merge key leads to its anchor': widget(`
  first: &shared
    mode: wrong <<<
  second:
    size: 1
    <<: *shared`),
  'keys that YAML does not read as strings': widget(`
  size: 1
  on: wrong <<<
  0x10: wrong <<<`),
  'later documents': `# A comment.\n---\n${widget('\n  mode: sound', 'one')}--- # Another.\n${widget('\n  mode: wrong <<<', 'two')}`,
  'Windows line ends': widget('\n  size: 1\n  mode: wrong <<<').replaceAll('\n', '\r\n'),
  'a List in JSON': `{"apiVersion": "v1", "kind": "List", "items": [
  {"apiVersion": "v1", "kind": "Widget", "metadata": {"name": "one"}, "spec": {"mode": "sound"}},
  {"apiVersion": "v1", "kind": "Widget", "metadata": {"name": "two"}, "spec": {
    "mode": "wrong"}}]} <<<
`,
  'two resources on one line': `{"apiVersion": "v1", "kind": "List", "items": [${['one', 'two'].map((name) => JSON.stringify({ apiVersion: 'v1', kind: 'Widget', metadata: { name }, spec: { mode: 'wrong' } }))}]} <<< <<<\n`,
};

/** Tests each row against the findings of one run. A row maps its files to their marked texts and the lines above its part. */
function testTable(label, rows, files, args) {
  let report;
  const run = () => new Workspace({ ...files, 'rules/wrong.json': RULE }).report([...args, '--rules-dir', 'rules']);
  for (const { title, parts } of rows) {
    test(`${label}: ${title}`, async () => {
      const { findings, charts } = await (report ??= run());
      assert.equal(
        charts.flatMap(({ problems }) => problems),
        [],
      );
      for (const { file, text, above = 0 } of parts) {
        const lines = findings.filter((each) => each.rule === 'wrong' && each.file === file).map(({ line }) => line - above);
        const own = lines.filter((line) => line > 0 && line <= text.split('\n').length);
        assert.equal(own, markedLines(text), `${file}: ${own} for ${markedLines(text)}`);
      }
    });
  }
}

const filesOf = (rows) => Object.fromEntries(rows.flatMap(({ parts }) => parts.map(({ file, text }) => [file, unmarked(text)])));

let allValues = '';
const templateRows = Object.entries(TEMPLATES).map(([title, row]) => {
  const { template, helpers = '', values = '' } = typeof row === 'string' ? { template: row } : row;
  const above = allValues.split('\n').length - 1;
  allValues += `${unmarked(values)}\n`;
  const parts = [
    { file: `chart/templates/${fileOf(title)}.yaml`, text: template },
    { file: `chart/templates/_${fileOf(title)}.tpl`, text: helpers },
    { file: 'chart/values.yaml', text: values, above },
  ];
  return { title, parts };
});
testTable('template', templateRows, { ...filesOf(templateRows), ...chart({ 'values.yaml': allValues }) }, [
  'chart',
  '--no-explore',
]);

const plainRows = Object.entries(PLAIN).map(([title, text]) => ({ title, parts: [{ file: `${fileOf(title)}.yaml`, text }] }));
testTable('manifest', plainRows, filesOf(plainRows), Object.keys(filesOf(plainRows)));

test.run();
