import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** @type {(index: number) => string} A workload and its Service. Every other one is behind a switch, and has a fault. */
function component(index) {
  const name = `{{ .Release.Name }}-part${index}`;
  const manifests = `apiVersion: v1
kind: Service
metadata:
  name: ${name}
spec:
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  template:
    spec:
      containers:
        - name: app
          image: app
          args: ["--peer=${name}.{{ .Release.Namespace }}.svc.${index % 2 ? 'cluster.local' : '{{ .Values.clusterDomain }}'}:80"]
`;
  return index % 2 ? `{{- if .Values.extras }}\n${manifests}{{- end }}\n` : manifests;
}

/** @type {<T>(count: number, make: (index: number) => T) => T[]} */
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** @type {(index: number) => string} */
const hardcodedName = (index) => `db${index}.{{ .Release.Namespace }}.svc.cluster.local`;

/** @type {(lines: string[]) => string} */
const configMap = (lines) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n${lines.map((line) => `  ${line}\n`).join('')}`;

/** @type {(index: number) => string} On the host's network, it cannot resolve the Service that it dials. */
const faultyPod = (index) => `apiVersion: v1
kind: Pod
metadata:
  name: agent${index}
spec:
  hostNetwork: true
  containers:
    - name: app
      image: app
      args: ["--server=db.{{ .Release.Namespace }}.svc:80"]
`;

/** @type {(level: number) => string} Helm takes one branch, but the two calls differ, so a reader of both cannot share them. */
function forkingHelper(level) {
  const [left, right] = ['a', 'b'].map(
    (letter) => `{{ include "level${level + 1}" (dict "root" .root "name" (print .name "${letter}")) }}`,
  );
  return `{{- define "level${level}" }}{{ if .root.Values.switch${level} }}${left}{{ else }}${right}{{ end }}{{ end }}\n`;
}

/** @type {(folder: string, templates: Record<string, string>) => void} */
function writeChart(folder, templates) {
  mkdirSync(path.join(folder, 'templates'), { recursive: true });
  writeFileSync(path.join(folder, 'Chart.yaml'), `apiVersion: v2\nname: ${path.basename(folder)}\nversion: 0.1.0\n`);
  writeFileSync(path.join(folder, 'values.yaml'), 'clusterDomain: cluster.local\nextras: false\n');
  for (const [name, text] of Object.entries(templates)) writeFileSync(path.join(folder, 'templates', name), text);
}

/** @typedef {(folder: string, size: number) => void} WriteCharts */

/** @type {WriteCharts} */
export const manyTemplates = (folder, count) =>
  writeChart(folder, Object.fromEntries(times(count, (index) => [`part${index}.yaml`, component(index)])));

/** @type {WriteCharts} */
export function manyCharts(folder, count) {
  for (let index = 0; index < count; index++) manyTemplates(path.join(folder, `chart${index}`), 10);
}

/** @type {WriteCharts} */
export const manyPods = (folder, count) => writeChart(folder, { 'pods.yaml': times(count, faultyPod).join('---\n') });

/** @type {WriteCharts} */
export const manyLiterals = (folder, count) =>
  writeChart(folder, { 'settings.yaml': configMap(times(count, (index) => `host${index}: ${hardcodedName(index)}`)) });

/** @type {WriteCharts} */
export const literalsOnOneLine = (folder, count) =>
  writeChart(folder, { 'settings.yaml': configMap([`hosts: ${times(count, hardcodedName).join(',')}`]) });

/** @type {WriteCharts} */
export const forkingHelpers = (folder, depth) =>
  writeChart(folder, {
    '_helpers.tpl': `${times(depth, forkingHelper).join('')}{{- define "level${depth}" }}{{ .name }}.{{ .root.Release.Namespace }}.svc.cluster.local{{ end }}\n`,
    'settings.yaml': configMap(['host: {{ include "level0" (dict "root" . "name" "db") }}']),
  });
