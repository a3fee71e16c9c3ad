import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadChart } from '../src/chart/load.ts';
import { buildProgram } from '../src/chart/program.ts';
import { analyseChart } from '../src/domain/analysis.ts';
import { Helm } from '../src/helm/process.ts';
import { Renderer } from '../src/render/renderer.ts';
import { readSuppliedSets } from '../src/run/supplied.ts';
import { chartWorkspace, configMap } from './support/charts.js';
import { HELM } from './support/workspace.js';

const SETTINGS = { valuesFiles: [], setFlags: [], valuesSets: [], releaseName: 'myrelease', namespace: 'myns', apiVersions: [] };

/** The output when only `wanted.yaml` is asked for, and the templates that it comes from. */
async function renderWanted(templates) {
  const files = Object.entries(templates).map(([name, text]) => [`templates/${name}`, text]);
  const workspace = chartWorkspace(Object.fromEntries(files));
  const helm = new Helm({ binary: HELM, jobs: 1, timeoutSeconds: 60 });
  try {
    const program = await buildProgram(
      helm,
      await loadChart(helm, { kind: 'folder', label: 'chart', path: workspace.path('chart') }, SETTINGS),
    );
    const { sets } = await readSuppliedSets({ helm, settings: SETTINGS }, program);
    const renderer = new Renderer(helm, analyseChart(program, SETTINGS, sets));
    const { ok, stdout, error } = await renderer.render(sets[0], 'marked', ['app/templates/wanted.yaml']);
    assert.ok(ok, error);
    return { stdout, sources: Array.from(stdout.matchAll(/^# Source: app\/templates\/(.*)/gm), ([, name]) => name).sort() };
  } finally {
    helm.close();
  }
}

test('a partial render leaves out other templates, but not those that the wanted one rests on', async () => {
  const { stdout, sources } = await renderWanted({
    'wanted.yaml': configMap(
      'sum: {{ include (print $.Template.BasePath "/summed.yaml") . | sha256sum }}',
      'word: {{ include "word" . }}',
      'mode: {{ .Values.mode }}',
    ),
    'summed.yaml': configMap('a: b'),
    'defining.yaml': '{{ define "word" }}defined{{ end }}',
    '_helpers.tpl':
      '{{ define "inner" }}{{ $_ := set .Values "mode" "changed" }}{{ end }}{{ define "outer" }}{{ include "inner" . }}{{ end }}',
    'z-changing.yaml': '{{ include "outer" . }}',
    'other.yaml': '{{ fail "not needed" }}',
  });
  assert.equal(sources, ['summed.yaml', 'wanted.yaml']);
  assert.match(stdout, 'word: defined\n  mode: changed');
});

test('a template that is included by a computed path gets the whole chart', async () => {
  const { sources } = await renderWanted({
    'wanted.yaml': configMap('sum: {{ include (printf "%s/%s.yaml" $.Template.BasePath "summed") . | sha256sum }}'),
    'summed.yaml': configMap('a: b'),
  });
  assert.equal(sources, ['summed.yaml', 'wanted.yaml']);
});

test.run();
