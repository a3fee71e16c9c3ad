import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Predictor } from '../src/template/predict.ts';
import { chartWorkspace, DOMAIN, expectMarked, pod, withArgs } from './support/charts.js';
import { worldOf } from './support/formulas.js';
import { withProgram } from './support/programs.js';

const SEED = 7;
const maybe = (...values) => fc.constantFrom(undefined, ...values);
const flag = maybe(true, false);

const values = fc.record({
  on: flag,
  own: maybe('a', 'b'),
  tags: fc.record({ t: flag, u: flag }),
  global: fc.record({ on: flag, word: maybe('x', 'y') }),
});

const dependency = (name, aliases) =>
  fc.record({
    name: fc.constant(name),
    version: fc.constantFrom('1.0.0', '^1', '1.0.0', '2.0.0'),
    alias: maybe(undefined, ...aliases),
    condition: maybe(`${name}.on`, `${aliases[0]}.on`, 'global.on', `absent,${name}.on`, 'on'),
    tags: maybe(['t'], ['t', 'u']),
  });

const tree = fc.record({
  top: values,
  sections: fc.record({ db: values, store: values }),
  below: fc.tuple(values, values, values),
  dependencies: fc.tuple(dependency('db', ['store']), dependency('cache', ['memo'])),
  nested: dependency('disk', ['volume']),
});

const chartAt = (folder, name, dependencies, own) => ({
  [`${folder}Chart.yaml`]: JSON.stringify({ apiVersion: 'v2', name, version: '1.0.0', dependencies }),
  [`${folder}values.yaml`]: JSON.stringify(own),
  [`${folder}templates/a.yaml`]: `# ${folder ? '{{ .Chart.Name }} {{ .Values.own }} {{ .Values.global.word }} {{ .Values.global.on }}' : 'top'}.`,
});

test('the subcharts that are on, their names and their values are those that Helm has', async () => {
  for (const { top, sections, below, dependencies, nested } of fc.sample(tree, { seed: SEED, numRuns: 30, unbiased: true })) {
    const files = {
      ...chartAt('', 'app', dependencies, { ...top, ...sections }),
      ...chartAt('charts/db/', 'db', [nested], below[0]),
      ...chartAt('charts/cache/', 'cache', undefined, below[1]),
      ...chartAt('charts/db/charts/disk/', 'disk', undefined, below[2]),
    };
    const workspace = chartWorkspace(files);
    const { stdout, stderr, status } = await workspace.helm('template', 'chart');
    assert.is(status, 0, stderr);
    const printed = [...stdout.matchAll(/^# Source: (.*)\n(.*)/gm)].map(([, source, line]) => `${source} ${line}`);
    const predicted = await withProgram(workspace, ({ entries, defaults }) => {
      const predictor = new Predictor(worldOf(defaults));
      return [...entries.values()].flatMap(({ name, output }) =>
        predictor.value(output) ? `${name} ${predictor.value(output)}` : [],
      );
    });
    assert.equal(predicted.sort(), printed.sort(), JSON.stringify(files, null, 1).replaceAll('\\"', ''));
  }
});

test('exploring starts from the values and the version that the installed Helm has', async () => {
  const agent = (condition, name) =>
    `{{- if ${condition} }}\n${pod('hostNetwork: true <<< error service-name-needs-cluster-dns', withArgs(`http://${name}.shop.svc`)).replace('name: app,', `name: ${name},`)}{{- end }}\n`;
  // Helm 3 reads only the first document, Helm 4 drops a null, and both read `no` as false.
  await expectMarked({
    'values.yaml': `${DOMAIN}late: false\nblank:\nword: no\nname: "{{ .Values.clusterDomain }}"\n---\nlate: true\n`,
    'templates/late.yaml': agent('.Values.late', 'late'),
    'templates/blank.yaml': agent('hasKey .Values "blank"', 'blank'),
    'templates/word.yaml': agent('.Values.word', 'word'),
    'templates/old.yaml': agent('semverCompare "<1.35-0" .Capabilities.KubeVersion.Version', 'old'),
    'templates/name.yaml': '# {{ tpl .Values.name . }}\n',
  });
});

test.run();
