import { mkdirSync, symlinkSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { SaxesParser } from 'saxes';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { root } from '../scripts/lib/project.js';
import { emptyReport } from '../src/findings/chart-report.ts';
import { formatReport, FORMATS } from '../src/report/formats.ts';
import { chart, chartWorkspace, FAULTY, HARD, pod, SOUND } from './support/charts.js';
import { read } from './support/recipes.js';
import { Workspace } from './support/workspace.js';

const ESCAPE = '\u001b';

function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', (element) => elements.push(element));
  parser.write(xml).close();
  return elements;
}

test('one run writes every format, each with the finding and the chart that was not checked', async () => {
  const workspace = new Workspace({
    '.git/HEAD': '',
    ...chart(FAULTY, 'charts/a b'),
    ...chart({ 'templates/a.yaml': '{{' }, 'charts/broken'),
  });
  const { status } = await workspace.lint(['.', ...FORMATS.flatMap((format) => ['--output', `${format}=out/${format}`])], {
    cwd: 'charts',
  });
  const written = (format) => workspace.read(`charts/out/${format}`);
  assert.is(status, 2);
  for (const format of FORMATS)
    for (const words of ['hardcoded-cluster-domain', 'broken/templates/a.yaml']) assert.match(written(format), words, format);

  assert.match(
    written('github'),
    '::error file=charts/a b/templates/cm.yaml,line=5,col=38,endLine=5,endColumn=51,title=hardcoded-cluster-domain::',
  );
  const { runs } = JSON.parse(written('sarif'));
  assert.equal([runs.length, runs[0].invocations[0].executionSuccessful], [1, false]);
  assert.equal(runs[0].results[1].locations[0].physicalLocation, {
    artifactLocation: { uri: 'charts/a%20b/templates/cm.yaml' },
    region: { startLine: 5, startColumn: 38, endLine: 5, endColumn: 51 },
  });
  assert.ok(runs[0].results.every(({ ruleId }) => runs[0].tool.driver.rules.some(({ id, help }) => id === ruleId && help.text)));
  assert.equal(
    JSON.parse(written('gitlab')).map(({ severity, location }) => [severity, location]),
    [
      ['blocker', { path: 'charts/broken/templates/a.yaml', lines: { begin: 1 } }],
      ['major', { path: 'charts/a b/templates/cm.yaml', lines: { begin: 5 } }],
    ],
  );
  const { tests, failures, errors } = elementsOf(written('junit'))[0].attributes;
  assert.equal([tests, failures, errors], ['2', '1', '1']);
});

test('the text report has a code frame, colour only on request, and annotations beside it under GitHub Actions', async () => {
  const workspace = chartWorkspace({ ...FAULTY, 'templates/NOTES.txt': HARD });
  const plain = await workspace.lint();
  assert.match(plain.stdout, `   5 | a: ${HARD}\n     | ${' '.repeat(35)}^^^^^^^^^^^^^\n`);
  assert.equal([plain.stdout.includes(ESCAPE), plain.stderr], [false, '']);
  assert.match((await workspace.lint(['chart'], { env: { FORCE_COLOR: '1', NO_COLOR: '' } })).stdout, ESCAPE);
  assert.not.match((await workspace.lint(['chart'], { env: { FORCE_COLOR: '1', NO_COLOR: '1' } })).stdout, ESCAPE);
  assert.not.match((await workspace.lint(['chart', '--quiet'])).stdout, 'NOTES.txt');
  assert.match((await workspace.lint(['chart'], { env: { GITHUB_ACTIONS: 'true' } })).stdout, /\^\^\^[^]*^::error /m);
  assert.is((await workspace.report(['chart'], { env: { GITHUB_ACTIONS: 'true' } })).version, 1);
});

test('--fail-on and --strict set the exit code', async () => {
  const workspace = chartWorkspace({ 'templates/pod.yaml': pod('hostNetwork: true') });
  const statuses = await Promise.all(
    [[], ['--strict'], ['--fail-on', 'note'], ['--fail-on', 'never']].map(
      async (flags) => (await workspace.lint(['chart', ...flags])).status,
    ),
  );
  assert.equal(statuses, [0, 1, 1, 0]);
});

test('under --diff, the edits of JSON and of SARIF each give the files that --fix writes', async () => {
  const workspace = chartWorkspace({
    'templates/cm.yaml': `# \u{1f600}\n${FAULTY['templates/cm.yaml'].replace(/ {2}b: .*\n/, '').replace('a:', '\u{1f600}:')}`,
    'values.yaml': 'a: 1\n',
  });
  assert.match((await workspace.lint(['chart', '--format', 'github'])).stdout, 'Or run helm lint-dns --fix.');
  await workspace.lint(['chart', '--diff', '--output=json=../dns.json', '--output=sarif=../dns.sarif']);
  const report = JSON.parse(workspace.read('../dns.json'));
  assert.ok(new Ajv2020().validate(JSON.parse(read('schemas/report.json')), report));
  const { edits, failing } = report.findings.find(({ rule }) => rule === 'hardcoded-cluster-domain');
  const { fixes } = JSON.parse(workspace.read('../dns.sarif')).runs[0].results.find(
    ({ ruleId }) => ruleId === 'hardcoded-cluster-domain',
  );
  const ofSarif = fixes[0].artifactChanges.flatMap(({ artifactLocation, replacements }) =>
    replacements.map(({ deletedRegion: { startLine, startColumn, ...end }, insertedContent }) => ({
      ...{ file: artifactLocation.uri, line: startLine, column: startColumn },
      ...end,
      ...insertedContent,
    })),
  );
  assert.equal([ofSarif, failing], [edits, false]);
  const edited = {};
  for (const { file, line, column, endLine, endColumn, text } of edits.toReversed()) {
    const old = edited[file] ?? workspace.read(file);
    const offset = (row, cell) =>
      old
        .split('\n')
        .slice(0, row - 1)
        .reduce((sum, { length }) => sum + length + 1, cell - 1);
    edited[file] = old.slice(0, offset(line, column)) + text + old.slice(offset(endLine, endColumn));
  }
  await workspace.lint(['chart', '--fix']);
  assert.equal(
    edited,
    Object.fromEntries(['chart/templates/cm.yaml', 'chart/values.yaml'].map((file) => [file, workspace.read(file)])),
  );
});

test('--output replaces an earlier report, and no file that the run reads', async () => {
  const workspace = new Workspace({
    ...chart({ ...FAULTY, 'README.md': 'Mine\n' }),
    '.helm-lint-dns.yaml': 'failOn: never\n',
    'mine.yaml': 'a: 1\n',
  });
  symlinkSync('mine.yaml', workspace.path('link.yaml'));
  const lint = (...flags) => workspace.lint(['chart', '-f', 'mine.yaml', '--baseline', 'dns.json', ...flags]);
  assert.is((await lint('--update-baseline', '--output=json=dns.json')).status, 2);
  const before = workspace.snapshot();
  const files = ['dns.json', '.helm-lint-dns.yaml', 'link.yaml', 'chart/README.md', 'chart/values.yaml'];
  const { status, stderr } = await lint(...files.map((file) => `--output=json=${file}`));
  assert.equal([status, stderr.match(/\S+(?=: this run reads it)/g), workspace.snapshot()], [2, files, before]);
  const outputs = FORMATS.map((format) => `--output=${format}=chart/dns.${format}`);
  for (const flags of [['--no-baseline'], [], []]) assert.is((await lint(...outputs, ...flags)).stderr, '');
  assert.match((await lint('--output=json=twice', '--output=junit=./twice')).stderr, 'another report of this run');
});

test('two charts of one name that pack the same dependency get two fingerprints', async () => {
  const workspace = new Workspace({ ...chart(FAULTY, 'db', 'db'), ...chart({}, 'stable/app'), ...chart({}, 'next/app') });
  for (const line of ['stable', 'next']) await workspace.helm('package', 'db', '--destination', `${line}/app/charts`);
  const entries = JSON.parse((await workspace.lint(['stable', 'next', '--format', 'gitlab'])).stdout);
  assert.ok(entries.length > 1);
  assert.is(new Set(entries.map(({ fingerprint }) => fingerprint)).size, entries.length);
});

(process.env.CT_BIN ? test : test.skip)(
  'under ct, a report file has all the charts of this run and none of the last',
  async () => {
    const workspace = new Workspace({
      'ct.yaml': `validate-maintainers: false
validate-chart-schema: false
validate-yaml: false
additional-commands: ['helm lint-dns "{{ .Path }}" --output json=dns.json --output junit=dns.xml']
`,
      ...chart(FAULTY, 'charts/a', 'a'),
      ...chart(FAULTY, 'charts/b', 'b'),
      ...chart(SOUND, 'charts/c', 'c'),
    });
    mkdirSync(`${workspace.env.HELM_DATA_HOME}/plugins`, { recursive: true });
    symlinkSync(root, `${workspace.env.HELM_DATA_HOME}/plugins/lint-dns`);
    workspace.commitAll();
    const reported = async (...flags) => {
      await workspace.run(process.env.CT_BIN, ['lint', ...flags]);
      const { charts, findings } = JSON.parse(workspace.read('dns.json'));
      const { failures } = elementsOf(workspace.read('dns.xml'))[0].attributes;
      return [charts.map(({ name }) => name), findings.map((finding) => finding.chart), failures];
    };
    assert.equal(await reported('--all'), [['a', 'b', 'c'], ['charts/a', 'charts/b'], '2']);
    assert.equal(await reported('--charts', 'charts/b'), [['b'], ['charts/b'], '1']);
  },
);

function resultWith(text) {
  const finding = {
    ...{
      rule: 'a-rule',
      severity: 'error',
      line: 1,
      column: 1,
      endColumn: 2,
      archive: null,
      rendered: true,
      fixable: false,
      fingerprint: 'f',
      reproduceNeeds: [],
    },
    ...{
      message: text,
      advice: text,
      help: text,
      chart: `c${text}`,
      file: `f${text}`,
      notFixed: text,
      related: [{ file: `r${text}`, line: 2, message: text }],
      excerpt: { text, start: 0, length: 1 },
    },
    ...{
      resources: [{ kind: text, name: text, field: text }],
      valuesSets: [`s${text}`],
      reproduce: ['helm', text],
      seenWith: [text],
    },
  };
  const charts = [
    {
      ...emptyReport(`c${text}`, text, 'incomplete'),
      isUnchecked: true,
      problems: [{ message: text, valuesSet: `s${text}`, file: null, line: null }],
      tried: [{ name: text, error: text }],
      unreached: [text],
    },
  ];
  return { charts, findings: [finding], failing: new Set([finding]), rules: [], baselined: 0, seconds: 0 };
}

test("a chart's text stays text in every format", () => {
  const syntax = [
    '\n',
    '\r',
    `${ESCAPE}[2J`,
    '\u009b',
    '\u202e',
    '\ud800',
    '\uffff',
    '::error::',
    '##[group]',
    '%0A',
    ',',
    '|',
    '`',
    '<b>',
    ']]>',
    '&',
    '"',
    '\\',
    '[a](b)',
    '@all',
    ' ',
  ];
  const hostile = fc
    .array(fc.oneof(fc.constantFrom(...syntax), fc.string({ unit: 'binary', maxLength: 2 })), { minLength: 1, maxLength: 6 })
    .map((parts) => parts.join(''));
  const options = { colour: false, quiet: false, verbose: true, isDryRun: false };
  const names = (xml) => elementsOf(xml).map(({ name }) => name);
  fc.assert(
    fc.property(hostile, (text) => {
      const reports = Object.fromEntries(FORMATS.map((format) => [format, formatReport(format, resultWith(text), options)]));
      for (const [format, report] of Object.entries(reports)) {
        assert.not.match(report.replaceAll('\n', ''), /[\p{Cc}\u202e]|##\[/u, format);
        if (format !== 'github') assert.not.match(report, /^\s*::/m, format);
      }
      assert.is(JSON.parse(reports.json).findings[0].help, text);
      assert.is(JSON.parse(reports.json).findings[0].related[0].message, text);
      assert.is(JSON.parse(reports.sarif).runs[0].results[1].relatedLocations[0].physicalLocation.region.startLine, 2);
      assert.is(JSON.parse(reports.gitlab).length, 2);
      assert.match(
        JSON.parse(reports.sarif).runs[0].results[1].locations[0].physicalLocation.artifactLocation.uri,
        /^[\w%./!~*'()-]+$/,
      );
      assert.match(reports.github, /^(?:::error file=[^\n:,]*,line=1(?:,\w+=\d)*,title=[\w-]+::.*\n){2}$/s);
      assert.is(reports.github.split('\n').length, 3);
      assert.equal(names(reports.junit), names(formatReport('junit', resultWith('plain'), options)));
      const rows = reports.markdown
        .split('\n')
        .slice(6, -1)
        .map((row) => row.replace(/\\./g, '').replace(/`[\w-]+`/, ''));
      assert.equal(
        rows.map((row) => row.split('|').length),
        [6, 6],
      );
      assert.not.match(rows.join(''), /[<`[]|@\w/);
    }),
    { seed: 11, numRuns: 400 },
  );
});

test.run();
