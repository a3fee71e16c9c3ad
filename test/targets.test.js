import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  chart,
  chartWorkspace,
  configMap,
  DOMAIN,
  ERROR,
  expectMarked,
  HARD,
  metadata,
  pod,
  SOFT,
  withArgs,
} from './support/charts.js';
import { HELM } from './support/workspace.js';

const INVALID = '<<< error invalid-dns-config';
const UNEXPLORED = '<<< note not-explored';
const DIALS = withArgs('--db=db.shop.svc:80');
const behind = (condition, text) => `{{- if ${condition} }}\n${text}{{- end }}\n`;
const policy = (...lines) =>
  `apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: app}\nspec:\n  podSelector: {}\n${lines.map((line) => `  ${line}\n`).join('')}`;
const BLOCKS = [
  'policyTypes: [Ingress, Egress]',
  'ingress:',
  '  - {}',
  'egress: <<< warning network-policy-blocks-dns',
  '  - ports: [{port: 443}]',
];

test('pod specs behind switches share one render, and a fault in their defaults is found', async () => {
  const job = (name) => behind(`.Values.${name}`, pod('dnsPolicy: {{ .Values.policy }}').replace('name: app,', `name: ${name},`));
  const files = { 'templates/a.yaml': job('a'), 'templates/b.yaml': job('b'), 'templates/c.yaml': job('c') };
  const sound = await expectMarked({ ...files, 'values.yaml': 'policy: ClusterFirst\n' });
  assert.is(sound.charts[0].renders, 2);
  await expectMarked({ ...files, 'values.yaml': `policy: clusterFirst ${INVALID}\n` });
});

test('a mode that a helper stores, in one file for the next, leads to its pod', () =>
  expectMarked({
    'values.yaml': 'edge: false\n',
    'templates/_mode.tpl': '{{ define "mode" }}{{ $_ := set . "mode" (ternary "edge" "core" .Values.edge) }}{{ end }}',
    'templates/z.yaml': '{{ include "mode" . }}',
    'templates/a.yaml': behind('eq .mode "edge"', pod(`dnsPolicy: Edge ${INVALID}`)),
  }));

test('a switch in a map that is printed whole is turned on', async () => {
  const workspace = chartWorkspace({
    'values.yaml': 'agent: {spec: {hostNetwork: false}}\n',
    'templates/a.yaml': pod('{{- toYaml .Values.agent.spec | nindent 2 }}', DIALS),
  });
  const { findings } = await workspace.report();
  assert.equal(
    findings.map(({ rule, reproduce }) => [rule, reproduce.at(-1)]),
    [['service-name-needs-cluster-dns', 'agent.spec.hostNetwork=true']],
  );
});

test('a literal in a section that a value picks is reached', () =>
  expectMarked({
    'values.yaml': `${DOMAIN}use: near\nsinks:\n  near: localhost\n  far: ${HARD.replace(/\{.*\}/, 'logs')} <<< warning cluster-domain-in-values\n`,
    'templates/a.yaml': configMap(`used: ${SOFT}`, 'sink: {{ index .Values.sinks .Values.use }}'),
  }));

test('a subchart is switched on for a template that reads it, and its exports count', () =>
  expectMarked({
    'Chart.yaml': metadata(
      'app',
      'dependencies: [{name: db, version: 0.1.0, condition: db.enabled}, {name: base, version: 0.1.0, import-values: [net]}]\n',
    ),
    'values.yaml': 'sync: false\ndb: {enabled: false}\n',
    'templates/a.yaml': configMap(`used: ${SOFT}`),
    'templates/b.yaml': behind('.Values.sync', configMap('owner: {{ .Subcharts.db.Chart.Name }}', `a: ${HARD} ${ERROR}`)),
    ...chart({}, 'charts/db', 'db'),
    ...chart({ 'values.yaml': 'exports: {net: {clusterDomain: cluster.local}}\n' }, 'charts/base', 'base'),
  }));

test('a value that Helm trips over is filled in, though another line tests it', () =>
  expectMarked({
    'templates/a.yaml': behind('.Values.ring', pod(`dnsPolicy: Ring ${INVALID}`, 'schedulerName: {{ .Values.key | b64enc }}')),
    'templates/b.yaml': behind('.Values.key', configMap('a: b')),
  }));

test('an image with no tag is given one, and a table that a helper writes as YAML is followed', () =>
  expectMarked({
    'values.yaml': 'features: {sync: disable}\nsync: {tag: ""}\n',
    'templates/_parts.tpl': '{{ define "parts" }}\nsync:\n  enabled: {{ eq .Values.features.sync "enable" }}\n{{ end }}',
    'templates/a.yaml': behind(
      '(include "parts" . | fromYaml).sync.enabled',
      pod(`dnsPolicy: Sync ${INVALID}`, 'containers:', '  - image: sync:{{ .Values.sync.tag }}'),
    ),
  }));

test('a value that the chart reserves is passed over', () =>
  expectMarked({
    'values.yaml': 'zone: main\n',
    'templates/a.yaml': behind('ne .Values.zone "main"', pod(`dnsPolicy: Zone ${INVALID}`)),
    'templates/b.yaml': behind('has .Values.zone (list "a" "b" "c" "d")', '{{ fail "that zone is reserved" }}'),
    'templates/c.yaml': behind('.Values.other', pod()),
  }));

const MASKED = {
  'values.yaml': 'isolate: false\nhost: false\n',
  'templates/pod.yaml': pod('{{- if .Values.host }}', 'hostNetwork: true', 'dnsPolicy: ClusterFirstWithHostNet', '{{- end }}'),
  'templates/policy.yaml': behind('.Values.isolate', policy(...BLOCKS)),
};

test("the host's network does not mask a policy, nor does a ci file that sets both", async () => {
  await expectMarked(MASKED);
  await expectMarked({ ...MASKED, 'ci/all-values.yaml': 'isolate: true\nhost: true\n' });
});

test("another target's switch does not mend a pod's policy", async () => {
  const { findings } = await chartWorkspace({
    'values.yaml': `${DOMAIN}host: false\nmesh: false\n`,
    'templates/pod.yaml': pod(
      'hostNetwork: {{ .Values.host }}',
      '{{- if .Values.mesh }}',
      'dnsPolicy: ClusterFirstWithHostNet',
      '{{- end }}',
      DIALS,
    ),
    'templates/mesh.yaml': behind('.Values.mesh', configMap(`a: ${HARD}`, `b: ${SOFT}`)),
  }).report();
  assert.ok(findings.some(({ rule }) => rule === 'service-name-needs-cluster-dns'));
});

const REASONS = {
  'no values were found': 'hasPrefix "0000000" (sha256sum .Release.Name)',
  'lookup finds something': 'lookup "v1" "Secret" "a" (initials "b")',
  'another release name or namespace': 'eq .Release.Namespace "kube-system"',
};

for (const [words, condition] of Object.entries(REASONS)) {
  test(`a target that is not rendered says "${words}"`, async () => {
    const { findings } = await expectMarked({ 'templates/a.yaml': behind(condition, pod(`hostNetwork: true ${UNEXPLORED}`)) });
    assert.match(findings[0].message, words);
  });
}

test('a target says that Helm failed on it, or that the renders ran out', async () => {
  const files = { 'templates/a.yaml': behind('.Values.a', pod(`dnsPolicy: Default ${UNEXPLORED}`, ': : :')) };
  assert.match((await expectMarked(files)).findings[0].message, 'Helm failed');
  const bounded = await chartWorkspace({ 'templates/a.yaml': behind('.Values.a', pod()) }).report([
    'chart',
    '--max-renders',
    '1',
  ]);
  assert.match(bounded.findings[0].message, 'used up');
  assert.is(bounded.status, 2);
});

test('a condition that cannot be predicted is settled by the output', () =>
  expectMarked({
    'templates/a.yaml': [
      behind('eq (initials "a b") "ab"', pod('hostname: shown', 'subdomain: one')),
      behind('eq (initials "a b") "no"', pod('hostname: hidden', `subdomain: two ${UNEXPLORED}`)),
    ].join('---\n'),
    'templates/b.yaml': `{{- range until 2 }}\n${behind('eq . 1', pod())}{{- end }}\n`,
  }));

test('what nothing can reach gets no note', () =>
  expectMarked(
    {
      'values.yaml': 'mode: a\nold: false\nmine: true\nkind: x\n',
      'values.schema.json': '{"properties": {"kind": {"enum": ["x", "y"]}}}',
      'templates/contradiction.yaml': behind('and (eq .Values.mode "a") (eq .Values.mode "b")', pod()),
      'templates/refused.yaml': behind('.Values.old', `{{ fail "old is gone" }}${pod()}`),
      'templates/schema.yaml': behind('eq .Values.kind "z"', pod()),
      'templates/user.yaml': behind('.Values.mine', pod()),
    },
    ['--set', 'mine=false'],
  ));

test('not-explored can be raised, ignored and turned off', async () => {
  const workspace = chartWorkspace({
    'templates/a.yaml': behind(REASONS['lookup finds something'], pod()),
    'templates/b.yaml': behind(REASONS['lookup finds something'], pod('# lint-dns-ignore not-explored: only in upgrades')),
    '.helm-lint-dns.yaml': 'rules: {not-explored: error}\n',
  });
  const raised = await workspace.report();
  assert.equal([raised.status, raised.lines], [1, ['error not-explored chart/templates/a.yaml:6']]);
  workspace.write({ 'chart/.helm-lint-dns.yaml': 'rules: {not-explored: "off"}\n' });
  assert.equal((await workspace.report()).lines, []);
});

test('a host in helpers that fan out costs no render for each of its variants', async () => {
  const call = (level, suffix) => `{{ include "h${level}" (dict "root" .root "name" (print .name "${suffix}")) }}`;
  const helpers = [0, 1, 2, 3, 4].map(
    (level) =>
      `{{ define "h${level}" }}{{ if .root.Values.s${level} }}${call(level + 1, 'a')}{{ else }}${call(level + 1, 'b')}{{ end }}{{ end }}`,
  );
  const { charts } = await expectMarked({
    'templates/_helpers.tpl': `${helpers.join('')}{{ define "h5" }}{{ .name }}.other.svc{{ end }}`,
    'templates/a.yaml': configMap('host: {{ include "h0" (dict "root" . "name" "db") }}'),
  });
  assert.is(charts[0].renders, 1);
});

const CUSTOM_DNS = pod(
  '{{- with .Values.dnsConfig }}',
  'dnsPolicy: None',
  'dnsConfig: {{- toYaml . | nindent 4 }}',
  '{{- end }}',
);

test('a made-up value gives no more than a note', async () => {
  const { status, findings } = await chartWorkspace({
    'values.yaml': 'dnsConfig: {}\n',
    'templates/a.yaml': CUSTOM_DNS,
  }).report();
  assert.equal([status, findings.filter(({ severity }) => severity !== 'note')], [0, []]);
});

for (const [where, files] of Object.entries({
  'a comment': { 'values.yaml': 'dnsConfig: {}\n  # nameservers: [192.0.2.53]\n' },
  'the schema': { 'values.schema.json': '{"properties": {"dnsConfig": {"examples": [{"nameservers": ["192.0.2.53"]}]}}}' },
  'a ci file': { 'ci/a-values.yaml': 'enabled: false\ndnsConfig: {nameservers: [192.0.2.53]}\n' },
})) {
  test(`a real value from ${where} comes before a made-up one`, async () => {
    const { workspace } = await expectMarked({
      'values.yaml': 'dnsConfig: {}\n',
      'templates/a.yaml': behind('ne .Values.enabled false', CUSTOM_DNS),
      ...files,
    });
    assert.match((await workspace.lint(['chart', '--verbose'])).stdout, 'explored: dnsConfig={"nameservers":["192.0.2.53"]}');
  });
}

test('a guard that asks the cluster fails the check, and the literals are still reported', async () => {
  const { status, lines, charts } = await chartWorkspace({
    'values.yaml': DOMAIN,
    'templates/guard.yaml': '{{ if not (lookup "v1" "Secret" "a" "key") }}{{ fail "make the key first" }}{{ end }}',
    'templates/a.yaml': configMap(`a: ${HARD}`, `b: ${SOFT}`),
  }).report();
  assert.equal([status, lines], [2, ['warning hardcoded-cluster-domain chart/templates/a.yaml:5']]);
  assert.match(charts[0].problems[0].message, 'asks the cluster with lookup');
});

test('a domain value that values.yaml has only as a comment is found', async () => {
  const { charts } = await expectMarked({
    'values.yaml': 'operator:\n  replicas: 1\n  # zone: svc.cluster.local\n',
    'templates/a.yaml': configMap('{{- with .Values.operator.zone }}', 'zone: {{ . }}', '{{- end }}'),
  });
  assert.equal(charts[0].domainValues, ['operator.zone']);
});

const ENDINGS = {
  'ended by SIGKILL': 'kill -9 $$',
  'ended by signal 9': 'exit 137',
  'ran out of memory': 'echo "fatal error: runtime: out of memory" >&2; exit 2',
  'did not finish within': 'exec sleep 600',
};

for (const [words, ending] of Object.entries(ENDINGS)) {
  (process.platform === 'win32' ? test.skip : test)(
    `"${words}" in an explored render gives exit 2, and is not cached`,
    async () => {
      const workspace = chartWorkspace({ 'templates/a.yaml': behind('.Values.extra', pod()) });
      workspace.write({ helm: `#!/bin/sh\ncase "$*" in *extra=true*) ${ending};; esac\nexec "${HELM}" "$@"\n` });
      chmodSync(workspace.path('helm'), 0o755);
      const { status, charts } = await workspace.report(
        ['chart', '--timeout', ending.includes('sleep') ? '8' : '60', '--cache-dir', 'cache'],
        {
          env: { HELM_BIN: workspace.path('helm') },
        },
      );
      assert.is(status, 2);
      assert.match(charts[0].problems[0].message, words);
      assert.equal(existsSync(workspace.path('cache')) ? readdirSync(workspace.path('cache')) : [], []);
    },
  );
}

test.run();
