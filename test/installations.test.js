import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chartWorkspace, configMap, expectMarked, metadata, pod, service, withArgs } from './support/charts.js';
import { Workspace } from './support/workspace.js';

const DANGLING = '<<< warning dangling-service-name';
const DANGLING_NOTE = '<<< note dangling-service-name';
const ABSENT = '<<< warning absent-service';
const ABSENT_NOTE = '<<< note absent-service';
const OWN_NAME = '{{ .Values.fullnameOverride | default (printf "%s-%s" .Release.Name .Chart.Name) }}';

const withSubchart = (files, name = 'cache') => ({
  'Chart.yaml': metadata('app', `dependencies: [{name: ${name}, version: 0.1.0, condition: ${name}.enabled}]\n`),
  [`charts/${name}/Chart.yaml`]: metadata(name),
  [`charts/${name}/templates/service.yaml`]: service(OWN_NAME),
  'values.yaml': `${name}: {enabled: true}\n`,
  ...files,
});

const ingress = (backend) =>
  `apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: app}\nspec:\n  defaultBackend:\n    service:\n      name: ${backend}\n      port: {number: 80}\n`;

const when = (condition, text) => `{{- if ${condition} }}\n${text}{{- end }}\n`;

test("a host that ignores a subchart's override is shown under that override alone", async () => {
  const { findings, outputs } = await expectMarked(
    withSubchart({
      'templates/cm.yaml': when('.Values.cache.enabled', configMap(`url: redis://{{ .Release.Name }}-cache:6379 ${DANGLING}`)),
    }),
  );
  assert.equal(findings[0].reproduce.slice(6), ['--set', 'cache.fullnameOverride=renamed']);
  assert.match(findings[0].message, /dials myrelease-cache, while the Service that it means is called renamed/);
  assert.match(outputs[0], 'name: renamed');
});

test("the advice for a subchart's name works when it is followed", async () => {
  const naming = {
    'charts/cache/templates/_name.tpl': `{{ define "cache.fullname" }}${OWN_NAME}{{ end }}`,
    'charts/cache/templates/service.yaml': service('{{ include "cache.fullname" . }}'),
  };
  const dialling = (host) => ({
    ...naming,
    'templates/cm.yaml': when('.Values.cache.enabled', configMap(`url: redis://${host}`)),
  });
  const { findings } = await expectMarked(withSubchart(dialling(`{{ .Release.Name }}-cache:80 ${DANGLING}`)));
  const [context] = /\(index \.Subcharts "cache"\)/.exec(findings[0].message);
  await expectMarked(withSubchart(dialling(`{{ include "cache.fullname" ${context} }}:80`)));
});

test('an override of a subchart that its parent names is a note, unless the parent offers it', async () => {
  const dialling = (name, mark) => ({
    'templates/cm.yaml': configMap(`url: redis://{{ .Release.Name }}-${name}:80 ${mark}`),
  });
  const aliased = { 'Chart.yaml': metadata('app', 'dependencies: [{name: cache, version: 0.1.0, alias: hot}]\n') };
  await expectMarked(withSubchart({ ...aliased, ...dialling('hot', DANGLING_NOTE) }));
  await expectMarked(withSubchart({ ...aliased, ...dialling('hot', DANGLING), 'values.yaml': 'hot: {fullnameOverride: ""}\n' }));
  await expectMarked(
    withSubchart({
      ...dialling('cache', DANGLING_NOTE),
      'Chart.yaml': metadata('app'),
      'values.yaml': 'cache: {nameOverride: cache}\n',
    }),
  );
});

test('in a deprecated chart, only what is broken as it stands is a warning', () =>
  expectMarked(
    withSubchart({
      'Chart.yaml': metadata('app', 'deprecated: true\n'),
      'values.yaml': 'api: {enabled: true}\nnamespaceOverride: ""\n',
      'templates/api.yaml': when('.Values.api.enabled', service('api')),
      'templates/db.yaml': service(
        '{{ .Release.Name }}-db\n  namespace: {{ .Values.namespaceOverride | default .Release.Namespace }}',
      ),
      'templates/ingress.yaml': ingress('api <<< note absent-service'),
      'templates/cm.yaml': configMap(
        `cache: redis://{{ .Release.Name }}-cache:80 ${DANGLING_NOTE}`,
        'moved: pg://{{ .Release.Name }}-db.{{ .Release.Namespace }}.svc:80 <<< note wrong-service-namespace',
        `db: pg://app-db:80 ${DANGLING}`,
      ),
    }),
  ));

test('an address that is only shown to people is a note', () =>
  expectMarked({
    'templates/service.yaml': service('{{ .Release.Name }}-ui'),
    'templates/cm.yaml': configMap(`externalUrl: http://app-ui:80 ${DANGLING_NOTE}`, `url: http://app-ui:80 ${DANGLING}`),
  }));

test('a switch that the chart refuses without a second one is quiet', () =>
  expectMarked({
    'values.yaml': 'api: {enabled: true}\ndebug: false\n',
    'templates/check.yaml': '{{ if not (or .Values.api.enabled .Values.debug) }}{{ fail "turn the api on" }}{{ end }}',
    'templates/api.yaml': when('.Values.api.enabled', service('api')),
    'templates/ingress.yaml': ingress('api'),
  }));

test('of two Services that are as near, the one with the port is meant', async () => {
  const { findings } = await expectMarked({
    'templates/a.yaml': service('{{ .Release.Name }}-mail-smtp').replace('80', '25'),
    'templates/b.yaml': service('{{ .Release.Name }}-mail-web'),
    'templates/ingress.yaml': ingress(`{{ .Release.Name }}-mail ${ABSENT}`),
  });
  assert.match(findings[0].message, 'the nearest is myrelease-mail-web.');
});

test("the advice names the helper that builds a subchart's name, and a templated value that holds it is quiet", async () => {
  const calling = (mark = '') => when('.Values.cache.enabled', configMap(`host: {{ include "app.host" . }}:80 ${mark}`));
  const { findings } = await expectMarked(
    withSubchart({
      'templates/_helpers.tpl':
        '{{ define "app.host" }}{{ include "app.cache" . }}{{ end }}\n' +
        `{{ define "app.cache" }}{{ if true }}{{ printf "%s-%s" .Release.Name "cache" }}{{ end }}{{ end }}`,
      'templates/cm.yaml': calling(DANGLING),
    }),
  );
  assert.match(findings[0].message, 'In app.cache, take the name from the subchart');
  await expectMarked(
    withSubchart({
      'values.yaml': 'cache: {enabled: true}\ncacheName: "{{ .Release.Name }}-cache"\n',
      'templates/_helpers.tpl': '{{ define "app.host" }}{{ tpl .Values.cacheName . }}{{ end }}',
      'templates/cm.yaml': calling(),
    }),
  );
});

test('a path to a part that is off is a note where the Ingress also serves others', () =>
  expectMarked({
    'values.yaml': 'api: {enabled: true}\n',
    'templates/api.yaml': when('.Values.api.enabled', service('api')),
    'templates/web.yaml': service('web'),
    'templates/ingress.yaml': `${ingress('api <<< note absent-service')}  rules: [{http: {paths: [{backend: {service: {name: web}}}]}}]\n`,
  }));

test("a pod's name is meant for a headless Service", async () => {
  const { findings } = await expectMarked({
    'templates/a.yaml': service('{{ .Release.Name }}-db'),
    'templates/b.yaml': service('{{ .Release.Name }}-db-voter-headless', ', clusterIP: None'),
    'templates/cm.yaml': configMap(`url: pg://db-0.{{ .Release.Name }}-db-headless:80 ${ABSENT}`),
  });
  assert.match(findings[0].message, 'the nearest is myrelease-db-voter-headless.');
});

test('a name that the chart pins, or that the formulas show to follow, costs no render', async () => {
  const pinned = await expectMarked(
    withSubchart({
      'values.yaml': 'cache: {enabled: true, fullnameOverride: shared-cache}\n',
      'templates/cm.yaml': when('.Values.cache.enabled', configMap('url: redis://shared-cache:6379')),
    }),
  );
  const followed = await expectMarked({
    'templates/service.yaml': service(`${OWN_NAME}-db`),
    'templates/cm.yaml': configMap(`url: pg://${OWN_NAME}-db.{{ .Release.Namespace }}.svc`),
  });
  assert.equal([pinned.charts[0].renders, followed.charts[0].renders], [1, 1]);
});

test('a value that names the Service on a line of its own leaves an Ingress behind', () =>
  expectMarked({
    'values.yaml': 'serviceName: ""\nexpose: false\n',
    'templates/service.yaml':
      'apiVersion: v1\nkind: Service\nmetadata:\n{{- if .Values.serviceName }}\n  name: {{ .Values.serviceName }}\n{{- else }}\n  name: {{ .Release.Name }}\n{{- end }}\nspec: {ports: [{port: 80}]}\n',
    'templates/ingress.yaml': when('.Values.expose', ingress(`{{ .Release.Name }} ${DANGLING}`)),
  }));

test('an override that moves the serviceName alone is found, also where one text writes the Service too', () =>
  expectMarked({
    'values.yaml': 'fullnameOverride: ""\n',
    'templates/all.yaml': `${service('db-peers', ', clusterIP: None')}---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec:\n  serviceName: {{ .Values.fullnameOverride | default "db" }}-peers ${DANGLING}\n`,
  }));

test('a name that lacks both its first labels is malformed outside a URL too, and a suffix is not', () =>
  expectMarked({
    'templates/cm.yaml': configMap(
      'a: wget {{ .Values.name }}.{{ .Values.space }}.svc/key <<< error malformed-dns-name',
      'b: .svc.k8s.example',
    ),
  }));

test('a host that is cut shorter than its Service breaks under a long release name', async () => {
  const { findings } = await expectMarked({
    'templates/service.yaml': service('{{ .Release.Name }}-store'),
    'templates/cm.yaml': configMap(`url: http://{{ printf "%s-store" .Release.Name | trunc 24 }} ${DANGLING}`),
  });
  assert.is(findings[0].reproduce[2].length, 30);
});

test("the installer's own renaming is told from a name that was never right", async () => {
  const { findings } = await expectMarked(
    withSubchart({ 'templates/pod.yaml': pod(`${withArgs('sh', '-c', 'nc -z {{ .Release.Name }}-cache 6379')} ${DANGLING}`) }),
    ['--set', 'cache.fullnameOverride=memo'],
  );
  assert.match(findings[0].message, /agree only with cache.fullnameOverride unset/);
});

test('a switch that removes a Service is a warning where the name is sure to be used, and a note where it may lie idle', async () => {
  const { findings } = await expectMarked({
    'values.yaml': 'queue: {enabled: true}\nindex: {enabled: true}\n',
    'templates/queue.yaml': when('.Values.queue.enabled', service('{{ .Release.Name }}-queue')),
    'templates/index.yaml': when('.Values.index.enabled', service('{{ .Release.Name }}-index')),
    'templates/pod.yaml': pod(`${withArgs('--queue={{ .Release.Name }}-queue:80')} ${ABSENT}`),
    'templates/cm.yaml': configMap('index: http://{{ .Release.Name }}-index <<< note absent-service'),
  });
  assert.equal(
    findings.map(({ reproduce }) => reproduce.at(-1)),
    ['index.enabled=false', 'queue.enabled=false'],
  );
});

test('a switch for the Service alone, an address that replaces it, and two unrelated switches are quiet', () =>
  expectMarked({
    'values.yaml': 'service: {enabled: true}\ndb: {enabled: true, externalHost: ""}\nworker: {enabled: true}\ndebug: false\n',
    'templates/web.yaml': when('.Values.service.enabled', service('{{ .Release.Name }}-web')),
    'templates/db.yaml': when('.Values.db.enabled', service('{{ .Release.Name }}-db')),
    'templates/worker.yaml': when('.Values.worker.enabled', service('{{ .Release.Name }}-worker')),
    'templates/ingress.yaml': ingress('{{ .Release.Name }}-web'),
    'templates/pod.yaml': pod(withArgs('--db={{ .Values.db.externalHost | default (print .Release.Name `-db`) }}:80')),
    'templates/debug.yaml': when(
      '.Values.debug',
      pod(withArgs('--watch={{ .Release.Name }}-worker:80')).replace('name: app,', 'name: debug,'),
    ),
  }));

test('a switch for an external address, an arm for another release name, and HOSTNAME are quiet', () =>
  expectMarked({
    'values.yaml': 'db: {enabled: true, name: db}\nexternalDb: {enabled: false}\n',
    'templates/db.yaml': when('.Values.db.enabled', service('{{ .Release.Name }}-db')),
    'templates/pod.yaml': when('not .Values.externalDb.enabled', pod(withArgs('--db={{ .Release.Name }}-db:80'))),
    'templates/cm.yaml': configMap(
      'HOSTNAME: {{ .Release.Name }}',
      '{{- if contains .Values.db.name .Release.Name }}',
      'address: {{ .Release.Name }}',
      '{{- end }}',
    ),
  }));

test('a serviceName that nearly matches is found where the pods can be several, and is a note with no headless Service', () => {
  const set = (name, replicas, mark = '') =>
    `${service(`{{ .Release.Name }}-${name}`, `, clusterIP: None, selector: {app: ${name}}`)}---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: ${name}}\nspec:\n  replicas: ${replicas}\n  serviceName: ${name} ${mark}\n  template: {metadata: {labels: {app: ${name}}}, spec: {containers: [{name: c, image: c}]}}\n`;
  return expectMarked({
    'values.yaml': 'count: 1\n',
    'templates/many.yaml': set('ring', '{{ .Values.count }}', ABSENT),
    'templates/one.yaml': set('leader', 1),
    'templates/plain.yaml': set('plain', 3, '<<< note absent-service').replace(', clusterIP: None', ''),
  });
});

test('a serviceName is a note if only a new StatefulSet can mend it, or if its only headless Service is shared', () => {
  const set = (name, serviceName) =>
    `apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: {{ .Release.Name }}-${name}\nspec:\n  replicas: 3\n  serviceName: ${serviceName}\n  template: {metadata: {labels: {app: ${name}, ring: a}}, spec: {containers: [{name: c, image: c}]}}\n`;
  const selecting = (name, spec = '') => `${service(`{{ .Release.Name }}-${name}`, `${spec}, selector: {app: ${name}}`)}---\n`;
  return expectMarked({
    'templates/ring.yaml': service('gossip', ', clusterIP: None, selector: {ring: a}'),
    'templates/bare.yaml': selecting('bare', ', clusterIP: None') + set('bare', `bare ${ABSENT_NOTE}`),
    'templates/typo.yaml': selecting('typo', ', clusterIP: None') + set('typo', `{{ .Release.Name }}-typo-headless ${ABSENT}`),
    'templates/open.yaml': selecting('open') + set('open', `{{ .Release.Name }}-open-headless ${ABSENT_NOTE}`),
  });
});

test('the Ingress of a part that is off by default is quiet, and an argument of a part that can go too is a note', () =>
  expectMarked({
    'values.yaml': 'ui: {enabled: false, ingress: {enabled: false}}\napi: {enabled: true}\nproxy: {enabled: true}\n',
    'templates/ui.yaml': when('.Values.ui.enabled', service('{{ .Release.Name }}-ui')),
    'templates/ingress.yaml': when('.Values.ui.ingress.enabled', ingress('{{ .Release.Name }}-ui')),
    'templates/api.yaml': when('.Values.api.enabled', service('{{ .Release.Name }}-api')),
    'templates/proxy.yaml': when(
      '.Values.proxy.enabled',
      pod(`${withArgs('--to={{ .Release.Name }}-api:80')} <<< note absent-service`),
    ),
  }));

test('an init container of a part that can go too is warned of only if it waits', async () => {
  const starting = (container, mark) => ({
    'values.yaml': 'api: {enabled: true}\nproxy: {enabled: true}\n',
    'templates/api.yaml': when('.Values.api.enabled', service('{{ .Release.Name }}-api')),
    'templates/proxy.yaml': when(
      '.Values.proxy.enabled',
      pod(`initContainers: [{${container}, args: ["--to={{ .Release.Name }}-api:80"]}] ${mark}`),
    ),
  });
  await expectMarked(starting('name: configure, image: app', ABSENT_NOTE));
  await expectMarked(starting('name: wait-for-api, image: app', ABSENT));
  await expectMarked(starting('name: init, image: app, command: [pg_isready]', ABSENT));
});

test('a name that the installer aims with a word of their own is a note', async () => {
  const aimed = (word, mark) =>
    withSubchart({
      'values.yaml': `cache: {enabled: true}\ntarget: "${word}"\n`,
      'templates/cm.yaml': when(
        'and .Values.cache.enabled (eq .Values.target "cache")',
        configMap(`url: redis://{{ .Release.Name }}-{{ .Values.target }}:80 ${mark}`),
      ),
    });
  await expectMarked(aimed('', DANGLING_NOTE));
  await expectMarked(aimed('cache', DANGLING));
});

test("a part's Ingress must go with the part where another does, or where it has no switch of its own", async () => {
  const parts = (mark, other = {}) => ({
    'values.yaml': 'ui: {enabled: true, ingress: {enabled: false}}\napi: {enabled: true, ingress: {enabled: false}}\n',
    'templates/ui.yaml': when('.Values.ui.enabled', service('{{ .Release.Name }}-ui')),
    'templates/api.yaml': when('.Values.api.enabled', service('{{ .Release.Name }}-api')),
    'templates/ingress.yaml': when('.Values.ui.ingress.enabled', ingress(`{{ .Release.Name }}-ui ${mark}`)),
    ...other,
  });
  const toApi = (mark = '') => ingress(`{{ .Release.Name }}-api ${mark}`).replace('name: app', 'name: api');
  await expectMarked(
    parts(ABSENT, { 'templates/other.yaml': when('and .Values.api.enabled .Values.api.ingress.enabled', toApi()) }),
  );
  await expectMarked(parts(ABSENT_NOTE, { 'templates/other.yaml': toApi(ABSENT) }));
  await expectMarked(parts(ABSENT), ['--set', 'ui.enabled=false,ui.ingress.enabled=true']);
});

test('an upstream that is off by default is a note only if nginx starts without it', () =>
  expectMarked({
    'values.yaml': 'a: {enabled: false}\nb: {enabled: false}\nc: {enabled: true}\n',
    ...Object.fromEntries(
      ['a', 'b', 'c'].map((part) => [
        `templates/${part}.yaml`,
        when(`.Values.${part}.enabled`, service(`{{ .Release.Name }}-${part}`)),
      ]),
    ),
    'templates/cm.yaml': configMap(
      'site.conf: |',
      `  location /a { proxy_pass http://{{ .Release.Name }}-a:80$request_uri; } ${ABSENT_NOTE}`,
      `  location /b { proxy_pass http://{{ .Release.Name }}-b:80; add_header Path $uri; } ${ABSENT}`,
      `  location /c { proxy_pass http://{{ .Release.Name }}-c:80$request_uri; } ${ABSENT}`,
    ),
  }));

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

test('a near miss is found, but not the name of another program or of what an operator makes', () =>
  expectMarked({
    'templates/service.yaml': service('{{ .Release.Name }}-app-http'),
    'templates/cluster.yaml': 'apiVersion: db.example.com/v1\nkind: Cluster\nmetadata: {name: "{{ .Release.Name }}-app-htt"}\n',
    'templates/ingress.yaml': ingress(`{{ .Release.Name }}-app ${ABSENT}`),
    'templates/pod.yaml': pod(
      withArgs('--cache={{ .Release.Name }}-app-http-redis:6379', '--db={{ .Release.Name }}-app-htt:5432'),
    ),
  }));

test('any value that moves a Service is followed, and a derived namespace is only a note', async () => {
  const { findings } = await expectMarked({
    'values.yaml': 'db: {namespace: ""}\n',
    'templates/service.yaml': service('db\n  namespace: {{ .Values.db.namespace | default .Release.Namespace }}'),
    'templates/cm.yaml': configMap(
      'a: db.{{ .Release.Namespace }}.svc <<< warning wrong-service-namespace',
      'b: db.{{ .Release.Namespace }}-standby.svc <<< note wrong-service-namespace',
    ),
  });
  assert.is(findings[0].reproduce.at(-1), 'db.namespace=otherns');
});

test('among plain manifests, a typo and a wrong namespace are found, and an unknown name is not', async () => {
  const manifests = [
    service('ledger\n  namespace: shop'),
    service('search\n  namespace: data'),
    pod(withArgs('ledgr1.elsewhere.svc:80', 'billing.shop.svc:80')),
    configMap('a: http://ledgers.shop.svc', 'b: http://search.shop.svc'),
  ];
  const { lines } = await new Workspace({ 'all.yaml': manifests.join('---\n') }).report(['all.yaml']);
  assert.equal(lines, ['warning absent-service all.yaml:25', 'warning wrong-service-namespace all.yaml:26']);
});

test('--print-names shows who dials what, and marks what is broken', async () => {
  const workspace = chartWorkspace({
    'templates/service.yaml': service('{{ .Release.Name }}-db'),
    'templates/cm.yaml': configMap(
      'a: pg://{{ .Release.Name }}-db',
      'b: pg://app-db',
      'c: http://vault.tools.svc',
      'd: https://example.com',
    ),
  });
  const table = await workspace.lint(['chart', '--print-names']);
  assert.equal(
    table.stdout
      .trim()
      .split('\n')
      .map((line) => line.trim().split(/ {2,}/)),
    [
      ['chart'],
      ['FROM', 'DIALS', 'ANSWERED BY', 'WITH'],
      ['!', 'ConfigMap/app', 'app-db', 'nothing: meant for Service/myrelease-db'],
      ['ConfigMap/app', 'myrelease-db', 'Service/myrelease-db'],
      ['ConfigMap/app', 'vault.tools.svc', 'something else'],
    ],
  );
  const graph = await workspace.lint(['chart', '--print-names', 'mermaid']);
  assert.match(graph.stdout, /^flowchart LR\n/);
  assert.match(graph.stdout, '--x|"app-db"|');
  assert.match(graph.stdout, 'linkStyle 0 stroke:red');
});

test.run();
