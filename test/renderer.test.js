import { X509Certificate } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { loadChart } from '../src/chart/load.ts';
import { buildProgram } from '../src/chart/program.ts';
import { analyseChart } from '../src/domain/analysis.ts';
import { Helm } from '../src/tools/helm.ts';
import { Renderer } from '../src/render/renderer.ts';
import { readSuppliedSets } from '../src/check/supplied.ts';
import { chartWorkspace, configMap, ERROR, expectMarked } from './support/charts.js';
import { HELM } from './support/workspace.js';

const SETTINGS = { valuesFiles: [], setFlags: [], valuesSets: [], releaseName: 'myrelease', namespace: 'myns', apiVersions: [] };

/** The `data` of the one ConfigMap that the marked copy of the chart renders. */
async function renderMarked(files) {
  const workspace = chartWorkspace(files);
  const helm = new Helm({ binary: HELM, jobs: 1, timeoutSeconds: 60 });
  try {
    const location = { kind: 'folder', label: 'chart', path: workspace.path('chart') };
    const program = await buildProgram(helm, await loadChart({ helm, options: {} }, location));
    const { sets } = await readSuppliedSets({ helm, settings: SETTINGS }, program);
    const { ok, stdout, error } = await new Renderer(helm, analyseChart(program, SETTINGS, sets)).render(sets[0], 'marked');
    assert.ok(ok, error);
    return parse(stdout).data;
  } finally {
    helm.close();
  }
}

test('certificates get elliptic keys, and keep their names and their issuer', async () => {
  const data = await renderMarked({
    'templates/_keys.tpl': '{{ define "own" }}{{ (genSelfSignedCert "é" nil (list "own.example") 1).Cert | b64enc }}{{ end }}',
    'templates/cm.yaml': `{{- $ca := genCA "root" 1 }}\n${configMap(
      'ca: {{ $ca.Cert | b64enc }}',
      'leaf: {{ (genSignedCert "leaf" nil (list "leaf.example") 1 $ca).Cert | b64enc }}',
      'own: {{ include "own" . }}',
      'piped: {{ (1 | genCA "piped").Cert | b64enc }}',
      'key: {{ genPrivateKey "rsa" | quote }}',
      'text: genCA "root" 1',
    )}`,
  });
  const [ca, leaf, own, piped] = [data.ca, data.leaf, data.own, data.piped].map(
    (text) => new X509Certificate(Buffer.from(text, 'base64')),
  );
  assert.equal(
    [ca, leaf, own, piped].map(({ publicKey }) => publicKey.asymmetricKeyType),
    ['ec', 'ec', 'ec', 'rsa'],
  );
  assert.equal([leaf.subjectAltName, own.subjectAltName], ['DNS:leaf.example', 'DNS:own.example']);
  assert.ok(leaf.verify(ca.publicKey));
  assert.match(data.key, 'BEGIN EC PRIVATE KEY');
  assert.is(data.text, 'genCA "root" 1');
});

test('a chart that insists on an RSA key is still checked', () =>
  expectMarked({
    'values.yaml': 'clusterDomain: cluster.local\n',
    'templates/cm.yaml': `{{- if not (contains "RSA" (genCA "root" 1).Key) }}{{ fail "no RSA" }}{{ end }}\n${configMap(
      'own: db.myns.svc.{{ .Values.clusterDomain }}',
      `url: db.myns.svc.cluster.local ${ERROR}`,
    )}`,
  }));

test('a README that a template reads is in the copy', async () => {
  const data = await renderMarked({
    'README.md': 'read me',
    'templates/cm.yaml': configMap('text: {{ .Files.Get "README.md" | quote }}'),
  });
  assert.is(data.text, 'read me');
});

test('a CRD is in the copy if a template or a value names it, and else left out', async () => {
  const reading = (expression, values = '') =>
    renderMarked({
      'crds/a.yaml': 'kind: A',
      'values.yaml': values,
      'templates/cm.yaml': configMap(`text: {{ ${expression} | quote }}`),
    });
  assert.is((await reading('.Files.Get "crds/a.yaml"')).text, 'kind: A');
  assert.is((await reading('.Files.Get .Values.file', 'file: crds/a.yaml')).text, 'kind: A');
  assert.is((await reading('(.Files.Glob "**.yaml").AsConfig')).text, "a.yaml: 'kind: A'");
  assert.is((await reading('len .Files')).text, '0');
});

test.run();
