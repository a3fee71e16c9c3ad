import { test } from 'uvu';
import { expectMarked } from './support/charts.js';

const ERROR = '<<< error certificate-missing-name';
const WARNING = '<<< warning certificate-missing-name';
const NS = '{{ .Release.Namespace }}';

const documents = (...texts) => `${texts.flat().join('\n---\n')}\n`;

/** A pod that mounts these Secrets. */
function pod(name, secrets, args = []) {
  const volumes = secrets.map((secretName) => ({ name: secretName, secret: { secretName } }));
  const spec = { containers: [{ name: 'main', image: 'main', args }], volumes };
  return `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}, labels: {app: ${name}}}\nspec: ${JSON.stringify(spec)}`;
}

const service = (name, app, spec = '') =>
  `apiVersion: v1\nkind: Service\nmetadata:\n  name: ${name}\nspec: {selector: {app: ${app}}, ports: [{name: tls, port: 443}, {name: web, port: 80}]${spec}}`;

const certificate = (name, dnsNames, mark = '') =>
  `apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: ${name}}\nspec:\n  secretName: ${name}\n` +
  `  issuerRef: {name: own}\n  dnsNames: ${JSON.stringify(dnsNames)} ${mark}`;

const webhook = (name, metadata = '', config = '') =>
  `apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: check${metadata}}\n` +
  `webhooks:\n  - clientConfig:\n      service: {name: "${name}", namespace: "${NS}"}\n      ${config}`;

const expectIn = (texts, values = '') => expectMarked({ 'values.yaml': values, 'templates/all.yaml': documents(...texts) });

const served = (name, names, mark, spec) => [
  service(name, name, spec),
  pod(name, [`${name}-tls`]),
  certificate(`${name}-tls`, names, mark),
];

test('a client that dials with TLS needs its very name listed', () =>
  expectIn([
    served('short', ['short', 'short.myns'], WARNING),
    served('listed', ['listed', 'listed.myns.svc']),
    served('wild', ['*.myns.svc']),
    served('plain', ['plain']),
    pod('client', [], ['https://short.myns.svc', 'https://listed.myns.svc', 'ssl://wild.myns.svc', 'http://plain.myns.svc']),
  ]));

test('a client that checks no name, or another, is left alone', () =>
  expectIn([
    ['a', 'b', 'c', 'd'].flatMap((name) => served(name, [name], name === 'd' ? WARNING : '')),
    pod('one', [], ['curl -sk https://a.myns.svc']),
    pod('two', [], ['--url=https://b.myns.svc', '--insecure-skip-tls-verify']),
    pod('three', [], ['--url=https://c.myns.svc', '--tls-server-name=c']),
    pod('four', [], ['--url=https://d.myns.svc', '--insecure=false']),
  ]));

test("without a scheme, it takes a client with the server's authority, and a lost name or a demand for the check", () =>
  expectIn([
    [service('myrelease-lost', 'lost'), pod('lost', ['lost-tls']), certificate('lost-tls', ['lost'], WARNING)],
    [service('myrelease-fixed', 'fixed'), pod('fixed', ['fixed-tls'])],
    `${certificate('fixed-tls', ['fixed'], '<<< note certificate-missing-name')}\n  commonName: fixed`,
    served('lax', ['lax']),
    served('strict', ['strict'], WARNING),
    [service('myrelease-far', 'far'), pod('far', ['far-tls']), certificate('far-tls', ['far'], WARNING)],
    certificate('client-tls', []),
    pod('one', ['client-tls'], ['--a=myrelease-lost:443', '--b=lax.myns.svc:443', '--c=myrelease-fixed:443']),
    pod('two', ['client-tls'], ['--db=strict.myns.svc:443', '--sslmode=verify-full']),
    pod('three', [], ['--a=myrelease-far:443']),
    pod('four', ['client-tls'], ['sync lax.myns.svc:443\nsql host=lax sslmode=verify-full']),
  ]));

test('a certificate that a pod mounts for another use is not held against its Service', () =>
  expectIn([
    served('db', ['db']),
    [service('web', 'web'), pod('web', ['db-tls'])],
    [service('edge', 'edge'), pod('edge', ['edge-tls']), certificate('edge-tls', ['shop.example.com'])],
    [service('metrics', 'both'), service('gate', 'both'), pod('both', ['metrics-tls', 'gate-tls'])],
    certificate('metrics-tls', ['metrics.myns.svc']),
    webhook('gate'),
    pod('client', [], ['https://web', 'https://edge']),
  ]));

test('with no client, a certificate that is meant for a Service needs a full name of it', () =>
  expectIn([
    served('short', ['short', 'short.myns'], WARNING),
    served('moved', ['moved.elsewhere.svc'], `${WARNING} <<< note wrong-service-namespace`),
    served('full', ['full.myns.svc']),
    served('members', ['members-0.members.myns.svc'], '', ', clusterIP: None'),
    served('outside', ['shop.example.com', 'localhost']),
    [service('ledger-api', 'ledger'), certificate('unmounted', ['ledger.myns.svc'], WARNING)],
    [service('plain', 'plain').replaceAll(/name: \w+, port/g, 'appProtocol: http, port'), pod('plain', ['plain-tls'])],
    certificate('plain-tls', ['plain']),
  ]));

test('a wildcard does not stand for the name above it', () =>
  expectIn([
    served('front', ['*.front.myns.svc'], WARNING),
    served('both', ['*.both.myns.svc', 'both.myns.svc']),
    served('peers', ['*.peers.myns.svc'], '', ', clusterIP: None'),
  ]));

test('names in a flag or a script count, and are tied by the Secret that they fill or by their own pod', async () => {
  const server = [service('gate', 'gate'), webhook('gate')];
  const mounting = [...server, pod('gate', ['gate-tls'])];
  const generator = (hosts) => pod('maker', [], ['create', `--host=${hosts}`, '--secret-name=gate-tls']);
  const script = (names) => pod('maker', [], [`openssl req -addext subjectAltName=${names}; kubectl create secret tls gate-tls`]);
  await expectIn([mounting, `${generator('gate,old-gate.myns.svc')} ${ERROR}`]);
  await expectIn([mounting, generator('gate,gate.$(POD_NAMESPACE).svc')]);
  await expectIn([mounting, `${script('DNS:gate,DNS:my-gate.myns.svc')} ${ERROR}`]);
  await expectIn([mounting, script('DNS:gate,DNS:gate.myns.svc')]);
  await expectIn([server, `${pod('gate', [], ['--serving-dns-names=gate,old-gate.myns.svc'])} ${ERROR}`]);
  await expectIn([server, pod('gate', [], ['--extra-sans=gate'])]);
});

const generated = (name, mark) =>
  `{{- $ca := genCA "ca" 1 }}\n{{- $cert := genSignedCert "a" nil (list ${name}) 1 $ca }}\n` +
  `apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\ndata:\n  tls.crt: {{ $cert.Cert | b64enc }} ${mark}`;

test('an annotation that injects nothing does not hide the bundle', () =>
  expectIn([
    generated('"other.myns.svc"', ERROR),
    webhook('gate', ', annotations: {cert-manager.io/inject-ca-from: myns/none}', 'caBundle: {{ $ca.Cert | b64enc }}'),
  ]));

test('a generated certificate behind a switch is reached', () =>
  expectIn(
    [
      service('myrelease-db', 'db'),
      pod('db', ['tls']),
      pod('client', [], ['https://myrelease-db']),
      `{{- if .Values.tls }}\n${generated('"db"', WARNING)}\n{{- end }}`,
    ],
    'tls: false\n',
  ));

test('a certificate that does not follow a renaming is found under that renaming', async () => {
  const name = '{{ .Values.fullnameOverride | default .Release.Name }}';
  const injected = webhook(name, `, annotations: {cert-manager.io/inject-ca-from: "${NS}/tls"}`);
  const values = 'fullnameOverride: ""\n';
  const marks = `${ERROR} <<< note dangling-service-name`;
  await expectIn([service(name, 'gate'), injected, certificate('tls', [`{{ .Release.Name }}.${NS}.svc`], marks)], values);
  await expectIn([service(name, 'gate'), injected, certificate('tls', [`${name}.${NS}.svc`])], values);
  const bundled = webhook(name, '', 'caBundle: {{ $ca.Cert | b64enc }}');
  await expectIn(
    [generated('(printf "%s.%s.svc" .Release.Name .Release.Namespace)', marks), service(name, 'gate'), bundled],
    values,
  );
});

test('a certificate of another authority does not stand in for the one that the API server trusts', () =>
  expectIn([
    service('hook', 'hook'),
    pod('hook', ['trusted', 'other']),
    certificate('trusted', ['hook'], ERROR),
    certificate('other', ['hook.myns.svc']).replace('name: own', 'name: stranger'),
    webhook('hook', `, annotations: {cert-manager.io/inject-ca-from: "${NS}/trusted"}`),
  ]));

test('members that skip the check do not speak for a certificate that has no name of their Service', () =>
  expectIn([
    service('search-master', 'search'),
    service('search-peers', 'search', ', clusterIP: None'),
    pod('search', ['search-tls'], ['--seed-hosts=search-peers', 'curl -k https://127.0.0.1']),
    certificate('search-tls', ['search.myns.svc'], WARNING),
  ]));

test.run();
