import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { commentedValues } from '../src/chart/commented-values.ts';
import { isImpossible } from '../src/explore/impossible.ts';
import { Inventor } from '../src/explore/made-up.ts';
import { Solver, startAt } from '../src/explore/solver.ts';
import { constantText, eachExpr } from '../src/template/expression.ts';
import { RouteFinder } from '../src/template/routes.ts';
import { describeChanges } from '../src/values/changes.ts';
import { formulaOf, worldOf } from './support/formulas.js';

/** The conditions on the way to the word HERE. Blocks that are left open are closed. */
function guardsOf(template, values) {
  const open = template.match(/\{\{ (?:if|with|range|define) /g).length - (template.match(/\{\{ end/g)?.length ?? 0);
  const formula = formulaOf(`${template}HERE${'{{ end }}'.repeat(open)}`, values);
  return new RouteFinder((expr) => constantText(expr) === 'HERE', 'emitted').from(formula)[0].guards;
}

function solve(values, template, fixed = []) {
  const solver = new Solver({
    inventor: new Inventor([]),
    isFixed: ([key]) => fixed.includes(key),
    kubeVersions: () => ['1.20.0'],
  });
  const [found] = solver.solve(startAt(worldOf(values)), guardsOf(template, values));
  return found && describeChanges(found.changes, found.predictor.world);
}

const chain = (...arms) => arms.map((arm, index) => `{{ ${index ? 'else if' : 'if'} eq .Values.m "${arm}" }}x`).join('');

const SOLVABLE = {
  'what already holds': [{ a: true }, '{{ if .Values.a }}', ''],
  'a switch': [{ a: false }, '{{ if .Values.a }}', 'a=true'],
  'an else': [{ a: true }, '{{ if .Values.a }}x{{ else }}', 'a=false'],
  'nested switches': [{}, '{{ if .Values.a.enabled }}{{ with .Values.b }}', 'a.enabled=true, b=true'],
  'the last arm of a chain': [{ m: 'a' }, `${chain('a', 'b', 'c', 'd', 'e')}{{ else if eq .Values.m "f" }}`, 'm=f'],
  'the else of a chain': [{ m: 'a' }, `${chain('a', 'b', 'c', 'd', 'e')}{{ else }}`, 'm=example'],
  'a value that is tested and then compared': [{ m: '' }, '{{ if .Values.m }}{{ if hasPrefix "x-" .Values.m }}', 'm=x-'],
  title: [{ m: 'pod' }, '{{ if eq (title .Values.m) "Host" }}', 'm=host'],
  upper: [{ m: 'pod' }, '{{ if eq (.Values.m | trim | upper) "HOST" }}', 'm=host'],
  printf: [{ m: 'pod' }, '{{ if eq (printf "on-%s-net" .Values.m) "on-host-net" }}', 'm=host'],
  base64: [{ m: 'pod' }, '{{ if eq (b64enc .Values.m) "aG9zdA==" }}', 'm=host'],
  'a regular expression': [{ m: 'pod' }, '{{ if regexMatch "^(host|node).*$" .Values.m }}', 'm=host'],
  split: [{ m: 'pod' }, '{{ if eq (split "/" .Values.m)._0 "host" }}', 'm=host'],
  'a list in a string': [{ m: 'a,b' }, '{{ if has "c" (splitList "," .Values.m) }}', 'm=c'],
  any: [{ a: false, b: false }, '{{ if any .Values.a .Values.b }}', 'a=true'],
  'a text that is compared with an empty one': [{}, '{{ if .Values.a }}{{ if ne .Values.a "" }}', 'a=example'],
  'a number': [{ n: 1 }, '{{ if ge (int .Values.n) 3 }}', 'n=3'],
  'a switch whose default is empty': [{ hostNetwork: '' }, '{{ if .Values.hostNetwork }}', 'hostNetwork=true'],
  'a switch whose default is a dash': [{ enabled: '-' }, '{{ if eq (toString .Values.enabled) "false" }}', 'enabled=false'],
  'a section that a value picks': [
    { use: 'a', modes: { a: { on: false }, b: { on: true } } },
    '{{ if (index .Values.modes .Values.use).on }}',
    'modes.a.on=true',
  ],
  'a key of the root that a value picks': [{ use: 'a', a: { on: false } }, '{{ if (get .Values .Values.use).on }}', 'a.on=true'],
  'a table in the template': [{ m: 'a' }, '{{ if get (dict "a" false "b" true) .Values.m }}', 'm=b'],
  'what a helper sets in the root': [
    { ha: false },
    '{{ define "mode" }}{{ if .Values.ha }}{{ $_ := set . "mode" "ha" }}{{ end }}{{ end }}{{ template "mode" . }}{{ if eq .mode "ha" }}',
    'ha=true',
  ],
  'what a helper sets in the values': [
    { ha: false, ring: true },
    '{{ define "init" }}{{ $_ := set .Values "ring" .Values.ha }}{{ end }}{{ include "init" . }}{{ if .Values.ring }}',
    'ha=true',
  ],
  "what a helper sets in its caller's dict": [
    { ha: false },
    '{{ define "fill" }}{{ $_ := set .out "on" .ha }}{{ end }}{{ $d := dict }}{{ include "fill" (dict "out" $d "ha" .Values.ha) }}{{ if $d.on }}',
    'ha=true',
  ],
  'a value whose copy is changed': [
    { a: { on: false } },
    '{{ $copy := deepCopy .Values }}{{ $_ := set $copy.a "on" false }}{{ if .Values.a.on }}',
    'a.on=true',
  ],
  'an old cluster': [{}, '{{ if semverCompare "<1.21-0" .Capabilities.KubeVersion.Version }}', '--kube-version 1.20.0'],
};

for (const [name, [values, template, changes]] of Object.entries(SOLVABLE))
  test(`the solver meets ${name}`, () => assert.is(solve(values, template), changes));

test('the solver leaves a fixed key alone, and asks no cluster', () => {
  assert.is(solve({ a: false, b: false }, '{{ if or .Values.a .Values.b }}', ['a']), 'b=true');
  assert.is(solve({ a: false }, '{{ if .Values.a }}', ['a']), undefined);
  assert.is(solve({}, '{{ if lookup "v1" "Secret" "a" "b" }}'), undefined);
});

const HELPER = '{{ define "kind" }}{{ if .Values.a }}one{{ else }}two{{ end }}{{ end }}';

test('only guards that contradict each other are impossible', () => {
  const table = [
    ['{{ if and .Values.a .Values.b }}{{ if not .Values.a }}', true],
    ['{{ if or .Values.a .Values.b }}{{ if not .Values.a }}', false],
    ['{{ if eq .Values.m "a" }}{{ if eq .Values.m "b" }}', true],
    ['{{ if ne .Values.m "a" }}{{ if ne .Values.m "b" }}', false],
    ['{{ if not .Values.m }}{{ if eq .Values.m "b" }}', true],
    ['{{ if gt (int .Values.n) 1 }}{{ if not (gt (int .Values.n) 1) }}', true],
    ['{{ if gt (int .Values.n) 1 }}{{ if not (gt (int .Values.n) 2) }}', false],
    [`${HELPER}{{ if eq (include "kind" .) "three" }}`, true],
    [`${HELPER}{{ if eq (include "kind" .) "two" }}{{ if .Values.a }}`, true],
    [`${HELPER}{{ if eq (include "kind" .) "two" }}`, false],
    ['{{ if hasPrefix "000" (sha256sum .Values.a) }}', false],
    ['{{ if lookup "v1" "Secret" "a" "b" }}', false],
    ['{{ if include "missing" . }}{{ if not (include "other" .) }}', false],
  ];
  for (const [template, expected] of table)
    assert.is(
      isImpossible(guardsOf(template, {}), () => undefined),
      expected,
      template,
    );
});

test('helpers that fan out are expanded a number of times that grows with their depth, and their text is still found', () => {
  const sizeAt = (depth) => {
    const call = (level, suffix) => `{{ include "h${level}" (dict "root" .root "name" (print .name "${suffix}")) }}`;
    const helpers = Array.from(
      { length: depth },
      (_, level) =>
        `{{ define "h${level}" }}{{ if .root.Values.s${level} }}${call(level + 1, 'a')}{{ else }}${call(level + 1, 'b')}{{ end }}{{ end }}`,
    );
    const formula = formulaOf(
      `${helpers.join('')}{{ define "h${depth}" }}HERE{{ end }}{{ include "h0" (dict "root" . "name" "x") }}`,
    );
    const texts = [];
    eachExpr([formula], (expr) => texts.push(constantText(expr)));
    assert.ok(texts.includes('HERE'));
    return texts.length;
  };
  assert.ok(sizeAt(26) < 3 * sizeAt(13));
});

test('the YAML in comments is read with the key that it belongs to', () => {
  const text = [
    '## @param hosts The hosts to serve',
    '## e.g:',
    '## hosts:',
    '##   - name: a.example.com',
    '##',
    'hosts: []',
    'dns: {}',
    '  # nameservers:',
    '  # - 192.0.2.53',
    'peers: []',
    '# - one',
    '# - two',
    'server:',
    '  # mode: how the server is run',
    '  port: 80',
    '  # suffix: svc.cluster.local',
  ].join('\r\n');
  assert.equal(
    commentedValues({ data: Buffer.from(text) }).map(({ path, value }) => [path.join('.'), value()]),
    [
      ['hosts', [{ name: 'a.example.com' }]],
      ['dns.nameservers', ['192.0.2.53']],
      ['peers', ['one', 'two']],
      ['server.suffix', 'svc.cluster.local'],
    ],
  );
});

test.run();
