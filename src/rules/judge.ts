import type { ErrorObject } from 'ajv';
import { groupBy, uniqueBy } from '../base/collections.js';
import { asMap, childOf, formatPath, getIn, parsePath, type Json, type JsonMap, type Path } from '../base/json.js';
import { SEVERITIES, type Severity } from '../base/severity.js';
import { pointerPath } from '../config/checked-yaml.js';
import { isFieldRef, type Anchor, type Subject } from '../facts/subject.js';
import type { Rule, Wording } from './rule.js';

/** One way in which a subject fails a rule. */
export interface Violation {
  rule: Rule;
  subject: Subject;
  severity: Severity;
  message: string;
  fix: string;
  /** The fact that it is about; empty for the subject as a whole. */
  fact: Path;
  anchor: Anchor;
}

export const PLACEHOLDER = /\{([\w.]+)(?:\|([^{}]*))?\}/g;

export function judge(rules: Rule[], subjects: Subject[], input: 'chart' | 'manifests' = 'chart'): Violation[] {
  const byKind = groupBy(rules, ({ subject }) => subject);
  return subjects.flatMap((subject) =>
    (byKind.get(subject.kind) ?? []).flatMap((rule) =>
      rule.validate(subject.facts) ? [] : violationsOf(rule, subject, input === 'manifests'),
    ),
  );
}

/** An `if` only repeats its branch's error, and one alternative's failure says nothing alone. */
function telling(errors: ErrorObject[]): ErrorObject[] {
  const choices = errors.filter(({ keyword }) => /^(?:anyOf|oneOf|contains|propertyNames)$/.test(keyword));
  return errors.filter(
    ({ keyword, schemaPath }) => keyword !== 'if' && !choices.some((choice) => schemaPath.startsWith(`${choice.schemaPath}/`)),
  );
}

function violationsOf(rule: Rule, subject: Subject, isForManifests: boolean): Violation[] {
  const { facts } = subject;
  const told = rule.severityFrom && getIn(facts, parsePath(rule.severityFrom));
  const violations = telling(rule.validate.errors ?? []).map((error) => {
    const wording = wordingAt(rule, error.schemaPath, isForManifests);
    const extra: unknown = error.params.additionalProperty;
    const failing = [...pathIn(facts, error.instancePath), ...(typeof extra === 'string' ? [extra] : [])];
    const field =
      wording.field === undefined
        ? failing
        : [wording.field]
            .flat()
            .map(parsePath)
            .find((path) => getIn(facts, path) !== undefined);
    const fill = (text: string): string =>
      interpolate(text, facts, failing, subject.kind === 'resource' && facts.kind === 'Secret');
    return {
      rule,
      subject,
      severity: SEVERITIES.find((level) => level === told) ?? wording.severity,
      message: fill(wording.message),
      fix: fill(wording.fix ?? ''),
      fact: field ?? [],
      anchor: anchorOf(subject, field),
    };
  });
  return uniqueBy(violations, ({ message, fact }) => `${message} ${formatPath(fact)}`);
}

/** A pointer does not tell an index from a key of digits, but the value above it does. */
function pathIn(facts: JsonMap, pointer: string): Path {
  return pointerPath(pointer).reduce<Path>(
    (path, step) => [...path, Array.isArray(getIn(facts, path)) ? step : String(step)],
    [],
  );
}

/** Each `x-lint` on the way to the failing keyword overrides those around it. */
function wordingAt(rule: Rule, schemaPath: string, isForManifests: boolean): Wording {
  let wording: Wording = { ...rule, ...(isForManifests && rule.forManifests) };
  let schema: Json | undefined = rule.schema;
  for (const step of pointerPath(decodeURIComponent(schemaPath))) {
    schema = childOf(schema, Array.isArray(schema) ? step : String(step));
    const branch = asMap(childOf(schema, 'x-lint'));
    wording = { ...wording, ...branch, ...(isForManifests && asMap(branch.forManifests)) };
  }
  return wording;
}

function anchorOf({ anchor, fields = {} }: Subject, field: Path | undefined): Anchor {
  for (let length = field?.length ?? -1; field?.length && length >= 0; length--) {
    const known = childOf(fields as unknown as JsonMap, formatPath(field.slice(0, length))) as Anchor | undefined;
    if (known) return isFieldRef(known) ? { ...known, path: [...known.path, ...field.slice(length)] } : known;
  }
  return anchor;
}

/** `{a.b}` is a fact, looked up from the failing value outward; `{a|text}` has a fallback; `{value}` is the failing value. */
function interpolate(text: string, facts: JsonMap, failing: Path, isSecret: boolean): string {
  return text.replace(PLACEHOLDER, (_, name: string, fallback = '') => {
    const steps = name.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const candidates =
      name === 'value'
        ? [failing]
        : [...failing, ''].map((_step, index) => [...failing.slice(0, failing.length - index), ...steps]);
    const path = candidates.find((candidate) => getIn(facts, candidate) !== undefined);
    if (path && isSecret && !/^(?:metadata|kind|type|apiVersion)$/.test(String(path[0]))) return '(hidden)';
    return (path && describe(getIn(facts, path))) || String(fallback);
  });
}

function describe(value: Json | undefined): string {
  if (!Array.isArray(value))
    return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value);
  return value.map(describe).join(', ');
}
