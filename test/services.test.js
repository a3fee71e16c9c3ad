import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chartWorkspace, expectMarked } from './support/charts.js';

const WARNING = '<<< warning service-without-pods';
const NOTE = '<<< note service-without-pods';

const service = (name, selector, ports = '- {port: 80}', metadata = '') =>
  `apiVersion: v1\nkind: Service\nmetadata:\n  name: ${name}\n  ${metadata}\nspec:\n  selector:\n    ${selector}\n  ports:\n    ${ports}\n`;

const workload = (name, labels, ports = '[]', metadata = '') =>
  `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: ${name}\n  ${metadata}\nspec:\n  template:\n    metadata:\n      labels:\n        ${labels}\n` +
  `    spec:\n      containers:\n        - name: main\n          image: main\n          ports: ${ports}\n`;

const templates = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`templates/${name}.yaml`, text]));

test('a selector that parts from its labels once a value is set is found, with that value', async () => {
  const files = {
    'values.yaml': 'nameOverride: ""\nnamespaceOverride: ""\ntiers: true\nportName: web\n',
    ...templates({
      renamed: service('renamed', `app: {{ .Chart.Name }} ${WARNING}`),
      'renamed-pods': workload('one', 'app: {{ .Values.nameOverride | default .Chart.Name }}'),
      tiered: service('tiered', `part: two\n    tier: back ${WARNING}`),
      'tiered-pods': workload('two', 'part: two\n        {{- if .Values.tiers }}\n        tier: back\n        {{- end }}'),
      left: service('left', 'part: three', undefined, `namespace: {{ .Release.Namespace }} ${WARNING}`),
      'left-pods': workload(
        'three',
        'part: three',
        '[]',
        'namespace: {{ .Values.namespaceOverride | default .Release.Namespace }}',
      ),
      port: service('port', 'part: four', `- {port: 80, targetPort: {{ .Values.portName }}} ${WARNING}\n    - {port: 81}`),
      'port-pods': workload('four', 'part: four', '[{name: web, containerPort: 8000}]'),
    }),
  };
  await expectMarked(files);
  const plain = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, text.replace(/ <<< .*/g, '')]));
  const { findings } = await chartWorkspace(plain).report();
  assert.equal(findings.map(({ reproduce }) => reproduce.find((word) => word.includes('='))).sort(), [
    'nameOverride=renamed',
    'namespaceOverride=otherns',
    'portName=renamed',
    'tiers=false',
  ]);
});

test('a workload that is switched off is a note, and one that no installation has is a warning', () =>
  expectMarked({
    'values.yaml': 'exporter: false\n',
    ...templates({
      server: workload('server', 'app: shop\n        part: server'),
      'server-service': service('front', 'app: shop\n    part: server'),
      exporter: `{{- if .Values.exporter }}\n${workload('exporter', 'app: shop\n        part: exporter')}{{- end }}\n`,
      idle: service('idle', 'app: shop\n    part: exporter').replace('selector:', `selector: ${NOTE}`),
      stale: service('stale', `app: shop\n    part: worker ${WARNING}`),
    }),
  }));

test('a chart whose selectors follow its labels costs no render for them', async () => {
  const labels = 'app: {{ .Values.nameOverride | default .Chart.Name }}';
  const workspace = chartWorkspace({
    'values.yaml': 'nameOverride: ""\n',
    ...templates({ service: service('web', labels), pods: workload('web', labels) }),
  });
  const { lines, charts } = await workspace.report();
  assert.equal([lines, charts[0].renders], [[], 1]);
});

test.run();
