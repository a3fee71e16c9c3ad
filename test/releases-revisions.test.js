import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chart } from './support/charts.js';
import {
  APP,
  application,
  configMapOf,
  fluxKustomization,
  helmRelease,
  MINE,
  OLD,
  REPO_URL,
  Repository,
  source,
} from './support/gitops.js';

const THEIRS = 'https://git.example.com/others/settings.git';

/** `charts/app` and `plain` name the old domain at the tag v1.0.0, and no longer in the working tree. */
function mendedSinceTag() {
  const repository = new Repository({
    'charts/app/templates/cm.yaml': configMapOf('fixed', { db: OLD }),
    'plain/cm.yaml': configMapOf('plain', { db: OLD }),
    'plain/same.yaml': configMapOf('same', { queue: OLD }),
  });
  rmSync(repository.path('.git'), { recursive: true });
  repository.commitAll();
  repository.git('remote', 'add', 'origin', 'git@mirror.example.com:Team/ops');
  repository.git('tag', 'v1.0.0');
  repository.write({
    'charts/app/templates/cm.yaml': configMapOf('fixed', { db: 'db' }),
    'plain/cm.yaml': configMapOf('plain', { db: 'db' }),
  });
  repository.commitAll();
  return repository;
}

const faulty = ({ findings }) => findings.map(({ chart: path, file }) => `${path.replace(/.*#/, '')} ${file}`).sort();

test('a tag, a commit and a range are read from git, a branch from the working tree, and an unknown tag not at all', async () => {
  const repository = mendedSinceTag();
  const commit = repository.git('rev-parse', '--short', 'v1.0.0').trim();
  const revisions = { tag: 'v1.0.0', commit, range: '1.x', branch: 'main', unfetched: 'staging', unknown: 'v9' };
  const pinned = (name, ref) => [
    source('GitRepository', `flux/${name}`, { url: REPO_URL, ref }),
    helmRelease(`flux/${name}`, { chart: { spec: { chart: 'charts/app', sourceRef: { kind: 'GitRepository', name } } } }),
  ];
  repository.write({
    'apps/argo.yaml': [
      ...Object.entries(revisions).map(([name, targetRevision]) =>
        application(name, 'argo', { path: 'charts/app', targetRevision }),
      ),
      application('plain', 'plain', { path: 'plain', targetRevision: 'v1.0.0' }),
    ],
    'apps/flux.yaml': [...pinned('semver', { branch: 'main', semver: '>=1.0.0' }), ...pinned('branch', { branch: 'main' })],
  });
  const report = await repository.report(['--releases', 'apps', ...MINE]);
  assert.equal(faulty(report), [
    'argo/commit apps/argo.yaml',
    'argo/range apps/argo.yaml',
    'argo/tag apps/argo.yaml',
    'flux/semver apps/flux.yaml',
    'manifests plain/same.yaml',
    'manifests v1.0.0:plain/cm.yaml',
  ]);
  assert.match(report.stdout, 'It comes from v1.0.0:charts/app/templates/cm.yaml:');
  assert.equal(
    [report.status, report.charts.filter(({ unchecked }) => unchecked).map(({ path }) => path)],
    [2, ['Application unknown']],
  );
  assert.match(report.stdout, /installed from v9, .*git fetch --tags/);
});

test('a branch with a history of its own is read from git', async () => {
  const repository = mendedSinceTag();
  repository.git('branch', 'rendered', repository.git('commit-tree', '-m', 'Render', 'v1.0.0:plain').trim());
  repository.write({
    'cluster/all.yaml': [
      source('GitRepository', 'flux-system/rendered', { url: REPO_URL, ref: { branch: 'rendered' } }),
      fluxKustomization('apps', './', { sourceRef: { kind: 'GitRepository', name: 'rendered' } }),
    ],
  });
  const report = await repository.report(['--releases', 'cluster', ...MINE]);
  assert.equal([faulty(report), report.status], [['manifests rendered:cm.yaml', 'manifests rendered:same.yaml'], 1]);
});

test('another repository is never the working tree, and the printed commands get past that', async () => {
  const repository = mendedSinceTag();
  const helm = { valueFiles: ['$values/web.yaml'], ignoreMissingValueFiles: true };
  repository.write({
    'web.yaml': { dial: { ours: OLD } },
    'apps/all.yaml': [
      application('theirs', 'shop', { repoURL: THEIRS, path: 'charts/app' }),
      application('forked', 'shop', { repoURL: 'https://git.example.com/upstream/ops', path: 'charts/app' }),
      application('values', 'shop', [
        { repoURL: REPO_URL, path: 'charts/app', helm },
        { repoURL: THEIRS, ref: 'values' },
      ]),
    ],
  });
  const first = await repository.lint(['--releases', 'apps', ...MINE]);
  assert.equal([first.status, first.stdout.includes('cluster-domain-mismatch')], [2, false]);
  assert.is(
    first.stdout.split(`--charts-from ../clones, after: git clone ${THEIRS} ../clones/settings\n`).length,
    2,
    first.stdout,
  );

  repository.git(.../run: git (.*)\. Else/.exec(first.stdout)[1].split(' '));
  repository.write({ ...chart(APP, '../clones/settings/charts/app'), '../clones/settings/web.yaml': { dial: { theirs: OLD } } });
  repository.git('-C', '../clones/settings', 'init', '--quiet');
  repository.git('-C', '../clones/settings', 'remote', 'add', 'origin', THEIRS);
  const { statuses, shown } = await repository.check('apps', [...MINE, '--charts-from', '../clones']);
  assert.equal(statuses, { 'shop/theirs': 'checked', 'shop/forked': 'checked', 'shop/values': 'checked' });
  assert.equal(shown, [`../clones/settings/web.yaml theirs: ${OLD}`]);
});

test.run();
