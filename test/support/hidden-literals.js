import fc from 'fast-check';
import { metadata } from './charts.js';

export const HOST = 'db.shop.svc.cluster.local';

/**
 * Conditions on the key `@`, each as [test, default, a value that meets it]. An undefined default leaves the key out.
 * `$v` is `.Values`.
 */
const CONDITIONS = [
  ['$v.@', false, true],
  ['not $v.@', true, false],
  ['$v.@', undefined, true],
  ['$v.@', '', 'on'],
  ['$v.@.enabled', { enabled: false }, { enabled: true }],
  ['($v.@).enabled', undefined, { enabled: true }],
  ['and $v.@.a (not $v.@.b)', { a: false, b: true }, { a: true, b: false }],
  ['or $v.@.a $v.@.b', { a: false, b: false }, { b: true }],
  ['ne $v.@.a $v.@.b', { a: 'x', b: 'x' }, { b: 'y' }],
  ['eq $v.@ "ha"', 'single', 'ha'],
  ['ne $v.@ "single"', 'single', 'ha'],
  ['eq (lower $v.@) "ha"', 'Single', 'HA'],
  ['eq (toString $v.@) "true"', false, true],
  ['eq ($v.@ | default "a") "b"', '', 'b'],
  ['has $v.@ (list "b" "c")', 'a', 'c'],
  ['has "b" $v.@', ['a'], ['b']],
  ['gt (int $v.@) 2', 1, 3],
  ['eq (mod (int $v.@) 2) 0', 1, 2],
  ['ge (float64 $v.@) 0.5', 0.1, 0.9],
  ['gt (len $v.@) 1', ['a'], ['a', 'b']],
  ['not (empty $v.@)', {}, { a: 'b' }],
  ['hasKey $v.@ "peer"', {}, { peer: 'a' }],
  ['hasKey $v "@"', undefined, 'a'],
  ['kindIs "map" $v.@', '', { a: 'b' }],
  ['kindIs "string" $v.@', false, 'a'],
  ['dig "tls" "on" false $v.@', {}, { tls: { on: true } }],
  ['index $v.@ "with-dash"', { 'with-dash': false }, { 'with-dash': true }],
  ['get $v.@ "on"', {}, { on: true }],
  ['coalesce $v.@.a $v.@.b', { a: '', b: '' }, { b: 'x' }],
  ['ternary true false $v.@', false, true],
  ['contains "db" $v.@', 'web', 'web,db'],
  ['hasPrefix "https" $v.@', 'http://a', 'https://a'],
  ['regexMatch "^v[0-9]+$" $v.@', 'latest', 'v2'],
  ['semverCompare ">=2.0.0" $v.@', '1.4.0', '2.1.0'],
  ['eq (semver $v.@).Major 2', '1.4.0', '2.1.0'],
  ['eq (splitList ":" $v.@ | first) "tcp"', 'unix:a', 'tcp:a'],
  ['eq (camelcase $v.@) "Ha"', 'single', 'ha'],
  ['eq (b64dec $v.@) "on"', 'b2Zm', 'b24='],
  ['eq (urlParse $v.@).scheme "https"', 'http://a', 'https://a'],
  ['eq (toJson $v.@) "true"', false, true],
  ['(fromYaml (toYaml $v.@)).go', { go: false }, { go: true }],
  ['(mergeOverwrite (dict "on" true) $v.@).on', { on: false }, { on: true }],
  ['(merge (deepCopy $v.@) (dict "on" false)).on', {}, { on: true }],
  ['pluck "on" $v.@ | first', { on: false }, { on: true }],
  ['without (values $v.@) false', { a: false }, { a: true }],
  ['eq (tpl $v.@ $) "yes"', '{{ "no" }}', 'yes'],
  ['include "is" $v.@', false, true],
  ['eq (include "mode" (dict "of" $v.@)) "many"', 1, 3],
  ['eq (sha1sum $v.@ | trunc 4) "86f7"', 'b', 'a'],
];

/** Ways to put a body behind a test. */
const BLOCKS = [
  '{{- if TEST }}BODY{{- end }}',
  '{{- if TEST }}BODY{{- end }}',
  '{{- if not (TEST) }}{{- else }}BODY{{- end }}',
  '{{- if $v.never }}{{- else if TEST }}BODY{{- end }}',
  '{{- with TEST }}BODY{{- end }}',
  '{{- $@ := false }}{{- if TEST }}{{- $@ = true }}{{- end }}{{- if $@ }}BODY{{- end }}',
  '{{- $@ := dict }}{{- if TEST }}{{- $_ := set $@ "on" true }}{{- end }}{{- if $@.on }}BODY{{- end }}',
  '{{- $@ := dict "in" dict }}{{- if TEST }}{{- $_ := set $@.in "on" true }}{{- end }}{{- if $@.in.on }}BODY{{- end }}',
  '{{- $@ := list }}{{- if TEST }}{{- $@ = append $@ 1 }}{{- end }}{{- range $@ }}BODY{{- end }}',
  '{{- range list 1 }}{{- if not (TEST) }}{{- continue }}{{- end }}BODY{{- end }}',
  '{{- range until 1 }}{{- if not (TEST) }}{{- break }}{{- end }}BODY{{- end }}',
  '{{- range $i := until 2 }}{{- if and $i (TEST) }}BODY{{- end }}{{- end }}',
  '{{- $@ := true }}{{- range until 2 }}{{- if and (not $@) (TEST) }}BODY{{- end }}{{- $@ = false }}{{- end }}',
];

/** Guards that are no test: each as [block, default, a value that opens it]. */
const LOOPS = [
  ['{{- range $v.@ }}BODY{{- end }}', [], ['a']],
  ['{{- range $k, $e := $v.@ }}{{- if $e.on }}BODY{{- end }}{{- end }}', { a: { on: false } }, { a: { on: true } }],
  ['{{- range $v.@ }}{{- if eq .kind "b" }}BODY{{- end }}{{- end }}', [{ kind: 'a' }], [{ kind: 'b' }]],
  ['{{- range $v.@ }}{{- else }}BODY{{- end }}', ['a'], []],
  ['{{- range until (int $v.@) }}BODY{{- end }}', 0, 1],
  ['{{- range $i, $e := $v.@ }}{{- if $i }}BODY{{- end }}{{- end }}', ['a'], ['a', 'b']],
];

const define = (name, body) => `{{- define "${name}" }}${body}{{ end }}\n`;
const FILE = { 'files/a.conf': `url=${HOST}` };

/** Ways to print the literal: the action, and the helpers, values and files that it needs. */
const PRINTS = [
  { text: HOST },
  { text: `{{ "${HOST}" | quote }}` },
  { text: '{{ printf "db.%s.svc.cluster.local" $.Release.Namespace }}' },
  { text: '{{ list "db" "shop" "svc" "cluster.local" | join "." }}' },
  { text: `{{ $v.unset | default "${HOST}" }}` },
  { text: `{{ (dict "a" "${HOST}").a }}` },
  { text: `{{ keys (dict "${HOST}" 1) | first }}` },
  { text: `{{ $h := "${HOST}" }}{{ $h }}` },
  { text: `{{ $p := "a" }}{{ range until 2 }}{{ $p }} {{ $p = "${HOST}" }}{{ end }}` },
  { text: `{{ $d := dict }}{{ $_ := set $d "a" "${HOST}" }}{{ toJson $d | squote }}` },
  { text: `{{ "${HOST}" | b64enc | b64dec }}` },
  { text: `{{ "DB" | replace "DB" "${HOST}" }}` },
  { text: `{{ include "echo" "${HOST}" }}`, helpers: define('echo', '{{ . }}') },
  { text: '{{ include "host" $ }}', helpers: define('host', HOST) },
  { text: '{{ template "outer" $ }}', helpers: define('outer', '{{ include "host" . | trim }}') + define('host', HOST) },
  { text: '{{ (include "map" $ | fromYaml).url }}', helpers: define('map', `url: ${HOST}`) },
  { text: '{{ include (print "ho" $v.rest) $ }}', helpers: define('host', HOST), values: { rest: 'st' } },
  { text: '{{ include $v.helper $ }}', helpers: define('host', HOST), values: { helper: 'host' } },
  {
    text: '{{ include "down" 3 }}',
    helpers: define('down', `{{ if eq . 0 }}${HOST}{{ else }}{{ include "down" (sub . 1) }}{{ end }}`),
  },
  { text: '{{ $v.url }}', values: { url: HOST } },
  { text: '{{ toJson $v.conf | squote }}', values: { conf: { url: HOST } } },
  { text: '{{ index $v $v.which }}', values: { which: 'url', url: HOST } },
  { text: '{{ range $k, $_ := $v.hosts }}{{ $k }}{{ end }}', values: { hosts: { [HOST]: 80 } } },
  { text: '{{ keys $v.hosts | first }}', values: { hosts: { [HOST]: 80 } } },
  {
    text: '{{ range $v.peers }}{{ if .use }}{{ .url }}{{ end }}{{ end }}',
    values: { peers: [{ url: 'a' }, { use: true, url: HOST }] },
  },
  { text: '{{ tpl $v.url $ }}', values: { url: 'db.{{ .Release.Namespace }}.svc.cluster.local' } },
  { text: '{{ tpl $v.url $ }}', values: { url: '{{ include "host" . }}' }, helpers: define('host', HOST) },
  { text: '{{ range $v.env }}{{ tpl . $ }} {{ end }}', values: { env: { A: 'a', B: '{{ .Values.url }}' }, url: HOST } },
  {
    text: '{{ tpl (index $v $v.which) $ }}',
    values: { which: 'url', url: '{{ include "host" . }}' },
    helpers: define('host', HOST),
  },
  { text: '{{ tpl (printf "{{ include %q . }}" $v.helper) $ }}', values: { helper: 'host' }, helpers: define('host', HOST) },
  { text: '{{ $.Files.Get "files/a.conf" }}', files: FILE },
  { text: '{{ tpl ($.Files.Get "files/a.conf") $ }}', files: FILE },
  { text: '{{ $.Files.Get $v.file }}', values: { file: 'files/a.conf' }, files: FILE },
  { text: '{{ range $p, $_ := $.Files.Glob "files/*" }}{{ $.Files.Get $p }}{{ end }}', files: FILE },
  { text: '{{ range $.Files.Lines "files/a.conf" }}{{ . }}{{ end }}', files: FILE },
  { text: '{{ ($.Files.Glob $v.glob).AsConfig | quote }}', values: { glob: 'files/*' }, files: FILE },
  { text: '{{ include (print $.Template.BasePath "/_part.txt") $ }}', files: { 'templates/_part.txt': HOST } },
];

const SHARED = define('is', '{{ if . }}yes{{ end }}') + define('mode', '{{ if gt (int .of) 1 }}many{{ else }}one{{ end }}');

const guard = fc.oneof(
  {
    weight: 8,
    arbitrary: fc
      .tuple(fc.constantFrom(...BLOCKS), fc.constantFrom(...CONDITIONS))
      .map(([block, [test, ...values]]) => [block.replace('TEST', () => test), ...values]),
  },
  { weight: 1, arbitrary: fc.constantFrom(...LOOPS) },
);

function chartOf([guards, print, place], name) {
  const { text, helpers = '', values = {}, files = {} } = print;
  const [defaults, opening] = [{ clusterDomain: 'cluster.local', ...values }, {}];
  const body = guards.reduce((inner, [block, closed, open], index) => {
    const key = `k${index}`;
    [defaults[key], opening[key]] = [closed, open];
    return block.replaceAll('@', key).replace('BODY', () => `\n${inner}\n`);
  }, `  url: ${text}`);
  const lines = `{{- $v := .Values }}\n${body}\n`;
  const own = {
    'values.yaml': Object.entries(defaults)
      .map(([key, value]) => (value === undefined ? '' : `${key}: ${JSON.stringify(value)}\n`))
      .join(''),
    'templates/_helpers.tpl': SHARED + helpers + (place === 'helper' ? define('data', lines) : ''),
    'templates/cm.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  own: a.shop.svc.{{ .Values.clusterDomain }}\n${place === 'helper' ? '{{- include "data" . }}\n' : lines}`,
    ...files,
  };
  if (place !== 'subchart') return { name, files: { 'Chart.yaml': metadata(name), ...own }, opening };
  const below = Object.entries({ 'Chart.yaml': metadata('part'), ...own }).map(([file, content]) => [
    `charts/part/${file}`,
    content,
  ]);
  const top = {
    'Chart.yaml': metadata(name, 'dependencies: [{name: part, version: 0.1.0, alias: store, condition: store.enabled}]\n'),
    'values.yaml': 'store: {enabled: false}\n',
  };
  return { name, files: { ...top, ...Object.fromEntries(below) }, opening: { store: { enabled: true, ...opening } } };
}

/** Charts that each hide one literal behind one or two guards. `opening` are values under which Helm prints it. */
export function chartsWithHiddenLiterals(seed, count) {
  const parts = fc.tuple(
    fc.array(guard, { minLength: 1, maxLength: 2 }),
    fc.constantFrom(...PRINTS),
    fc.constantFrom('template', 'template', 'template', 'helper', 'subchart'),
  );
  return fc.sample(parts, { seed, numRuns: count, unbiased: true }).map((each, index) => chartOf(each, `c${index}`));
}
