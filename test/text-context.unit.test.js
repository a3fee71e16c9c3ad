import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { classifyDomain, shorterCertificateName } from '../src/cluster/domain-use.ts';
import { isCertificateName, wordsOf } from '../src/cluster/setting-names.ts';
import { contextAt } from '../src/cluster/text-context.ts';

const NAME = 'db.shop.svc.cluster.local';

/** In each text, `@` stands for a full Service name. */
const contextOf = (text, label) => contextAt(text.replace('@', NAME), text.indexOf('@'), label);

function surroundings(written, more = {}) {
  const text = written.replace('@', NAME);
  const { index, 0: domain } = /cluster(?:\\?\.|\[\.\])local/.exec(text);
  return { text, index, length: domain.length, namespace: 'shop', isConfigured: (word) => word.startsWith('corp.test'), ...more };
}

test('a setting is split into words however it is spelt', () => {
  const table = {
    TRINO_PROXY_URL: 'trino proxy url',
    'http.nonProxyHosts': 'http non proxy hosts',
    '--tls-extraSANs': 'tls extra sans',
    DNSNames: 'dns names',
    'DNS.2': 'dns 2',
  };
  for (const [setting, words] of Object.entries(table)) assert.is(wordsOf(setting), words);
});

test('only whole words make a certificate name', () => {
  for (const setting of ['tlsAutoHosts', 'alt_names', 'subjectAltName', 'extraSANs', '-additional-dnsname', 'DNS.1', 'CN'])
    assert.ok(isCertificateName(setting), setting);
  for (const setting of ['CONCERT_HOST', 'sandbox', 'hassle.name', 'certManager.host', 'dnsServer', 'context'])
    assert.not.ok(isCertificateName(setting), setting);
});

const ROLES = {
  comment: [
    ['# curl http://@'],
    ['port = 80 # was @'],
    ['// http://@'],
    ['run(); // asks http://@'],
    ['; url = http://@'],
    ['%% @'],
    ['-- see @'],
    ['-- see http://@', 'init.sql'],
    ['/*\n * http://@\n */'],
    [' * talks to @'],
    ['<!--\n http://@ -->'],
  ],
  prose: [['Open http://@ in a browser', 'example.com/description'], ['summary: cannot reach @:80'], ['@', 'notes']],
  'proxy-exception': [
    ['.svc,@', 'NO_PROXY'],
    ['export no_proxy=localhost,@'],
    ['set -e\\nno_proxy=@'],
    ['--env=NO_PROXY=@'],
    ['-Dhttp.nonProxyHosts=a|@'],
    ['noProxy:\n  - a\n  - @'],
    ['- name: NOPROXY\n  value: @'],
  ],
  setting: [
    ['http://@', 'TRINO_PROXY_URL'],
    ['CASINO_PROXY=@'],
    ['comment: http://@:9292'],
    ['help = @:80'],
    ['color = "#fff" url = @'],
    ['* * * * * nc @ 80', 'crontab'],
  ],
  code: [
    ['* 2 * * MON curl http://@'],
    ['kubectl exec a \\\n  -- ping @'],
    ['-- curl http://@'],
    ['* http://@'],
    ['jq .url // "http://@"'],
    ['echo ${#hosts} @'],
  ],
};

for (const [role, rows] of Object.entries(ROLES))
  test(`a name in ${role} is read as that`, () => {
    for (const [text, label] of rows) assert.is(contextOf(text, label).role, role, text);
  });

test('the setting is the nearest key or flag, the key of a list, or the name of a variable', () => {
  const table = {
    'a=1 peer=@': 'peer',
    '{"a": 1, "peer": "@"}': 'peer',
    'run --peer @': '--peer',
    'peer: http://user:x=y/@': 'peer',
    'peers:\n  - a\n  - @': 'peers',
    '- name: PEER\n  value: "@"': 'PEER',
    'ping @': undefined,
  };
  for (const [text, setting] of Object.entries(table)) assert.is(contextOf(text).settings[0], setting, text);
});

const USES = {
  lookup: [
    ['http://@/a'],
    ['@.'],
    ['cluster.local'],
    ['db.shop.cluster.local'],
    ['${HOST}.cluster.local'],
    ['db\\.shop\\.svc\\.cluster\\.local$'],
    ['a\\n@'],
    ['DNS:@,DNS:db'],
    ['kubernetes cluster.local {'],
    ['@ db.shop.svc.corp.test'],
  ],
  comment: [['# @']],
  description: [['Points at @', { label: 'description' }]],
  'run-time-fallback': [
    ['${SUFFIX:-svc.cluster.local}'],
    ['os.getenv("D", "cluster.local")'],
    ['process.env.D || "cluster.local"'],
  ],
  'object-name': [
    ['cluster.local/nfs'],
    ['/tls/@.crt'],
    ['@', { path: ['metadata', 'labels', 'peer'] }],
    ['@', { label: 'secretName' }],
    ['@', { isKey: true, label: 'data' }],
  ],
  'proxy-exception': [['no_proxy=.svc,.cluster.local']],
  identity: [['spiffe://cluster.local'], ['cluster.local/ns/a/sa/b'], ['cluster.local', { label: 'TRUST_DOMAIN' }]],
  'other-name': [['app.cluster.local'], ['prod-cluster.local'], ['cluster.localdomain'], ['@.example.com'], ['@.io']],
  spare: [
    ['kubernetes corp.test cluster.local {'],
    ['DNS:@,DNS:db.shop.svc.corp.test'],
    ['@', { isCertificate: true, neighbours: () => ['db.shop.svc.corp.test'] }],
  ],
  issuer: [['--service-account-issuer=https://@'], ['https://@', { label: 'aud' }]],
};

for (const [use, rows] of Object.entries(USES))
  test(`a default domain as ${use} is classified as that`, () => {
    for (const [text, more] of rows) assert.is(classifyDomain(surroundings(text, more)), use, text);
  });

test("a certificate's full name has a shorter one only where that is listed too", () => {
  assert.is(shorterCertificateName(surroundings('alt_names=db,db.shop.svc,@')), 'db.shop.svc');
  assert.is(shorterCertificateName(surroundings('alt_names=db,db.shop,@')), undefined);
  assert.is(shorterCertificateName(surroundings('peers=db.shop.svc,@')), undefined);
});

test.run();
