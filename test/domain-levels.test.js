import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  chart,
  chartWorkspace,
  configMap,
  DOMAIN,
  ERROR,
  expectMarked,
  HARD,
  metadata,
  pod,
  service,
  SOFT,
} from './support/charts.js';

const IN_VALUES = 'cluster-domain-in-values';
const NO_VALUE = 'missing-cluster-domain-value';
const printing = (...keys) => configMap(...keys.map((key) => `${key}: {{ tpl .Values.${key} . | quote }}`));

test("a default is an error for the chart's own Service, and a note for a whole address outside", async () => {
  await expectMarked(
    {
      'values.yaml': [
        `own: "http://{{ .Release.Name }}-db.{{ .Release.Namespace }}.svc.cluster.local" <<< error ${IN_VALUES} <<< error ${NO_VALUE}`,
        `alike: shop-db.shop.svc.cluster.local <<< warning ${IN_VALUES}`,
        `api: https://kubernetes.default.svc.cluster.local <<< warning ${IN_VALUES}`,
        `part: --to otel.shared.svc.cluster.local <<< warning ${IN_VALUES}`,
        `outside: otel.shared.svc.cluster.local:4317 <<< note ${IN_VALUES}`,
      ].join('\n'),
      'templates/db.yaml': service('{{ .Release.Name }}-db'),
      'templates/cm.yaml': printing('own', 'alike', 'api', 'part', 'outside'),
    },
    ['--no-explore'],
  );
  await expectMarked({
    'values.yaml': `outside: http://otel.shared.svc.cluster.local <<< note ${IN_VALUES} <<< note ${NO_VALUE}`,
    'templates/cm.yaml': printing('outside'),
  });
});

test('comments of any length and sample blocks are quiet, and a star in an INI file is a key', () =>
  expectMarked({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(
      `own: ${SOFT}`,
      `_example: "url: http://${HARD}"`,
      'a.xml: |',
      `  <!-- ${'Some words. '.repeat(300)}`,
      `  ${HARD} -->`,
      'a.sh: |',
      `  # ${'Some words. '.repeat(300)} ${HARD}`,
      '  rm -rf /data /* ',
      `  echo ${'x '.repeat(1500)}`,
      `  nc ${HARD} 80 ${ERROR}`,
      '  ls */ ',
      'a.ini: |',
      `  * = host=${HARD} ${ERROR}`,
    ),
  }));

test('advice names the value that replaces a fallback, and a global for a helper that a subchart runs', async () => {
  const { findings } = await expectMarked({
    'values.yaml': `api: "" <<< error ${NO_VALUE}`,
    'templates/_zone.tpl': `{{ define "zone" }}svc.cluster.local{{ end }} ${ERROR}`,
    'templates/cm.yaml': configMap(`api: {{ .Values.api | default "api.shop.svc.cluster.local:443" }} ${ERROR}`),
    'charts/part/Chart.yaml': metadata('part'),
    'charts/part/templates/cm.yaml': configMap('db: db.shop.{{ include "zone" . }}'),
  });
  for (const { message } of findings) assert.match(message, 'Add global.clusterDomain');
  const { message } = findings.find(({ file }) => file.endsWith('cm.yaml'));
  assert.match(message, '(print "api.shop.svc." .Values.global.clusterDomain ":443")');
  assert.match(message, 'installers can set api');
});

test('for an installer, any name that cannot resolve is an error: packed, in crds/, or joined from pieces', async () => {
  const workspace = chartWorkspace({
    'values.yaml': 'stage: test\n',
    'templates/cm.yaml': configMap('url: {{ printf "http://vault.shop.svc.%s.example" .Values.stage }}'),
    'crds/a.yaml': `kind: CustomResourceDefinition\nmetadata: {name: a}\nspec:\n  conversion:\n    strategy: Webhook\n    webhook: {clientConfig: {url: "https://hook.shop.svc.cluster.local"}}\n`,
  });
  workspace.write(chart({ 'templates/cm.yaml': configMap(`a: ${HARD}`) }, 'far/db', 'db'));
  await workspace.helm('package', 'far/db', '-d', 'chart/charts');
  const { lines } = await workspace.report(['chart', '--cluster-domain', 'corp.example']);
  const places = ['charts/db-0.1.0.tgz/templates/cm.yaml:5', 'crds/a.yaml:6', 'templates/cm.yaml:5'];
  assert.equal(
    lines.filter((line) => line.startsWith('error')).sort(),
    places.map((place) => `error hardcoded-cluster-domain chart/${place}`),
  );
});

test('a chart that does not render still shows its literals', async () => {
  const { status, lines, charts } = await chartWorkspace({
    'templates/cm.yaml': `${configMap(`a: ${HARD}`)}{{ fail "Describe a sink first." }}`,
  }).report();
  assert.equal([status, lines], [2, ['warning hardcoded-cluster-domain chart/templates/cm.yaml:5']]);
  assert.match(charts[0].problems[0].message, '--values-set');
});

test('a field that only lookup can fill is no error, and a setting that breaks the YAML is one', () =>
  expectMarked({
    'values.yaml': 'resolver: {}\naliases: []\n',
    'templates/edge.yaml': pod(
      'dnsPolicy: None',
      'dnsConfig:',
      '  nameservers:',
      '    - {{ with lookup "v1" "Service" "kube-system" "kube-dns" }}{{ .spec.clusterIP }}{{ end }}',
    ),
    'templates/app.yaml': pod(
      '{{- with .Values.resolver }}',
      'dnsConfig:',
      '  {{ toYaml . | indent 4 }} <<< error invalid-dns-config',
      '{{- end }}',
      '{{- with .Values.aliases }}',
      'hostAliases: {{- toYaml . | nindent 2 }}',
      '{{- end }}',
    ).replace('name: app,', 'name: other,'),
  }));

test('what the formulas rule out, and a render bears out, is no finding', () =>
  expectMarked({
    'values.yaml': `${DOMAIN}go: false\nfile: ""\npeers: [{url: a}, {use: false, url: b}]\n`,
    'README.md': 'Reach it at db.shop.svc.cluster.local.',
    'templates/_host.tpl': '{{ define "host" }}db{{ if .full }}.shop.svc.cluster.local{{ end }}{{ end }}',
    'templates/cm.yaml': configMap(
      `own: ${SOFT}`,
      '{{- if .Values.go }}',
      '{{- $unused := "a.shop.svc.cluster.local" }}',
      'short: {{ include "host" (dict "full" false) }}',
      'file: {{ .Files.Get .Values.file | quote }}',
      'sum: {{ sha1sum "b.shop.svc.cluster.local" | quote }}',
      '{{- end }}',
    ),
  }));

test.run();
