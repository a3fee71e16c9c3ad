import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mapStrings } from '../src/base/json.ts';
import { loadChart } from '../src/chart/load.ts';
import { buildProgram } from '../src/chart/program.ts';
import { ChartSupply } from '../src/chart/supply.ts';
import { parseManifests, splitDocuments } from '../src/render/output.ts';
import { Helm } from '../src/tools/helm.ts';
import { Renderer } from '../src/render/renderer.ts';
import { readSuppliedSets } from '../src/check/supplied.ts';
import { analyseChart } from '../src/domain/analysis.ts';
import { chartWorkspace } from './support/charts.js';
import { HELM } from './support/workspace.js';

const SETTINGS = { valuesFiles: [], setFlags: [], valuesSets: [], releaseName: 'myrelease', namespace: 'myns', apiVersions: [] };

const host = fc.constantFrom(
  'db.svc.cluster.local',
  'DB.SVC.CLUSTER.LOCAL',
  'a.svc.Cluster.Local',
  'db\\.svc\\.cluster\\.local',
  'prod-cluster.local',
  'é日本.cluster.local.',
);
const fromSource = host.chain((text) =>
  fc.constantFrom(JSON.stringify(text), `\`${text}\``, `(printf "%s:%d" ${JSON.stringify(text)} 80)`),
);
const source = fc.oneof(
  fromSource,
  fc.constantFrom(
    '.Values.url',
    '.Values.other',
    '.Values.cluster.local',
    '(tpl .Values.config $)',
    '(include "app.cluster.local" $)',
    '(.Files.Get "a.conf")',
  ),
);
const step = fc.constantFrom(
  (inner) => `(${inner} | upper)`,
  (inner) => `(${inner} | trunc 40)`,
  (inner) => `(${inner} | replace "." "-")`,
  (inner) => `(${inner} | b64enc | b64dec)`,
  (inner) => `(len ${inner} | toString)`,
  (inner) => `(${inner} | trimSuffix ".svc.cluster.local")`,
  (inner) => `(${inner} | replace "cluster.local" "corp.example")`,
  (inner) => `(ternary "same" "other" (eq ${inner} "db.svc.cluster.local"))`,
  (inner) => `(ternary "in" "out" (contains "cluster.local" ${inner}))`,
  (inner) => `(has ${inner} (list "x" "db.svc.cluster.local") | toString)`,
  (inner) => `(regexReplaceAll "\\\\.cluster\\\\.local$" ${inner} "")`,
  (inner) => `(default ${inner} .Values.empty)`,
);
const expression = fc
  .tuple(source, fc.array(step, { maxLength: 2 }))
  .map(([start, steps]) => steps.reduce((inner, apply) => apply(inner), start));

async function markedAndPlain(helm, expressions, inValues) {
  const lines = (encode) => expressions.map((code, index) => `  k${index}: {{ ${code} | ${encode} | quote }}\n`).join('');
  const workspace = chartWorkspace({
    'values.yaml': `url: 'db.svc.cluster.local'\nother: '${inValues}'\nempty: ""\nconfig: '{{ .Release.Name }}.${inValues}'\ncluster: {local: x}\n`,
    'a.conf': `peer = ${inValues}`,
    'templates/_helpers.tpl': `{{- define "app.cluster.local" }}${inValues}{{ end }}`,
    'templates/all.yaml': `kind: ConfigMap\ndata:\n${lines('toString')}---\nkind: Secret\ndata:\n${lines('b64enc')}`,
  });
  const program = await buildProgram(
    helm,
    await loadChart(new ChartSupply(helm, undefined, undefined, {}), {
      kind: 'folder',
      path: workspace.path('chart'),
      label: 'chart',
    }),
  );
  const { sets } = await readSuppliedSets({ helm, settings: SETTINGS }, program);
  const marked = await new Renderer(helm, analyseChart(program, SETTINGS, sets)).render(sets[0], 'marked');
  const plain = await workspace.helm('template', 'myrelease', 'chart', '-n', 'myns');
  assert.ok(marked.ok && plain.status === 0, marked.error ?? plain.stderr);
  const decoded = async (output) =>
    (await parseManifests(helm, splitDocuments(output), 'myns'))
      .flat()
      .map(({ kind, body }) =>
        mapStrings(Object.values(body.data), (text) =>
          program.markers.restore(kind === 'Secret' ? Buffer.from(text, 'base64').toString() : text),
        ),
      );
  return {
    marked: await decoded(marked.stdout),
    plain: await decoded(plain.stdout),
    markers: program.markers.markersIn(marked.stdout).length,
  };
}

test('the marked render, decoded and with the markers turned back, is the plain one', async () => {
  const helm = new Helm({ binary: HELM, jobs: 2, timeoutSeconds: 60 });
  let markers = 0;
  const property = fc.asyncProperty(
    fc.array(expression, { minLength: 6, maxLength: 10 }),
    host,
    async (expressions, inValues) => {
      const result = await markedAndPlain(helm, expressions, inValues);
      markers += result.markers;
      assert.equal(result.marked, result.plain);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 25 }).finally(() => helm.close());
  assert.ok(markers > 25, `only ${markers} markers reached the output`);
});

test.run();
