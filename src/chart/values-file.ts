import { TextCache } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { isMap, mergeValues, type Json, type JsonMap } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';
import type { Helm } from '../tools/helm.js';
import { readWithHelm } from '../tools/read-with-helm.js';

// The charts of a repository share subcharts, whose values are large.
const parsed = new TextCache<{ documents: Json[] | undefined }>(1_500_000);

function documentsOf(file: TextFile, text: string): Json[] | undefined {
  try {
    return parsed.get(text, () => ({ documents: readYaml(text) })).documents;
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${file.name}: ${error.message}`, { file: file.name }) : error;
  }
}

/** A values file or Chart.yaml as Helm reads it. `text` may be the file's marked copy. */
export async function readYamlMap(helm: Helm, file: TextFile, text = textOf(file)): Promise<JsonMap> {
  const documents = documentsOf(file, text)?.filter((document) => document !== null);
  if (documents?.every(isMap)) return documents.reduce(mergeValues, {});
  if (documents)
    throw new InputError(`${file.name} must be a map of keys and values, not a list or plain text. Correct the file.`, {
      file: file.name,
    });
  const [result = {}] = await readWithHelm(helm, [text]);
  if (typeof result !== 'string') return result;
  const line = Number(/line (\d+)/.exec(result)?.[1]) || undefined;
  throw new InputError(`${file.name} is not valid YAML: ${result}. Correct the file.`, { file: file.name, line });
}
