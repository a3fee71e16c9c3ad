import {
  asList,
  asMap,
  asText,
  childOf,
  getIn,
  isMap,
  parsePath,
  walk,
  type Json,
  type JsonMap,
  type Path,
} from '../base/json.js';
import { nearest } from '../base/text.js';
import { pointerPath } from '../config/checked-yaml.js';
import { PLACEHOLDER } from './judge.js';

/** A fact that a rule names and its subject does not have. */
export interface UnknownFact {
  name: string;
  nearest: string;
  /** Where the rule names it. */
  at: Path;
}

/** A fact that a rule names, as a path from the subject. */
interface NamedFact {
  fact: Path;
  at: Path;
}

const ANY_ITEM = 0;
const ON_SAME_VALUE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];
const ON_ITEMS = ['items', 'prefixItems', 'contains'];

/** `subject` is the subject's schema. Below a fact that it does not describe further, such as a pod's spec, any name may be right. */
export function unknownFacts(rule: JsonMap, subject: JsonMap): UnknownFact[] {
  const named = namedFacts(rule);
  const readsOpenFact = named.some(({ fact, at }) => !at.includes('x-lint') && isOpen(schemaOf(subject, fact.slice(0, -1))));
  // A placeholder is looked up from the failing value outward, so it may lie at any depth.
  const inWording = readsOpenFact || isOpen(subject) ? [] : unknownPlaceholders(rule, subject);
  return [...named.flatMap((each) => firstUnknownStep(subject, each) ?? []), ...inWording];
}

const isOpen = (schema: JsonMap): boolean => !schema.properties;

const stepInto = (schema: JsonMap, step: string | number): JsonMap =>
  asMap(typeof step === 'number' ? schema.items : childOf(schema.properties, step));

const schemaOf = (subject: JsonMap, fact: Path): JsonMap => fact.reduce(stepInto, subject);

function firstUnknownStep(subject: JsonMap, { fact, at }: NamedFact): UnknownFact | undefined {
  for (const [depth, name] of fact.entries()) {
    const known = Object.keys(asMap(schemaOf(subject, fact.slice(0, depth)).properties));
    if (typeof name === 'string' && known.length && !known.includes(name)) return { name, nearest: nearest(name, known), at };
  }
  return undefined;
}

function unknownPlaceholders(rule: JsonMap, subject: JsonMap): UnknownFact[] {
  const known = ['value'];
  walk(subject, (_, path) => void (path.at(-2) === 'properties' && known.push(String(path.at(-1)))));
  const unknown: UnknownFact[] = [];
  walk(rule, (text, at) => {
    if (!at.includes('x-lint') || (at.at(-1) !== 'message' && at.at(-1) !== 'fix')) return;
    const names = [...asText(text).matchAll(PLACEHOLDER)].map(([, path = '']) => path.replace(/\..*/, ''));
    for (const name of names) if (!known.includes(name)) unknown.push({ name, nearest: nearest(name, known), at: [...at] });
  });
  return unknown;
}

/** A keyword's value with its place, or each of them if it is a list. */
const eachOf = (value: Json | undefined, at: Path): [Json | undefined, Path][] =>
  Array.isArray(value) ? value.map((item, index) => [item, [...at, index]]) : [[value, at]];

function namedFacts(rule: JsonMap): NamedFact[] {
  const named: NamedFact[] = [];
  const entered = new Set<JsonMap>();

  const enter = (schema: Json | undefined, fact: Path, at: Path): void => {
    named.push({ fact, at });
    inSchema(schema, fact, at);
  };

  const inLint = (lint: JsonMap, fact: Path, at: Path): void => {
    for (const [condition, place] of ['when', 'unless'].flatMap((key) => eachOf(lint[key], [...at, key])))
      for (const [path, expected] of Object.entries(asMap(condition)))
        enter(expected, [...fact, ...parsePath(path)], [...place, path]);
    for (const [field, place] of ['field', 'severityFrom'].flatMap((key) => eachOf(lint[key], [...at, key])))
      enter(undefined, parsePath(asText(field)), place);
    for (const [index, each] of asList(lint.cases).entries()) inLint(asMap(each), fact, [...at, 'cases', index]);
  };

  const inSchema = (schema: Json | undefined, fact: Path, at: Path): void => {
    if (!isMap(schema) || entered.has(schema)) return;
    entered.add(schema);
    const under = (keywords: string[]): [Json | undefined, Path][] =>
      keywords.flatMap((key) => eachOf(schema[key], [...at, key]));
    for (const [name, inner] of Object.entries(asMap(schema.properties)))
      enter(inner, [...fact, name], [...at, 'properties', name]);
    for (const [name, place] of under(['required'])) if (typeof name === 'string') enter(undefined, [...fact, name], place);
    for (const [inner, place] of under(ON_SAME_VALUE)) inSchema(inner, fact, place);
    for (const [inner, place] of under(ON_ITEMS)) inSchema(inner, [...fact, ANY_ITEM], place);
    const referred = pointerPath(asText(schema.$ref));
    if (referred.length) inSchema(getIn(rule, referred), fact, referred);
    inLint(asMap(schema['x-lint']), fact, [...at, 'x-lint']);
  };

  inSchema(rule, [], []);
  return named.filter(({ fact }) => fact.length);
}
