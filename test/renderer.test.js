import { X509Certificate } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseAllDocuments } from 'yaml';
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
    return parseAllDocuments(stdout)
      .find((document) => document.get('data'))
      .toJS().data;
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

test('the copy holds every file of the chart, read or not', async () => {
  const data = await renderMarked({
    'crds/a.yaml': 'kind: CustomResourceDefinition',
    'README.md': 'read me',
    'templates/cm.yaml': configMap('names: "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"'),
  });
  assert.is(data.names, 'README.md crds/a.yaml ');
});

test.run();
