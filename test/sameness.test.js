import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseAllDocuments } from 'yaml';
import { exampleText } from '../src/report/rule-docs.ts';
import { BUILT_IN_RULES } from '../src/rules/rule.ts';
import { chart, chartWorkspace } from './support/charts.js';
import { documents, fromGit, helmRelease, Repository } from './support/gitops.js';

const DOMAIN = ['--cluster-domain', 'cluster.local'];

/** A wrong domain is a literal where a template writes it. */
const faultOf = (rule) => rule.replace('hardcoded-cluster-domain', 'cluster-domain-mismatch');

/** These blame a chart for what it fixes in place, which is no fault of one cluster's manifests. */
const isAboutPortability = ({ id, subject }) => ['domain', 'chart', 'target'].includes(subject) || id === 'hardcoded-dns-server';

/** What Helm makes of each other rule's bad example, in a namespace of its own. */
async function faultyResources() {
  const rendered = BUILT_IN_RULES.filter((rule) => !isAboutPortability(rule)).map(async ({ id, examples }) => {
    const files = Object.entries(examples.bad).map(([name, content]) => [name, `${exampleText(content)}\n`]);
    const { stdout } = await chartWorkspace(Object.fromEntries(files)).helm('template', 'myrelease', 'chart', '--namespace', id);
    const bodies = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
    return bodies.map((body) => ({ ...body, metadata: { namespace: id, ...body.metadata } }));
  });
  return (await Promise.all(rendered)).flat();
}

let made;
const resources = () => (made ??= faultyResources());
const chartOf = (name, bodies) => chart({ 'templates/all.yaml': documents(...bodies) }, `charts/${name}`, name);
const releaseOf = (name) => helmRelease(`default/${name}`, fromGit(`charts/${name}`));

/** Each finding without its line. A broken reference is an error only in a chart, as elsewhere the input may be a part. */
const verdicts = ({ findings }) =>
  findings
    .flatMap(({ severity, rule, resources }) =>
      resources.map(
        ({ kind, name, field }) => `${severity === 'note' ? 'note' : 'loud'} ${faultOf(rule)} ${kind}/${name} ${field}`,
      ),
    )
    .sort();

test('the same resources give the same findings as manifests, as a chart, as a release and beside releases', async () => {
  const all = await resources();
  const repository = new Repository({
    'plain/all.yaml': all,
    ...chartOf('whole', all),
    'released/whole.yaml': releaseOf('whole'),
  });
  const expected = verdicts(await repository.report(['plain/all.yaml', ...DOMAIN]));
  assert.ok(new Set(expected.map((verdict) => verdict.split(' ')[1])).size >= 15, expected.join('\n'));
  assert.equal(verdicts(await repository.report(['charts/whole', ...DOMAIN])), expected, 'as a chart');
  assert.equal(verdicts(await repository.check('released', DOMAIN)), expected, 'as a release');
  assert.equal(verdicts(await repository.check('plain', DOMAIN)), expected, 'beside releases');
});

test('resources that are spread over releases break the same rules, also where the cache answers for some', async () => {
  const all = await resources();
  const third = (rest) => all.filter((_, index) => index % 3 === rest);
  const repository = new Repository({
    'all.yaml': all,
    'cluster/plain.yaml': third(0),
    'cluster/a.yaml': releaseOf('a'),
    'cluster/b.yaml': releaseOf('b'),
    ...chartOf('a', third(1)),
    ...chartOf('b', third(2)),
  });
  const rulesOf = ({ findings }) => [...new Set(findings.map(({ rule }) => faultOf(rule)))].sort();
  const fresh = await repository.check('cluster', DOMAIN);
  assert.equal(rulesOf(fresh), rulesOf(await repository.report(['all.yaml', ...DOMAIN])));

  const withCache = async (renders) => {
    const report = await repository.check('cluster', [...DOMAIN, '--cache']);
    assert.equal(report.findings, fresh.findings);
    const { stdout } = await repository.lint(['--releases', 'cluster', ...DOMAIN, '--cache']);
    assert.match(stdout, renders);
  };
  await withCache('2 from the cache');
  repository.write({ 'charts/a/values.yaml': 'unread: true\n' });
  await withCache('2 from the cache');
});

test('a cached run of charts gives the report of a fresh one', async () => {
  const repository = new Repository(chartOf('whole', await resources()));
  const fresh = await repository.report(['charts']);
  await repository.lint(['charts', '--cache']);
  assert.match((await repository.lint(['charts', '--cache'])).stdout, '2 from the cache');
  assert.equal((await repository.report(['charts', '--cache'])).findings, fresh.findings);
  assert.ok(fresh.findings.length > 15);
});

test.run();
