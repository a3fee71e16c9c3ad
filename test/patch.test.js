import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse, parseAllDocuments } from 'yaml';
import { chart, configMap, DOMAIN, metadata, pod, SOFT, withArgs } from './support/charts.js';
import {
  fluxKustomization,
  fromGit,
  helmRelease,
  KUSTOMIZE,
  MINE,
  OLD,
  Repository,
  testWithKustomize,
} from './support/gitops.js';
import { recipesIn } from './support/recipes.js';
import { LINTER } from './support/workspace.js';

const secret = (...lines) => configMap(...lines).replace('ConfigMap', 'Secret');

testWithKustomize('kustomize applies the printed patches, and they change nothing but the domain', async () => {
  const repository = new Repository(
    chart({
      'values.yaml': DOMAIN,
      'templates/cm.yaml': configMap(`a/b.conf: "one=${OLD} two=${SOFT}"`, `soft: ${SOFT}`),
      'templates/pod.yaml': pod(withArgs('--verbose', `--db=${OLD}:5432`)),
      'templates/secret.yaml': secret(`url: {{ "http://${OLD}" | b64enc }}`),
    }),
  );
  const recipe = recipesIn('docs/installers.md')['A patch for one chart'].replace('helm lint-dns', '"$NODE" "$LINTER"');
  const printed = await repository.run('sh', ['-c', recipe], { env: { NODE: process.execPath, LINTER } });
  assert.is(printed.status, 0, printed.said);
  assert.match(repository.read('patches.yaml'), '--print-values');
  const { stdout: rendered } = await repository.helm(
    'template',
    'shop',
    'chart',
    '-n',
    'shop',
    '--set',
    'clusterDomain=k8s.corp.example',
  );
  repository.write({
    'rendered.yaml': rendered,
    'kustomization.yaml': `resources: [rendered.yaml]\n${repository.read('patches.yaml')}`,
  });
  const built = await repository.run(KUSTOMIZE, ['build', '.']);
  const byKind = (text) => Object.fromEntries(parseAllDocuments(text).map((document) => [document.get('kind'), document.toJS()]));
  const expected = byKind(rendered.replaceAll('cluster.local', 'k8s.corp.example'));
  expected.Secret.data.url = Buffer.from('http://db.data.svc.k8s.corp.example').toString('base64');
  assert.equal(byKind(built.stdout), expected, built.stderr);
});

testWithKustomize('no patch is printed for a certificate, a random field or a secret', async () => {
  const { status, stdout, stderr } = await new Repository(
    chart({
      'templates/cm.yaml': configMap(
        `db: ${OLD}`,
        `random: "http://${OLD}/{{ randAlpha 20 }}"`,
        `token: "http://${OLD}/{{ .Values.token }}"`,
      ),
      'templates/tls.yaml': secret(`tls.crt: {{ (genSelfSignedCert "db" nil (list "${OLD}") 1).Cert | b64enc }}`),
    }),
  ).lint(['chart', ...MINE, '--print-patch', '--set', 'token=swordfish']);
  assert.is(status, 1);
  assert.equal(parse(parse(stdout).patches[0].patch), [
    { op: 'replace', path: '/data/db', value: 'db.data.svc.k8s.corp.example' },
  ]);
  for (const words of ['signed certificate', 'differs in each render', 'holds a secret']) assert.match(stderr, words);
  assert.not.match(stdout + stderr, 'swordfish');
});

testWithKustomize("a patch repeats nothing of the installer's that a Secret holds, in any form", async () => {
  const repository = new Repository({
    ...chart({
      'templates/cm.yaml': configMap(`shared: ${OLD} {{ .Values.hook }}`, `plain: ${OLD} {{ .Values.colour }}`),
      'templates/secret.yaml': secret(
        `hook: {{ print "${OLD} " .Values.hook | b64enc }}`,
        `hash: {{ print "${OLD} " (sha1sum .Values.pin) | b64enc }}`,
        `host: {{ print "${OLD}:" .Values.port | b64enc }}`,
      ),
      'values.yaml': 'port: 5432\n',
    }),
    'mine.yaml': { hook: 'https://hooks.example/zq7x', pin: 'zq', colour: 'magenta' },
  });
  const { status, stdout } = await repository.lint(['chart', ...MINE, '-f', 'mine.yaml', '--print-patch']);
  const paths = parse(stdout).patches.flatMap(({ patch }) => parse(patch).map(({ path }) => path));
  assert.equal([status, paths.sort()], [1, ['/data/host', '/data/plain']]);
});

testWithKustomize('a patch that depends on the release name or the namespace waits for it', async () => {
  const named = (name, line) =>
    configMap(line).replace('{name: app}', `{name: "${name}", namespace: "{{ .Release.Namespace }}"}`);
  const repository = new Repository(
    chart({
      'templates/a.yaml': named('free', `db: ${OLD}`),
      'templates/b.yaml': named('{{ .Release.Name }}-named', `db: ${OLD}`),
      'templates/c.yaml': named('placed', 'db: db.{{ .Release.Namespace }}.svc.cluster.local'),
    }),
  );
  const print = async (...flags) => {
    const { status, stdout, stderr } = await repository.lint(['chart', ...MINE, '--print-patch', ...flags]);
    return [status, parse(stdout).patches.map(({ target }) => target), stderr.match(/(?<=Give )--[\w-]+/g)];
  };
  const targets = (...names) => names.map((name) => ({ kind: 'ConfigMap', name }));
  assert.equal(await print(), [1, targets('free'), ['--release-name', '--namespace']]);
  assert.equal(await print('-n', 'default', '--release-name', 'shop'), [0, targets('free', 'shop-named', 'placed'), null]);
});

/** A repository in which `command` is a post-renderer, and the arguments of a check that lack only its one argument. */
async function withPostRenderer(command, files) {
  const repository = new Repository({
    ...chart(files),
    '../data/plugins/swap/plugin.yaml': {
      apiVersion: 'v1',
      type: 'postrenderer/v1',
      name: 'swap',
      version: '0.1.0',
      runtime: 'subprocess',
      runtimeConfig: { platformCommand: [{ command }] },
    },
    'swap.sh': `#!/bin/sh\nexec ${command} "$@"\n`,
  });
  chmodSync(repository.path('swap.sh'), 0o755);
  const isHelm3 = (await repository.helm('version', '--short')).stdout.startsWith('v3');
  return { repository, args: ['chart', ...MINE, '--post-renderer', isHelm3 ? './swap.sh' : 'swap', '--post-renderer-args'] };
}

test('--post-renderer is applied before judging, and what it leaves keeps its line', async () => {
  const { repository, args } = await withPostRenderer('sed', {
    'templates/cm.yaml': configMap(`db: ${OLD}`, 'queue: queue.data.svc.cluster.local'),
  });
  const partly = await repository.report([...args, 's/db.data.svc.cluster.local/db.data.svc/']);
  assert.equal(partly.lines, ['error hardcoded-cluster-domain chart/templates/cm.yaml:6']);
  assert.is((await repository.lint([...args, 's/cluster.local/k8s.corp.example/'])).status, 0);
  const failing = await repository.lint([...args, '--no-such-flag']);
  assert.equal([failing.status, failing.said.includes('post-renderer')], [2, true]);
});

test('a post-renderer gets the source names that Helm gives it, and its error quotes no Secret', async () => {
  const { repository, args } = await withPostRenderer('sh', {
    'Chart.yaml': metadata('app', 'dependencies: [{name: sub, version: 0.1.0, alias: store}]\n'),
    'templates/web/two.yaml': `${configMap(`db: ${OLD}`)}---\n${secret('word: zq7x')}`,
    ...chart({ 'templates/pod.yaml': pod() }, 'charts/sub', 'sub'),
  });
  repository.write({ 'tell.sh': 'tee "$0.told"\n', 'fail.sh': 'cat >&2; exit 3\n' });
  const sources = () => repository.read('tell.sh.told').match(/[\w/]+\.yaml/g);
  await repository.helm('template', 'chart', ...args.slice(-3), repository.path('tell.sh'));
  const ofHelm = sources();
  repository.write({ 'tell.sh.told': '' });
  await repository.lint([...args, repository.path('tell.sh')]);
  assert.equal([sources(), ofHelm.length], [ofHelm, 3]);
  const failed = await repository.lint([...args, repository.path('fail.sh')]);
  assert.equal(
    [failed.status, failed.said.includes('zq7x'), failed.said.includes('had read a Secret')],
    [2, false, true],
    failed.said,
  );
});

test("a post-renderer has the user's own language and Go settings", async () => {
  const { repository, args } = await withPostRenderer('sh', { 'templates/cm.yaml': configMap(`db: ${OLD}`) });
  repository.write({ 'tell.sh': 'cat; echo "$LC_MESSAGES $GOGC" >"$0.told"\n' });
  await repository.lint([...args, repository.path('tell.sh')], { env: { LC_MESSAGES: 'C', GOGC: undefined } });
  assert.is(repository.read('tell.sh.told'), 'C \n');
});

testWithKustomize("a release's patch survives Flux's substitution, and one that does not apply is no pass", async () => {
  const release = (spec) => ({ 'apps/web.yaml': helmRelease('shop/web', { ...fromGit('chart'), ...spec }) });
  const repository = new Repository({
    ...chart({ 'templates/pod.yaml': pod(withArgs(`http://\${NAME}.data.svc.cluster.local`)) }),
    'cluster/apps.yaml': fluxKustomization('apps', 'apps', { postBuild: { substitute: { OTHER: 'x' } } }),
    ...release(),
  });
  const { stdout } = await repository.lint(['--releases', 'cluster', ...MINE, '--print-patch']);
  repository.write(release(parse(stdout)));
  const mended = await repository.check('cluster');
  assert.equal([mended.status, mended.lines], [0, []], mended.reasons);
  repository.write({ 'chart/templates/pod.yaml': pod(withArgs('--first', `http://${OLD}`)) });
  const shifted = await repository.check('cluster');
  assert.equal([shifted.statuses, /post-renderer cannot be applied/.test(shifted.reasons)], [{ 'shop/web': 'failed' }, true]);
});

testWithKustomize('a patch for a hook says who applies it, and does not count where Flux passes no hooks', async () => {
  const release = (spec) => ({ 'web.yaml': helmRelease('shop/web', { ...fromGit('chart'), ...spec }) });
  const hook = configMap(`db: ${OLD}`).replace('{name: app}', '{name: app, annotations: {helm.sh/hook: pre-install}}');
  const repository = new Repository({ ...chart({ 'templates/hook.yaml': hook }), ...release() });
  const { stdout } = await repository.lint(['--releases', 'web.yaml', ...MINE, '--print-patch']);
  assert.match(stdout, '# ConfigMap/app is a hook');
  for (const [postRenderStrategy, status] of [
    [undefined, 0],
    ['nohooks', 1],
  ]) {
    repository.write(release({ ...parse(stdout), postRenderStrategy }));
    assert.is((await repository.check('web.yaml')).status, status);
  }
});

test.run();
