import { chmodSync, existsSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTextFile } from '../src/base/text-file.ts';
import { writeFiles } from '../src/repair/write.ts';
import { chart, chartWorkspace, configMap, DOMAIN, FAULTY, HARD, metadata, pod, SOFT, withArgs } from './support/charts.js';
import { expectFixed, reasons } from './support/fixing.js';
import { HELM, serving, Workspace } from './support/workspace.js';

const value = (root = '') => `«cluster.local»«{{ ${root}.Values.clusterDomain }}»`;
const newValue = (read = '.Values.clusterDomain') => `«cluster.local»«{{ ${read} | default "cluster.local" }}»`;
const NEW_VALUE = 'DNS domain of the Kubernetes cluster';

test('a literal is replaced in the manner of its place', () =>
  expectFixed({
    'values.yaml': `${DOMAIN}peers: [a]\ntls: {enabled: false}\nurl: http://a.b.svc.${value()}\nconfig: |\n  {{ printf "%s.b.svc.«cluster.local" "a"»«%s" "a" .Values.clusterDomain» }}\n`,
    'files/a.conf': `a.b.svc.${value()}\n`,
    'templates/_helpers.tpl': `{{- define "host" }}{{ .name }}.a.svc.${value('.context')}{{ end }}\n{{- define "bare" }}a.b.svc.«cluster.local»«{{ .clusterDomain }}»{{ end }}\n`,
    'templates/NOTES.txt': `{{ if .Values.notes }}a.b.svc.${value()}{{ end }}\n`,
    'templates/cm.yaml': configMap(
      `a: a.b.svc.${value()}`,
      `{{ range .Values.peers }}b: {{ . }}.b.svc.${value('$')}{{ end }}`,
      `{{ with .Values.tls }}{{ if .enabled }}c: a.b.svc.${value('$')}{{ end }}{{ end }}`,
      'd: {{ printf "%s.b.svc.«cluster.local:%d,x.b.svc.cluster.local" "a" 80»«%s:%d,x.b.svc.%s" "a" .Values.clusterDomain 80 .Values.clusterDomain» }}',
      'e: {{ list «"a.b.svc.cluster.local"»«(printf "a.b.svc.%s" .Values.clusterDomain)» | first }}',
      'f: {{ «"100% a.b.svc.cluster.local"»«print "100% a.b.svc." .Values.clusterDomain ""» | quote }}',
      '{{ $domain := «"cluster.local"»«.Values.clusterDomain» }}g: a.b.svc.{{ $domain }}',
      'h: {{ include "host" (dict "name" "a" "context" $) }} {{ include "bare" .Values }}',
      'i: {{ tpl .Values.url . }} {{ tpl .Values.config . | trim }} {{ tpl (.Files.Get "files/a.conf") . | trim }}',
      'j: s/\\.svc\\.«cluster\\.local»«{{ .Values.clusterDomain | replace "." "\\\\." }}»//',
      'k: A.B.SVC.«CLUSTER.LOCAL»«{{ .Values.clusterDomain | upper }}»',
    ),
  }));

test('a default is repaired when all the values go through tpl', () =>
  expectFixed({
    'values.yaml': `${DOMAIN}url: db.{{ .Release.Namespace }}.svc.${value()}\n`,
    'templates/cm.yaml': configMap('all: {{ tpl (toYaml .Values) . | quote }}'),
  }));

test("the chart's own value is used in its own form, and its own idiom", async () => {
  await expectFixed({
    'values.yaml': 'base: svc.cluster.local.\n',
    'templates/cm.yaml': configMap(
      'a: a.b.{{ .Values.base }}',
      'b: a.b.«svc.cluster.local.»«{{ .Values.base }}»',
      'c: «cluster.local»«{{ .Values.base | trimPrefix "svc." | trimSuffix "." }}»',
    ),
  });
  await expectFixed({
    'values.yaml': 'global: {domain: ""}\n',
    'templates/_helpers.tpl': '{{- define "domain" }}{{ .Values.global.domain | default "cluster.local" }}{{ end }}\n',
    'templates/cm.yaml': configMap(
      'a: a.b.svc.{{ include "domain" . }}',
      '{{ range until 1 }}b: a.b.svc.«cluster.local»«{{ include "domain" $ }}»{{ end }}',
    ),
  });
});

test('a new value is declared in the style of its neighbours, and in the schema', async () => {
  const templates = { 'templates/cm.yaml': configMap(`a: a.b.svc.${newValue()}`) };
  await expectFixed({
    ...templates,
    'values.yaml': `# -- Name\r\nfullnameOverride: ""\r\n«»«\r\n# -- ${NEW_VALUE}\r\nclusterDomain: cluster.local\r\n»\r\nreplicas:   1 # kept`,
  });
  await expectFixed({
    ...templates,
    'values.yaml': `\ufeff## @param replicas How many\n##\nreplicas: 1«»«\n\n## @param clusterDomain ${NEW_VALUE}\n##\nclusterDomain: cluster.local\n»`,
    'values.schema.json': `{\n\t"additionalProperties": false,\n\t"properties": {\n\t\t"replicas": {}«»«,\n\t\t"clusterDomain": {\n\t\t\t"type": "string",\n\t\t\t"description": "${NEW_VALUE}"\n\t\t}»\n\t}\n}\n`,
  });
});

test('the policy is added under the same condition, but never to a pod that bootstraps the cluster', async () => {
  const sink = withArgs('a.b.svc');
  const { findings } = await expectFixed(
    {
      'values.yaml': 'host: false\n',
      'templates/always.yaml': pod('hostNetwork: true«»«\n  dnsPolicy: ClusterFirstWithHostNet»', sink),
      'templates/switched.yaml': pod(
        'hostNetwork: {{ .Values.host }}«»«\n  {{- if .Values.host }}\n  dnsPolicy: ClusterFirstWithHostNet\n  {{- end }}»',
        sink,
      ),
      'templates/controller.yaml': pod(
        'hostNetwork: true',
        'tolerations: [{key: node.cloudprovider.kubernetes.io/uninitialized}]',
        withArgs('--cloud-provider=a', 'a.b.svc'),
      ),
    },
    1,
  );
  assert.equal(
    findings.map(({ file, fixable }) => [file, fixable]),
    [['chart/templates/controller.yaml', false]],
  );
});

test('random output does not stop a fix', () =>
  expectFixed({
    'values.yaml': DOMAIN,
    'templates/secret.yaml':
      'kind: Secret\nmetadata: {name: a, annotations: {at: {{ now | quote }}}}\ndata:\n' +
      '  url: {{ printf "pg://a:%s@a.b.svc.«cluster.local" (randAlphaNum 9)»«%s" (randAlphaNum 9) .Values.clusterDomain» | b64enc }}\n' +
      '  tls.crt: {{ (genSelfSignedCert "a" nil (list «"a.b.svc.cluster.local"»«(printf "a.b.svc.%s" .Values.clusterDomain)») 1).Cert | b64enc }}\n',
  }));

test('an edit that cannot be proved is dropped alone, and its finding says why', async () => {
  const { findings } = await expectFixed(
    {
      'values.yaml': `${DOMAIN}url: a.b.svc.cluster.local\nplain: a.b.svc.cluster.local\n`,
      'templates/cm.yaml': configMap(
        `a: a.b.svc.${value()}`,
        'b: {{ tpl .Values.url . }} {{ .Values.url }} {{ .Values.plain }}',
        `c: {{ if lookup "v1" "Secret" "a" "b" }}${HARD}{{ end }}`,
        `d: ${HARD} # lint-dns-ignore hardcoded-cluster-domain: another cluster`,
      ),
    },
    0,
  );
  assert.equal(
    findings.map(({ notFixed, fixable }) => [/no render reached|change the output|through tpl/.exec(notFixed)?.[0], fixable]),
    [
      ['no render reached', false],
      ['change the output', false],
      ['through tpl', false],
    ],
  );
});

const OWN = `db.{{ .Release.Namespace }}.svc.${value()}`;

test('under a set that chooses another domain, the output may change as if that domain were typed in', () =>
  expectFixed({
    'values.yaml': DOMAIN,
    'ci/other-values.yaml': 'clusterDomain: corp.example\n',
    'templates/cm.yaml': configMap(
      `a: ${OWN}`,
      'b: db\\.svc\\.«cluster\\.local»«{{ .Values.clusterDomain | replace "." "\\\\." }}»',
    ),
    'templates/sum.yaml': configMap('sum: {{ include (print $.Template.BasePath "/cm.yaml") . | sha256sum }}'),
  }));

test('a set that empties the value would lose its domain, so the literal stays', async () => {
  const report = await expectFixed({ ...FAULTY, 'ci/empty-values.yaml': 'clusterDomain: ""\n' }, 1);
  assert.match(reasons(report)[0], 'ci/empty-values.yaml');
});

test('text that some branch prints without tpl gets no action', async () => {
  const report = await expectFixed(
    {
      'values.yaml': `${DOMAIN}raw: false\na: a.b.svc.cluster.local\nb: b.b.svc.cluster.local\nc: c.b.svc.${value()}\n`,
      'files/d.conf': 'd.b.svc.cluster.local',
      'templates/_helpers.tpl':
        '{{- define "render" }}{{ if contains "{{" .value }}{{ tpl .value .context }}{{ else }}{{ .value }}{{ end }}{{ end }}\n',
      'templates/cm.yaml': configMap(
        'a: {{ tpl .Values.a . }}{{ if .Values.raw }} {{ .Values.a }}{{ end }}',
        'b: {{ tpl .Values.b . }}{{ if lookup "v1" "Secret" "a" "b" }} {{ .Values.b }}{{ end }}',
        'c: {{ include "render" (dict "value" .Values.c "context" $) }}',
        'd: {{ tpl (.Files.Get "files/d.conf") . }}{{ if lookup "v1" "Secret" "a" "b" }} {{ .Files.Get "files/d.conf" }}{{ end }}',
      ),
    },
    1,
  );
  assert.equal(
    reasons(report).map((reason) => /no render takes|under raw=true/.exec(reason)?.[0]),
    ['no render takes', 'under raw=true', 'no render takes'],
  );
});

test("a value that may mean something else than this cluster's domain is not used", async () => {
  const added = `«»«\n# ${NEW_VALUE}\n${DOMAIN}»`;
  for (const [values, read] of [
    ['remoteCluster: {domain: cluster.local}', 'db.{{ .Release.Namespace }}.svc.{{ .Values.remoteCluster.domain }}'],
    ['east: {clusterDomain: cluster.local}', 'db.shop.svc.{{ .Values.east.clusterDomain }}'],
    ['clusterName: cluster.local', '{{ .Values.clusterName }}'],
  ])
    await expectFixed({
      'values.yaml': `${values}\n${added}`,
      'templates/cm.yaml': configMap(`a: db.{{ .Release.Namespace }}.svc.${newValue()}`, `b: ${read}`),
    });
});

test("an idiom that also reads a peer's domain is not copied", () =>
  expectFixed({
    'values.yaml': `${DOMAIN}peer: {clusterDomain: ""}\n`,
    'templates/_helpers.tpl': '{{- define "peer" }}{{ .Values.peer.clusterDomain | default .Values.clusterDomain }}{{ end }}\n',
    'templates/cm.yaml': configMap(`a: ${OWN}`, 'b: b.shop.svc.{{ include "peer" . }}', 'c: c.shop.svc.{{ include "peer" . }}'),
  }));

test('an idiom is proved with each value that it reads changed', async () => {
  const report = await expectFixed(
    {
      'values.yaml': 'clusterDomain: ""\n',
      'templates/_helpers.tpl':
        '{{- define "end" }}{{ with .Values.clusterDomain }}{{ . }}:8443{{ else }}cluster.local{{ end }}{{ end }}\n',
      'templates/cm.yaml': configMap(`a: ${HARD}`, 'b: b.shop.svc.{{ include "end" . }}'),
    },
    1,
  );
  assert.match(reasons(report)[0], 'change the output under clusterDomain=');
});

test("a subchart's global is declared in the parent, in the map that is there", async () => {
  const subchart = {
    'charts/db/Chart.yaml': metadata('db'),
    'charts/db/values.yaml': 'global: {clusterDomain: cluster.local}\n',
    'charts/db/templates/cm.yaml': configMap('a: a.b.svc.{{ .Values.global.clusterDomain }}'),
    'templates/cm.yaml': configMap(`a: a.b.svc.${newValue('.Values.global.clusterDomain')}`),
  };
  await expectFixed({ ...subchart, 'values.yaml': `global: # shared\n«»«    # ${NEW_VALUE}\n    ${DOMAIN}»    region: east\n` });
  await expectFixed({
    ...subchart,
    'values.yaml': 'global: {«»«clusterDomain: cluster.local»}\n',
    'values.schema.json': `{"properties": {"global": {"additionalProperties": false, "properties": {«»«"clusterDomain": {"type":"string","description":"${NEW_VALUE}"}»}}}}`,
  });
});

test('a policy is not added where hostNetwork prints as false, or where a value can set one', async () => {
  const sink = withArgs('a.b.svc');
  const guarded = '«»«\n  {{- if eq (.Values.text | toString) "true" }}\n  dnsPolicy: ClusterFirstWithHostNet\n  {{- end }}»';
  const { findings } = await expectFixed(
    {
      'values.yaml': 'text: "false"\nmore: {}\n',
      'ci/host-values.yaml': 'text: "true"\n',
      'templates/text.yaml': pod(`hostNetwork: {{ .Values.text }}${guarded}`, sink),
      'templates/more.yaml': pod('hostNetwork: true', sink, '{{- with .Values.more }}{{ toYaml . | nindent 2 }}{{ end }}'),
      'templates/upgrade.yaml': pod(
        'hostNetwork: true',
        sink,
        '{{- if .Release.IsUpgrade }}',
        'dnsPolicy: Default',
        '{{- end }}',
      ),
    },
    1,
  );
  assert.equal(
    [...new Set(findings.filter(({ notFixed }) => notFixed).map(({ file }) => file))],
    ['chart/templates/more.yaml', 'chart/templates/upgrade.yaml'],
  );
});

test("a new value gets its row in the README's table, and the report says what is left", async () => {
  const files = { 'values.yaml': 'affinity: {}\nnameOverride: ""\nreplicas: 1\n', 'templates/cm.yaml': configMap(`a: ${HARD}`) };
  const tables = {
    sorted: `| Key | Type | Default | Description |
|-----|------|---------|-------------|
| affinity | object | \`{}\` |  |
«| clusterDomain | string | \`"cluster.local"\` | ${NEW_VALUE} |
»| nameOverride | string | \`""\` |  |`,
    aligned: `| Name            | Description                            | Value           |
| --------------- | -------------------------------------- | --------------- |
| \`replicas\`      | How many                               | \`1\`             |
| \`nameOverride\`  | The name                               | \`""\`            |
«| \`clusterDomain\` | ${NEW_VALUE}   | \`cluster.local\` |
»| \`affinity\`      | Where                                  | \`{}\`            |`,
    bare: `Parameter | Description | Default\r\n--- | --- | ---\r\nreplicas | How many | 1\r\naffinity | Where | none«\r\nclusterDomain | ${NEW_VALUE} | cluster.local»\r`,
  };
  const readme = (table) => `# App\n\n| Name | Version |\n|---|---|\n| replicas | 1 |\n\n${table}\n\nThe end.\n`;
  const workspace = new Workspace();
  for (const [name, table] of Object.entries(tables))
    workspace.write(
      chart({ ...files, '.helmignore': name === 'bare' ? '*.md' : '', 'README.md': readme(table.replace(/«[^»]*»/, '')) }, name),
    );
  const { stdout } = await workspace.lint(['.', '--fix']);
  assert.match(stdout, /clusterDomain\s+is\s+new/);
  assert.match(stdout, /chart's\s+version/);
  for (const [name, table] of Object.entries(tables))
    assert.fixture(workspace.read(`${name}/README.md`), readme(table.replace(/[«»]/g, '')));
});

test('a read-only file is left alone, and what a killed run left is cleared', async () => {
  const left = 'chart/templates/db/.lint-dns-99999999-0.tmp';
  const workspace = new Workspace({
    ...chart({ ...FAULTY, 'templates/db/cm.yaml': configMap(`a: ${HARD}`) }),
    [left]: '{{ half',
  });
  chmodSync(workspace.path('chart/templates/cm.yaml'), 0o444);
  assert.equal(reasons(await workspace.report(['chart', '--fix'])), ['chart/templates/cm.yaml is read-only']);
  assert.equal(
    ['cm.yaml', 'db/cm.yaml'].map((name) => workspace.read(`chart/templates/${name}`)),
    [FAULTY['templates/cm.yaml'], configMap(`a: ${SOFT}`)],
  );
  assert.not(existsSync(workspace.path(left)));
});

test('a plain repair costs two checks and two renders, and a Helm that is killed changes nothing', async () => {
  const workspace = new Workspace({
    ...chart(FAULTY),
    ...chart({ ...FAULTY, 'templates/sum.yaml': configMap('a: {{ include "app/templates/cm.yaml" . | sha1sum }}') }, 'summed'),
    helm: `#!/bin/sh\n[ "$1" = template ] && echo >> renders && [ $(wc -l < renders) -gt 6 ] && kill -KILL $$\nexec "${HELM}" "$@"\n`,
  });
  chmodSync(workspace.path('helm'), 0o755);
  const options = { env: { HELM_BIN: workspace.path('helm') } };
  assert.match((await workspace.lint(['chart', '--diff'], options)).stdout, `+  a: ${SOFT}`);
  assert.is(workspace.read('renders').length, 4);
  assert.is((await workspace.lint(['summed', '--fix'], options)).status, 2);
  assert.is(workspace.read('summed/templates/cm.yaml'), FAULTY['templates/cm.yaml']);
});

test('--diff of a packaged or remote chart gives the patch for its source', async () => {
  const workspace = new Workspace(chart({ 'templates/cm.yaml': configMap(`a: ${HARD}`) }, 'charts/app'));
  await workspace.helm('package', 'charts/app', '--destination', 'served');
  const refused = await workspace.report(['served/app-0.1.0.tgz', '--fix']);
  assert.match(reasons(refused)[0], '--diff');
  const packaged = await workspace.lint(['served/app-0.1.0.tgz', '--diff']);
  const remote = await serving(workspace.path('served'), async (url) => {
    await workspace.helm('repo', 'index', 'served', '--url', url);
    return workspace.lint(['app', '--repo', url, '--diff']);
  });
  assert.equal([packaged.status, remote.stdout], [0, packaged.stdout]);
  assert.is((await workspace.run('git', ['apply', '--directory=charts'], { input: remote.stdout })).status, 0);
  assert.equal((await workspace.report(['charts/app'])).lines, []);
});

test('modes are kept, and a file outside the chart is left alone', async () => {
  const workspace = new Workspace({ ...chart(FAULTY), 'shared.yaml': configMap(`a: ${HARD}`) });
  symlinkSync('../../shared.yaml', workspace.path('chart/templates/linked.yaml'));
  chmodSync(workspace.path('chart/templates/cm.yaml'), 0o751);
  assert.equal(
    (await workspace.report()).findings.map(({ fixable }) => fixable),
    [true, false],
  );
  const { findings } = await workspace.report(['chart', '--fix']);
  assert.match(findings[0].notFixed, 'outside the chart');
  assert.equal(
    [workspace.read('shared.yaml'), workspace.read('chart/templates/cm.yaml')],
    [configMap(`a: ${HARD}`), configMap(`a: ${SOFT}`, `b: ${SOFT}`)],
  );
  assert.is(statSync(workspace.path('chart/templates/cm.yaml')).mode & 0o777, 0o751);
});

test('a file that changed meanwhile, or one that cannot be written, leaves all as they were', () => {
  const workspace = new Workspace({ a: 'old', b: 'old' });
  const [a, b] = ['a', 'b'].map((name) => readTextFile(workspace.path(name), 'file'));
  workspace.write({ b: 'edited' });
  utimesSync(workspace.path('a'), 0, 0);
  assert.throws(
    () =>
      writeFiles(
        new Map([
          [a, 'new'],
          [b, 'new'],
        ]),
      ),
    /changed while/,
  );
  assert.throws(
    () =>
      writeFiles(
        new Map([
          [a, 'new'],
          [{ ...b, data: Buffer.alloc(0), disk: workspace.path('absent/c') }, 'new'],
        ]),
      ),
    /Cannot write .*b: (?!it changed).*as it was/,
  );
  assert.is.not(statSync(workspace.path('a')).mtimeMs, 0, 'it was replaced, and then put back');
  assert.equal(workspace.snapshot(), { a: 'old', b: 'edited' });
});

test('--diff writes nothing, and git applies its patch to the same result as --fix', async () => {
  const files = chart(
    { 'templates/a b.yaml': `\ufeff${configMap(`a: ${HARD}`).replaceAll('\n', '\r\n').trimEnd()}` },
    'my chart',
  );
  const [patched, fixed] = [new Workspace(files), new Workspace(files)];
  const before = patched.snapshot();
  const { status, stdout } = await patched.lint(['my chart', '--diff']);
  assert.equal([status, patched.snapshot()], [0, before]);
  assert.is((await patched.run('git', ['apply'], { input: stdout })).status, 0);
  await fixed.lint(['my chart', '--fix']);
  assert.equal(patched.snapshot(), fixed.snapshot());
  assert.match(fixed.read('my chart/values.yaml'), DOMAIN);
});

test('an edit of a default is proved under every condition that reads it, and changes no other value', async () => {
  const switches = Array.from({ length: 17 }, (_, index) => `on${index}`);
  const report = await expectFixed({
    'values.yaml': `${DOMAIN}tested: a.b.svc.cluster.local\nlowered: b.b.svc.cluster.local\nnamed: &url c.b.svc.cluster.local\nalias: *url\n`,
    'templates/cm.yaml': configMap(
      'a: {{ tpl .Values.tested . }} {{ tpl .Values.lowered . }} {{ tpl .Values.named . }}',
      '{{ if .Values.proxy }}b: {{ hasSuffix ".local" .Values.tested | quote }}{{ end }}',
      ...switches.map((key) => `{{ if .Values.${key} }}${key}: {{ tpl .Values.lowered . }}{{ end }}`),
      '{{ if .Values.last }}c: {{ tpl (lower .Values.lowered) . }}{{ end }}',
    ),
  });
  assert.equal(
    reasons(report).map((reason) => /under \w+|another value/.exec(reason)?.[0]),
    ['under proxy', 'under last', 'another value'],
  );
});

const GLOBAL = newValue('(.Values.global).clusterDomain');

test('an umbrella gets one global, which its subcharts and the helpers that they share read', () =>
  expectFixed({
    'values.yaml': `a: 1\n«»«\nglobal:\n  # ${NEW_VALUE}\n  ${DOMAIN}»`,
    'templates/_helpers.tpl': `{{- define "api" }}api.{{ .Release.Namespace }}.svc.${GLOBAL}{{ end }}\n`,
    'charts/cart/Chart.yaml': metadata('cart'),
    'charts/cart/values.yaml': 'a: 1\n',
    'charts/cart/values.schema.json': `{"properties": {"global": {"additionalProperties": false, "properties": {«»«"clusterDomain": {"type":"string","description":"${NEW_VALUE}"}»}}}}`,
    'charts/cart/templates/cm.yaml': configMap('a: {{ include "api" . }}', `b: a.b.svc.${GLOBAL}`),
  }));

test('--domain-key names the value, and the old values.yaml still gives the same output', async () => {
  const workspace = chartWorkspace({ 'values.yaml': 'a: 1\n', 'templates/cm.yaml': configMap(`a: ${HARD}`) });
  const rendered = async (...flags) => (await workspace.helm('template', 'chart', ...flags)).stdout;
  const before = await rendered();
  assert.is((await workspace.lint(['chart', '--fix', '--domain-key', 'net.dns.suffix'])).status, 0);
  assert.is(await rendered('--set', 'net.dns.suffix=corp.example'), before.replace('cluster.local', 'corp.example'));
  workspace.write({ 'chart/values.yaml': 'a: 1\n' });
  assert.is(await rendered(), before);
});

test('a file is proved in every chart of the run that holds it, and --diff reports what --fix does', async () => {
  const files = {
    ...chart(
      {
        'values.yaml': DOMAIN,
        'templates/_helpers.tpl': `{{- define "db" }}${HARD}{{ end }}\n`,
        'templates/cm.yaml': configMap('a: {{ include "db" . }}', `b: ${HARD}`, 'c: {{ .Files.Get "c" }}'),
        c: 'c.b.svc.cluster.local',
      },
      'db',
      'db',
    ),
    ...chart(
      {
        'Chart.yaml': metadata('app', 'dependencies: [{name: db, version: 0.1.0, repository: "file://../db"}]'),
        'templates/cm.yaml': configMap('a: {{ include "db" . }}'),
      },
      'app',
    ),
  };
  const workspace = new Workspace(files);
  await workspace.lint(['.', '--diff', '--output', 'json=diff.json']);
  const { findings } = await workspace.report(['.', '--fix']);
  assert.is(workspace.read('db/templates/_helpers.tpl'), files['db/templates/_helpers.tpl']);
  assert.match(workspace.read('db/templates/cm.yaml'), `b: ${SOFT}`);
  assert.ok(findings.some(({ notFixed }) => notFixed?.includes('in app, which shares the file')));
  const left = JSON.parse(workspace.read('diff.json')).findings.filter(({ edits }) => !edits);
  assert.equal(left, findings);
});

test.run();
