import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { stringify } from 'yaml';
import { findNode, outlineYaml, parseYaml, readYaml } from '../src/base/yaml.ts';
import { outlineQuickly, readQuickly } from '../src/base/yaml/quick.ts';
import { readThoroughly } from '../src/base/yaml/thorough.ts';

/** Where an empty value stands is a matter of taste. */
const places = ({ value, start, keyEnd, end, valueStart, valueEnd, children }) =>
  children
    ? [start, keyEnd, valueStart, [...children].map(([step, child]) => [step, places(child)])]
    : valueStart === valueEnd
      ? [value, keyEnd > start && start]
      : [value, start, keyEnd, end, valueStart, valueEnd];

const word = fc.constantFrom(
  ...['a', 'b c', 'yes', 'off', 'y', '0755', '1_000', '1e3', '~', '', 'true', 'x: y', '# no', '- z', '[a]', '*a', 'é😀'],
  ...['two\nlines\n', ' padded ', 'long '.repeat(30).trim(), '2020-01-01', '1:30', '<<', '|', '---'],
);
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(word, fc.integer(), fc.constant(null)),
    fc.array(tie('tree'), { maxLength: 3 }),
    fc.dictionary(word, tie('tree'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));
const style = fc.record({
  collectionStyle: fc.constantFrom('any', 'block', 'flow'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_LITERAL', 'BLOCK_FOLDED'),
  defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE'),
  indentSeq: fc.boolean(),
  nullStr: fc.constantFrom('null', '~'),
});
const layout = fc.constantFrom(
  (text) => text,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.replace(/:$/gm, ': # why'),
  (text) => text.replace(/: null$/gm, ':'),
  (text) => `# head\n---\n${text}---\n${text}# tail`,
);

test('both parsers give the same values and the same places', () => {
  let compared = 0;
  const property = fc.property(tree, style, layout, fc.constantFrom('helm', 'kustomize'), (value, options, lay, reader) => {
    const text = lay(stringify({ top: value, last: 1 }, options));
    const [values, outline] = [readQuickly(text, reader), outlineQuickly(text, reader)];
    const { roots, fault } = readThoroughly(text, reader);
    if (!values || fault) return;
    assert.equal(
      values,
      roots.map((root) => root.value),
    );
    if (outline) assert.equal(outline.map(places), roots.map(places));
    if (outline) compared++;
  });
  fc.assert(property, { seed: 3, numRuns: 1500 });
  assert.ok(compared > 1000, `only ${compared} were compared`);
});

test('a text is read as the tool that consumes it does', () => {
  const text = 'base: &base {a: 1, b: 1}\nmap: {a: 2, <<: [*base, {b: 3, c: 3}]}\nquoted: {"<<": x}\nflag: yes\n';
  const common = { base: { a: 1, b: 1 }, quoted: { '<<': 'x' } };
  assert.equal(readYaml(text, 'helm'), [{ ...common, map: { a: 1, b: 1, c: 3 }, flag: true }]);
  assert.equal(readYaml(text, 'kustomize'), [{ ...common, map: { a: 2, b: 1, c: 3 }, flag: 'yes' }]);
  assert.is(findNode(outlineYaml(text, 'helm'), ['map', 'a']).start, text.indexOf('a: 1'));
  assert.is(findNode(outlineYaml(text, 'kustomize'), ['map', 'a']).start, text.indexOf('a: 2'));
  assert.equal(readYaml('pod:\n  <<: {hostNetwork: true}\n'), [{ pod: { hostNetwork: true } }]);
  assert.equal(readYaml('a: 1\na: 2\n'), [{ a: 2 }]);
  assert.equal(parseYaml('a: 1\na: 2\n', 'own'), { offset: 5, reason: 'Map keys must be unique' });
});

test('joined files are all read, and an alias does not reach into another', () => {
  const joined = '\ufeffa: 1\n---\n\ufeffb: 2\n\ufeff---\rc: 3\r';
  assert.equal(readYaml(joined), [{ a: 1 }, { b: 2 }, { c: 3 }]);
  assert.is(findNode(outlineYaml(joined), ['c']).start, joined.indexOf('c'));
  assert.match(parseYaml('a: &a 1\n---\nb: *a\n').reason, 'no anchor');
});

test('aliases are bounded whatever their anchors are called', () => {
  for (const name of ['a', 'a.', 'ä/', '$']) {
    const levels = Array.from({ length: 9 }, (_, at) => `- &${name}${at + 1} [${`*${name}${at} ,`.repeat(10)}]`);
    assert.throws(() => readYaml([`- &${name}0 x`, ...levels].join('\n')), /limit of 5000000 values/);
  }
});

test.run();
