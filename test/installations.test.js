import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chartWorkspace, configMap, expectMarked, metadata, pod, service, withArgs } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const marks = (rule) => ['error', 'warning', 'note'].map((level) => `<<< ${level} ${rule}`);
const [, DANGLING, DANGLING_NOTE] = marks('dangling-service-name');
const [ABSENT_ERROR, ABSENT, ABSENT_NOTE] = marks('absent-service');
const [MOVED_ERROR, MOVED, MOVED_NOTE] = marks('wrong-service-namespace');
const [PORT_ERROR, PORT] = marks('wrong-service-port');
const OWN_NAME = '{{ .Values.fullnameOverride | default (printf "%s-%s" .Release.Name .Chart.Name) }}';
const R = '{{ .Release.Name }}';

const withSubchart = (files, name = 'cache') => ({
  'Chart.yaml': metadata('app', `dependencies: [{name: ${name}, version: 0.1.0, condition: ${name}.enabled}]\n`),
  [`charts/${name}/Chart.yaml`]: metadata(name),
  [`charts/${name}/templates/service.yaml`]: service(OWN_NAME),
  'values.yaml': `${name}: {enabled: true}\n`,
  ...files,
});

const ingress = (backend, port = 'number: 80', name = 'app') =>
  `apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: ${name}}\nspec:\n  defaultBackend:\n    service:\n      name: ${backend}\n      port:\n        ${port}\n`;

const when = (condition, text) => `{{- if ${condition} }}\n${text}{{- end }}\n`;
const podNamed = (name, ...lines) =>
  pod(...lines).replace('name: app, labels: {app: app}', `name: ${name}, labels: {app: ${name}}`);
const part = (name, condition = `.Values.${name}.enabled`) => when(condition, service(`${R}-${name}`));
const flagsOf = ({ reproduce }) => reproduce.slice(6).filter((word) => !word.startsWith('--set'));

test("a host that ignores a subchart's override is shown under that override alone, and the advice mends it", async () => {
  const dialling = (host) =>
    withSubchart({
      'charts/cache/templates/_name.tpl': `{{ define "cache.fullname" }}${OWN_NAME}{{ end }}`,
      'charts/cache/templates/service.yaml': service('{{ include "cache.fullname" . }}'),
      'templates/cm.yaml': when('.Values.cache.enabled', configMap(`url: redis://${host}`)),
    });
  const { findings } = await expectMarked(dialling(`${R}-cache:80 ${DANGLING}`));
  assert.equal(flagsOf(findings[0]), ['cache.fullnameOverride=renamed']);
  assert.match(findings[0].message, /dials myrelease-cache, while the Service that it means is called renamed/);
  const [, advised] = /Write (.*) in place of myrelease-cache/.exec(findings[0].message);
  await expectMarked(dialling(`${advised}:80`));
});

test('a name that the chart pins, or that the formulas show to follow, costs no render', async () => {
  const { charts } = await expectMarked(
    withSubchart({
      'values.yaml': 'cache: {enabled: true, fullnameOverride: shared-cache}\nport: 80\n',
      'templates/service.yaml': service(`${OWN_NAME}-db`).replace('port: 80', 'port: {{ .Values.port }} '),
      'templates/cm.yaml': when(
        '.Values.cache.enabled',
        configMap('a: redis://shared-cache:80', `b: pg://${OWN_NAME}-db.{{ .Release.Namespace }}.svc:{{ .Values.port }}`),
      ),
    }),
  );
  assert.is(charts[0].renders, 1);
});

test('any value or mode that names a Service is varied, and any text that spells the name is a reference', async () => {
  const { findings } = await expectMarked({
    'values.yaml': `pool: main\nlayout: single\nalias: ""\nexpose: false\nhome: shop-books ${DANGLING}\n`,
    'templates/ring.yaml': service('ring-{{ .Values.pool }}-seeds'),
    'templates/store.yaml': service('store-one{{ if eq .Values.layout "mirrored" }}-writer{{ end }}'),
    'templates/books.yaml': service(`${R}-books`),
    'templates/front.yaml':
      'apiVersion: v1\nkind: Service\nmetadata:\n{{- if .Values.alias }}\n  name: {{ .Values.alias }}\n{{- else }}\n  name: front\n{{- end }}\nspec: {ports: [{port: 80}]}\n',
    'templates/ingress.yaml': when('.Values.expose', ingress(`front ${DANGLING}`)),
    'templates/cm.yaml': configMap(
      `join: ring-main-seeds:80 ${DANGLING}`,
      `store: store-one:80 ${DANGLING}`,
      'books: http://{{ .Values.home }}',
      `catalogue: app-books ${DANGLING}`,
      'secretName: app-books',
      'clusterName: app-books',
      `externalUrl: http://app-books ${DANGLING_NOTE}`,
      `script: sed -i 's|http://app-books:80|x|' a.js`,
      `log: echo "waiting for app-books:80"`,
      `written: echo "books=app-books:80" > a.ini ${DANGLING}`,
      'theirs: http://prometheus-server.monitoring.svc redis://redis:6379',
    ),
  });
  assert.equal(findings.flatMap(flagsOf).sort(), ['alias=renamed', 'expose=true', 'layout=mirrored', 'pool=renamed']);
});

test('a finding stands in the helper that builds the name, and an ignore at a caller still covers it', async () => {
  const files = (mark, ignore = '') => ({
    'templates/_helpers.tpl': [
      `{{- define "app.name" }}${OWN_NAME}{{ end }}`,
      '{{- define "app.db" }}',
      `{{- printf "%s-app-db" .Release.Name | trunc 63 }} ${mark}`,
      '{{- end }}',
    ].join('\n'),
    'templates/db.yaml': service('{{ include "app.name" . }}-db'),
    'templates/web.yaml': podNamed('web', `${withArgs('--db={{ include `app.db` . }}:80')}${ignore}`),
    'templates/job.yaml': podNamed('job', `${withArgs('--db={{ include `app.db` . }}:80')}${ignore}`),
    'templates/api.yaml': service('{{ include "app.name" . }}'),
    'templates/ingress.yaml': ingress('{{ include "app.name" . }}', `number: 81 ${PORT_ERROR}`),
  });
  const { findings } = await expectMarked(files(DANGLING));
  assert.equal(findings[0].related.map(({ file, line }) => `${file}:${line}`).sort(), [
    'chart/templates/job.yaml:5',
    'chart/templates/web.yaml:5',
  ]);
  await expectMarked(files('', ' # lint-dns-ignore dangling-service-name: known'));
});

test('a name that is cut on one side only breaks under a long release name, at the side that is not cut', async () => {
  const long = 'reporting-warehouse-task-postgres';
  const { findings } = await expectMarked({
    'templates/a.yaml': service(`${R}-${long} ${DANGLING}`),
    'templates/b.yaml': service(`${R}-store`),
    'templates/cm.yaml': configMap(
      `a: http://{{ printf "%s-${long}" .Release.Name | trunc 63 }}`,
      `b: http://{{ printf "%s-store" .Release.Name | trunc 24 }} ${DANGLING}`,
    ),
  });
  assert.equal(
    findings.map(({ reproduce, message }) => [reproduce[2].length, message.includes('63')]),
    [
      [30, true],
      [30, false],
    ],
  );
});

test("the installer's own renaming is told from a name that was never right, unless the chart pins the name", async () => {
  const dialling = (mark) => ({ 'templates/pod.yaml': pod(`${withArgs('--cache=myrelease-cache:80')} ${mark}`) });
  const renamed = ['--set', 'cache.fullnameOverride=memo'];
  const { findings } = await expectMarked(withSubchart(dialling(DANGLING)), renamed);
  assert.match(findings[0].message, /agree only with cache.fullnameOverride unset/);
  await expectMarked(withSubchart({ ...dialling(''), 'values.yaml': 'cache: {fullnameOverride: myrelease-cache}\n' }), renamed);
});

test('with its part off, a reference is a warning if it is sure to be used or its pod cannot know', async () => {
  const names = ['waited', 'unaware', 'aware', 'supplied', 'routed', 'bare'];
  const { findings } = await expectMarked({
    'values.yaml': `${names.map((name) => `${name}: {enabled: true}\n`).join('')}outside: {host: ""}\ncounted: {replicas: 2}\n`,
    ...Object.fromEntries(names.map((name) => [`templates/${name}.yaml`, part(name)])),
    'templates/bare.yaml': `${when('.Values.bare.enabled', service(`${R}-bare`, ', selector: {app: bare}'))}---\n${podNamed('bare')}`,
    'templates/counted.yaml': part('counted', 'gt (int .Values.counted.replicas) 0'),
    'templates/a.yaml': podNamed('a', `initContainers: [{name: wait, image: a, args: ["${R}-waited:80"]}] ${ABSENT}`),
    'templates/b.yaml': podNamed('b', `${withArgs(`--to=${R}-unaware:80`)} ${ABSENT}`),
    'templates/c.yaml': podNamed('c', `${withArgs(`--to=${R}-aware:80`, '--use={{ .Values.aware.enabled }}')} ${ABSENT_NOTE}`),
    'templates/d.yaml': podNamed('d', withArgs('--to={{ .Values.outside.host | default (print .Release.Name `-supplied`) }}:80')),
    'templates/e.yaml': ingress(`${R}-routed ${ABSENT}`, undefined, 'e'),
    'templates/f.yaml': ingress(`${R}-bare ${ABSENT_NOTE}`, undefined, 'f'),
    'templates/g.yaml': ingress(`${R}-counted ${ABSENT}`, undefined, 'g'),
  });
  assert.equal(findings.map(flagsOf), [
    ...['waited', 'unaware', 'aware', 'routed', 'bare'].map((name) => [`${name}.enabled=false`]),
    ['counted.replicas=0'],
  ]);
});

test('a switch that the chart refuses is quiet, and a deprecated chart gets notes for all but errors', () =>
  expectMarked({
    'Chart.yaml': metadata('app', 'deprecated: true\n'),
    'values.yaml': 'api: {enabled: true}\nweb: {enabled: true}\ndebug: false\n',
    'templates/check.yaml': '{{ if not (or .Values.api.enabled .Values.debug) }}{{ fail "turn the api on" }}{{ end }}',
    'templates/api.yaml': part('api'),
    'templates/web.yaml': part('web'),
    'templates/a.yaml': ingress(`${R}-api`, undefined, 'a'),
    'templates/b.yaml': ingress(`${R}-web ${ABSENT_NOTE}`, undefined, 'b'),
    'templates/c.yaml': ingress(`${R}-web-http ${ABSENT_ERROR}`, undefined, 'c'),
  }));

test('what is sure to be used and fails in every installation is an error, also without exploring', async () => {
  const hook = (name, hooks, mark = '') =>
    podNamed(name, `${withArgs('sh', '-c', `until nc -z ${R}-mail-web 80; do sleep 1; done`)} ${mark}`).replace(
      'labels:',
      `annotations: {helm.sh/hook: "${hooks}"}, labels:`,
    );
  const files = {
    'values.yaml': 'digest: {enabled: false}\n',
    'templates/a.yaml': service(`${R}-mail-smtp`).replace('80', '25'),
    'templates/b.yaml': service(`${R}-mail-web`),
    'templates/backend.yaml': ingress(`${R}-mail ${ABSENT_ERROR}`),
    'templates/digest.yaml': part('digest'),
    'templates/early.yaml': hook('early', 'pre-install,pre-upgrade', ABSENT_ERROR),
    'templates/late.yaml': hook('late', 'post-install'),
    'templates/operated.yaml': `apiVersion: db.example.com/v1\nkind: Cluster\nmetadata: {name: "${R}-pg"}\n`,
    'templates/cm.yaml': configMap(
      'site.conf: |',
      `  upstream ${R}-digest {`,
      `    server ${R}-digest:80; ${ABSENT_ERROR}`,
      '  }',
      `  location / { proxy_pass http://app-mail-web; } ${DANGLING}`,
      `idle: smtp://${R}-mail-smpt-relay:25 ${ABSENT}`,
      `made: pg://${R}-pg-rw:5432`,
    ),
  };
  for (const args of [[], ['--no-explore']]) {
    const { findings } = await expectMarked(files, args);
    assert.match(findings[0].message, 'the nearest is myrelease-mail-web, in chart/templates/b.yaml.');
  }
});

test('a serviceName is a warning where a headless Service is meant for it, and else a note', () => {
  const set = (name, serviceName, spec = '') =>
    `${service(`${R}-${name}`, `${spec}, selector: {app: ${name}}`)}---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: ${name}}\nspec:\n  serviceName: ${serviceName}\n  template: {metadata: {labels: {app: ${name}}}, spec: {containers: [{name: c, image: c}]}}\n`;
  return expectMarked({
    'templates/bare.yaml': set('bare', `bare ${ABSENT}`, ', clusterIP: None'),
    'templates/open.yaml': set('open', `${R}-open-headless ${ABSENT_NOTE}`),
    'templates/moved.yaml': set(
      'moved',
      `{{ .Values.fullnameOverride | default .Release.Name }}-moved ${DANGLING}`,
      ', clusterIP: None',
    ),
  });
});

test('a value that moves a Service or its client is followed, and a namespace that is chosen is a note', async () => {
  const moved = (name, key) => service(`${name}\n  namespace: {{ .Values.${key} | default .Release.Namespace }}`);
  const { findings } = await expectMarked({
    'values.yaml': 'db: {namespace: ""}\nclient: {namespace: ""}\nwatched: tools\n',
    'templates/db.yaml': moved('db', 'db.namespace'),
    'templates/api.yaml': service('api'),
    'templates/ingress.yaml': ingress(`db ${MOVED}`),
    'templates/client.yaml': pod(`${withArgs('--api=api:80')} ${MOVED}`).replace(
      'name: app,',
      'name: app, namespace: {{ .Values.client.namespace | default .Release.Namespace }},',
    ),
    'templates/cm.yaml': configMap(
      `a: db.{{ .Release.Namespace }}.svc ${MOVED}`,
      `b: db.{{ .Release.Namespace }}-standby.svc ${MOVED_NOTE}`,
      `c: db.{{ .Values.watched }}.svc ${MOVED_NOTE}`,
      `d: db.default.svc ${MOVED_ERROR}`,
      `e: pg://db.shop:80 ${MOVED}`,
      'f: https://db.com',
    ),
  });
  assert.equal(findings.flatMap(flagsOf), ['client.namespace=otherns', 'db.namespace=otherns', 'db.namespace=otherns']);
});

test('a port is followed wherever it is written or implied', async () => {
  const ported = (name, ports, spec = '') => service(name, spec).replace('[{port: 80}]', ports);
  const { findings } = await expectMarked({
    'values.yaml': 'port: 80\n',
    'templates/api.yaml': ported('api', '[{name: http, port: {{ .Values.port }} }, {name: logs, port: 514, protocol: UDP}]'),
    'templates/peers.yaml': ported(
      'peers',
      '[{name: rpc, port: 80, targetPort: 8000}]',
      ', clusterIP: None, selector: {app: member}',
    ),
    'templates/member.yaml': podNamed('member', 'containers: [{name: c, image: c, ports: [{containerPort: 8000}]}]'),
    'templates/route.yaml': ingress('peers'),
    'templates/named.yaml': ingress('api', `name: web ${PORT_ERROR}`, 'named'),
    'templates/hook.yaml': `kind: APIService\nmetadata: {name: v1.example.com}\nspec:\n  service: {name: api, namespace: {{ .Release.Namespace }} } ${PORT}\n`,
    'templates/client.yaml': pod(
      'containers:',
      '  - name: c',
      '    image: c',
      '    env:',
      '      - {name: API_HOST, value: api}',
      `      - {name: API_PORT, value: "80"} ${PORT}`,
      '      - {name: BASE, value: "http://api"}',
      '      - {name: FULL, value: "$(BASE):{{ .Values.port }}"}',
    ),
    'templates/cm.yaml': configMap(
      `implied: http://api/v1 ${PORT}`,
      'followed: http://api:{{ .Values.port }}/v1',
      `protocol: http://api:514 ${PORT}`,
      `mapped: http://peers:80 ${PORT}`,
      'direct: http://peers:8000 tcp://peers:7000',
      `srv: dnssrv+_grpc._tcp.peers.{{ .Release.Namespace }}.svc ${PORT}`,
      'app.yaml: |',
      '  store:',
      '    host: api',
      `    port: 81 ${PORT}`,
    ),
  });
  assert.equal(findings.flatMap(flagsOf), ['port=18765', 'port=18765']);
});

test('--exhaustive renders what the formulas would spare, and finds the same', async () => {
  const workspace = chartWorkspace({
    'values.yaml': 'debug: false\n',
    'templates/db.yaml': service(`${OWN_NAME}-db`),
    'templates/cm.yaml': configMap(`a: pg://${R}-app-db:80`, 'debug: "{{ if .Values.debug }}yes{{ end }}"'),
  });
  const [usual, all] = await Promise.all([[], ['--exhaustive']].map((flags) => workspace.report(['chart', ...flags])));
  assert.equal(usual.lines, ['warning dangling-service-name chart/templates/cm.yaml:5']);
  assert.equal(all.lines, usual.lines);
  assert.ok(all.charts[0].renders >= usual.charts[0].renders + 5);
});

test('among manifests every Service is ours, and under --whole-cluster every name in the cluster', async () => {
  const manifests = [
    service('ledger\n  namespace: shop'),
    service('search\n  namespace: data'),
    pod('hostAliases: [{ip: 192.0.2.1, hostnames: [ledgers]}]', withArgs('ledgers:80', 'billing.shop.svc:80')).replace(
      'name: app,',
      'name: app, namespace: shop,',
    ),
    podNamed('other', withArgs('ledgers:80')).replace('name: other,', 'name: other, namespace: shop,'),
    configMap('a: http://search.shop.svc', 'b: http://ledger.default.svc', 'c: http://search').replace(
      'name: app',
      'name: app, namespace: shop',
    ),
  ];
  const workspace = new Workspace({ 'all.yaml': manifests.join('---\n') });
  const found = [
    'warning absent-service all.yaml:26',
    ...[32, 33, 34].map((line) => `warning wrong-service-namespace all.yaml:${line}`),
  ];
  assert.equal((await workspace.report(['all.yaml'])).lines, found);
  assert.equal((await workspace.report(['all.yaml', '--whole-cluster'])).lines, ['warning absent-service all.yaml:20', ...found]);
});

test("a dependency's members that need each other are a note, and the chart's own a warning", async () => {
  const members = (level) => ({
    'charts/cache/templates/service.yaml': service('peers', ', clusterIP: None, selector: {app: db}').replace(
      /\n$/,
      ` <<< ${level} unready-peer-names\n`,
    ),
    'charts/cache/templates/set.yaml':
      'apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec:\n  replicas: 2\n  serviceName: peers\n  template:\n    metadata: {labels: {app: db}}\n' +
      '    spec: {containers: [{name: c, image: c, args: ["--join=db-0.peers:1,db-1.peers:1"], readinessProbe: {exec: {command: [quorum]}}}]}\n',
  });
  const downloaded = metadata('app', 'dependencies: [{name: cache, version: 0.1.0, repository: "https://charts.example"}]\n');
  await expectMarked(withSubchart(members('warning')));
  await expectMarked(withSubchart({ ...members('note'), 'Chart.yaml': downloaded }));
});

test.run();
