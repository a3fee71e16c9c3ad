import { subjectsOf } from '../../src/facts/collect.ts';
import { AS_WRITTEN } from '../../src/facts/installation.ts';
import { manifestsIn } from '../../src/cluster/manifest.ts';
import { Resources } from '../../src/cluster/resources.ts';
import { judge } from '../../src/rules/judge.ts';
import { BUILT_IN_RULES } from '../../src/rules/rule.ts';

export const resourcesOf = (bodies, namespace = 'shop') =>
  new Resources(manifestsIn(bodies, { source: 'test.yaml', namespace }), namespace);

/** What the rules whose ids match say about plain manifests, without Helm. */
export function violationsIn(bodies, ids, { namespace, kubeVersion } = {}) {
  const subjects = subjectsOf({ resources: resourcesOf(bodies, namespace), provenance: AS_WRITTEN, kubeVersion });
  const rules = BUILT_IN_RULES.filter(({ id }) => ids.test(id));
  return judge(rules, subjects, 'manifests');
}

export const CONTAINERS = [{ name: 'app', image: 'app' }];

export const podOf = (spec, name = 'app') => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: name } },
  spec: { containers: CONTAINERS, ...spec },
});

/** Its pods have the label `app: name`. */
export const workloadOf = (kind, name, podSpec = {}, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: CONTAINERS, ...podSpec } },
    ...spec,
  },
});

export const serviceOf = (name, spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, ...metadata },
  spec: { ports: [{ port: 80 }], ...spec },
});
