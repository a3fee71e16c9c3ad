import { InputError } from '../base/errors.js';
import { isMap } from '../base/json.js';
import { readYaml } from '../base/yaml.js';
import { manifestsIn, type Manifest } from '../cluster/manifest.js';
import type { Helm } from '../tools/helm.js';
import { readWithHelm } from '../tools/read-with-helm.js';

export interface Document {
  source: string;
  text: string;
}

export function splitDocuments(output: string): Document[] {
  const [, ...parts] = output.split(/^---\r?\n# Source: (.*)\r?\n/m);
  const documents: Document[] = [];
  for (let index = 0; index < parts.length; index += 2)
    documents.push({ source: parts[index] ?? '', text: parts[index + 1] ?? '' });
  return documents;
}

/** A CRD's schema is the bulk of many releases, and names no host. */
export function withoutCrdSchema(document: Document): Document {
  if (!/^kind: *"?CustomResourceDefinition/m.test(document.text)) return document;
  let schemaIndent = Infinity;
  const lines = document.text.split('\n').filter((line) => {
    const indent = line.search(/\S/);
    if (indent < 0 || indent > schemaIndent) return schemaIndent === Infinity;
    schemaIndent = /^ *openAPIV3Schema:\s*$/.test(line) ? indent : Infinity;
    return true;
  });
  const text = lines.join('\n');
  return readYaml(text) ? { ...document, text } : document;
}

/** The manifests of each document. */
export async function parseManifests(helm: Helm, documents: Document[], namespace: string): Promise<Manifest[][]> {
  const bodies = documents.map((document) => readYaml(document.text));
  const rejected = [...bodies.keys()].filter((index) => !bodies[index]);
  const reread = await readWithHelm(
    helm,
    rejected.map((index) => documents[index]?.text ?? ''),
  );
  for (const [position, index] of rejected.entries()) {
    const body = reread[position];
    if (!isMap(body))
      throw new InputError(
        `The output of ${documents[index]?.source} is not valid YAML: ${body}. Look at it with "helm template --debug".`,
      );
    bodies[index] = [body];
  }
  return documents.map(({ source }, index) => (bodies[index] ?? []).flatMap((body) => manifestsIn(body, { source, namespace })));
}
