import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { keysIn } from '../src/template/expression.ts';
import { UNKNOWN } from '../src/template/functions.ts';
import { Predictor } from '../src/template/predict.ts';
import { chartWorkspace } from './support/charts.js';
import { formulaOf, worldOf } from './support/formulas.js';

const SEED = 20240607;
const WORDS = ['', 'a', 'host', 'Host net', 'a-b.c', ' x ', 'true', '12', '1.5', 'a,b', '--'];
const word = fc.constantFrom(...WORDS);

const values = fc.record({
  text: word,
  other: word,
  on: fc.boolean(),
  off: fc.boolean(),
  count: fc.integer({ min: 0, max: 4 }),
  ratio: fc.constantFrom(0.5, 20),
  names: fc.array(word, { maxLength: 3 }),
  map: fc.dictionary(fc.constantFrom('a', 'host'), word, { noNullPrototype: true }),
});

/** A call whose arguments are drawn from the arbitraries. Each is well typed, so that Helm takes it. */
const calling = (names, ...args) =>
  fc.tuple(fc.constantFrom(...names.split(' ')), ...args).map((parts) => `(${parts.join(' ')})`);
const exactly = fc.constantFrom;
const quoted = fc.constantFrom(...WORDS.filter(Boolean)).map((text) => JSON.stringify(text));
const small = exactly(0, 1, 2, 3);
const pattern = exactly('"^h"', '"[a-c]+"', '"t$"', '"a|x"', '"\\\\d+"');

const { any } = fc.letrec((tie) => {
  const [text, truth, number, list, map] = ['text', 'truth', 'number', 'list', 'map'].map(tie);
  const either = (leaves, ...calls) => fc.oneof({ maxDepth: 3, depthIdentifier: 'formula' }, leaves, ...calls);
  return {
    any: fc.oneof(text, text, truth, truth, number, list),
    text: either(
      fc.oneof(exactly('.Values.text', '.Values.other', '.Release.Name', '.Release.Namespace'), quoted),
      calling('lower upper title untitle trim nospace quote squote toString b64enc', text),
      calling('trimPrefix trimSuffix trimAll', quoted, text),
      calling('default or and print cat', text, text),
      calling('replace', quoted, quoted, text),
      calling('trunc', exactly(-2, 0, 1, 3), text),
      calling('substr', exactly(0), small, text),
      calling('printf', exactly('"%s-%d"', '"%q/%v"'), text, number),
      calling('b64dec', calling('b64enc', text)),
      calling('print println quote', fc.oneof(text, truth, number), fc.oneof(text, truth, number)),
      calling('printf', exactly('"%03d"', '"%5v"', '"%[1]d-%[1]d"'), number),
      calling('toString toJson', fc.oneof(list, map, exactly('.Values.ratio'))),
      calling('toString', calling('get index', map, exactly('"a"', '"b"'))),
      calling('toString', calling('first last', fc.oneof(list, calling('pluck', exactly('"a"'), map, map)))),
      calling(
        'toString',
        fc.tuple(map, exactly('a', 'host')).map((parts) => parts.join('.')),
      ),
      calling(
        'include',
        exactly('"skip"', '"stop"'),
        fc.tuple(truth, text).map((pair) => `(dict "on" ${pair.join(' "text" ')})`),
      ),
      calling('ternary', text, text, truth),
      calling('join', quoted, list),
      calling('regexFind', pattern, text),
      calling('regexReplaceAll', pattern, text, quoted),
      calling('dig', exactly('"a"', '"b"'), text, map),
      calling('kindOf', fc.oneof(text, truth, list, map, exactly('.Values.count', '.Values.absent'))),
      calling('toString', fc.oneof(truth, number, exactly('.Values.absent'))),
      calling(
        'include',
        exactly('"pick"', '"store"'),
        fc.tuple(truth, text).map((pair) => `(dict "on" ${pair.join(' "text" ')})`),
      ),
    ),
    truth: either(
      exactly('.Values.on', '.Values.off', '.Release.IsUpgrade'),
      calling('not empty', fc.oneof(text, truth, number, list, map, exactly('.Values.absent'))),
      calling('and or', truth, truth),
      calling('any all', text, truth),
      calling('eq ne lt ge contains hasPrefix hasSuffix', text, text),
      calling('eq ne lt le gt ge', number, number),
      calling('has', text, list),
      calling('hasKey', map, text),
      calling('regexMatch', pattern, text),
      calling(
        'semverCompare',
        exactly('">=1.19-0"', '"<1.25"', '"~1.21.0"', '">1.20, !=1.21.3"'),
        exactly('"v1.21.3"', '"1.30.0"', '"1.21.0-alpine"'),
      ),
    ),
    number: either(
      fc.oneof(small, exactly('(int .Values.count)')),
      calling('add sub mul min max', number, number),
      calling('div mod', number, exactly(1, 2, 3)),
      calling('int atoi', text),
      calling('len', fc.oneof(text, list, map)),
    ),
    list: either(
      exactly('.Values.names'),
      calling('list', text, text),
      calling('splitList', quoted, text),
      calling('append prepend without', list, text),
      calling('concat', list, list),
      calling('compact uniq', list),
      calling('sortAlpha', calling('keys', map)),
    ),
    map: either(
      exactly('.Values.map'),
      calling('dict', exactly('"a"', '"b"'), text),
      calling('omit pick', map, fc.oneof(exactly('"a"', '"host"'), text)),
      calling('merge mergeOverwrite', calling('deepCopy', map), map),
      calling('set', calling('deepCopy', map), text, text),
    ),
  };
});

const HELPERS = [
  '{{ define "pick" }}{{ $out := "none" }}{{ if .on }}{{ $out = .text }}{{ else }}{{ with .text }}<{{ . }}>{{ end }}{{ end }}{{ $out }}{{ end }}',
  '{{ define "put" }}{{ if .on }}{{ $_ := set . "text" "stored" }}{{ end }}{{ end }}',
  '{{ define "store" }}{{ include "put" . }}{{ .text }}{{ end }}',
  '{{ define "skip" }}{{ range list 1 2 }}a{{ if $.on }}{{ continue }}{{ end }}{{ $.text }}{{ end }}{{ end }}',
  '{{ define "stop" }}{{ range list 1 2 }}a{{ with $.text }}{{ if $.on }}{{ break }}{{ end }}b{{ end }}c{{ end }}{{ end }}',
].join('');

test('whatever the predictor claims to know is what Helm prints', async () => {
  let [known, total] = [0, 0];
  for (const [round, given] of fc.sample(values, { seed: SEED, numRuns: 5 }).entries()) {
    const actions = fc.sample(any, { seed: SEED + round, numRuns: 400 }).map((expr) => `{{ ${expr} }}`);
    const defines = actions.map((action, index) => `{{ define "e${index}" }}${action}{{ end }}`);
    const lines = actions.map((_, index) => `# = {{ include "e${index}" . | toJson }}\n`);
    const workspace = chartWorkspace({
      'values.yaml': JSON.stringify(given),
      'templates/_helpers.tpl': HELPERS + defines.join(''),
      'templates/out.yaml': `kind: ConfigMap\n${lines.join('')}`,
    });
    const { stdout, stderr, status } = await workspace.helm('template', 'myrelease', 'chart', '-n', 'myns');
    assert.is(status, 0, stderr);
    const printed = [...stdout.matchAll(/^# = (.*)/gm)].map(([, json]) => JSON.parse(json));
    const predictor = new Predictor(worldOf(given));
    const predictions = actions
      .map((action, index) => ({ action, helm: printed[index], ours: predictor.value(formulaOf(HELPERS + action, given)) }))
      .filter(({ ours }) => ours !== UNKNOWN);
    assert.equal(predictions.filter(({ helm, ours }) => helm !== ours).slice(0, 12), [], JSON.stringify(given));
    known += predictions.length;
    total += actions.length;
  }
  assert.ok(known > 0.9 * total, `${known} of ${total} were predicted`);
});

test('a formula that tpl rebuilds is walked as well as its original', () => {
  const formula = formulaOf('{{ $text := upper .Values.text }}{{ $text }}{{ tpl $text . }}', { text: '{{ .Values.inner }}' });
  assert.equal(
    keysIn(formula).map(({ path }) => path.join('.')),
    ['text', 'inner'],
  );
});

test.run();
