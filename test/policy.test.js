import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { configMap, expectMarked, pod, service, withArgs } from './support/charts.js';

const NEEDS = '<<< error service-name-needs-cluster-dns';
const WARNING = '<<< warning host-network-dns-policy';
const NOTE = '<<< note host-network-dns-policy';
const UNINITIALIZED = 'tolerations: [{key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}]';

const each = (templates) => Object.fromEntries(templates.map((text, index) => [`templates/t${index}.yaml`, text]));

test("each form of host counts as a Service name under the node's resolver", async () => {
  const hosts = [
    '--url=http://user:pw@db/x',
    '--peer=db:80',
    '--join=db-0.db',
    'a.other.svc',
    '--db-host=db',
    '--api=https://kubernetes.default',
  ];
  await expectMarked({
    'templates/service.yaml': service('db'),
    ...each(hosts.map((arg) => pod(`dnsPolicy: Default ${NEEDS}`, withArgs(arg)))),
  });
});

test('a word that only looks like a Service name does not', async () => {
  const words = [
    '--name=db',
    '--publish-service=myns/db',
    '--root=/var/db:80',
    'http://db:pw@example.com',
    '--tls-san=db.myns.svc',
    '--image=db:15',
    '--no-proxy=.svc',
  ];
  const aliased = pod(
    'dnsPolicy: Default',
    'hostAliases: [{ip: 192.0.2.1, hostnames: [a.b.svc.corp.example]}]',
    withArgs('a.b.svc.corp.example'),
  );
  await expectMarked({
    'templates/service.yaml': service('db'),
    'templates/aliased.yaml': aliased,
    'templates/words.yaml': pod('dnsPolicy: Default', withArgs(...words)),
  });
});

test('config counts only where the pod reads it', async () => {
  const volume = 'volumes: [{name: v, configMap: {name: app}}]';
  await expectMarked({
    'templates/cm.yaml': configMap('app.yaml: "sink: http://loki.logs.svc"', 'other: x'),
    ...each([
      pod(`dnsPolicy: Default ${NEEDS}`, volume, 'containers: [{name: a, volumeMounts: [{name: v, mountPath: /a}]}]'),
      pod(`dnsPolicy: Default ${NEEDS}`, 'containers: [{name: a, envFrom: [{configMapRef: {name: app}}]}]'),
      pod('dnsPolicy: Default', volume),
      pod(
        'dnsPolicy: Default',
        'containers: [{name: a, env: [{name: A, valueFrom: {configMapKeyRef: {name: app, key: other}}}]}]',
      ),
    ]),
  });
});

test('hostNetwork is a warning unless a value can change the policy', async () => {
  await expectMarked({
    'values.yaml':
      'dnsPolicy: ""\nclusterDns: false\nhostNetwork: true\npodSpec: {hostNetwork: true}  <<< note host-network-dns-policy\n',
    'templates/_pod.tpl': `{{- define "network" -}}\nhostNetwork: true ${WARNING}\n{{- end }}\n`,
    ...each([
      pod('{{- include "network" . | nindent 2 }}'),
      pod(`hostNetwork: true ${WARNING}`, 'dnsPolicy: ClusterFirst'),
      pod(`hostNetwork: true ${NOTE}`, '{{- with .Values.dnsPolicy }}', 'dnsPolicy: {{ . }}', '{{- end }}'),
      pod(`hostNetwork: true ${NOTE}`, '{{- if .Values.clusterDns }}', 'dnsPolicy: ClusterFirstWithHostNet', '{{- end }}'),
      pod(
        '{{- if .Values.hostNetwork }}',
        `hostNetwork: true ${WARNING}`,
        '{{- else }}',
        'dnsPolicy: {{ .Values.dnsPolicy }}',
        '{{- end }}',
      ),
      `${pod('dnsPolicy: {{ .Values.dnsPolicy }}').replace('name: app,', 'name: first,')}---\n${pod(`hostNetwork: true ${WARNING}`)}`,
      pod('{{- toYaml .Values.podSpec | nindent 2 }}'),
    ]),
  });
});

test('a switch that exploring flips is no error where a value sets the policy', async () => {
  const sink = withArgs('a.b.svc');
  await expectMarked({
    'values.yaml':
      'hostNetwork: false\nagent: false\npolicy: ClusterFirst <<< note service-name-needs-cluster-dns\nagentPolicy: ClusterFirst <<< error service-name-needs-cluster-dns\n',
    ...each([
      pod('hostNetwork: {{ .Values.hostNetwork }}', 'dnsPolicy: {{ .Values.policy }}', sink),
      pod(`hostNetwork: {{ .Values.hostNetwork }} ${NEEDS}`, sink),
      `{{- if .Values.agent }}\n${pod('hostNetwork: true', 'dnsPolicy: {{ .Values.agentPolicy }}', sink)}{{- end }}\n`,
    ]),
  });
});

test('a value that only a template names sets the policy, and a key that a printed map lacks does not', async () => {
  const sink = withArgs('a.b.svc');
  await expectMarked({
    'values.yaml': 'hostNetwork: false\nagent: {hostNetwork: false}\n',
    ...each([
      pod(`{{- toYaml .Values.agent | nindent 2 }} ${NEEDS}`, sink),
      pod(
        'hostNetwork: {{ .Values.hostNetwork }} <<< note service-name-needs-cluster-dns',
        '{{- with .Values.dnsPolicy }}',
        'dnsPolicy: {{ . }}',
        '{{- end }}',
        sink,
      ),
    ]),
  });
});

test('pods that a new cluster needs are never advised cluster DNS', async () => {
  const controller = withArgs('--cloud-provider=example');
  const { findings } = await expectMarked({
    'values.yaml': 'dnsPolicy: ClusterFirstWithHostNet <<< error bootstrap-dns-deadlock\n',
    ...each([
      pod('hostNetwork: true', 'dnsPolicy: {{ .Values.dnsPolicy }}', UNINITIALIZED, controller),
      pod('hostNetwork: true', UNINITIALIZED, controller),
      pod('tolerations: [{operator: Exists}]', controller),
      pod(UNINITIALIZED, withArgs('--cloud-provider=example', '--csi-address=/csi/csi.sock')),
    ]),
  });
  assert.not.match(findings[0].message, 'ClusterFirstWithHostNet');
});

test('the DNS server must not resolve through itself', async () => {
  await expectMarked({
    'templates/cm.yaml': configMap('Corefile: |', '  .:53 {', '    kubernetes corp.example', '  }'),
    'templates/pod.yaml': pod(
      'dnsPolicy: ClusterFirst <<< error bootstrap-dns-deadlock',
      'volumes: [{name: v, configMap: {name: app}}]',
      'containers: [{name: a, volumeMounts: [{name: v, mountPath: /a}]}]',
    ),
  });
});

test('each limit of dnsConfig is reported at its field', async () => {
  const invalid = '<<< error invalid-dns-config';
  const searches = (count, length) => JSON.stringify(Array.from({ length: count }, () => 'a'.repeat(length)));
  await expectMarked(
    each([
      pod(`dnsPolicy: clusterfirst ${invalid}`),
      pod('dnsConfig:', `  nameservers: [dns.example.com] ${invalid}`),
      pod('dnsConfig:', `  searches: ${searches(33, 1)} ${invalid}`),
      pod('dnsConfig:', `  searches: ${searches(10, 204)} ${invalid}`),
      pod('dnsConfig:', '  options:', '    - name: ndots', `      value: 2 ${invalid}`),
      pod('dnsPolicy: ""', 'dnsConfig:', `  searches: ${searches(32, 63)}`, '  nameservers: null'),
    ]),
  );
});

test('a refused name, a wait loop and an advertised name are each reported at their line', async () => {
  const name = '<<< error invalid-dns-name';
  await expectMarked(
    each([
      pod('hostAliases:', `  - ip: localhost ${name}`, '    hostnames:', `      - "*.example.com" ${name}`),
      pod(
        'containers:',
        '  - image: busybox',
        '    args:',
        '      - |',
        '        nslookup db',
        '        until nslookup db; do sleep 1; done <<< warning lookup-tool-short-name',
        '  - image: busybox',
        '    args:',
        '      - until nslookup cache; do sleep 1; done <<< warning lookup-tool-short-name',
      ),
      pod(
        'containers:',
        '  - args:',
        '      - --id=$HOSTNAME',
        '      - --advertise-host=${HOSTNAME} <<< warning pod-name-as-host',
      ),
    ]),
  );
});

test('members that a switch turns on are reported at the Service that must publish them', async () => {
  await expectMarked({
    'values.yaml': 'ha: false\n',
    'templates/service.yaml':
      'apiVersion: v1\nkind: Service\nmetadata: {name: peers}\nspec: <<< warning unready-peer-names\n  selector: {app: db} <<< note service-without-pods\n  clusterIP: None\n',
    'templates/members.yaml': [
      '{{- if .Values.ha }}',
      'kind: StatefulSet',
      'metadata: {name: db}',
      'spec:',
      '  serviceName: peers',
      '  template:',
      '    metadata: {labels: {app: db}}',
      '    spec:',
      '      containers: [{args: ["--join=db-0.peers:1,db-1.peers:1"], readinessProbe: {tcpSocket: {port: 1}}}]',
      '{{- end }}',
    ].join('\n'),
  });
});

test("an operator's own spec and a CRD's schema hold no pod", async () => {
  await expectMarked(
    each([
      'kind: Prometheus\nspec: {replicas: 1, hostNetwork: true, containers: [{name: extra}]}\n',
      'kind: PodSecurityPolicy\nspec: {hostNetwork: true}\n',
    ]),
  );
});

test.run();
