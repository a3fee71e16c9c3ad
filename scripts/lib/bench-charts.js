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

/** @type {(folder: string, charts: number, templates: number) => string} Writes that many charts of that many templates. */
export function writeCharts(folder, charts, templates) {
  for (let chart = 0; chart < charts; chart++) {
    const root = path.join(folder, `chart${chart}`);
    mkdirSync(path.join(root, 'templates'), { recursive: true });
    writeFileSync(path.join(root, 'Chart.yaml'), `apiVersion: v2\nname: chart${chart}\nversion: 0.1.0\n`);
    writeFileSync(path.join(root, 'values.yaml'), 'clusterDomain: cluster.local\nextras: false\n');
    for (let index = 0; index < templates; index++)
      writeFileSync(path.join(root, 'templates', `part${index}.yaml`), component(index));
  }
  return folder;
}
