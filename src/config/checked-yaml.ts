import type { ErrorObject, ValidateFunction } from 'ajv';
import { InputError } from '../base/errors.js';
import { asMap, formatPath, type Json, type Path } from '../base/json.js';
import { namingFile, textOf, type TextFile } from '../base/text-file.js';
import { nearest, positionAt } from '../base/text.js';
import { findNode, outlineFile, parseYaml } from '../base/yaml.js';

function mistake(file: TextFile, offset: number, message: string): InputError {
  const { line } = positionAt(textOf(file).replace(/\r(?!\n)/g, '\n'), offset);
  return new InputError(`${file.name}:${line}: ${message}`, { file: file.name, line });
}

/** An error that points at the line of `path` in one of our own files. */
export const mistakeAt = (file: TextFile, path: Path, message: string): InputError =>
  mistake(file, findNode(outlineFile(file, 'own'), path)?.start ?? 0, message);

/** A YAML or JSON file of ours. Unlike in values, `off` is a word and a repeated key is a mistake. */
export function readOwnYaml(file: TextFile): Json {
  const documents = namingFile(file, () => parseYaml(textOf(file), 'own'));
  if (!Array.isArray(documents)) throw mistake(file, documents.offset, `not valid YAML: ${documents.reason}. Correct the file.`);
  const [first = {}, second] = documents.filter((document) => document !== null);
  if (second === undefined) return first;
  const start = outlineFile(file, 'own').filter(({ value }) => value !== null)[1]?.start;
  throw mistake(
    file,
    textOf(file).lastIndexOf('---', start),
    'a second YAML document, where only one is read. Correct the file.',
  );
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
