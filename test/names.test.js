import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { configMap, expectMarked, pod, service, withArgs } from './support/charts.js';

const policy = (name, ...lines) =>
  `apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: ${name}}\nspec:\n  podSelector: {matchLabels: {app: ${name}}}\n${lines.map((line) => `  ${line}\n`).join('')}---\n${pod().replace('app: app', `app: ${name}`)}`;

test('egress is judged over all the policies of a pod', async () => {
  const [warning, note] = ['warning', 'note'].map((level) => `<<< ${level} network-policy-blocks-dns`);
  await expectMarked({
    'templates/tcp.yaml': policy('tcp', `egress: [{ports: [{port: 53}]}] ${warning}`),
    'templates/udp.yaml': policy('udp', `egress: [{ports: [{port: 53, protocol: UDP}]}] ${note}`),
    'templates/named.yaml': policy('named', `egress: [{ports: [{port: dns, protocol: UDP}]}] ${note}`),
    'templates/deny.yaml': policy('deny', `policyTypes: [Egress] ${note}`),
    'templates/open.yaml': policy('open', 'egress: [{to: [{namespaceSelector: {}}]}]'),
    'templates/range.yaml': policy('range', 'egress: [{ports: [{port: 1, endPort: 100}, {port: 5353, protocol: UDP}]}]'),
    'templates/ingress.yaml': policy('ingress', 'policyTypes: [Ingress]', 'egress: [{ports: [{port: 80}]}]'),
  });
});

test("a made-up rule of the user's does not hide a policy that forgets DNS", async () => {
  const lines = [
    'egress: <<< warning network-policy-blocks-dns',
    '  - ports: [{port: 80}]',
    '{{- range .Values.rules }}',
    '  - to: {{ toJson .to }}',
    '{{- end }}',
  ];
  await expectMarked({
    'values.yaml': 'enabled: false\nrules: []\n',
    'templates/policy.yaml': `{{- if .Values.enabled }}\n${policy('app', ...lines)}{{- end }}\n`,
  });
});

test('malformed names are told from names that are finished at run time', async () => {
  const malformed = '<<< error malformed-dns-name';
  await expectMarked({
    'templates/cm.yaml': configMap(
      `a: db.{{ .Values.absent }}.svc ${malformed}`,
      `b: {{ printf "db.%s.svc" .Values.absent }} ${malformed}`,
      `c: http://{{ .Values.absent }}.a.svc ${malformed}`,
      'd: db.a.svc.$(DOMAIN) db.a.svc.${DOMAIN} .a.svc. *.a.svc',
      `e: 'host = "db.a.svc." + domain'`,
      'f: .*.svc..*',
    ),
  });
});

test('a printf with the wrong number of arguments is reached, and found at its format', () => {
  const malformed = '<<< error malformed-dns-name';
  return expectMarked({
    'values.yaml': 'tls: false\nextra: false\n',
    'templates/secret.yaml': [
      '{{- if .Values.tls }}',
      `{{- $names := list "db" (printf "%s.%s.svc.%s" .Release.Namespace "corp.example") }} ${malformed}`,
      '{{- $cert := genSelfSignedCert "db" nil $names 1 }}',
      'kind: Secret\nmetadata: {name: tls}\ndata:\n  tls.crt: {{ $cert.Cert | b64enc }}',
      '{{- end }}\n',
    ].join('\n'),
    'templates/cm.yaml': configMap(
      'sound: {{ printf "%[1]s.%[1]s.svc" "db" }} {{ printf "db.%s.svc/100%%" "a" }}',
      '{{- if .Values.extra }}',
      `few: {{ printf "%s.%s.svc" .Release.Name }} ${malformed}`,
      `many: {{ printf "db.%s.svc" .Release.Namespace "b" }} ${malformed}`,
      '{{- end }}',
    ),
  });
});

test('a name that only our made-up values break is a note', async () => {
  await expectMarked({
    'values.yaml': 'enabled: false\nnamespace: ""\n',
    'templates/pod.yaml': `{{- if .Values.enabled }}\n${pod('hostNetwork: true', 'dnsPolicy: ClusterFirstWithHostNet', `${withArgs('db.{{ .Values.namespace }}.svc')} <<< note malformed-dns-name`)}{{- end }}\n`,
  });
});

test('a namespace override that the name does not follow is a warning, with the override alone to show it', async () => {
  const { findings } = await expectMarked({
    'values.yaml': 'namespaceOverride: ""\nhostNetwork: false\n',
    'templates/service.yaml': service('db\n  namespace: {{ .Values.namespaceOverride | default .Release.Namespace | trunc 63 }}'),
    'templates/pod.yaml': pod('hostNetwork: {{ .Values.hostNetwork }}', 'dnsPolicy: Default'),
    'templates/cm.yaml': configMap(
      'a: db.{{ .Release.Namespace }}.svc <<< warning wrong-service-namespace',
      'b: db.{{ .Values.namespaceOverride | default .Release.Namespace }}.svc',
    ),
  });
  assert.equal(findings[0].reproduce.slice(6), ['--set', 'namespaceOverride=otherns']);
});

test('a name that printf puts together is found there, not in the helper that starts it', () =>
  expectMarked({
    'values.yaml': 'namespaceOverride: ""\n',
    'templates/_helpers.tpl': [
      '{{- define "name" }}{{ .Release.Name }}{{ end }}',
      '{{- define "url" }}',
      '{{- printf "redis://%s-db.%s.svc:80" (include "name" .) .Release.Namespace }} <<< warning wrong-service-namespace',
      '{{- end }}',
    ].join('\n'),
    'templates/service.yaml': service(
      '{{ .Release.Name }}-db\n  namespace: {{ .Values.namespaceOverride | default .Release.Namespace }}',
    ),
    'templates/cm.yaml': configMap('url: {{ include "url" . }}'),
  }));

test('an upstream group of nginx is no host', () =>
  expectMarked({
    'templates/service.yaml': service('{{ .Release.Name }}'),
    'templates/cm.yaml': configMap(
      'groups.conf: "upstream app { server {{ .Release.Name }}:80; }"',
      'server.conf: "location / { proxy_pass http://app/; }"',
      'url: http://app.{{ .Release.Namespace }}:80 <<< warning dangling-service-name',
    ),
  }));

test('under an override, names behind switches are reached too', () =>
  expectMarked({
    'values.yaml': 'namespaceOverride: ""\nextra: false\n',
    'templates/service.yaml': service('db\n  namespace: {{ .Values.namespaceOverride | default .Release.Namespace }}'),
    'templates/cm.yaml': configMap(
      'a: other.shared.svc',
      '{{ if .Values.extra }}b: db.{{ .Release.Namespace }}.svc{{ end }} <<< warning wrong-service-namespace',
    ),
  }));

test('a policy behind a switch that allows DNS over UDP alone is reached', () =>
  expectMarked({
    'values.yaml': 'enabled: false\n',
    'templates/policy.yaml': `{{- if .Values.enabled }}\n${policy('app', 'egress: <<< note network-policy-blocks-dns', '  - ports:', '    - port: 53', '      protocol: UDP')}{{- end }}\n`,
  }));

const FULLNAME =
  '{{- define "fullname" }}{{ if contains .Chart.Name .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}{{ end }}';

test("a host that loses its Service under the chart's own name is reproduced under that name", async () => {
  const { findings } = await expectMarked({
    'templates/_helpers.tpl': FULLNAME,
    'templates/service.yaml': service('{{ include "fullname" . }}'),
    'templates/cm.yaml': configMap(
      'a: http://{{ .Release.Name }}-app <<< warning dangling-service-name',
      'b: http://{{ include "fullname" . }}',
    ),
  });
  assert.is(findings[0].reproduce[2], 'app');
});

test('a second release name is not rendered where no name needs it, and a default value is judged as a template is', async () => {
  const files = { 'templates/_helpers.tpl': FULLNAME, 'templates/service.yaml': service('{{ include "fullname" . }}') };
  const sound = await expectMarked({ ...files, 'templates/cm.yaml': configMap('b: http://{{ include "fullname" . }}') });
  assert.is(sound.charts[0].renders, 1);
  const dangling = '<<< warning dangling-service-name';
  await expectMarked({
    ...files,
    'values.yaml': `target: "http://{{ .Release.Name }}:80" ${dangling}\nother: http://app ${dangling}\n`,
    'templates/cm.yaml': configMap('a: {{ tpl .Values.target . }}', 'b: {{ .Values.other }}'),
  });
});

test('resolvers without search domains need full names', async () => {
  const partial = '<<< warning unqualified-service-name';
  await expectMarked({
    'values.yaml': 'dns: 192.0.2.53\n',
    'templates/haproxy.yaml': configMap(
      'haproxy.cfg: |',
      '  resolvers dns',
      '    nameserver a {{ .Values.dns }}:53',
      '  backend one',
      `    server a a.b.svc:80 resolvers dns ${partial}`,
      '  backend two',
      '    server c c.b.svc:80',
    ),
    'templates/istio.yaml': `apiVersion: networking.istio.io/v1\nkind: DestinationRule\nmetadata: {name: a}\nspec:\n  host: a.b.svc ${partial}\n`,
    'templates/nginx.yaml': configMap(
      'nginx.conf: |',
      '  resolver {{ .Values.dns }};',
      `  proxy_pass http://a.b.svc$request_uri; ${partial}`,
      '  proxy_pass http://c.b.svc;',
    ),
  });
});

test("nginx's maps are followed, and its resolver may stand in another file of the pod", () => {
  const named = (name, ...lines) => configMap(...lines).replace('{name: app}', `{name: ${name}}`);
  return expectMarked({
    'values.yaml': 'dns: 192.0.2.53\n',
    'templates/main.yaml': named(
      'main',
      'nginx.conf: |',
      '  resolver {{ .Values.dns }};',
      '  upstream pool { server c.b.svc; }',
      '  map $uri $backend {',
      '    ~^/v[0-9]{1,2}/ a.b.svc:80; <<< warning unqualified-service-name',
      '    # /old d.b.svc;',
      '    /out example.com;',
      '    default pool;',
      '  }',
      '  map $host $tenant { default e.b.svc; }',
    ),
    'templates/site.yaml': named('site', 'site.conf: proxy_pass http://$backend$request_uri;'),
    'templates/unread.yaml': named('unread', 'site.conf: proxy_pass http://f.b.svc$request_uri;'),
    'templates/pod.yaml': pod(
      'containers: [{name: app, image: nginx, volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]}]',
      'volumes: [{name: a, configMap: {name: main}}, {name: b, configMap: {name: site}}]',
    ),
  });
});

test('a DNS server inside a config default is fixed, and one with a value to replace it is not', async () => {
  await expectMarked({
    'values.yaml':
      'resolver: ""\nconfig: |\n  listen 80;\n  resolver kube-dns.kube-system.svc; <<< warning hardcoded-dns-server\nservice: kube-dns\ntemplated: |\n  listen 80;\n  resolver {{ .Values.service }}.kube-system.svc;\n',
    'templates/cm.yaml': configMap(
      'a: {{ .Values.config | quote }}',
      'c: {{ tpl .Values.templated . | quote }}',
      'b: resolver {{ .Values.resolver | default "10.96.0.10" }};',
    ),
  });
});

test('a generated certificate is tied to its webhook by the CA', async () => {
  const webhook = (names, mark) =>
    `{{- $ca := genCA "ca" 1 }}\n{{- $cert := genSignedCert "hook.myns.svc" nil ${names} 1 $ca }}\nkind: Secret\nmetadata: {name: tls}\ndata:\n  tls.crt: {{ $cert.Cert | b64enc }} ${mark}\n---\n` +
    'kind: APIService\nmetadata: {name: v1.example.com}\nspec:\n  caBundle: {{ $ca.Cert | b64enc }}\n  service: {name: hook, namespace: myns}\n';
  await expectMarked({
    'templates/bad.yaml': webhook('nil', '<<< error certificate-missing-name'),
    'templates/good.yaml': webhook('(list "*.myns.svc")', ''),
  });
});

test("a StatefulSet's full host name is measured at its last ordinal", async () => {
  const name = 'a'.repeat(20);
  const statefulSet = (replicas, mark) =>
    `kind: StatefulSet\nmetadata: {name: ${name}}\nspec:\n  replicas: ${replicas}\n  serviceName: ${'b'.repeat(18)}\n  template:\n    metadata: {labels: {app: a}}\n    spec:\n      setHostnameAsFQDN: true ${mark}\n      containers: [{name: a}]\n`;
  await expectMarked({
    'templates/service.yaml': service('b'.repeat(18), ', clusterIP: None, selector: {app: a}'),
    'templates/fits.yaml': statefulSet(10, ''),
    'templates/long.yaml': statefulSet(11, '<<< error invalid-pod-hostname'),
  });
});

test('host aliases behind a switch are reached, in a template and in the values', () =>
  expectMarked({
    'values.yaml':
      'a: false\nb: false\naliases:\n  - ip: 192.0.2.1\n    hostnames: [kubernetes.default.svc] <<< warning host-alias-shadows-service\n',
    'templates/a.yaml': pod(
      '{{- if .Values.a }}',
      'hostAliases:',
      '  - ip: 192.0.2.1',
      '    hostnames: [kubernetes] <<< warning host-alias-shadows-service',
      '{{- end }}',
    ),
    'templates/b.yaml': pod('{{- if .Values.b }}', 'hostAliases: {{ toYaml .Values.aliases | nindent 4 }}', '{{- end }}'),
  }));

test('reading the host name is not setting it', async () => {
  await expectMarked({
    'templates/pod.yaml': pod(withArgs('sh', '-c', 'H=$(hostname) && hostname -f > /a; hostname | cut -d- -f1; echo hostname x')),
  });
});

test('a name that lacks both its first labels is malformed outside a URL too, and a suffix is not', () =>
  expectMarked({
    'templates/cm.yaml': configMap(
      'a: wget {{ .Values.name }}.{{ .Values.space }}.svc/key <<< error malformed-dns-name',
      'b: .svc.k8s.example',
    ),
  }));

test.run();
