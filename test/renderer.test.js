import { X509Certificate } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseAllDocuments } from 'yaml';
import { analyseChart } from '../src/domain/analysis.ts';
import { Renderer } from '../src/render/renderer.ts';
import { readSuppliedSets } from '../src/check/supplied.ts';
import { chartWorkspace, configMap, DOMAIN, ERROR, expectMarked } from './support/charts.js';
import { withProgram } from './support/programs.js';

const SETTINGS = { valuesFiles: [], setFlags: [], valuesSets: [], releaseName: 'myrelease', namespace: 'myns', apiVersions: [] };

/** The `data` of the one ConfigMap that the marked copy of the chart renders. */
const renderMarked = (files) =>
  withProgram(chartWorkspace(files), async (program, helm) => {
    const { sets } = await readSuppliedSets({ helm, settings: SETTINGS }, program);
    const { ok, stdout, error } = await new Renderer(helm, analyseChart(program, SETTINGS, sets)).render(sets[0], 'marked');
    assert.ok(ok, error);
    return parseAllDocuments(stdout)
      .find((document) => document.get('data'))
      .toJS().data;
  });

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

test('a branch for an RSA key is rendered', () =>
  expectMarked({
    'values.yaml': 'clusterDomain: cluster.local\n',
    'templates/cm.yaml': `{{- if contains "RSA" (genCA "root" 1).Key }}\n${configMap(
      'own: db.myns.svc.{{ .Values.clusterDomain }}',
      `url: db.myns.svc.cluster.local ${ERROR}`,
    )}{{- end }}`,
  }));

test('the findings are the same with elliptic keys and with those that the chart asks for', async () => {
  const files = {
    'values.yaml': DOMAIN,
    'templates/tls.yaml': [
      `{{- $names := list "hook.myns.svc.cluster.local" (print "api.myns.svc." .Values.clusterDomain) }} ${ERROR}`,
      '{{- $signed := genSignedCert "hook" nil $names 1 (genCA "root" 1) }}',
      'apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\ndata:',
      '  tls.crt: {{ $signed.Cert | b64enc }}',
      '  tls.key: {{ $signed.Key | b64enc }}',
    ].join('\n'),
  };
  const looksIntoKey = { 'templates/_keys.tpl': '{{ define "is-rsa" }}{{ contains "RSA" .Key }}{{ end }}' };
  const keyOf = async (more) =>
    (await renderMarked({ 'templates/cm.yaml': configMap('key: {{ (genCA "a" 1).Key | quote }}'), ...more })).key;
  assert.match(await keyOf({}), 'BEGIN EC');
  assert.match(await keyOf(looksIntoKey), 'BEGIN RSA');
  const [quick, own] = [await expectMarked(files), await expectMarked({ ...files, ...looksIntoKey })];
  assert.equal(quick.findings, own.findings);
});

test('the copy holds every file of the chart, read or not', async () => {
  const data = await renderMarked({
    'crds/a.yaml': 'kind: CustomResourceDefinition',
    'README.md': 'read me',
    'templates/cm.yaml': configMap('names: "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"'),
  });
  assert.is(data.names, 'README.md crds/a.yaml ');
});

test.run();
