import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { credentialsIn } from '../src/base/secret-syntax.ts';
import { Secrets } from '../src/base/secrets.ts';
import { FORMATS } from '../src/report/formats.ts';
import { chart, configMap, DOMAIN, FAULTY, pod, service } from './support/charts.js';
import { helmRelease, Repository, secretOf } from './support/gitops.js';
import { Workspace } from './support/workspace.js';

/** Every secret holds this at both ends, so a part of one is found too. */
const TELLTALE = 'zq7x';
const secret = fc.stringMatching(/^[a-zA-Z0-9!%+._~-]{2,14}$/).map((middle) => `${TELLTALE}${middle}${TELLTALE}`);
const base64 = (text) => Buffer.from(text).toString('base64');

/** Ways to write a password beside a host that its syntax gives away. */
const SYNTAXES = [
  (word, host) => `postgres://app:${word}@${host}:5432/app`,
  (word, host) => `redis://:${word}@${host}`,
  (word, host) => `app:${word}@tcp(${host}:3306)/app`,
  (word, host) => `host=${host} password=${word} sslmode=disable`,
  (word, host) => `Server=${host};User Id=sa;Pwd=${word};`,
  (word, host) => `jdbc:mysql://${host}/app?user=app&password=${word}`,
  (word, host) => `https://${host}/hook?access_token=${word}`,
  (word, host) => `{"host":"${host}","apiKey":"${word}"}`,
  (word, host) => `dump --password ${word} --host ${host}`,
  (word, host) => `mysql -h ${host} -p${word}`,
  (word, host) => `curl -u app:${word} http://${host}`,
  (word, host) => `curl -H 'Authorization: Bearer ${word}' http://${host}`,
];
const HOST = 'db.shop.svc.cluster.local';

/** One string in each syntax, by keys that give nothing away. */
const strings = (words) => Object.fromEntries(SYNTAXES.map((write, index) => [`k${index}`, write(words[index], HOST)]));
const words = fc.array(secret, { minLength: SYNTAXES.length, maxLength: SYNTAXES.length });
const yamlLines = (map) => Object.entries(map).map(([key, text]) => `${key}: ${JSON.stringify(text)}`);

/** Checks every report, the subjects and the cache, and gives the text report. */
async function expectNoSecret(files, args, status) {
  const workspace = new Workspace(files);
  const outputs = FORMATS.flatMap((format) => ['--output', `${format}=out/${format}`]);
  workspace.write({ 'out/none': '' });
  const checked = await workspace.lint([...args, '--verbose', '--cache-dir', 'out/cache', ...outputs]);
  assert.is(checked.status, status, checked.said);
  const listed = await workspace.lint([...args, '--print-subjects']);
  assert.ok(status === 2 || JSON.parse(listed.stdout).length);
  const written = Object.entries(workspace.snapshot()).filter(([name]) => name.startsWith('out'));
  assert.ok(written.length > FORMATS.length);
  for (const [name, text] of [['report', checked.said], ['subjects', listed.said], ...written]) {
    const decoded = (text.match(/[\w+/]{12,}={0,2}/g) ?? []).map((run) => Buffer.from(run, 'base64').toString('latin1'));
    const leak = [...text.split('\n'), ...decoded].find((line) => line.includes(TELLTALE));
    assert.is(leak, undefined, `${name}: ${leak}`);
  }
  return checked.stdout;
}

const holds = (property) => fc.assert(property, { seed: 3, numRuns: 3, endOnFailure: true });

test('the syntax of a string gives its password away, and ordinary text has none', () => {
  fc.assert(
    fc.property(secret, fc.constantFrom(...SYNTAXES), (word, write) => credentialsIn(write(word, HOST)).includes(word)),
    { seed: 3, numRuns: 500 },
  );
  const ordinary = [
    `proxy_pass http://${HOST}:80;`,
    'secretName: tls',
    'existingSecret: db',
    'passwordFile: /run/password',
    'image: example.com/app:1.2@sha256:0123',
    'password={{ .Values.password }}',
  ];
  assert.equal(ordinary.flatMap(credentialsIn), []);
});

test("a chart's own passwords stay out of every output", () =>
  holds(
    fc.asyncProperty(words, words, secret, async (inValues, inTemplate, word) => {
      const values = [...yamlLines(strings(inValues)), `flow: {at: ${HOST}, word: "${word}"}`];
      const files = chart({
        'values.yaml': `${DOMAIN}${values.join('\n')}\n`,
        'templates/values.yaml': configMap(
          ...SYNTAXES.map((_, index) => `k${index}: {{ .Values.k${index} | quote }}`),
          'at: {{ .Values.flow.at }}',
        ),
        'templates/literals.yaml': configMap(...yamlLines(strings(inTemplate))),
        'templates/secret.yaml': `kind: Secret\nmetadata: {name: a}\nstringData: {word: "{{ .Values.flow.word }}", b: "${word}2 ${HOST}"}\n`,
      });
      assert.match(await expectNoSecret(files, ['chart'], 1), HOST);
    }),
  ));

test("the user's values stay out of every output, however they are passed", () =>
  holds(
    fc.asyncProperty(words, secret, fc.boolean(), async (inFile, word, isInstaller) => {
      const mine = { all: strings(inFile), at: HOST, word: `${word}1`, extras: [{ name: 'A', text: `${word}2`, host: false }] };
      const files = {
        ...chart({
          'values.yaml': `${DOMAIN}all: {}\nextras: []\n`,
          'templates/cm.yaml': configMap(
            '{{- toYaml .Values.all | nindent 2 }}',
            'at: {{ .Values.at }}',
            'flag: {{ .Values.flag | quote }}',
          ),
          'templates/secret.yaml': 'kind: Secret\nmetadata: {name: a}\ndata: {word: {{ .Values.word | b64enc }}}\n',
          'templates/pod.yaml': pod(
            '{{- range .Values.extras }}{{ if .host }}',
            'dnsPolicy: Wrong',
            '{{- end }}{{ end }}',
            'containers: [{name: a, image: a, args: [{{ .Values.word | quote }}], env: [{name: B, value: {{ .Values.file | quote }}}]}]',
          ),
        }),
        'mine.json': JSON.stringify(mine),
        'token.txt': `${word}3\n`,
      };
      const flags = ['-f', 'mine.json', '--set-string', `flag=${word}4 ${HOST}`, '--set-file', 'file=token.txt'];
      const report = await expectNoSecret(
        files,
        ['chart', ...flags, '--fail-on', 'note', ...(isInstaller ? ['--cluster-domain', 'k8s.example'] : [])],
        1,
      );
      assert.match(report, HOST);
    }),
  ));

test("Helm's errors do not quote a value", async () => {
  const [word] = fc.sample(secret, { seed: 3, numRuns: 1 });
  const failures = [
    { 'templates/a.yaml': '{{ fail (printf "refused %s and %q" (toJson .Values) (b64enc .Values.word)) }}' },
    { 'values.schema.json': '{"properties": {"word": {"pattern": "^a$"}}}' },
    { 'templates/a.yaml': configMap('a: *{{ .Values.word | replace "!" "" | trunc 4 }}') },
    { 'templates/a.yaml': configMap('a: {{ "{{" }} {{ .Values.word | trunc 4 }} {{ "}}" }}') },
    { 'templates/a.yaml': '{{ range .Values.word }}{{ end }}' },
  ];
  const values = { 'values.yaml': `word: a\ndb: {password: "${word}1"}\n` };
  const files = Object.assign(
    { 'mine.yaml': `word: "${word}2"\n` },
    ...failures.map((own, index) => chart({ ...values, ...own }, `charts/${index}`)),
  );
  assert.match(await expectNoSecret(files, ['charts', '-f', 'mine.yaml'], 2), 'refused');
  await expectNoSecret({ ...files, 'mine.yaml': `word: *${TELLTALE}\n` }, ['charts/0', '-f', 'mine.yaml'], 2);
});

test('what plain manifests hold stays out of every output', () =>
  holds(
    fc.asyncProperty(words, secret, async (inData, word) => {
      const data = { a: base64(`${word}1`), b: base64(`${word}2 ${HOST}`) };
      const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ data }) };
      const env = [{ name: 'DB_PASSWORD', value: `${word}3` }];
      const items = [
        { kind: 'ConfigMap', metadata: { name: 'a' }, data: { ...strings(inData), odd: `connect ${HOST} ${word}1` } },
        {
          kind: 'Pod',
          metadata: { name: 'a' },
          spec: { dnsPolicy: 'Wrong', containers: [{ name: 'a', env, args: ['--token', `${word}4`] }] },
        },
        { kind: 'Secret', metadata: { name: 'a', annotations }, data },
      ];
      const files = {
        'line.json': JSON.stringify({ kind: 'List', items }),
        'lines.json': JSON.stringify({ kind: 'List', items }, null, 2),
      };
      assert.match(await expectNoSecret(files, [...Object.keys(files), '--cluster-domain', 'k8s.example'], 1), HOST);
    }),
  ));

test('a secret is found however it is escaped or encoded', () => {
  const word = fc.stringMatching(/^[a-zA-Z0-9 !"#$%&'*+/:<=>?@\\é_-]{1,12}$/).map((middle) => `${TELLTALE}${middle}${TELLTALE}`);
  const forms = [
    (text) => text.toUpperCase(),
    (text) => encodeURIComponent(text),
    (text) => new URLSearchParams({ text }).toString(),
    (text) => JSON.stringify(JSON.stringify(text)),
    (text) => JSON.stringify(text).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
    (text) => text.replaceAll('&', '&amp;').replaceAll('"', '&#34;'),
    (text) => text.replaceAll("'", "''"),
    (text) => Buffer.from(text).toString('hex'),
    (text) => Buffer.from(text).toString('base64url'),
    (text) => encodeURIComponent(base64(text)),
    (text) => base64(base64(text)),
    ...['a', 'ab', 'app:'].map((lead) => (text) => base64(`${lead}${text}@db`)),
  ];
  fc.assert(
    fc.property(word, fc.constantFrom(...forms), (text, form) => {
      const shown = new Secrets().add({ words: () => [text] }).hide(`cannot use (${form(text)})`);
      assert.match(shown, /^cannot use \(.{0,7}\*\*\*.{0,10}\)$/);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('a name of the cluster stays whole though a password is a word of it, and an encoded password does not', async () => {
  const workspace = new Workspace({
    ...chart({
      'templates/service.yaml': service('{{ .Release.Name }}-{{ .Values.name }}-db'),
      'templates/cm.yaml': configMap('a: http://{{ .Release.Name }}-{{ .Values.name }}-db.elsewhere.svc'),
      'templates/fail.yaml':
        '{{ with .Values.bad }}{{ fail (print (urlquery .) " " (b32enc .) " " (print "u:" . | b64enc)) }}{{ end }}',
    }),
    'mine.yaml': 'name: orchard\npassword: orchard\n',
    'bad.yaml': `bad: ${TELLTALE}/a b\n`,
  });
  for (const flags of [[], ['--print-names']])
    assert.match((await workspace.lint(['chart', '-f', 'mine.yaml', ...flags])).stdout, 'myrelease-orchard-db');
  assert.match((await workspace.lint(['chart', '-f', 'bad.yaml'])).stdout, /\): \*\*\*(?: \w{0,3}\*\*\*[\w=]{0,7}){2}\n/);
});

test("where Helm has read a release's Secret, its error keeps only its kind, its place and the chart's own words", async () => {
  const valuesFrom = [{ kind: 'Secret', name: 'login' }];
  const { reasons } = await new Repository({
    'charts/app/templates/a.yaml':
      '{{ if .Values.isStrict }}{{ required "a host is needed" .Values.host }}{{ end }}{{ fail (.Values.word | trunc 6) }}',
    'all.yaml': [
      secretOf('shop/login', { 'values.yaml': `word: ${TELLTALE}-otter` }),
      helmRelease('shop/cut', { valuesFrom }),
      helmRelease('shop/strict', { valuesFrom, values: { isStrict: true } }),
    ],
  }).check('all.yaml');
  assert.not.match(reasons, TELLTALE);
  for (const words of [/execution error at charts\/app\/templates\/a\.yaml:1:\d+\. The rest/, 'a host is needed'])
    assert.match(reasons, words);
});

test('no report shows a file that a symlink reaches outside the repository', async () => {
  const files = {
    'outside/token': `${TELLTALE}-token\n`,
    'outside/settings.yaml': `${TELLTALE}: [\n`,
    'outside/config.yaml': `${TELLTALE}: 1\n`,
    'outside/all.yaml': configMap(`a: ${TELLTALE}.b.svc.cluster.local`),
    ...chart(
      { 'templates/cm.yaml': configMap(`a: b.c.svc.cluster.local # ${TELLTALE}`), 'values.yaml': DOMAIN },
      'outside/linked',
    ),
    'repo/.git/HEAD': '',
    'repo/inside/token': 'plain-text',
    ...chart({ 'templates/a.yaml': '{{ fail (.Files.Get "token" | trunc 5) }}' }, 'repo/fails'),
    ...chart({ 'templates/a.yaml': configMap('a: {{ .Files.Get "token" | trunc 5 }}a.b.svc.cluster.local') }, 'repo/dials'),
    ...chart({ 'templates/a.yaml': '{{ fail (.Files.Get "token") }}' }, 'repo/sound-link'),
    ...chart({}, 'repo/values'),
    ...chart(FAULTY, 'repo/configured'),
  };
  const workspace = new Workspace(files);
  const links = {
    'fails/token': 'outside/token',
    'dials/token': 'outside/token',
    'sound-link/token': 'repo/inside/token',
    'values/values.yaml': 'outside/settings.yaml',
    'configured/.helm-lint-dns.yaml': 'outside/config.yaml',
    'rendered/all.yaml': 'outside/all.yaml',
    linked: 'outside/linked',
  };
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(path.dirname(workspace.path(`repo/${link}`)), { recursive: true });
    symlinkSync(workspace.path(target), workspace.path(`repo/${link}`));
  }
  const said = async (...args) => (await workspace.lint([...args, '--verbose'], { cwd: 'repo' })).said;
  const all = [
    await said('fails', 'dials', 'sound-link', 'values', 'linked'),
    await said('configured'),
    await said('rendered/all.yaml', '--cluster-domain', 'k8s.example'),
  ].join('');
  assert.not.match(all, TELLTALE);
  for (const link of Object.keys(links).filter((name) => !name.includes('link'))) assert.match(all, `${link} is a symlink`);
  for (const words of ['plain-text', /linked\/templates\/cm.yaml:5:\d+\n +ConfigMap/]) assert.match(all, words);
});

test.run();
