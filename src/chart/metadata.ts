import path from 'node:path';
import { asList, asMaps, asText, isMap, type Json, type JsonMap } from '../base/json.js';
import { kindOf } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import { compareText } from '../base/text.js';
import type { Helm } from '../tools/helm.js';
import type { Chart } from './chart.js';
import type { Files } from './files.js';
import { readYamlMap } from './values-file.js';

export type Metadata = Pick<Chart, 'metadata' | 'dependencies'>;

const KEYS = (
  'apiVersion name version appVersion kubeVersion type deprecated annotations dependencies ' +
  'repository condition tags enabled import-values alias'
).split(' ');

/** Helm matches these keys in any case. */
const withUsualKeys = (map: JsonMap): JsonMap =>
  Object.fromEntries(
    Object.entries(map).map(([key, value]) => [KEYS.find((usual) => usual.toLowerCase() === key.toLowerCase()) ?? key, value]),
  );

/** `files` are a chart's, by their path inside it. */
export async function readMetadata(helm: Helm, files: Pick<Files, 'get'>): Promise<Metadata | undefined> {
  const [file, requirements] = [files.get('Chart.yaml'), files.get('requirements.yaml')];
  if (!file) return undefined;
  const metadata = withUsualKeys(await readYamlMap(helm, file));
  const required = requirements && withUsualKeys(await readYamlMap(helm, requirements));
  return { metadata, dependencies: asMaps(required?.dependencies ?? metadata.dependencies).map(withUsualKeys) };
}

/** A dependency as Helm writes it to JSON: in this order, and without what is empty. */
export function dependencyRecord(entry: JsonMap): JsonMap & { repository: string } {
  const sorted = (item: Json): Json =>
    isMap(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => compareText(a, b))) : item;
  const text = (value: Json | undefined): string => String(value ?? '').replace(/\s/g, ' ');
  const [tags, imports] = [asList(entry.tags).map(text), asList(entry['import-values']).map(sorted)];
  return {
    name: text(entry.name),
    version: text(entry.version) || undefined,
    repository: text(entry.repository),
    condition: text(entry.condition) || undefined,
    tags: tags.length ? tags : undefined,
    enabled: entry.enabled === true || undefined,
    'import-values': imports.length ? imports : undefined,
    alias: text(entry.alias) || undefined,
  };
}

/** The metadata of the chart in a folder, without loading the rest. */
export function metadataIn(helm: Helm, folder: string): Promise<Metadata | undefined> {
  const read = (name: string): TextFile | undefined =>
    kindOf(path.join(folder, name)) ? readTextFile(path.join(folder, name), 'file') : undefined;
  return readMetadata(helm, { get: read });
}

/** The folder that a `file://` dependency names. */
export function siblingFolder(chartFolder: string, dependency: JsonMap): string | undefined {
  const repository = asText(dependency.repository);
  return repository.startsWith('file://') ? path.resolve(chartFolder, repository.slice('file://'.length)) : undefined;
}
