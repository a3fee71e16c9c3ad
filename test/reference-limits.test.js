import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { configMap, expectMarked, metadata, pod, service, withArgs } from './support/charts.js';

const R = '{{ .Release.Name }}';
const FULL_NAME = '{{ if contains "app" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-app{{ end }}';
const when = (condition, text) => `{{- if ${condition} }}\n${text}{{- end }}\n`;
const triedBy = ({ charts }) => charts[0].renders;

const workload = (kind, name, spec = '', container = '') =>
  `apiVersion: apps/v1\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n${spec}  template:\n    metadata: {labels: {app: ${name}}}\n    spec:\n      containers: [{name: c, image: c${container}}]\n`;

const ingress = (name, backend, port = 'number: 80') =>
  `apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: ${name}}\nspec:\n  defaultBackend:\n    service:\n      name: ${backend}\n      port:\n        ${port}\n`;

test('a name that needs one release name is varied under that one', async () => {
  await expectMarked({
    'values.yaml': 'port: 80\n',
    'templates/service.yaml': service(R).replace('port: 80', 'port: {{ .Values.port }} '),
    'templates/cm.yaml': configMap('url: http://app:80 <<< warning dangling-service-name <<< warning wrong-service-port'),
  });
});

test("a bare word is a reference if it spells a Service's name only under another release name", async () => {
  await expectMarked({
    'templates/service.yaml': service(`${R}-registry-api`),
    'templates/cm.yaml': configMap(
      'c.yaml: |',
      '  registry:',
      `    - name: ${FULL_NAME}-registry-api <<< warning dangling-service-name`,
      '      port: 80',
    ),
  });
});

test('a default that holds a whole host fails in every other namespace, and a value for the namespace alone is a choice', async () => {
  await expectMarked({
    'values.yaml':
      'store: main-store.shop:80 <<< warning wrong-service-namespace\nother: shop <<< note wrong-service-namespace\n',
    'templates/service.yaml': service('main-store'),
    'templates/cm.yaml': configMap('a: {{ .Values.store }}'),
    'templates/ingress.yaml': `apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: a}\nspec:\n  rules:\n    - backendRefs:\n        - name: main-store\n          namespace: {{ .Values.other }}\n`,
  });
});

test("a word in a long text or a sentence, a pod's bare name and a name for telemetry are no Services of the release", async () => {
  await expectMarked({
    'values.yaml': 'config: |\n  name={{ .Release.Name }}\n  advertise=tcp://filled-in-later:9092\n',
    'templates/service.yaml': service(`${FULL_NAME}-query`),
    'templates/members.yaml': workload('StatefulSet', `${R}-db`, '  serviceName: ""\n').replace(
      '{app: {{ .Release.Name }}-db}',
      '{}',
    ),
    'templates/cm.yaml': configMap(
      'a: {{ tpl .Values.config . | trim | quote }}',
      `MASTER_HOSTS: ${R}-db-0`,
      'b.yaml: |',
      '  service.name: app-query',
      '  audience: app-query',
      '  hint: it is off in the app-query config',
    ),
  });
});

test('a count beside a port is not given the number of a port', async () => {
  const report = await expectMarked({
    'values.yaml': 'shards: 2\n',
    'templates/service.yaml': `{{- range $shard := until (int .Values.shards) }}\n---\n${service('shard-{{ $shard }}').replace('port: 80', 'port: {{ sha1sum "" | len | add 40 }} ')}{{- if gt $shard 9 }}{{ fail "far too many" }}{{ end }}{{- end }}\n`,
    'templates/cm.yaml': configMap('url: http://shard-0:80 <<< note absent-service'),
  });
  const { stdout } = await report.workspace.lint(['chart', '--verbose']);
  assert.not.match(stdout, 'shards=18765');
});

test('nginx starts without an upstream that it looks up for each request', async () => {
  await expectMarked({
    'values.yaml': 'ruler: {enabled: false}\n',
    'templates/service.yaml': when('.Values.ruler.enabled', service(`${R}-ruler`)),
    'templates/cm.yaml': configMap(
      'nginx.conf: |',
      `  location /a { proxy_pass http://${R}-ruler:80$request_uri; } <<< note absent-service`,
      `  location /b { proxy_pass http://${R}-ruler:80; } <<< error absent-service`,
    ),
  });
});

test('a port that a switch adds may lie idle without it, and one that a value holds is for the installer to set', async () => {
  await expectMarked({
    'values.yaml': 'sentinel: false\nplain: true\ningressPort: http\n',
    'templates/service.yaml': `apiVersion: v1\nkind: Service\nmetadata: {name: db-main}\nspec:\n  ports:\n    - {name: db, port: 6379}\n${when('.Values.sentinel', '    - {name: sentinel, port: 26379}\n')}${when('.Values.plain', '    - {name: http, port: 80}\n')}`,
    'templates/cm.yaml': configMap('watcher: db-main:26379 <<< note wrong-service-port'),
    'templates/ingress.yaml': ingress('a', 'db-main', 'name: {{ .Values.ingressPort }}'),
  });
});

test('a switch for an outside server, with its address beside it, can supply the host', async () => {
  await expectMarked({
    'values.yaml': 'db: {enabled: true}\nexternal: {enabled: false, host: ""}\n',
    'templates/service.yaml': when('.Values.db.enabled', service(`${R}-db`)),
    'templates/_host.tpl': `{{ define "host" }}{{ if .Values.external.enabled }}{{ if not .Values.external.host }}{{ fail "no host" }}{{ else }}{{ .Values.external.host }}{{ end }}{{ else }}${R}-db{{ end }}{{ end }}`,
    'templates/pod.yaml': pod(withArgs('--db=tcp://HOST:80')).replace('HOST', '{{ include `host` . }}'),
  });
});

test("what a template hands to a library's helper is mended in the template", async () => {
  const { findings } = await expectMarked({
    'Chart.yaml': metadata('app', 'dependencies: [{name: lib, version: 0.1.0}]\n'),
    'charts/lib/Chart.yaml': metadata('lib', 'type: library\n'),
    'charts/lib/templates/_names.tpl': '{{ define "lib.url" }}{{ $host := .host }}http://{{ $host }}:80{{ end }}',
    'templates/service.yaml': service(`${FULL_NAME}-db`),
    'templates/cm.yaml': configMap(
      'url: {{ include "lib.url" (dict "host" (print .Release.Name "-app-db")) }} <<< warning dangling-service-name',
    ),
  });
  assert.equal(
    findings[0].related.map(({ file }) => file),
    ['chart/charts/lib/templates/_names.tpl'],
  );
});

test('a value for the targetPort alone is not varied, and a selector for a workload that is off misses none', async () => {
  await expectMarked({
    'values.yaml': 'service: {targetPort: http}\nbrokersOnly: false\nbrokers: false\n',
    'templates/service.yaml': `apiVersion: v1\nkind: Service\nmetadata: {name: main}\nspec:\n  ports:\n    - port: 80\n      targetPort: {{ .Values.service.targetPort }}\n  selector:\n    app: {{ if .Values.brokersOnly }}broker{{ else }}main{{ end }}\n`,
    'templates/main.yaml': workload('Deployment', 'main', '', ', ports: [{name: http, containerPort: 8080}]'),
    'templates/broker.yaml': when(
      '.Values.brokers',
      workload('Deployment', 'broker', '', ', ports: [{name: http, containerPort: 8080}]'),
    ),
  });
});

test('references behind different switches share the render that removes their Service', async () => {
  const routes = (count) => Array.from({ length: count }, (_, index) => `route${index}`);
  const chartWith = (count) => ({
    'values.yaml': `web: {enabled: true}\nmode: a\n${routes(count)
      .map((name) => `${name}: false\n`)
      .join('')}`,
    'templates/service.yaml': when('.Values.web.enabled', service('web')),
    ...Object.fromEntries(
      routes(count).map((name) => [
        `templates/${name}.yaml`,
        when(`.Values.${name}`, ingress(name, 'web <<< warning absent-service')),
      ]),
    ),
  });
  assert.is(triedBy(await expectMarked(chartWith(6))), triedBy(await expectMarked(chartWith(2))));
});

test('a policy is rendered with the pod that it binds, though that takes a switch of its own', async () => {
  await expectMarked({
    'values.yaml': 'policy: false\nagent: {enabled: false, hostNetwork: false}\n',
    'templates/pod.yaml': when(
      '.Values.agent.enabled',
      pod('{{- if .Values.agent.hostNetwork }}', 'hostNetwork: true', 'dnsPolicy: ClusterFirstWithHostNet', '{{- end }}'),
    ),
    'templates/policy.yaml': when(
      '.Values.policy',
      'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: app}\nspec:\n  podSelector: {matchLabels: {app: app}}\n  egress: <<< warning network-policy-blocks-dns\n    - ports: [{port: 443}]\n',
    ),
  });
});

test("a variable that holds the pod's own namespace hides no broken name, and any other may mean anything", async () => {
  const own = '{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}';
  await expectMarked({
    'templates/service.yaml': service(`${FULL_NAME}-store`),
    'templates/pod.yaml': pod(
      'containers:',
      '  - name: app',
      `    env: [${own}, {name: THEIRS, value: shop}]`,
      '    args:',
      '      - --ours=app-store.$(NS).svc <<< warning dangling-service-name',
      '      - --theirs=app-store.$(THEIRS).svc',
      `      - --sound=${FULL_NAME}-store.$(NS).svc`,
    ),
  });
});

test('the other branch of a naming helper is a reference too', async () => {
  const own = '{{ .Values.db.fullnameOverride | default (print .Release.Name "-db") }}';
  const { findings } = await expectMarked({
    'values.yaml': 'db: {mode: single, fullnameOverride: ""}\n',
    'templates/service.yaml': service(`${own}{{ if eq .Values.db.mode "replicated" }}-primary{{ end }}`),
    'templates/_host.tpl': [
      '{{- define "host" -}}',
      '{{- if eq .Values.db.mode "replicated" -}}',
      '{{- printf "%s-db-primary" .Release.Name -}} <<< warning dangling-service-name',
      '{{- else -}}',
      own,
      '{{- end -}}',
      '{{- end -}}',
    ].join('\n'),
    'templates/cm.yaml': configMap('DB_HOST: {{ include "host" . }}'),
  });
  assert.ok(findings[0].reproduce.includes('db.mode=replicated'));
});

test("a switch that changes only the client's port is flipped, and a value for that port alone is the installer's", async () => {
  const files = {
    'values.yaml': 'tls: false\nservice: {ports: [{port: 80}]}\nclientPort: 80\n',
    'templates/service.yaml': 'apiVersion: v1\nkind: Service\nmetadata: {name: db-main}\nspec: {{ toJson .Values.service }}\n',
    'templates/cm.yaml': configMap(
      'a: tcp://db-main:{{ ternary 443 80 .Values.tls }} <<< warning wrong-service-port',
      'b: tcp://db-main:{{ .Values.clientPort }}',
    ),
  };
  for (const flags of [[], ['--exhaustive']]) await expectMarked(files, flags);
});

test("a default that has neither the Service's name nor its port is for another program", async () => {
  await expectMarked({
    'values.yaml': 'target: http://app:8080/status\n',
    'templates/service.yaml': service(FULL_NAME),
    'templates/cm.yaml': configMap('scrape: {{ .Values.target }}'),
  });
});

test("whoever dials a headless Service on the Service's own port loses the pods when that is set", async () => {
  await expectMarked({
    'values.yaml': 'port: 27017\n',
    'templates/service.yaml':
      'apiVersion: v1\nkind: Service\nmetadata: {name: db-peers}\nspec:\n  clusterIP: None\n  selector: {app: db}\n  ports:\n    - port: {{ .Values.port }}\n      targetPort: db\n',
    'templates/db.yaml': workload('Deployment', 'db', '', ', ports: [{name: db, containerPort: 27017}]'),
    'templates/cm.yaml': configMap('url: tcp://db-peers:{{ .Values.port }} <<< warning wrong-service-port'),
  });
});

test('the namespace of a command is no Service', async () => {
  await expectMarked({
    'templates/service.yaml': service(`${FULL_NAME}-server`),
    'templates/pod.yaml': pod(withArgs('delete', '-n', 'app-server', 'deployment')),
  });
});

test('a name that ends a helper stands at its line in the helper', async () => {
  await expectMarked({
    'templates/service.yaml': service(`${FULL_NAME}-db`),
    'templates/_conf.tpl': `{{- define "conf" -}}\nretries = 3\nhost = app-db.{{ .Release.Namespace }} <<< warning dangling-service-name\n{{- end -}}`,
    'templates/cm.yaml': configMap('app.conf: |', '  {{- include "conf" . | nindent 4 }}', '  more = 1'),
  });
});

test('a certificate is judged beside its Service, though the render that showed it had the Service switched off', async () => {
  await expectMarked({
    'values.yaml': 'tls: false\nmode: plain\n',
    'templates/service.yaml': when('eq .Values.mode "plain"', service(`${FULL_NAME}-db`).replace('80', '443')),
    'templates/cm.yaml': when('eq .Values.mode "operator"', configMap('url: http://operator.system.svc:80')),
    'templates/certificate.yaml': when(
      '.Values.tls',
      `apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: db}\nspec:\n  dnsNames: <<< warning certificate-missing-name\n    - ${R}-app-db.{{ .Release.Namespace }}.svc <<< note dangling-service-name\n`,
    ),
  });
});

test("the chart's own name is a host only with a sign of one", async () => {
  await expectMarked({
    'Chart.yaml': metadata('web-shop'),
    'templates/service.yaml': service(FULL_NAME.replaceAll('app', 'web-shop')),
    'templates/cm.yaml': configMap(
      'check: ready --dbname=web-shop',
      'telemetry.yaml: |',
      '  telemetry:',
      '    service_name: web-shop',
      'LEADER_SERVICE: web-shop <<< warning dangling-service-name',
    ),
  });
});

test('an override that a supplied set gives is not changed', async () => {
  await expectMarked({
    'values.yaml': 'fullnameOverride: ""\nhost: ""\n',
    'ci/named-values.yaml': 'fullnameOverride: store\n',
    'templates/service.yaml': service('{{ .Values.fullnameOverride | default .Release.Name }}'),
    'templates/cm.yaml': configMap('{{- if .Values.fullnameOverride }}', 'url: http://store:80', '{{- end }}'),
  });
});

test('a backend is mended at its call of a helper that names a Service which is off, or the Ingress itself', async () => {
  await expectMarked({
    'values.yaml': 'admin: false\n',
    'templates/_names.tpl': `{{- define "admin" }}${R}-admin{{ end }}\n{{- define "shop" }}${R}-shop{{ end }}\n`,
    'templates/admin.yaml': when('.Values.admin', service('{{ include "admin" . }}')),
    'templates/shop.yaml': service(`${R}-shop-web`),
    'templates/a.yaml': ingress('a', '{{ include "admin" . }} <<< error absent-service'),
    'templates/b.yaml': ingress('NAME', '{{ include "shop" . }} <<< error absent-service').replace(
      ' {name: NAME}',
      '\n  name: {{ include "shop" . }}',
    ),
  });
});

test('a ci file that overrides a name hides no fault of the usual one', async () => {
  const name = (usual) => `{{ if .Values.fullnameOverride }}{{ .Values.fullnameOverride }}{{ else }}${usual}{{ end }}-db`;
  await expectMarked({
    'values.yaml': 'fullnameOverride: ""\ndb: false\n',
    'ci/db-values.yaml': 'fullnameOverride: shop\ndb: true\n',
    'templates/service.yaml': when('.Values.db', service(name(FULL_NAME))),
    'templates/cm.yaml': when('.Values.db', configMap(`url: http://${name(`${R}-app`)}:80 <<< warning dangling-service-name`)),
  });
});

test('a host that the chart hands to a dependency is checked, though that is off by default', async () => {
  await expectMarked({
    'Chart.yaml': metadata(
      'app',
      'dependencies: [{name: agent, version: 0.1.0, repository: "https://charts.example.com", condition: agent.enabled}]\n',
    ),
    'values.yaml': `agent:\n  enabled: false\n  target: http://${R}-app-db:80 <<< warning dangling-service-name\n`,
    'charts/agent/Chart.yaml': metadata('agent'),
    'charts/agent/templates/cm.yaml': configMap('target: {{ tpl .Values.target . }}'),
    'templates/service.yaml': service(`${FULL_NAME}-db`),
  });
});

test('a host counts inside a command substitution, in a multiaddr and in what sed writes', async () => {
  const STALE = '<<< warning dangling-service-name';
  const full = `${R}-app-db.{{ .Release.Namespace }}.svc`;
  await expectMarked({
    'templates/service.yaml': service(`${FULL_NAME}-db`),
    'templates/cm.yaml': configMap(
      `peer: /dns4/${full}/tcp/80 ${STALE}`,
      'run.sh: |',
      `  STATE=$(curl -s http://${R}-app-db:80/state) ${STALE}`,
      `  sed -i 's/SERVICE.NAMESPACE.svc/${full}/' app.conf ${STALE}`,
      `  SELF=$(echo app-db:80 | cut -d- -f1).example.com`,
    ),
  });
});

test("a certificate's bare name, its name for another mode, and a dependency's certificate are left alone", async () => {
  const certificate = (name) =>
    `apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: tls}\nspec:\n  dnsNames:\n    - ${name}\n`;
  await expectMarked({
    'Chart.yaml': metadata('app', 'dependencies: [{name: db, version: 0.1.0, repository: "https://charts.example.com"}]\n'),
    'values.yaml': 'mode: pair\n',
    'templates/service.yaml': [
      service(FULL_NAME),
      service(`${R}-{{ if eq .Values.mode "alone" }}one{{ else }}first{{ end }}`),
    ].join('---\n'),
    'templates/bare.yaml': certificate('app'),
    'templates/mode.yaml': certificate(`${R}-one.{{ .Release.Namespace }}`).replace('{name: tls}', '{name: mode}'),
    'charts/db/Chart.yaml': metadata('db'),
    'charts/db/templates/service.yaml': service(`${R}-db`),
    'charts/db/templates/tls.yaml': certificate('app-db.{{ .Release.Namespace }}').replace('{name: tls}', '{name: db}'),
  });
});

test.run();
