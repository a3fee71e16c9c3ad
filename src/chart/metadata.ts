import path from 'node:path';
import { asMaps, asText, type JsonMap } from '../base/json.js';
import { kindOf } from '../base/paths.js';
import { readTextFile, type TextFile } from '../base/text-file.js';
import type { Helm } from '../tools/helm.js';
import type { Chart } from './chart.js';
import { readYamlMap } from './values-file.js';

export type Metadata = Pick<Chart, 'metadata' | 'dependencies'>;

export async function readMetadata(helm: Helm, file: TextFile, requirements?: TextFile): Promise<Metadata> {
  const metadata = await readYamlMap(helm, file);
  const required = requirements && (await readYamlMap(helm, requirements));
  return { metadata, dependencies: asMaps(required?.dependencies ?? metadata.dependencies) };
}

/** The metadata of the chart in a folder, without loading the rest. */
export async function metadataIn(helm: Helm, folder: string): Promise<Metadata | undefined> {
  const read = (name: string): TextFile | undefined =>
    kindOf(path.join(folder, name)) ? readTextFile(path.join(folder, name), 'file') : undefined;
  const file = read('Chart.yaml');
  return file && readMetadata(helm, file, read('requirements.yaml'));
}

/** The folder that a `file://` dependency names. */
export function siblingFolder(chartFolder: string, dependency: JsonMap): string | undefined {
  const repository = asText(dependency.repository);
  return repository.startsWith('file://') ? path.resolve(chartFolder, repository.slice('file://'.length)) : undefined;
}
