import { test } from 'uvu';
import { stringify } from 'yaml';
import { fromCondaForge, onPath, pathWith } from '../../scripts/lib/tools.js';
import { chart, DOMAIN, service } from './charts.js';
import { Workspace } from './workspace.js';

export const KUSTOMIZE = onPath('kustomize') ?? fromCondaForge('kustomize', 'kustomize', 'kustomize');
export const HELMFILE = onPath('helmfile') ?? fromCondaForge('helmfile', 'helmfile', 'helmfile');
export const testWithKustomize = KUSTOMIZE ? test : test.skip;

export const MINE = ['--cluster-domain', 'k8s.corp.example'];
export const OLD = 'db.data.svc.cluster.local';

/** The first labels of the hosts like `OLD` in a text. */
export const hostsIn = (text) => [...new Set(text.match(/[\w-]+(?=\.data\.svc\.cluster\.local)/g))].sort();

export const documents = (...bodies) => bodies.map((body) => stringify(body)).join('---\n');

const object = (apiVersion, kind) => (id, rest) => {
  const [name, namespace] = id.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace }, ...rest };
};
const withSpec = (apiVersion, kind) => (id, spec) => object(apiVersion, kind)(id, { spec });

export const THIS_REPOSITORY = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
export const configMapOf = (id, data) => object('v1', 'ConfigMap')(id, { data });
export const secretOf = (id, stringData, rest) => object('v1', 'Secret')(id, { stringData, ...rest });
export const source = (kind, id, spec) => withSpec('source.toolkit.fluxcd.io/v1', kind)(id, spec);
export const fromGit = (path, rest) => ({ chart: { spec: { chart: path, sourceRef: THIS_REPOSITORY, ...rest } } });
export const helmRelease = (id, spec = {}) =>
  withSpec('helm.toolkit.fluxcd.io/v2', 'HelmRelease')(id, { ...(spec.chartRef ? {} : fromGit('charts/app')), ...spec });
export const fluxKustomization = (name, path, spec) =>
  withSpec('kustomize.toolkit.fluxcd.io/v1', 'Kustomization')(`flux-system/${name}`, {
    path,
    sourceRef: THIS_REPOSITORY,
    ...spec,
  });

export const REPO_URL = 'https://git.example.com/team/ops.git';
export const applicationSpec = (namespace, from) => ({
  destination: { server: 'https://kubernetes.default.svc', namespace },
  ...(Array.isArray(from) ? { sources: from } : { source: { repoURL: REPO_URL, ...from } }),
});
export const application = (name, namespace, from) =>
  withSpec('argoproj.io/v1alpha1', 'Application')(name, applicationSpec(namespace, from));
export const applicationSet = withSpec('argoproj.io/v1alpha1', 'ApplicationSet');

/** A chart with a Service, that dials each of its values under `dial`. */
export const APP = {
  'values.yaml': 'dial: {}\n',
  'templates/service.yaml': service('{{ .Release.Name }}'),
  'templates/pod.yaml': `apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  containers:
    - name: app
      image: app
      args:
        - serve
        {{- range .Values.dial }}
        - {{ tpl . $ | quote }}
        {{- end }}
`,
};

/** Sound once `clusterDomain` is set. */
export const STORE = {
  'values.yaml': DOMAIN,
  'templates/cm.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: store}\ndata:\n  self: store.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}\n',
};

/** A repository with the chart `charts/app`. Files may be given as objects, or lists of them. */
export class Repository extends Workspace {
  constructor(files) {
    super({ '.git/HEAD': '', ...chart(APP, 'charts/app'), ...files });
    if (KUSTOMIZE) this.env.PATH = pathWith(KUSTOMIZE);
  }

  write(files) {
    const textOf = (content) =>
      typeof content === 'string' || Buffer.isBuffer(content) ? content : documents(...[content].flat());
    super.write(Object.fromEntries(Object.entries(files).map(([name, content]) => [name, textOf(content)])));
  }

  /** The JSON report, with `statuses` by release, and `shown`: each finding as its file and the text of its line. */
  async check(entry, args = MINE, options = {}) {
    const report = await this.report(['--releases', entry, ...args], options);
    return {
      ...report,
      statuses: Object.fromEntries(report.releases.map(({ namespace, name, status }) => [`${namespace}/${name}`, status])),
      shown: report.findings.map(({ file, line }) => `${file} ${this.read(file).split('\n')[line - 1].trim()}`),
      reasons: report.charts.flatMap(({ problems }) => problems.map(({ message }) => message)).join('\n'),
    };
  }
}
