import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { calicoSelector } from '../src/cluster/policies/calico-selector.ts';
import { podOf } from './support/findings.js';
import { table } from './support/rule-table.js';

const policy = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: kind.toLowerCase() }, spec });
const standard = (...egress) => policy('networking.k8s.io/v1', 'NetworkPolicy', { podSelector: {}, egress });
const cilium = (spec, kind = 'CiliumNetworkPolicy') =>
  policy('cilium.io/v2', kind, { endpointSelector: { matchLabels: { 'k8s:app': 'app' } }, ...spec });
const calico = (spec, kind = 'NetworkPolicy') => policy('projectcalico.org/v3', kind, { selector: "app == 'app'", ...spec });

const DATABASE = standard({ ports: [{ port: 5432 }] });
const both = (range) => ['UDP', 'TCP'].map((protocol) => ({ ...range, protocol }));
const toNamespace = (name, podSelector) => ({
  to: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } }, podSelector }],
});
const toBlock = (cidr, except) => ({ to: [{ ipBlock: { cidr, except } }] });
const PRIVATE = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10'];

const CILIUM_DNS = {
  toEndpoints: [{ matchLabels: { 'k8s:io.kubernetes.pod.namespace': 'kube-system' } }],
  toPorts: [{ ports: [{ port: '53' }] }],
};
const CILIUM_WEB = { toFQDNs: [{ matchName: 'example.com' }] };
const CALICO_DNS = ['UDP', 6].map((protocol) => ({ action: 'Allow', protocol, destination: { ports: [53] } }));
const CALICO_WEB = { action: 'Allow', protocol: 'TCP', destination: { ports: ['80:443'] } };

table(
  'network-policy-blocks-dns',
  [
    ['all ports of kube-system', [standard(toNamespace('kube-system'))], ''],
    ['all ports of another namespace', [standard(toNamespace('data'))], 'warning'],
    [
      'all ports of other pods in kube-system',
      [standard(toNamespace('kube-system', { matchLabels: { app: 'proxy' } }))],
      'warning',
    ],
    ['a range that holds 53', [standard({ ports: both({ port: 1, endPort: 100 }) })], ''],
    ['a range that holds 5353', [standard({ ports: both({ port: 1024, endPort: 65535 }) })], 'warning'],
    ['all ports of a private range', [standard(toBlock('10.0.0.0/8'))], 'note'],
    ['all ports of the internet alone', [standard(toBlock('0.0.0.0/0', PRIVATE))], 'warning'],
    ['Cilium: names outside, and no DNS', [cilium({ egress: [CILIUM_WEB] })], 'warning'],
    ['Cilium: with DNS', [cilium({ egress: [CILIUM_WEB, CILIUM_DNS] })], ''],
    ['Cilium: DNS in its own namespace', [cilium({ egress: [{ ...CILIUM_DNS, toEndpoints: [{}] }] })], 'warning'],
    ['Cilium: the whole cluster', [cilium({ egress: [{ toEntities: ['cluster'] }] })], ''],
    ['Cilium: an empty rule denies all', [cilium({ egress: [{}] })], 'note'],
    ['Cilium: no default denial', [cilium({ egress: [CILIUM_WEB], enableDefaultDeny: { egress: false } })], ''],
    ['Cilium: ingress alone', [cilium({ ingress: [{}] })], ''],
    ['Cilium: DNS for the whole cluster', [DATABASE, cilium({ egress: [CILIUM_DNS] }, 'CiliumClusterwideNetworkPolicy')], ''],
    [
      'Cilium: DNS for other pods',
      [DATABASE, cilium({ endpointSelector: { matchLabels: { app: 'other' } }, egress: [CILIUM_DNS] })],
      'warning',
    ],
    ['Cilium: a denial comes first', [standard({}), cilium({ egressDeny: [{ toPorts: CILIUM_DNS.toPorts }] })], 'warning'],
    ['Calico: no DNS', [calico({ egress: [CALICO_WEB] })], 'warning'],
    ['Calico: with DNS', [calico({ egress: [CALICO_WEB, ...CALICO_DNS] })], ''],
    ['Calico: DNS after a denial', [calico({ egress: [CALICO_WEB, { action: 'Deny' }, ...CALICO_DNS] })], 'warning'],
    [
      'Calico: DNS for the whole cluster',
      [DATABASE, calico({ selector: 'all()', egress: CALICO_DNS }, 'GlobalNetworkPolicy')],
      '',
    ],
    [
      'Antrea: not read',
      [DATABASE, policy('crd.antrea.io/v1beta1', 'NetworkPolicy', { egress: [{ ports: [{ port: 53 }] }] })],
      '',
    ],
  ].map(([title, policies, expected]) => [title, [podOf(), ...policies], expected]),
);

test("Calico's selectors are read with their precedence, and what is none is refused", () => {
  const labels = { app: 'db', tier: 'back-end' };
  const verdicts = {
    '': true,
    'all()': true,
    'global()': false,
    "app == 'db' && !has(canary)": true,
    "app != 'db' || tier starts with \"back\" && tier ends with 'end'": true,
    "(app != 'db' || has(tier)) && tier contains 'front'": false,
    "app in {'web', 'db'} && zone not in {'a'}": true,
    "app = 'db'": undefined,
    "(app == 'db'": undefined,
    'app in {': undefined,
  };
  assert.equal(Object.fromEntries(Object.keys(verdicts).map((text) => [text, calicoSelector(text)?.(labels)])), verdicts);
});

test.run();
