import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart, chartWorkspace, configMap, DOMAIN, ERROR, expectMarked, HARD, metadata, SOFT, SOUND } from './support/charts.js';

const LITERAL = `a: x.y.svc.cluster.local ${ERROR}`;
const guarded = (opener, closers = 1) => configMap(`used: ${SOFT}`, opener, LITERAL, '{{- end }}'.repeat(closers));

/** Values, the actions that open the block, and the flags that should show the literal in it. */
const SHAPES = {
  'and, or and not': [
    'a: false\nb: false\nc: true',
    '{{- if and (or .Values.a .Values.b) (not .Values.c) (not .Values.a) }}',
    ['b=true', 'c=false'],
  ],
  'eq and ne': [
    'mode: one\nkind: x',
    '{{- if and (eq .Values.mode "two") (ne .Values.kind "x") }}',
    ['mode=two', 'kind=example'],
  ],
  'a comparison through functions': [
    'replicas: 1\nmode: a',
    '{{- if and (gt (int .Values.replicas) 2) (eq (lower .Values.mode) "ha") }}',
    ['replicas=3', 'mode=ha'],
  ],
  'a float comparison': ['ratio: 1', '{{- if gt .Values.ratio 1.0 }}', ['ratio=2']],
  'empty and hasKey': [
    'host: a\nmap: {}',
    '{{- if and (empty .Values.host) (hasKey .Values.map "port") }}',
    ['host=', 'map.port=8080'],
  ],
  'default and ternary': [
    'own: null\nshared: false',
    '{{- if ternary "y" "" (.Values.own | default .Values.shared) }}',
    ['own=true'],
  ],
  'has and a list': ['mode: a', '{{- if has .Values.mode (list "b" "c") }}', ['mode=b']],
  'dig and index': [
    'tls: {}',
    '{{- if and (dig "auto" "enabled" false .Values.tls) (index .Values "with-ca") }}',
    ['tls.auto.enabled=true', 'with-ca=true'],
  ],
  'a variable that is assigned in a branch': [
    'a: false',
    '{{- $on := false }}{{ if .Values.a }}{{ $on = true }}{{ end }}{{ if $on }}',
    ['a=true'],
  ],
  'a helper that is handed a dict': [
    'web: {enabled: false}',
    '{{- if eq (include "on" (dict "part" .Values.web)) "true" }}',
    ['web.enabled=true'],
  ],
  'an API': ['', '{{- if .Capabilities.APIVersions.Has "example.com/v1" }}', ['example.com/v1']],
  'a Kubernetes version': ['', '{{- if semverCompare "<1.22-0" .Capabilities.KubeVersion.Version }}', ['1.21.0']],
  'an upgrade': ['', '{{- if .Release.IsUpgrade }}', []],
  'an empty list': ['users: []', '{{- range .Values.users }}{{ if .admin }}', ['users=[{"admin":true}]'], 2],
  'an empty map': ['jobs: {}', '{{- range $name, $job := .Values.jobs }}', ['jobs={"example":"example"}']],
  'a loop over sections': [
    'a: {enabled: false}\nb: {enabled: false}',
    '{{- range $part := list "a" "b" }}{{ if and (index $.Values $part).enabled (eq $part "b") }}',
    ['b.enabled=true'],
    2,
  ],
  'merged values': [
    'own: {}\nshared: {enabled: false}',
    '{{- if (mergeOverwrite (deepCopy .Values.shared) .Values.own).enabled }}',
    ['own.enabled=true'],
  ],
};

for (const [name, [values, opener, settings, closers]] of Object.entries(SHAPES)) {
  test(`a literal behind ${name} is proved with the fewest values`, async () => {
    const { findings, outputs } = await expectMarked({
      'values.yaml': `${DOMAIN}${values}\n`,
      'templates/_helpers.tpl': '{{- define "on" -}}\n{{- if .part.enabled -}}\ntrue\n{{- end -}}\n{{- end }}',
      'templates/cm.yaml': guarded(opener, closers),
    });
    assert.equal(
      findings[0].reproduce.slice(6).filter((word) => !word.startsWith('--')),
      settings,
    );
    assert.match(outputs[0], 'x.y.svc.cluster.local');
  });
}

test('conditions inside a templated value, and the tags of a subchart, are met too', async () => {
  await expectMarked({
    'Chart.yaml': metadata('app', 'dependencies: [{name: sub, version: 0.1.0, tags: [extras]}]\n'),
    'values.yaml': `${DOMAIN}tags: {extras: false}\nha: false\nconfig: |\n  {{- if .Values.ha }}\n  ${HARD} <<< warning cluster-domain-in-values\n  {{- end }}\n`,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, 'config: {{ tpl .Values.config . | quote }}'),
    ...chart({ 'templates/cm.yaml': configMap(LITERAL) }, 'charts/sub', 'sub'),
  });
});

test('compatible switches share a render, and each finding gets only its own', async () => {
  const switches = ['a', 'b', 'c'];
  const workspace = chartWorkspace({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      ...switches.map((name) => `{{ if .Values.${name} }}${name}: ${HARD}{{ end }}`),
    ),
  });
  assert.equal(
    (await workspace.report()).findings.map(({ valuesSets }) => valuesSets),
    switches.map((name) => [`explored: ${name}=true`]),
  );
  assert.match((await workspace.lint(['chart', '--verbose'])).stdout, 'rendered     explored: a=true, b=true, c=true');
});

test('a batch that fails for a reason that we cannot read is split', async () => {
  await expectMarked({
    'values.yaml': `${DOMAIN}a: false\nb: false\n`,
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      `{{ if .Values.a }}a: x.y.svc.cluster.local{{ end }} ${ERROR}`,
      `{{ if .Values.b }}b: x.y.svc.cluster.local{{ end }} ${ERROR}`,
      '{{ if and .Values.a .Values.b }}: : :{{ end }}',
    ),
  });
});

test('what required, fail, a list of complaints and a nil pointer ask for is filled in', async () => {
  const { findings } = await expectMarked({
    'values.yaml': `${DOMAIN}name: ""\nbackup: {enabled: false, bucket: ""}\n`,
    'templates/_checks.tpl':
      '{{- define "bucket" }}{{ if and .Values.backup.enabled (not .Values.backup.bucket) }}set a bucket{{ end }}{{ end }}',
    'templates/NOTES.txt':
      '{{- $message := join "\\n" (without (append list (include "bucket" .)) "") }}{{ if $message }}{{ printf "INVALID: %s" $message | fail }}{{ end }}',
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      'name: {{ required "set name" .Values.name }}',
      '{{- if .Values.backup.enabled }}',
      'region: {{ .Values.cloud.region }}',
      LITERAL,
      '{{- end }}',
    ),
  });
  assert.is(findings[0].reproduce.filter((word) => word.includes('=')).length, 4);
});

test('a schema that the defaults fail is met, with the value that each target needs', async () => {
  const { outputs } = await expectMarked({
    'values.yaml': `${DOMAIN}mode: ""\n`,
    'values.schema.json': '{"required": ["port"], "properties": {"mode": {"enum": ["one", "two"]}, "port": {"type": "integer"}}}',
    'templates/cm.yaml': guarded('{{- if eq .Values.mode "two" }}'),
  });
  assert.match(outputs[0], 'x.y.svc.cluster.local');
});

test('a failing part is not switched off to make the defaults render', async () => {
  const workspace = chartWorkspace({
    'values.yaml': 'server: {enabled: true}\n',
    'templates/a.yaml': '{{ if .Values.server.enabled }}{{ fail "always broken" }}{{ end }}',
  });
  assert.is((await workspace.lint()).status, 2);
});

for (const [how, name] of Object.entries({
  'a condition': 'ternary "primary" "single" .Values.ha',
  'a function that we do not predict': 'ternary (printf "%s-primary" (initials "d b")) "single" .Values.ha',
  'a condition that we do not predict': 'ternary "primary" "single" (eq (initials (toString .Values.ha)) "t")',
})) {
  test(`a note's command renders the resource that the note names by ${how}`, async () => {
    const { findings, outputs } = await expectMarked({
      'values.yaml': `${DOMAIN}ha: false\nhostNetwork: false\ndnsPolicy: ""\n`,
      'templates/cm.yaml': guarded('{{- if .Values.ha }}'),
      'templates/pod.yaml': `kind: Pod\nmetadata:\n  name: {{ ${name} }}\nspec:\n  hostNetwork: {{ .Values.hostNetwork }} <<< note host-network-dns-policy\n  dnsPolicy: {{ .Values.dnsPolicy }}\n  containers: [{name: a}]\n`,
    });
    assert.match(outputs[1], `name: ${findings[1].resources[0].name}`);
  });
}

test("a subchart's domain is reached beside a template that picks a value by a computed key", async () => {
  const { findings } = await expectMarked({
    'values.yaml': `clusterDomain: cluster.local <<< warning subchart-cluster-domain\nb: "{{ .Release.Name }}"\n`,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, 'picked: {{ tpl (get .Values (initials "b")) . }}'),
    ...chart(
      {
        'values.yaml': `${DOMAIN}ha: false\n`,
        'templates/cm.yaml': `{{- if .Values.ha }}\n${configMap(`peer: ${SOFT}`)}{{- end }}\n`,
      },
      'charts/db',
      'db',
    ),
  });
  assert.equal(findings[0].reproduce.slice(6), ['--set', 'db.ha=true']);
});

test("a subchart's domain in a certificate gets its shortest command without a render of its own", async () => {
  const certificate = [
    '{{- if .Values.tls }}',
    '{{- $made := genSelfSignedCert "db" nil (list (printf "db.%s.svc.%s" .Release.Namespace .Values.clusterDomain)) 9 }}',
    '{{- $kept := (lookup "v1" "Secret" .Release.Namespace "db").data }}',
    '{{- $text := "" }}{{ if $kept }}{{ $text = $kept.crt }}{{ else if $made.Cert }}{{ $text = b64enc $made.Cert }}{{ end }}',
    'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata:',
    '  tls.crt: {{ if $text }}{{ $text }}{{ end }}',
    '{{- end }}',
  ];
  const { findings, charts } = await expectMarked({
    'values.yaml': 'clusterDomain: cluster.local <<< warning subchart-cluster-domain\nextra: false\n',
    'templates/cm.yaml': configMap(`used: ${SOFT}`, `{{ if .Values.extra }}more: more.${SOFT}{{ end }}`),
    ...chart({ 'values.yaml': `${DOMAIN}tls: false\n`, 'templates/tls.yaml': certificate.join('\n') }, 'charts/db', 'db'),
  });
  assert.equal([findings[0].reproduce.slice(6), charts[0].renders], [['--set', 'db.tls=true'], 2]);
});

test('a literal that set or merge stores in the values is reached', () =>
  expectMarked({
    'values.yaml': `${DOMAIN}full: false\nextra: false\nconfig: {output: {url: ""}}\n`,
    'templates/_helpers.tpl': [
      '{{- define "url" }}{{ if .Values.full }}',
      `{{- printf "http://db.%s.svc.cluster.local" .Release.Namespace }} ${ERROR}`,
      '{{- end }}{{ end }}',
      '{{- define "configure" }}',
      '{{- $_ := set .Values.config.output "url" (include "url" .) }}',
      '{{- $config := .Values.config }}',
      '{{- if .Values.extra }}',
      `{{- $_ := mergeOverwrite $config (dict "peer" "peer.a.svc.cluster.local") }} ${ERROR}`,
      '{{- end }}',
      '{{- $unused := "x.y.svc.cluster.local" }}',
      '{{- $_ := set .Values "clusterDomain" (.Values.clusterDomain | default "cluster.local") }}',
      '{{- end }}',
    ].join('\n'),
    'templates/cm.yaml': configMap(
      '{{- include "configure" . }}',
      `used: ${SOFT}`,
      'config: {{ toJson .Values.config | quote }}',
    ),
  }));

test('an arm of a helper that its only caller rules out is quiet', () =>
  expectMarked({
    'values.yaml': `${DOMAIN}host: ""\n`,
    'templates/_helpers.tpl': `{{ define "host" }}{{ if .Values.host }}{{ .Values.host }}{{ else }}${HARD}{{ end }}{{ end }}`,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, '{{ if .Values.host }}host: {{ include "host" . }}{{ end }}'),
  }));

test('what a helper requires is filled in when an empty if runs it', () =>
  expectMarked({
    'values.yaml': `${DOMAIN}token: ""\n`,
    'templates/_helpers.tpl': '{{ define "check" }}{{ required "Give a token" .Values.token }}{{ end }}',
    'templates/cm.yaml': configMap('{{- if include "check" . }}{{- end }}', `used: ${SOFT}`, LITERAL),
  }));

test('a chart with nothing to look for costs one render', async () => {
  assert.is((await chartWorkspace(SOUND).report()).charts[0].renders, 1);
});

test('what no render reaches is a warning, and --verbose names it', async () => {
  const workspace = chartWorkspace({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, `{{ if lookup "v1" "Secret" "a" "b" }}a: ${HARD}{{ end }}`),
  });
  const { findings } = await workspace.report();
  assert.equal(
    findings.map(({ severity, rendered, reproduce }) => [severity, rendered, reproduce]),
    [['warning', false, null]],
  );
  assert.match((await workspace.lint(['chart', '--verbose'])).stdout, 'not reached  cluster.local at chart/templates/cm.yaml:6');
});

test('files that only a value could name are not reported', async () => {
  await expectMarked({
    ...SOUND,
    'README.md': 'a.b.svc.cluster.local',
    'templates/files.yaml': configMap('{{- if .Values.glob }}{{ (.Files.Glob .Values.glob).AsConfig | nindent 2 }}{{ end }}'),
  });
});

test("--max-renders bounds exploring and says so, --no-explore stops it, and the user's values stand", async () => {
  const workspace = chartWorkspace({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, `{{ if .Values.a }}a: ${HARD}{{ end }}`),
  });
  const bounded = await workspace.report(['chart', '--max-renders', '1']);
  assert.equal([bounded.charts[0].renders, bounded.charts[0].boundHit, bounded.findings[0].rendered], [1, true, false]);
  assert.match((await workspace.lint(['chart', '--max-renders', '1'])).stdout, '--max-renders');
  assert.equal((await workspace.report(['chart', '--no-explore'])).lines, []);
  assert.is((await workspace.report(['chart', '--set', 'a=false'])).findings[0].rendered, false);
});

test("exploring does not paper over a failure that the user's values cause", async () => {
  const workspace = chartWorkspace({
    'templates/cm.yaml': configMap('{{ if .Values.backup }}a: {{ required "set bucket" .Values.bucket }}{{ end }}'),
  });
  const { status, stdout } = await workspace.lint(['chart', '--set', 'backup=true']);
  assert.is(status, 2);
  assert.match(stdout, 'set bucket');
});

test('a branch for a later item of a list is reached with that item, and no other takes its name', async () => {
  const { outputs } = await expectMarked({
    'values.yaml': `${DOMAIN}backup: false\nparts: [{name: head}, {name: tail}]\n`,
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      '{{- range .Values.parts }}',
      '{{ .name }}: on',
      '{{- if and $.Values.backup (eq .name "tail") }}',
      LITERAL,
      '{{- end }}{{- end }}',
    ),
  });
  assert.equal(outputs[0].match(/\w+(?=: on)/g).toSorted(), ['head', 'tail']);
});

test.run();
