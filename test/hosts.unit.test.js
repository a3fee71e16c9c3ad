import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hostNamesOf } from '../src/cluster/host-names.ts';
import { manifestsIn } from '../src/cluster/manifest.ts';
import { nearMissOf } from '../src/cluster/near-miss.ts';
import { Resources } from '../src/cluster/resources.ts';

const manifest = (body) =>
  manifestsIn({ apiVersion: 'v1', metadata: { name: 'app' }, ...body }, { source: 'test', namespace: 'ns' })[0];

const HOSTS = [
  ['a', 'pg://user:pw@db-one:5432,db-two/name', 'url db-one, url db-two'],
  ['a', 's3://bucket/key file:///etc/hosts', ''],
  ['a', 'm-0=http://m-0.peers,m-1=http://m-1.peers', 'url m-0.peers, url m-1.peers'],
  ['a', '2026-01-01T00:00:00Z', ''],
  ['a', 'dns:///api.ns', 'url api.ns'],
  ['a', '--peer=cache:6379', 'port cache'],
  ['a', 'db.ns.svc', 'svc db.ns.svc'],
  ['a', 'app.svc.port = 80', ''],
  ['a', '<node>db-0.peers</node>', 'pod db-0.peers'],
  ['a', '<host>db</host>', 'key db'],
  ['a', 'DB_HOST = "db"', 'key db'],
  ['DB_HOST', 'db', 'key db'],
  ['ZOOKEEPER_CONNECT', 'zk', 'key zk'],
  ['SECRET_NAME', 'db', ''],
  ['a', 'until nc -z -w 2 my-db 5432; do sleep 1; done', 'command my-db'],
  ['a', 'redis-cli -p 1 -h my-cache ping', 'command my-cache'],
  ['a', 'ls -h my-folder', ''],
  ['a', '# see http://db', ''],
  ['labels', 'server=db', ''],
  ['NO_PROXY', 'db.ns.svc', ''],
];

for (const [key, text, expected] of HOSTS) {
  test(`the hosts of ${key}: ${text}`, () => {
    const hosts = hostNamesOf(manifest({ kind: 'ConfigMap', data: { [key]: text } }));
    assert.is(hosts.map(({ form, name }) => `${form} ${name}`).join(', '), expected);
  });
}

const LABELS = { 'example.com/server': 'db' };
const SELECTORS = [
  ['Service', { selector: LABELS }],
  ['Deployment', { selector: { matchLabels: LABELS } }],
  ['Deployment', { selector: { matchExpressions: [{ key: 'zone', operator: 'In', values: ['rack-1.east'] }] } }],
  ['Pod', { nodeSelector: { 'kubernetes.io/hostname': 'db' } }],
  ['Database', { podLabels: LABELS }],
];

for (const [kind, spec] of SELECTORS) {
  test(`a label is no host in ${JSON.stringify(spec)}`, () => {
    assert.equal(hostNamesOf(manifest({ kind, spec })), []);
  });
}

test('a setting that is called selector may hold a host', () => {
  const hosts = hostNamesOf(manifest({ kind: 'ConfigMap', data: { selector: 'http://db' } }));
  assert.is(hosts[0]?.name, 'db');
});

const NEAR_MISSES = [
  ['shop-api', 'shop-api-headless', true],
  ['shop-api-headless', 'shop-api', true],
  ['shop-app-cache', 'shop-cache', true],
  ['ledger', 'shop-east-app-ledger', true],
  ['ledgers', 'ledger', true],
  ['shop-redis', 'shop', false],
  ['shard-1', 'shard-2', false],
];

for (const [dialled, name, isNear] of NEAR_MISSES) {
  test(`${dialled} is ${isNear ? 'a' : 'no'} near miss of ${name}`, () => {
    const resources = new Resources([manifest({ kind: 'Service', metadata: { name } })], 'ns');
    assert.is(nearMissOf(resources, dialled, 'ns')?.name, isNear ? name : undefined);
  });
}

test.run();
