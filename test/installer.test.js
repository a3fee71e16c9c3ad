import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { chart, chartWorkspace, configMap, DOMAIN, expectMarked, FAULTY, SOFT, SOUND } from './support/charts.js';
import { serving } from './support/workspace.js';

const MINE = ['--cluster-domain', 'k8s.corp.example'];
const MISMATCH = '<<< error cluster-domain-mismatch';

test('a mismatch names the key, and neither ci files nor switches count', async () => {
  const { findings, charts } = await expectMarked(
    {
      'values.yaml': `dns:\n  suffix: cluster.local ${MISMATCH}\nold: other.example ${MISMATCH}\nunset: ""\n`,
      'ci/bad-values.yaml': 'extra: true\n',
      'templates/cm.yaml': configMap(
        'a: db.a.svc.{{ .Values.dns.suffix }}',
        'b: db.a.svc.{{ .Values.old }}',
        `c: db.a.svc.{{ .Values.unset | default "cluster.local" }} ${MISMATCH}`,
        '{{ if .Values.extra }}d: db.a.svc.cluster.local{{ end }}',
      ),
    },
    MINE,
  );
  assert.equal(
    findings.map(({ message }) => /Set (\S+)=k8s\.corp\.example/.exec(message)[1]),
    ['unset', 'dns.suffix', 'old'],
  );
  assert.is(charts[0].renders, 1);
});

test("the user's own domain and addresses are compared with the cluster's, even where the values are handed on whole", async () => {
  const files = {
    'values.yaml': `${DOMAIN}url: ""\n`,
    'mine.yaml': `clusterDomain: old.example ${MISMATCH}\nurl: http://a.b.svc.older.example:80 ${MISMATCH}\n`,
    'templates/cm.yaml': configMap('all: {{ toYaml .Values | b64enc }}'),
  };
  const args = ['-f', 'chart/mine.yaml', ...MINE];
  const { workspace } = await expectMarked(files, args);
  const { status, stdout } = await workspace.lint(['chart', ...args, '--print-values']);
  assert.equal([status, parse(stdout)], [0, { clusterDomain: 'k8s.corp.example', url: 'http://a.b.svc.k8s.corp.example:80' }]);
});

test('a hardcoded default is right on a cluster that has it', async () => {
  assert.equal((await chartWorkspace(FAULTY).report(['chart', '--cluster-domain', 'cluster.local'])).lines, []);
});

test('--print-values moves the chart, its subcharts and lists', async () => {
  const workspace = chartWorkspace({
    'values.yaml': `${DOMAIN}trustDomain: cluster.local\npeers: ["yes", "a.b.svc.cluster.local"]\n`,
    'templates/cm.yaml': configMap(`a: ${SOFT}`, 'b: {{ join "," .Values.peers }}', 'c: spiffe://{{ .Values.trustDomain }}'),
    ...chart(
      { 'values.yaml': 'base: svc.cluster.local.\n', 'templates/cm.yaml': configMap('a: db.a.{{ .Values.base }}') },
      'charts/sub',
      'sub',
    ),
  });
  const { status, stdout } = await workspace.lint(['chart', ...MINE, '--print-values']);
  assert.is(status, 0);
  assert.equal(parse(stdout, { version: '1.1' }), {
    clusterDomain: 'k8s.corp.example',
    peers: ['yes', 'a.b.svc.k8s.corp.example'],
    sub: { base: 'svc.k8s.corp.example.' },
  });
  workspace.write({ 'moved.yaml': stdout });
  assert.equal((await workspace.helm('template', 'chart', '-f', 'moved.yaml')).stdout.match(/\S*cluster\.local/g), [
    'spiffe://cluster.local',
  ]);
});

test('what values cannot mend goes to standard error, with exit 1', async () => {
  const { status, stdout, stderr } = await chartWorkspace(FAULTY).lint(['chart', ...MINE, '--print-values']);
  assert.equal([status, stdout], [1, 'clusterDomain: k8s.corp.example\n']);
  assert.match(stderr, 'chart/templates/cm.yaml:5');
});

async function withRepository(files, work) {
  const workspace = chartWorkspace(files);
  await workspace.helm('package', 'chart', '--destination', 'repository');
  await serving(workspace.path('repository'), async (url, requests) => {
    await workspace.helm('repo', 'index', 'repository', '--url', url);
    await work(workspace, url, requests);
  });
}

test('remote charts are named as in Helm, and reproduced by that name', () =>
  withRepository(FAULTY, async (workspace, url) => {
    await workspace.helm('repo', 'add', 'mine', url);
    for (const args of [['app', '--repo', url, '--version', '0.1.0'], ['mine/app']]) {
      const { findings } = await workspace.report(args);
      assert.equal([findings[0].archive, findings[0].file], [args[0], `${args[0]}/templates/cm.yaml`]);
      assert.match((await workspace.helm(...findings[0].reproduce.slice(1))).stdout, 'svc.cluster.local');
    }
    const absent = await workspace.lint(['mine/app', '--version', '9.9.9']);
    assert.is(absent.status, 2);
    assert.match(absent.stdout, 'Cannot download mine/app');
  }));

test('an oci:// chart is pulled from its registry', () =>
  withRepository(FAULTY, async (workspace) => {
    const blobs = new Map();
    const blob = (mediaType, data) => {
      const digest = `sha256:${createHash('sha256').update(data).digest('hex')}`;
      blobs.set(digest, { mediaType, data, digest });
      return { mediaType, digest, size: data.length };
    };
    const config = blob(
      'application/vnd.cncf.helm.config.v1+json',
      Buffer.from('{"name":"app","version":"0.1.0","apiVersion":"v2"}'),
    );
    const layers = [
      blob('application/vnd.cncf.helm.chart.content.v1.tar+gzip', readFileSync(workspace.path('repository/app-0.1.0.tgz'))),
    ];
    const manifest = blob(
      'application/vnd.oci.image.manifest.v1+json',
      Buffer.from(JSON.stringify({ schemaVersion: 2, config, layers })),
    );
    const registry = createServer((request, response) => {
      const found = blobs.get(
        request.url
          .split('/')
          .at(-1)
          .replace(/^0\.1\.0$/, manifest.digest),
      );
      response
        .writeHead(
          found ? 200 : 404,
          found && {
            'content-type': found.mediaType,
            'content-length': found.data.length,
            'docker-content-digest': found.digest,
          },
        )
        .end(found?.data);
    });
    await new Promise((resolve) => registry.listen(0, '127.0.0.1', resolve));
    const name = `oci://127.0.0.1:${registry.address().port}/charts/app`;
    const { lines } = await workspace.report([name, '--version', '0.1.0', '--plain-http']).finally(() => registry.close());
    assert.equal(lines, [`error hardcoded-cluster-domain ${name}/templates/cm.yaml:5`]);
  }));

test('a remote reference in the values schema is not fetched, and a values URL is fetched once', () =>
  withRepository(SOUND, async (workspace, url, requests) => {
    workspace.write({
      'chart/values.schema.json': JSON.stringify({ properties: { clusterDomain: { $ref: `${url}/domain.json` } } }),
      'repository/mine.yaml': 'clusterDomain: corp.example\n',
    });
    assert.is((await workspace.lint(['chart', '--cluster-domain', 'corp.example', '-f', `${url}/mine.yaml`])).status, 0);
    assert.equal(requests, ['/mine.yaml']);
  }));

test.run();
