import type { ErrorObject, ValidateFunction } from 'ajv';
import { parseAllDocuments } from 'yaml';
import { InputError } from '../base/errors.js';
import { asMap, formatPath, type Json, type Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { nearest, positionAt } from '../base/text.js';
import { findKey, parseDocuments } from '../base/yaml.js';

/** A lone carriage return ends a line in YAML, but not for the `yaml` package. */
const withLineFeeds = (file: TextFile): string => textOf(file).replace(/\r(?!\n)/g, '\n');

/** An error that points at the line of `path` in one of our own files. */
export function mistakeAt(file: TextFile, path: Path, message: string): InputError {
  const text = withLineFeeds(file);
  const { line } = positionAt(text, findKey(parseDocuments(text), path)?.start ?? 0);
  return new InputError(`${file.name}:${line}: ${message}`, { file: file.name, line });
}

/** A YAML or JSON file of ours. Unlike in values, `off` is a word and a repeated key is a mistake. */
export function readOwnYaml(file: TextFile): Json {
  const text = withLineFeeds(file);
  const documents = parseAllDocuments(text, { prettyErrors: false, merge: true, logLevel: 'silent' });
  const fail = (offset: number, reason: string): never => {
    const { line } = positionAt(text, offset);
    throw new InputError(`${file.name}:${line}: ${reason}. Correct the file.`, { file: file.name, line });
  };
  const filled = documents.flatMap((document) => {
    for (const error of document.errors) fail(error.pos[0], `not valid YAML: ${error.message}`);
    try {
      const value = document.toJS() as Json;
      return value === null ? [] : [{ value, start: document.range[0] }];
    } catch (error) {
      return fail(document.range[0], `not valid YAML: ${(error as Error).message}`);
    }
  });
  if (filled[1]) fail(filled[1].start, 'a second YAML document, where only one is read');
  return filled[0]?.value ?? {};
}

export function pointerPath(pointer: string): Path {
  const steps = pointer.split('/').slice(1);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~')));
}

/** Throws the first mistake, with its line and the nearest valid word. The validator must be a verbose one. */
export function checkShape(file: TextFile, value: Json, validate: ValidateFunction | undefined, at: Path = []): void {
  if (!validate || validate(value)) return;
  const errors = validate.errors ?? [];
  // A misspelt key also shows as a missing one, and the misspelling is the better clue.
  const error =
    errors.find(({ keyword }) => keyword === 'additionalProperties') ??
    errors.find(({ keyword }) => keyword === 'anyOf') ??
    errors[0];
  if (!error) return;
  const path = [...at, ...pointerPath(error.instancePath)];
  const extra: unknown = error.params.additionalProperty;
  throw mistakeAt(file, typeof extra === 'string' ? [...path, extra] : path, explain(error, formatPath(path) || 'the file'));
}

function explain({ keyword, params, data, parentSchema, message }: ErrorObject, where: string): string {
  if (keyword === 'additionalProperties') {
    const key = String(params.additionalProperty);
    return `unknown key "${key}". Did you mean "${nearest(key, Object.keys(asMap(parentSchema?.properties)))}"?`;
  }
  if (keyword === 'enum') {
    const allowed = (params.allowedValues as Json[]).map(String);
    return `${where} cannot be ${JSON.stringify(data)}. Did you mean "${nearest(String(data), allowed)}"? It takes ${allowed.join(', ')}.`;
  }
  if (keyword === 'required') return `${where} needs the key "${params.missingProperty}". Add it.`;
  return `${where} ${keyword === 'anyOf' ? 'is incomplete' : message}.${parentSchema?.description ? ` ${parentSchema.description}` : ''}`;
}
