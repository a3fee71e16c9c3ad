import * as assert from 'uvu/assert';
import { parseAllDocuments } from 'yaml';
import { getIn, parsePath } from '../../src/base/json.ts';
import { manifestsIn } from '../../src/cluster/manifest.ts';
import { Workspace } from './workspace.js';

export const DOMAIN = 'clusterDomain: cluster.local\n';
export const HARD = 'db.{{ .Release.Namespace }}.svc.cluster.local';
export const SOFT = 'db.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}';

export const metadata = (name, rest = '') => `apiVersion: v2\nname: ${name}\nversion: 0.1.0\n${rest}`;

/** The data starts on line 5. */
export const configMap = (...lines) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n${lines.map((line) => `  ${line}\n`).join('')}`;

/** The spec starts on line 5. */
export const pod = (...lines) => {
  const containers = lines.some((line) => line.startsWith('containers:')) ? [] : ['containers: [{name: app, image: app}]'];
  return `apiVersion: v1\nkind: Pod\nmetadata: {name: app, labels: {app: app}}\nspec:\n${[...lines, ...containers].map((line) => `  ${line}\n`).join('')}`;
};

export const withArgs = (...args) => `containers: [{name: app, image: app, args: ${JSON.stringify(args)}}]`;

export const service = (name, spec = '') =>
  `apiVersion: v1\nkind: Service\nmetadata:\n  name: ${name}\nspec: {ports: [{port: 80}]${spec}}\n`;

/** The files of a chart in `folder`, with a Chart.yaml unless they have one. */
export function chart(files, folder = 'chart', name = 'app') {
  return Object.fromEntries(
    Object.entries({ 'Chart.yaml': metadata(name), ...files }).map(([inside, content]) => [`${folder}/${inside}`, content]),
  );
}

export const chartWorkspace = (files) => new Workspace(chart(files));

/** One error, at templates/cm.yaml:5. */
export const FAULTY = { 'values.yaml': DOMAIN, 'templates/cm.yaml': configMap(`a: ${HARD}`, `b: ${SOFT}`) };
export const SOUND = { 'values.yaml': DOMAIN, 'templates/cm.yaml': configMap(`b: ${SOFT}`) };

/**
 * Lints a chart and compares all its findings with the `<<< level rule` marks at the ends of its lines.
 * Each `reproduce` command must print its finding's resource, with what holds the field.
 */
export async function expectMarked(files, args = []) {
  const expected = Object.entries(files).flatMap(([name, text]) =>
    text.split('\n').flatMap((line, index) =>
      line
        .split(' <<< ')
        .slice(1)
        .map((mark) => `${mark} chart/${name}:${index + 1}`),
    ),
  );
  const workspace = chartWorkspace(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, text.replace(/ +<<< .*/g, '')])),
  );
  const report = await workspace.report(['chart', ...args]);
  assert.equal(report.charts[0].problems, []);
  assert.equal(report.lines.toSorted(), expected.toSorted());
  const outputs = [];
  for (const { reproduce, resources } of report.findings.filter((finding) => finding.reproduce)) {
    const shown = await workspace.helm(...reproduce.slice(1));
    assert.is(shown.status, 0, shown.stderr);
    const printed = parseAllDocuments(shown.stdout, { uniqueKeys: false }).flatMap((document) =>
      manifestsIn(document.toJS(), {}),
    );
    const isShown = ({ kind, name, field }) =>
      printed.some(
        (each) => each.kind === kind && each.name === name && getIn(each.body, parsePath(field).slice(0, -1)) !== undefined,
      );
    assert.ok(!resources.length || resources.some(isShown), `${reproduce.join(' ')} does not show ${JSON.stringify(resources)}`);
    outputs.push(shown.stdout);
  }
  return { ...report, workspace, outputs };
}

export const ERROR = '<<< error hardcoded-cluster-domain';
