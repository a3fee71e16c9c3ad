import { test } from 'uvu';
import { podOf, serviceOf, workloadOf } from './support/findings.js';
import { table } from './support/rule-table.js';

const WEB = [{ name: 'web', containerPort: 8000 }];
const running = (fields) => ({ containers: [{ name: 'app', image: 'app', ...fields }] });
const server = (spec) => workloadOf('Deployment', 'shop', { ...running({ ports: WEB }), ...spec });
const selecting = (selector, spec) => serviceOf('shop', { selector, ...spec });
const labelled = (body, labels) => ({
  ...body,
  spec: { ...body.spec, template: { ...body.spec.template, metadata: { labels } } },
});
const client = (url) => podOf(running({ args: [`--url=${url}`] }), 'client');

const mayPatchPods = [
  { kind: 'Role', metadata: { name: 'labels' }, rules: [{ resources: ['pods'], verbs: ['patch'] }] },
  { kind: 'RoleBinding', roleRef: { kind: 'Role', name: 'labels' }, subjects: [{ name: 'default' }] },
];
const slice = (endpoints) => ({
  kind: 'EndpointSlice',
  metadata: { labels: { 'kubernetes.io/service-name': 'shop' } },
  endpoints,
});
const members = workloadOf('StatefulSet', 'shop', {}, { replicas: 2 });
const twoPorts = (spec) =>
  selecting(
    { app: 'shop' },
    {
      ports: [
        { port: 80, targetPort: 'web' },
        { name: 'tls', port: 443, targetPort: 'tls' },
      ],
      ...spec,
    },
  );
const monitor = {
  kind: 'ServiceMonitor',
  apiVersion: 'monitoring.coreos.com/v1',
  spec: { selector: {}, endpoints: [{ port: 'tls' }] },
};

table('service-without-pods', [
  ['a label that the workload lacks', [server(), selecting({ app: 'shop', tier: 'back' })], 'warning'],
  ['the same, where pods may set it', [server(), selecting({ app: 'shop', tier: 'back' }), ...mayPatchPods], ''],
  ['a label that no program sets', [server(), selecting({ app: 'shop', release: 'one' }), ...mayPatchPods], 'warning'],
  ['the same, with endpoints', [server(), selecting({ app: 'shop', release: 'one' }), slice([{ addresses: ['192.0.2.1'] }])], ''],
  ['pods of another release', [selecting({ app: 'other' })], ''],
  ['the same, with no endpoints', [selecting({ app: 'other' }), slice([])], 'warning'],
  [
    'pods of an operator',
    [selecting({ store: 'main' }), slice([]), { apiVersion: 'example.com/v1', kind: 'Store', metadata: { name: 'main' } }],
    '',
  ],
  ['one pod of a StatefulSet', [members, selecting({ 'statefulset.kubernetes.io/pod-name': 'shop-1' })], ''],
  ['one past its last', [members, selecting({ 'statefulset.kubernetes.io/pod-name': 'shop-2' })], 'warning'],
  ['the hash of a Deployment', [server(), selecting({ app: 'shop', 'pod-template-hash': 'abc' })], ''],
  ['a spare port', [server(), twoPorts()], 'note'],
  ['the same, dialled', [server(), twoPorts(), client('https://shop')], 'warning'],
  ['the same, scraped', [server(), twoPorts(), monitor], 'warning'],
  ['the same, headless', [server(), twoPorts({ clusterIP: 'None' }), client('https://shop')], ''],
  [
    'the port of a plain init container',
    [
      server({ ...running({}), initContainers: [{ ports: WEB }] }),
      selecting({ app: 'shop' }, { ports: [{ port: 80, targetPort: 'web' }] }),
    ],
    'warning',
  ],
  ['a number that nothing declares', [server(), selecting({ app: 'shop' })], ''],
  [
    'the workload with the port left out',
    [
      labelled(server(), { app: 'shop', part: 'server' }),
      labelled(workloadOf('Deployment', 'worker'), { app: 'shop', part: 'worker' }),
      selecting({ app: 'shop', part: 'worker' }, { ports: [{ port: 80, targetPort: 8000 }] }),
    ],
    'warning',
  ],
]);

const beside = (kind, fields, annotations) => ({
  ...labelled(workloadOf(kind, 'other', running(fields)), { app: 'shop' }),
  metadata: { name: 'other', annotations },
});
const to = (targetPort, spec) => [server(), selecting({ app: 'shop' }, { ports: [{ port: 8000, targetPort }], ...spec })];

table('service-selects-other-pods', [
  ['a worker', [...to(8000), beside('Deployment')], 'warning'],
  ['a Job', [...to(8000), beside('Job')], 'warning'],
  ['a test', [...to(8000), beside('Job', {}, { 'helm.sh/hook': 'test' })], 'note'],
  ['a canary', [...to(8000), beside('Deployment', { ports: WEB })], ''],
  [
    'pods that are probed on the port',
    [...to(8000), beside('Deployment', { readinessProbe: { tcpSocket: { port: 8000 } } })],
    '',
  ],
  ['a named port', [...to('web'), beside('Deployment'), client('http://shop:8000')], ''],
  [
    'a headless Service that is dialled',
    [...to('web', { clusterIP: 'None' }), beside('Deployment'), client('http://shop:8000')],
    'warning',
  ],
  ['one that is not', [...to(8000, { clusterIP: 'None' }), beside('Deployment')], ''],
]);

test.run();
