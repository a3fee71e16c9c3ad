import fc from 'fast-check';
import { SaxesParser } from 'saxes';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { emptyReport } from '../src/findings/chart-report.ts';
import { formatReport, FORMATS } from '../src/report/formats.ts';
import { chart, chartWorkspace, FAULTY, HARD, pod } from './support/charts.js';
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
