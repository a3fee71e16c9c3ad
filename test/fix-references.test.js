import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chartWorkspace, configMap, metadata, pod, service } from './support/charts.js';
import { expectFixed, reasons } from './support/fixing.js';

const HELPERS = `{{- define "app.fullname" -}}
{{- .Values.fullnameOverride | default (printf "%s-app" .Release.Name) -}}
{{- end -}}
{{- define "app.namespace" }}{{ .Values.namespaceOverride | default .Release.Namespace }}{{ end }}
`;
const FULLNAME = '{{ include "app.fullname" . }}';
const API = { 'templates/_helpers.tpl': HELPERS, 'templates/api.yaml': service(`${FULLNAME}-api`) };
const GUESS = `«{{ .Release.Name }}-app-api»«${FULLNAME}-api»`;

test("a name is written as its Service's, in the manner of its place", () =>
  expectFixed({
    ...API,
    'values.yaml': `fullnameOverride: ""\nzones: [a]\nhost: ""\nurl: "http://«{{ .Release.Name }}-app-api»«{{ include \`app.fullname\` . }}-api»"\n`,
    'templates/_more.tpl': `{{- define "url" }}http://«{{ .root.Release.Name }}-app-api»«{{ include "app.fullname" .root }}-api»/{{ .path }}{{ end }}
{{- define "host" -}}
«{{- $name := "api" -}}
{{- printf "%s-app-%s" .Release.Name $name | trunc 63 -}}»«{{- printf "%s-api" (include "app.fullname" .) -}}»
{{- end -}}
`,
    'templates/cm.yaml': configMap(
      `a: http://${GUESS}:80`,
      '{{- range .Values.zones }}',
      'b: http://«{{ $.Release.Name }}-app-api»«{{ include "app.fullname" $ }}-api»/{{ . }}',
      '{{- end }}',
      'c: {{ printf "%s://«%s-app-api:%d" "http" .Release.Name»«%s-api:%d" "http" (include "app.fullname" .)» 80 | quote }}',
      'd: {{ include "url" (dict "root" $ "path" "v1") }}',
      'e: http://{{ include "host" . }}',
      'f: {{ tpl .Values.url . }}',
      'g: http://{{ .Values.host | default (printf «"%s-app-api" .Release.Name»«"%s-api" (include "app.fullname" .)») }}',
    ),
  }));

test('a namespace, a port and the name of a pod follow too', () =>
  expectFixed({
    'values.yaml': 'fullnameOverride: ""\nnamespaceOverride: ""\nport: 80\n',
    'templates/_helpers.tpl': HELPERS,
    'templates/db.yaml': `{{- $name := include "app.fullname" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name | quote }}
  namespace: {{ include "app.namespace" . }}
spec:
  ports:
    - port: {{ .Values.port }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}-peers, namespace: {{ include "app.namespace" . }}}
spec: {clusterIP: None, selector: {app: db}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}, namespace: {{ include "app.namespace" . }}}
spec:
  serviceName: {{ $name }}-peers
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: db
          args:
            - --url=http://{{ $name }}.«{{ .Release.Namespace }}»«{{ include "app.namespace" . }}».svc:«80»«{{ .Values.port }}»
            - --leader=«{{ .Release.Name }}-app-0.{{ .Release.Name }}-app-peers»«{{ $name }}-0.{{ $name }}-peers»:7000
`,
  }));

test("a dependency's helper is called with its root, and the old text stays for when it is off", () =>
  expectFixed({
    'Chart.yaml': metadata('app', 'dependencies: [{name: db, version: 0.1.0, alias: main-db, condition: main-db.enabled}]'),
    'values.yaml': 'main-db: {enabled: true}\n',
    'charts/db/Chart.yaml': metadata('db'),
    'charts/db/values.yaml': 'fullnameOverride: ""\n',
    'charts/db/templates/_helpers.tpl':
      '{{- define "db.fullname" }}{{ .Values.fullnameOverride | default (printf "%s-db" .Release.Name) }}{{ end }}',
    'charts/db/templates/db.yaml': service('{{ include "db.fullname" . }}'),
    'templates/cm.yaml': configMap(
      '{{- if index .Values "main-db" "enabled" }}',
      'a: http://«{{ .Release.Name }}-db»«{{ include "db.fullname" (index .Subcharts "main-db") }}»',
      '{{- end }}',
      'b: http://«»«{{ if index .Subcharts "main-db" }}{{ include "db.fullname" (index .Subcharts "main-db") }}{{ else }}»{{ .Release.Name }}-db«»«{{ end }}»',
    ),
  }));

test('a whole default becomes empty and falls back, and an old values.yaml still gives its text', async () => {
  const { workspace } = await expectFixed({
    ...API,
    'values.yaml': 'fullnameOverride: ""\napi:\n  url: «http://myrelease-app-api:80/v1»«""» # where to call\n',
    'templates/cm.yaml': configMap(
      'a: {{ .Values.api.url«»« | default (printf "http://%s-api:80/v1" (include "app.fullname" .))» | quote }}',
    ),
  });
  workspace.write({ 'chart/values.yaml': 'api: {url: "http://old"}\n' });
  assert.match((await workspace.helm('template', 'chart')).stdout, 'a: "http://old"');
});

test('a helper that also names something else is mended at its caller, and what cannot be proved gets its text as advice', async () => {
  const report = await expectFixed({
    ...API,
    'values.yaml': 'fullnameOverride: ""\nconfig: |\n  url = http://myrelease-app-api\n',
    'templates/_more.tpl': '{{- define "guess" }}{{ .Release.Name }}-app-api{{ end }}\n',
    'templates/cm.yaml': configMap(`a: http://«{{ include "guess" . }}»«${FULLNAME}-api»`, 'b: {{ .Values.config | quote }}'),
    'templates/labelled.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other, labels: {owner: {{ include "guess" . }} }}\n',
  });
  assert.match(reasons(report).join(), 'cannot hold an action');
  assert.match(report.findings[0].message, `${FULLNAME}-api in place of myrelease-app-api`);
});

const UNSAFE = {
  'values.yaml': 'admin: {enabled: true}\n',
  'templates/_helpers.tpl': HELPERS,
  'templates/admin.yaml': `{{- if .Values.admin.enabled }}\n${service('admin')}{{- end }}\n---\n${service('web')}`,
  'templates/ingress.yaml': `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app}
spec:
  rules:
    - http:
        paths:
          - path: /
            backend: {service: {name: web, port: {number: 80}}}
«»«          {{- if .Values.admin.enabled }}
»          - path: /admin
            backend:
              service: {name: admin, port: {number: 80}}«»«
          {{- end }}»
`,
  'templates/hook.yaml': `${service(`${FULLNAME}-hook`).replace('80', '443')}---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: hook}
spec:
  dnsNames:«»«
    - "${FULLNAME}-hook.{{ .Release.Namespace }}.svc"»
    - "${FULLNAME}-hook"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hook
  annotations: {cert-manager.io/inject-ca-from: "{{ .Release.Namespace }}/hook"}
webhooks:
  - name: check.example.com
    clientConfig:
      service: {name: ${FULLNAME}-hook, namespace: "{{ .Release.Namespace }}"}
`,
  'templates/signed.yaml': `{{- $cert := genSelfSignedCert "a" nil (list "signed"«»« (printf "signed.%s.svc" .Release.Namespace)») 1 }}
${service('signed').replace('80', '443')}---
apiVersion: v1
kind: Secret
metadata: {name: signed}
data: {tls.crt: {{ $cert.Cert | b64enc }} }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: signed}
webhooks:
  - name: change.example.com
    clientConfig:
      caBundle: {{ $cert.Cert | b64enc }}
      service: {name: signed, namespace: "{{ .Release.Namespace }}"}
`,
  'templates/peers.yaml': `apiVersion: v1
kind: Service
metadata: {name: peers}
spec:
  clusterIP: None«»«
  publishNotReadyAddresses: true»
  selector: {app: db}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: peers
  replicas: 2
  podManagementPolicy: Parallel
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - {name: db, args: ["--members=db-0.peers:7000,db-1.peers:7000"], readinessProbe: {exec: {command: [has-quorum]}}}
`,
};

test('a repair that changes what the chart does needs --unsafe-fixes, and says what it changes', async () => {
  const untouched = Object.fromEntries(
    Object.entries(UNSAFE).map(([name, text]) => [name, text.replace(/«([^»]*)»«[^»]*»/g, '$1')]),
  );
  const workspace = chartWorkspace(untouched);
  const before = workspace.snapshot();
  const left = reasons(await workspace.report(['chart', '--fix']));
  assert.equal(
    [workspace.snapshot(), left.map((reason) => reason.includes('--unsafe-fixes'))],
    [before, [true, true, true, true]],
  );
  const { stderr } = await workspace.lint(['chart', '--diff', '--unsafe-fixes']);
  for (const said of [/Without\s+Service\/admin/, /now\s+also\s+lists/, /before\s+they\s+are\s+ready/])
    assert.match(stderr, said);
  await expectFixed(UNSAFE, 0, ['--unsafe-fixes']);
});

test('under --diff, the edits of each finding mend it', async () => {
  const files = {
    ...API,
    'templates/web.yaml': pod('containers: [{name: web, args: ["--api=http://{{ .Release.Name }}-app-api"]}]'),
  };
  const workspace = chartWorkspace({ ...files, 'values.yaml': 'fullnameOverride: ""\n' });
  await workspace.lint(['chart', '--diff', '--output', 'json=report.json']);
  const [{ edits }] = JSON.parse(workspace.read('report.json')).findings;
  const place = { file: 'chart/templates/web.yaml', line: 5, column: 49, endLine: 5, endColumn: 76 };
  assert.equal(edits, [{ ...place, text: `${FULLNAME}-api` }]);
});

test('a fixed namespace becomes that of the Service', () =>
  expectFixed({
    'templates/service.yaml': service('queue'),
    'templates/cm.yaml': configMap('a: nats://queue.«shop»«{{ .Release.Namespace }}».svc:80'),
  }));

test('names of several Services in one config file are mended together, with no constant left in a printf', () =>
  expectFixed({
    'templates/_helpers.tpl': HELPERS,
    ...Object.fromEntries(
      ['hat', 'arm'].map((part) => [
        `templates/${part}.yaml`,
        `{{ $part := "${part}" }}\n${service('{{ printf "%s-%s" (include "app.fullname" .) $part }}')}`,
      ]),
    ),
    'templates/cm.yaml': configMap(
      'parts.yaml: |',
      ...['hat', 'arm'].map((part) => `  ${part}: http://«{{ .Release.Name }}-app»«${FULLNAME}»-${part}:80`),
    ),
  }));

test('a Service that a loop writes in a later turn gives its own name, not that of the first', () =>
  expectFixed({
    'templates/_helpers.tpl': HELPERS,
    'templates/parts.yaml': `{{- range $part := list "hat" "arm" }}\n---\n${service('{{ include "app.fullname" $ }}-{{ $part }}')}{{- end }}\n`,
    'templates/cm.yaml': configMap(`a: http://«{{ .Release.Name }}-app»«${FULLNAME}»-arm:80`),
  }));

const certificate = (...names) =>
  `apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: api}\nspec:\n  secretName: api\n  dnsNames:\n${names.map((name) => `    - ${name}\n`).join('')}`;
const NAMESPACE = '{{ .Release.Namespace }}';

for (const flags of [[], ['--unsafe-fixes']])
  test(`a certificate's stale name is mended in its place, and a name to spare stays ${flags}`, () =>
    expectFixed(
      {
        ...API,
        'templates/api.yaml': service(`${FULLNAME}-api`).replace('80', '443'),
        'templates/stale.yaml': certificate(`${GUESS}.${NAMESPACE}`, `«app-app-api»«${FULLNAME}-api».${NAMESPACE}.svc`),
        'templates/spare.yaml': certificate(
          `${FULLNAME}-api.${NAMESPACE}.svc`,
          `app-app-api.${NAMESPACE}.svc`,
          `${FULLNAME}-api.other.svc`,
        ).replace('{name: api}', '{name: spare}'),
      },
      0,
      flags,
    ));

test('a name is mended also where its Service is off and another of the same template is on', () =>
  expectFixed({
    ...API,
    'values.yaml': 'api: false\n',
    'templates/api.yaml': `${service('front')}{{- if .Values.api }}\n---\n${service(`${FULLNAME}-api`)}{{- end }}\n`,
    'templates/cm.yaml': configMap(`url: http://${GUESS}:80`),
  }));

for (const helpers of ['', '{{ define "is-rsa" }}{{ contains "RSA" .Key }}{{ end }}'])
  test(`a repair is proved alike with ${helpers ? "the chart's own" : 'elliptic'} keys`, () =>
    expectFixed({
      ...API,
      'templates/_keys.tpl': helpers,
      'templates/cm.yaml': configMap(`url: http://${GUESS}:80`, 'ca: {{ (genCA "root" 1).Cert | quote }}'),
    }));

test.run();
