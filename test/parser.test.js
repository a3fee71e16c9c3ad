import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseTemplate } from '../src/template/parser.ts';
import { TemplateSyntaxError } from '../src/template/tree.ts';

const pipelineOf = (text) => parseTemplate(text).body[0].pipeline;
const texts = (nodes) => nodes.filter(({ type }) => type === 'text').map(({ text }) => text);

test('trim markers take the white space beside them, and a minus sign does not', () => {
  assert.equal(texts(parseTemplate('a \r\n {{- 1 -}} \n b {{-3}} c').body), ['a', 'b ', ' c']);
});

test('a comment may hold braces and quotes', () => {
  assert.equal(
    parseTemplate('a {{- /* }} " {{ */ -}} b').body.map(({ type }) => type),
    ['text', 'comment', 'text'],
  );
});

test('strings hide delimiters, and only quoted ones have escapes', () => {
  const [, quoted, raw] = pipelineOf('{{ print "}}\\"\\n\\u00e9" `a\\n}}\n` }}').commands[0].operands;
  assert.equal([quoted.value, raw.value], ['}}"\né', 'a\\n}}\n']);
});

test('pipelines have variables, groups and field chains', () => {
  const { variables, declares, commands } = pipelineOf('{{ $a := (index $.Values.x "y").z.w | default .b.c .d }}');
  assert.equal([variables, declares], [['$a'], true]);
  assert.equal(commands[0].operands[0].fields, ['z', 'w']);
  assert.equal(
    commands[1].operands.slice(1).map(({ fields }) => fields),
    [['b', 'c'], ['d']],
  );
  assert.is(pipelineOf('{{ $a = 1 }}').declares, false);
  assert.equal(pipelineOf('{{ range $i, $e := .list }}{{ break }}{{ end }}').variables, ['$i', '$e']);
});

test('else if and else with nest under one end', () => {
  const [first] = parseTemplate('{{ if .a }}1{{ else if .b }}2{{ else }}3{{ end }}').body;
  assert.equal([first.body, first.otherwise[0].body, first.otherwise[0].otherwise].map(texts), [['1'], ['2'], ['3']]);
  assert.is(parseTemplate('{{ with .a }}1{{ else with .b }}2{{ end }}').body[0].otherwise[0].type, 'with');
});

test('define declares a template, and block also calls it', () => {
  const { body, definitions } = parseTemplate('{{ define "a" }}1{{ end }}{{ block "b" . }}2{{ end }}');
  assert.equal(
    [...definitions].map(([name, nodes]) => [name, texts(nodes)]),
    [
      ['a', ['1']],
      ['b', ['2']],
    ],
  );
  assert.equal(
    body.map(({ type, name }) => [type, name]),
    [['template', 'b']],
  );
});

test('broken templates are errors', () => {
  for (const text of [
    '{{ if .a }}',
    '{{ end }}',
    '{{ "a }}',
    '{{ (1 }}',
    '{{ }}',
    '{{/* a',
    '{{ define a }}{{ end }}',
    '{{ if .a }}'.repeat(5000),
    `{{ ${'('.repeat(5000)} }}`,
  ]) {
    assert.throws(
      () => parseTemplate(text),
      (error) => error instanceof TemplateSyntaxError,
      text.slice(0, 30),
    );
  }
});

test('any text gives a tree whose text nodes lie where they say, or a clean error', () => {
  const pieces = [
    '{{',
    '}}',
    '{{- ',
    ' -}}',
    '/*',
    '*/',
    '"',
    '`',
    "'",
    '\\',
    '(',
    ')',
    '|',
    ' ',
    '\n',
    '.a',
    '$x',
    ':=',
    ',',
    '1',
    'nil',
    '{{ end }}',
    '{{ else }}',
    '{{ if .a }}',
    '{{ else if .b }}',
    '{{ range $i, $e := . }}',
    '{{ define "a" }}',
    '{{ template "a" . }}',
    '{{ print "\\x41" }}',
  ];
  const counts = { trees: 0, errors: 0 };
  fc.assert(
    fc.property(
      fc.array(fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...pieces) }, fc.string({ unit: 'binary', maxLength: 3 })), {
        maxLength: 14,
      }),
      (parts) => {
        const text = parts.join('');
        try {
          const nodes = parseTemplate(text).body.filter(({ type }) => type === 'text');
          counts.trees++;
          return nodes.every((node) => text.slice(node.start, node.end) === node.text);
        } catch (error) {
          counts.errors++;
          return error instanceof TemplateSyntaxError && error.offset >= 0 && error.offset <= text.length;
        }
      },
    ),
    { seed: 20, numRuns: 5000 },
  );
  assert.ok(counts.trees > 500 && counts.errors > 500, JSON.stringify(counts));
});

test.run();
