import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { allowsVersion, isExact, meetsRange, newest } from '../src/base/versions.ts';
import { HELM, Workspace } from './support/workspace.js';

test('a range allows the versions that Helm lets it', async () => {
  const bounds = '* x 0 1 1.x 0.0 0.1 1.2 1.2.x 0.0.0 0.0.3 0.1.2 1.2.3 v1.2.3+b 1.2.3-rc.1 1.2-0 1-0 0.0.0-0 *-0'.split(' ');
  const ranges = [
    ...['', '=', '!=', '>', '<', '>=', '=>', '<= ', '=<', '~', '~>', '^'].flatMap((sign) => bounds.map((bound) => sign + bound)),
    ...['>=1.0.0-0, <2', '>= 1 < 1.3', '0.1 - 1.2', '1.2.3-rc.1 - 2', '^0.1 || >=1.2.3-0', '>1,!=1.2.3', ' 1.2.3 '],
  ];
  const versions =
    '0.0.0 0.0.0-dev 0.0.3 0.0.4 0.1.0 0.1.5 0.2.0 1 v1.2 1.2.3 1.2.3+c 1.2.3-rc.1 1.2.3-rc.10 1.2.9-a 1.3.0-0 1.3.0 2.0.0-a 2.0.0'.split(
      ' ',
    );
  const workspace = new Workspace({
    'Chart.yaml': 'apiVersion: v2\nname: ranges\nversion: 0.1.0\n',
    'values.yaml': JSON.stringify({ ranges, versions }),
    'templates/all.yaml':
      'a: "{{ range $range := .Values.ranges }}{{ range $.Values.versions }}{{ semverCompare $range . }} {{ end }}{{ end }}"',
  });
  const { stdout, stderr } = await workspace.run(HELM, ['template', '.']);
  const answers = stdout.match(/true|false/g) ?? assert.unreachable(stderr);
  const pairs = ranges.flatMap((range) => versions.map((version) => [range, version]));
  assert.equal(
    pairs.filter(([range, version], index) => String(allowsVersion(range, version)) !== answers[index]),
    [],
  );
});

test('what is no range allows nothing, but a download needs none', () => {
  for (const range of ['', 'latest', '1.2.3 ||', '>=1.0.0<2']) assert.not.ok(allowsVersion(range, '1.2.3'), range);
  assert.equal([meetsRange('', '1.2.3'), meetsRange('', '1.2.3-rc.1'), meetsRange('1.2.3_b', '1.2.3+b')], [true, false, true]);
  assert.equal(['v1.2.3', '=1.2.3-rc.1', '1.2', '^1.2.3'].map(isExact), [true, true, false, false]);
  assert.is(newest(['1.9.0', '1.10.0-rc.1', 'v1.10.0'].map((version) => ({ version }))).version, 'v1.10.0');
});

test.run();
