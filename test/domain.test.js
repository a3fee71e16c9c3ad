import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  chart,
  chartWorkspace,
  configMap,
  DOMAIN,
  ERROR,
  expectMarked,
  FAULTY,
  HARD,
  metadata,
  pod,
  SOFT,
  SOUND,
} from './support/charts.js';

const redis = (files) => chart(files, 'charts/redis', 'redis');

test('a literal is found at its own line, however it reaches the output', async () => {
  const { findings } = await expectMarked({
    'values.yaml': `${DOMAIN}config: |\n  ok = ${SOFT}\n  bad = ${HARD} <<< warning cluster-domain-in-values\nunread: a.b.svc.cluster.local\n`,
    'files/app.conf': `# a.b.svc.cluster.local\npeer = a.b.svc.cluster.local ${ERROR}\n`,
    'files/unread.conf': 'peer = a.b.svc.cluster.local\n',
    'templates/_helpers.tpl': `{{- define "host" }}{{ printf "a.%s.svc.cluster.local" .Release.Namespace }}{{ end }} ${ERROR}\n{{- define "uncalled" }}${HARD}{{ end }}\n`,
    'templates/cm.yaml': configMap(
      'a: {{ include "host" . }}',
      'b: {{ include "host" . | upper }}',
      'c: {{ .Files.Get "files/app.conf" | quote }}',
      'd: {{ tpl .Values.config . | quote }}',
      `e: 's/\\.svc\\.cluster\\.local$//' ${ERROR}`,
      `f: {{ join "." (list "db" "a" "svc" "cluster" "local") }} ${ERROR}`,
      `g: {{ (genSelfSignedCert "a" nil (list "a.b.svc.cluster.local") 1).Cert | b64enc }} ${ERROR}`,
    ),
    'templates/NOTES.txt': `Connect to ${HARD} <<< note hardcoded-cluster-domain\n`,
  });
  assert.equal(
    findings.find(({ file }) => file.endsWith('_helpers.tpl')).resources.map(({ field }) => field),
    ['data.a', 'data.b'],
  );
  assert.is(findings.find(({ file }) => file.endsWith('NOTES.txt')).reproduce, null);
});

test('the text is quiet where it is no lookup', async () => {
  await expectMarked({
    'values.yaml': `${DOMAIN}trustDomain: cluster.local\ncluster: {local: {enabled: true}}\n`,
    'templates/pod.yaml': pod(
      'containers:',
      '  - name: app',
      '    env:',
      '      - {name: no_proxy, value: ".svc,.cluster.local"}',
      '      - {name: ID, value: "spiffe://cluster.local/ns/a/sa/b"}',
    ),
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      'trust: {{ .Values.trustDomain }}',
      'field: {{ .Values.cluster.local.enabled | quote }}',
      'others: api.prod-cluster.local app.cluster.local cluster.localdomain a.svc.cluster.local.example.com',
      'provisioner: cluster.local/nfs',
      'Corefile: kubernetes {{ .Values.clusterDomain }} cluster.local in-addr.arpa',
      'zones: |',
      '  {{ .Values.clusterDomain }}:53 {',
      '  }',
      '  cluster.local:53 {',
      '  }',
      'app.js: |',
      '  // see a.b.svc.cluster.local',
      '  /* or',
      '     a.b.svc.cluster.local */',
      'mesh.yaml: |',
      '  trustDomainAliases:',
      '    - cluster.local',
      'openssl.cnf: |',
      `  DNS.1 = ${SOFT}`,
      `  DNS.2 = ${HARD}`,
      'issuer: https://kubernetes.default.svc.cluster.local <<< note hardcoded-cluster-domain',
      'start.sh: ping db.a.svc.${DOMAIN:-cluster.local} <<< note hardcoded-cluster-domain',
    ),
  });
});

test('domain values are known by their default, their name or their use', async () => {
  const { charts } = await expectMarked({
    'values.yaml':
      'base: svc.cluster.local\nzone: cluster.local.\nsuffix: ""\nglobal: {clusterDomain: null}\nchosen: corp.example\n',
    'templates/cm.yaml': configMap(
      'a: db.a.{{ .Values.base }}',
      'b: db.a.svc.{{ .Values.zone }}',
      'c: db.a.svc.{{ .Values.suffix | default "cluster.local" }}',
      'd: db.a.svc.{{ if .Values.global.clusterDomain }}{{ .Values.global.clusterDomain }}{{ else }}cluster.local{{ end }}',
      'e: {{ printf "db.a.svc.%s" .Values.chosen }}',
    ),
  });
  assert.equal(charts[0].domainValues, ['base', 'chosen', 'global.clusterDomain', 'suffix', 'zone']);
});

test('a literal that is compared, replaced or only used for the default domain is sound', async () => {
  await expectMarked({
    'values.yaml': `${DOMAIN}url: http://a.b.svc.cluster.local\n`,
    'templates/cm.yaml': configMap(
      'a: {{ .Values.url | replace "cluster.local" .Values.clusterDomain }}',
      `b: {{ if eq .Values.clusterDomain "cluster.local" }}${HARD}{{ else }}${SOFT}{{ end }}`,
    ),
  });
});

test('a literal that shows only under another domain is reproduced with one', async () => {
  const { outputs } = await expectMarked({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap('{{- if ne .Values.clusterDomain "cluster.local" }}', `a: ${HARD} ${ERROR}`, '{{- end }}'),
  });
  assert.match(outputs[0], 'svc.cluster.local');
});

test('a chart without the value is told so once, and an undeclared one where it is read', async () => {
  await expectMarked({
    'values.yaml': 'replicas: 1 <<< error missing-cluster-domain-value\n',
    'templates/cm.yaml': configMap(`a: ${HARD} ${ERROR}`, `b: ${HARD} ${ERROR}`),
  });
  await expectMarked({ 'templates/cm.yaml': configMap(`a: "${SOFT}:80" <<< error missing-cluster-domain-value`) });
  await expectMarked({
    'templates/cm.yaml': configMap(
      'a: db.a.svc.{{ .Values.clusterDomain | default "cluster.local" }} <<< note missing-cluster-domain-value',
    ),
  });
});

test('handing all values on reads the domain value', async () => {
  await expectMarked({
    'values.yaml': `dns:\n  ${DOMAIN}`,
    'templates/cm.yaml': configMap('all: {{ toYaml .Values | b64enc }}'),
  });
});

test('every subchart key is named, under its alias, even for a subchart that is off', async () => {
  const { findings } = await expectMarked({
    ...SOUND,
    'Chart.yaml': metadata(
      'app',
      'dependencies:\n  - {name: redis, alias: cache, version: 0.1.0}\n  - {name: redis, alias: queue, version: 0.1.0, condition: queue.enabled}\n',
    ),
    'values.yaml': 'clusterDomain: cluster.local <<< warning subchart-cluster-domain\nqueue: {enabled: false}\n',
    ...redis(SOUND),
  });
  assert.match(findings[0].message, 'cache.clusterDomain, queue.clusterDomain');
});

test('a global that several subcharts declare is a domain value in each', async () => {
  const global = {
    'values.yaml': `global:\n  ${DOMAIN}`,
    'templates/cm.yaml': configMap('a: db.a.svc.{{ .Values.global.clusterDomain }}'),
  };
  await expectMarked({ ...redis(global), ...chart(global, 'charts/other', 'other') });
});

test("the user's own addresses and domain are not the chart's fault", async () => {
  const workspace = chartWorkspace({
    'values.yaml': `${DOMAIN}url: ""\n`,
    'mine.yaml': 'url: a.b.svc.cluster.local\n',
    'host.txt': 'a.b.svc.cluster.local',
    'templates/cm.yaml': configMap('a: {{ .Values.url }}', `b: ${SOFT}`),
  });
  for (const args of [
    ['-f', 'chart/mine.yaml'],
    ['--set', 'url=a.b.svc.cluster.local,clusterDomain=cluster.local'],
    ['--set-file', 'url=chart/host.txt'],
  ]) {
    assert.equal((await workspace.report(['chart', ...args])).lines, []);
  }
});

test('a schema that refuses the probe does not stop the check', async () => {
  const { lines } = await chartWorkspace({
    ...FAULTY,
    'values.schema.json': '{"properties": {"clusterDomain": {"enum": ["cluster.local"]}}}',
  }).report();
  assert.equal(lines, ['error hardcoded-cluster-domain chart/templates/cm.yaml:5']);
});

test("a script's fallback for an environment variable is a note", () => {
  const note = '<<< note hardcoded-cluster-domain';
  return expectMarked({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      `a.sh: domain=\${DOMAIN:-cluster.local} ${note}`,
      `a.py: domain = os.getenv("DOMAIN", "cluster.local") ${note}`,
      `a.js: const suffix = process.env.SUFFIX ?? 'svc.cluster.local' ${note}`,
      `b.py: host = os.getenv("NAME", "db") + ".svc.cluster.local" ${ERROR}`,
    ),
  });
});

test('a command that goes on after -- is no comment, and a notes field is prose', () =>
  expectMarked({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(
      `used: ${SOFT}`,
      `notes: connect to ${HARD}`,
      'run.sh: |',
      '  kubectl exec client \\',
      `    -- mysql -h ${HARD} ${ERROR}`,
      'init.sql: |',
      `  -- run on ${HARD}`,
    ),
  }));

test('a schedule, a key that resembles an exception and a CRD in the file excuse nothing', () =>
  expectMarked({
    'values.yaml': `${DOMAIN}report: false\n`,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, `jobs: "* 3 * * * ping ${HARD}" ${ERROR}`, `DYNO_PROXY: ${HARD} ${ERROR}`),
    'templates/crd.yaml': [
      'kind: CustomResourceDefinition',
      'metadata: {name: reports.example.com}',
      '{{- if .Values.report }}',
      `spec: {description: "As in ${HARD}"}`,
      '---',
      configMap(`to: ${HARD} ${ERROR}`).replace('app', 'report'),
      '{{- end }}',
    ].join('\n'),
  }));

test('a spare name in a certificate is a warning only where the API server alone verifies it', async () => {
  const files = (level, names, more = {}) => ({
    'values.yaml': `replicas: 1 <<< ${level} missing-cluster-domain-value\n`,
    'templates/tls.yaml': [
      '{{- $ca := genCA "ca" 1 }}',
      `{{- $cert := genSignedCert "db" nil (list ${names} "db.myns.svc.cluster.local") 1 $ca }} <<< ${level} hardcoded-cluster-domain`,
      'kind: Secret\nmetadata: {name: tls}\ndata: {tls.crt: {{ $cert.Cert | b64enc }}}\n',
    ].join('\n'),
    ...more,
  });
  const api = {
    'templates/api.yaml': 'kind: APIService\nmetadata: {name: v1.example.com}\nspec: {service: {name: db, namespace: myns}}\n',
  };
  const { findings } = await expectMarked(files('warning', '"db.myns.svc"', api));
  assert.not.match(findings.map(({ message }) => message).join(), 'cannot be installed');
  await expectMarked(files('error', '"db.myns.svc"'));
  await expectMarked(files('error', '"db"', api));
});

test('a zone is quiet only where the pod serves it to itself', async () => {
  const files = (zone, nameserver, [inZone, inSearches]) => ({
    'values.yaml': DOMAIN,
    'templates/cm.yaml': configMap(`used: ${SOFT}`, `Corefile: kubernetes ${zone} ${inZone}`),
    'templates/pod.yaml': pod(
      'dnsPolicy: None',
      `dnsConfig: {nameservers: [${nameserver}], searches: [svc.cluster.local]} ${inSearches}`,
      'containers: [{name: dns, image: coredns, volumeMounts: [{name: zone, mountPath: /zone}]}]',
      'volumes: [{name: zone, configMap: {name: app}}]',
    ),
  });
  await expectMarked(files('cluster.local', '127.0.0.1', ['', '']));
  await expectMarked(files('cluster.local', '192.0.2.53', [ERROR, ERROR]));
  await expectMarked(files('{{ .Values.clusterDomain }}', '127.0.0.1', ['', ERROR]));
});

test('the advice is what to type at that place', async () => {
  const issued = await chartWorkspace({
    'templates/a.yaml': configMap('a: {{ (genSelfSignedCert "a" nil (list "a.b.svc.cluster.local") 1).Cert | quote }}'),
  }).helm('template', 'chart');
  const pem = JSON.parse(/ a: (.*)/.exec(issued.stdout)[1]);
  const adviceOf = async (files, line) => {
    const { findings } = await chartWorkspace({ 'values.yaml': DOMAIN, ...files, 'templates/cm.yaml': configMap(line) }).report();
    return findings.find(({ rule }) => /^(?:hardcoded|cluster-domain-in)/.test(rule)).message;
  };
  const table = [
    [{}, `a: ${HARD}`, 'Write {{ .Values.clusterDomain }} in place of cluster.local.'],
    [{}, 'a: {{ range list 1 }}a.b.svc.cluster.local{{ end }}', 'Write {{ $.Values.clusterDomain }} in'],
    [{}, 'a: {{ printf "a.%s.svc.cluster.local" "b" }}', 'Write %s in place of cluster.local, and pass .Values.clusterDomain'],
    [
      { 'values.yaml': 'a: 1' },
      `a: ${HARD}`,
      'Add clusterDomain: cluster.local to values.yaml. Write {{ .Values.clusterDomain }}',
    ],
    [{ 'values.yaml': `${DOMAIN}url: a.b.svc.cluster.local` }, 'a: {{ .Values.url }}', 'Pass this text through tpl'],
    [{ 'files/a.conf': 'a.b.svc.cluster.local' }, 'a: {{ .Files.Get "files/a.conf" }}', 'Pass this text through tpl'],
    [{ 'files/a.pem': pem }, 'a: {{ .Files.Get "files/a.pem" | quote }}', 'A signed certificate cannot be edited'],
    [{}, `a: ${Buffer.from('http://a.b.svc.cluster.local').toString('base64')}`, 'Write the text unencoded'],
    [
      { 'templates/_a.tpl': '{{ define "a" }}{{ . }}.b.svc.cluster.local{{ end }}' },
      'a: {{ include "a" "db" }}',
      'Hand this helper',
    ],
  ];
  for (const [files, line, advice] of table) assert.match(await adviceOf(files, line), advice);
});

test("an installer is told the exact assignment, in the value's own form", async () => {
  const { findings } = await chartWorkspace({
    'values.yaml': 'suffix: svc.cluster.local.\nurl: http://a.b.svc.cluster.local\n',
    'templates/cm.yaml': configMap('a: db.a.{{ .Values.suffix }}', 'b: {{ .Values.url }}'),
  }).report(['chart', '--cluster-domain', 'corp.test']);
  assert.match(findings[0].message, 'Set suffix=svc.corp.test.;');
  assert.match(findings[1].message, 'In url, write corp.test in place of cluster.local;');
});

test.run();
