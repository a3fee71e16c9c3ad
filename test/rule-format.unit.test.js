import { schemas } from '#compiled-schemas';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withLazyFacts } from '../src/facts/subject.ts';
import { expandCases } from '../src/rules/cases.ts';
import { judge } from '../src/rules/judge.ts';
import { BUILT_IN_RULES, toRule } from '../src/rules/rule.ts';
import { unknownFacts } from '../src/rules/unknown-facts.ts';

/** What a rule with this `x-lint` and these keywords says about `facts`. */
function said(lint, facts, keywords = {}) {
  const schema = expandCases({
    'x-lint': { id: 'r', subject: 'pod', severity: 'error', message: 'outer', ...lint },
    ...keywords,
  });
  const rule = toRule(schema, new Ajv2020({ allErrors: true, strict: false }).compile(schema));
  return judge([rule], [{ kind: 'pod', facts, anchor: {} }]).map(({ severity, message }) => `${severity} ${message}`);
}

test('a condition takes a constant, a list or a schema, and implies that the fact is present', () => {
  const table = [
    [{ when: { a: 1 } }, { a: 1 }, true],
    [{ when: { a: 1 } }, {}, false],
    [{ when: { a: 1, b: 2 } }, { a: 1, b: 3 }, false],
    [{ when: { a: ['x', 'y'] } }, { a: 'y' }, true],
    [{ when: { 'a.b': { minimum: 2 } } }, { a: { b: 2 } }, true],
    [{ when: { 'a.b': { minimum: 2 } } }, { a: 'text' }, false],
    [{ when: { 'a[1].b': true } }, { a: [{}, { b: true }] }, true],
    [{ when: { 'a[1].b': true } }, { a: [{ b: true }] }, false],
    [{ when: [{ a: 1 }, { b: 2 }] }, { b: 2 }, true],
    [{ when: [{ a: 1 }, { b: 2 }] }, { b: 1 }, false],
    [{ unless: { a: {} } }, {}, true],
    [{ unless: { a: {} } }, { a: false }, false],
    [{ unless: { a: 1, b: 2 } }, { a: 1 }, true],
    [{ unless: [{ a: 1 }, { b: 2 }] }, { a: 1 }, false],
  ];
  for (const [lint, facts, isFault] of table)
    assert.equal(said(lint, facts), isFault ? ['error outer'] : [], JSON.stringify([lint, facts]));
});

test('the first case that matches decides', () => {
  const cases = [{ when: { a: 1 }, sound: true }, { when: { b: 1 }, severity: 'note', message: 'b is {b}' }, { when: { c: 1 } }];
  assert.equal(
    [{ a: 1, b: 1 }, { b: 1, c: 1 }, { c: 1 }, {}].map((facts) => said({ cases }, facts)),
    [[], ['note b is 1'], ['error outer'], []],
  );
});

test('a condition guards the keywords beside it, and a branch has cases of its own', () => {
  const items = { 'x-lint': { cases: [{ when: { port: { maximum: 1023 } }, message: '{port} is low' }] } };
  const ports = [{ port: 80 }, { port: 8080 }];
  assert.equal(said({ when: { a: 1 } }, { a: 1, ports }, { properties: { ports: { items } } }), ['error 80 is low']);
  assert.equal(said({ when: { a: 1 } }, { a: 2, ports }, { properties: { ports: { items } } }), []);
});

test('a key of digits is no index', () => {
  const port = { 'x-lint': { message: 'to {value}' }, const: 'web' };
  assert.equal(said({}, { ports: { 443: 'db' } }, { properties: { ports: { properties: { 443: port } } } }), ['error to db']);
});

test('a costly fact is not read once the answer is known', () => {
  const lints = [
    { when: { a: 2, costly: 1 } },
    { when: [{ a: 1 }, { costly: 1 }] },
    { unless: [{ a: 1 }, { costly: 1 }] },
    { unless: { a: 1 }, when: { costly: 1 } },
    { cases: [{ when: { a: 1 } }, { when: { costly: 1 } }] },
  ];
  for (const lint of lints) said(lint, withLazyFacts({ a: 1 }, { costly: () => assert.unreachable(JSON.stringify(lint)) }));
});

test('a fact that the subject lacks is named with the nearest, wherever the rule has it', () => {
  const table = [
    ['pod', { properties: { resolvr: {} } }, ['resolvr resolver']],
    ['pod', { anyOf: [{ not: { required: ['rol'] } }] }, ['rol role']],
    ['pod', { $ref: '#/$defs/a', $defs: { a: { required: ['rol'], $ref: '#/$defs/a' } } }, ['rol role']],
    ['pod', { 'x-lint': { field: 'spek.dnsPolicy', message: '{resourse}' } }, ['spek spec', 'resourse resource']],
    ['host', { 'x-lint': { cases: [{ unless: [{ 'service.nam': 'a' }] }] } }, ['nam name']],
    ['chart', { properties: { domainValues: { items: { 'x-lint': { when: { isRed: true } } } } } }, ['isRed isRead']],
    ['pod', { 'x-lint': { message: '{image}' }, properties: { spec: { required: ['anything'] } } }, []],
    ['resource', { 'x-lint': { message: '{metadata.name}' }, required: ['anything'] }, []],
  ];
  for (const [subject, rule, expected] of table)
    assert.equal(
      unknownFacts(rule, schemas[`subjects/${subject}`]).map(({ name, nearest }) => `${name} ${nearest}`),
      expected,
    );
});

test('the built-in rules name only facts and rules that exist', () => {
  const ids = BUILT_IN_RULES.map(({ id }) => id);
  for (const { id, subject, schema, supersedes = [] } of BUILT_IN_RULES) {
    assert.equal(unknownFacts(schema, schemas[`subjects/${subject}`]), [], id);
    assert.equal(
      supersedes.filter((other) => !ids.includes(other)),
      [],
      id,
    );
  }
});

test.run();
