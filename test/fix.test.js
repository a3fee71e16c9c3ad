import { chmodSync, statSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTextFile } from '../src/base/text-file.ts';
import { writeFiles } from '../src/fix/write.ts';
import { chart, chartWorkspace, configMap, DOMAIN, FAULTY, HARD, pod, SOFT, withArgs } from './support/charts.js';
import { Workspace } from './support/workspace.js';

/** Fixes a chart whose files hold `«before»«after»` pairs, and compares every file. A second run must change nothing. */
async function expectFixed(files, status = 0) {
  const side = (group) =>
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [name, text.replace(/«([^»]*)»«([^»]*)»/g, (...match) => match[group])]),
    );
  const workspace = chartWorkspace(side(1));
  const report = await workspace.report(['chart', '--fix']);
  for (const [name, text] of Object.entries(side(2))) assert.fixture(workspace.read(`chart/${name}`), text);
  assert.is(report.status, status, report.stdout);
  const once = workspace.snapshot();
  await workspace.lint(['chart', '--fix']);
  assert.equal(workspace.snapshot(), once);
  return report;
}

const value = (root = '') => `«cluster.local»«{{ ${root}.Values.clusterDomain }}»`;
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
  const templates = { 'templates/cm.yaml': configMap(`a: a.b.svc.${value()}`) };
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

test('a set that chooses another domain keeps its output, so the literal stays', async () => {
  const { findings } = await expectFixed({ ...FAULTY, 'ci/other-values.yaml': 'clusterDomain: corp.example\n' }, 1);
  assert.match(findings[0].notFixed, 'ci/other-values.yaml');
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
    /as it was/,
  );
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

test.run();
