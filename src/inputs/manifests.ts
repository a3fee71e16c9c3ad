import { context } from '../base/context.js';
import { FatalError, InputError } from '../base/errors.js';
import { isMap, type Json } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { displayPath, kindOf, readUserFile } from '../base/paths.js';
import { readStandardInput } from '../base/stdin.js';
import { namingFile, STANDARD_INPUT, textOf, type TextFile } from '../base/text-file.js';
import { positionAt, toUtf8 } from '../base/text.js';
import { readYaml } from '../base/yaml.js';
import { manifestsIn, type Manifest } from '../cluster/manifest.js';
import type { WrittenDocument } from '../sourcemap/yaml-map.js';
import type { Helm } from '../tools/helm.js';
import { readWithHelm } from '../tools/read-with-helm.js';
import { chartHolding } from './discover.js';
import { documentsOf } from './documents.js';

/** A file of rendered manifests, as far as it could be read. */
export interface ManifestFile {
  name: string;
  documents: Map<Manifest, WrittenDocument>;
  errors: InputError[];
}

/** Any file but a chart's archive, or one that stands for its chart. */
export function namesManifests(written: string): boolean {
  if (written === '-') return true;
  const kind = kindOf(written);
  return (kind === 'file' || kind === 'other') && !chartHolding(written) && !/\.(?:tgz|gz)$/.test(written);
}

export async function readManifests(helm: Helm, written: string, namespace: string): Promise<ManifestFile> {
  const name = written === '-' ? STANDARD_INPUT : displayPath(written);
  try {
    const file = await readWhole(written, name);
    const read: ManifestFile = { name, documents: new Map(), errors: [] };
    for (const parsed of await parseAll(helm, file)) addDocument(read, parsed, namespace);
    if (read.documents.size) return read;
    return { ...read, errors: read.errors.length ? read.errors.slice(0, 1) : [emptyInput(name)] };
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof FatalError) throw error;
    return { name, documents: new Map(), errors: [error] };
  }
}

const spoken = (name: string): string => (name === STANDARD_INPUT ? 'standard input' : name);

const emptyInput = (name: string): InputError =>
  new InputError(`There is no resource in ${spoken(name)}. Check that the command that renders the manifests succeeded.`);

/** A file, or standard input for `-`. */
export async function readWhole(written: string, name: string): Promise<TextFile> {
  if (written === '-' && ((context().stdin ?? process.stdin) as { isTTY?: boolean }).isTTY)
    throw new InputError('"-" reads manifests from standard input. Pipe them in, or name a file.');
  const limit = LIMITS.outputBytes;
  const { data, encoding } = toUtf8(written === '-' ? await readStandardInput(limit) : readUserFile(written, 'file', limit));
  // A lone carriage return ends a line, and files that were joined keep their byte order marks.
  const text = data
    .toString()
    .replace(/\r(?!\n)/g, '\n')
    .replace(/(?<=^|[}\]] ?)\ufeff/gm, '');
  return { name, data: Buffer.from(text), encoding };
}

interface Parsed {
  document: WrittenDocument;
  bodies: Json[];
  /** Why Helm cannot read it either. */
  fault?: string;
}

async function parseAll(helm: Helm, file: TextFile): Promise<Parsed[]> {
  const all = documentsOf(file).map((document) => ({ document, bodies: namingFile(file, () => readYaml(document.text)) }));
  const rejected = all.flatMap(({ document, bodies }) => (bodies ? [] : document));
  const reread = await readWithHelm(
    helm,
    rejected.map(({ text }) => text),
  );
  const helms = new Map(rejected.map((document, index) => [document, reread[index]]));
  return all.map(({ document, bodies }) => {
    const body = helms.get(document) ?? null;
    return typeof body === 'string' ? { document, bodies: [], fault: body } : { document, bodies: bodies ?? [body] };
  });
}

function addDocument(read: ManifestFile, { document, bodies, fault }: Parsed, namespace: string): void {
  const { file, start, text } = document;
  const complain = (offset: number, below: number, problem: string): void => {
    const line = positionAt(textOf(file), start + offset).line + below;
    read.errors.push(new InputError(`${file.name}:${line}: ${problem}`, { file: file.name, line }));
  };
  if (fault) complain(0, Number(/line (\d+)/.exec(fault)?.[1] ?? 1) - 1, notYaml(text, fault));
  for (const body of bodies.filter((each) => each !== null && !isPullNotice(each))) {
    const manifests = manifestsIn(body, { source: file.name, namespace });
    const isList = manifests.length === 0 && isMap(body);
    if (holdsAction(text, body)) complain(Math.max(0, text.search(ACTION)), 0, A_TEMPLATE);
    else if (!isList && !(manifests.length && manifests.every(({ kind }) => kind)))
      complain(Math.max(0, text.search(/^[^\s#-]/m)), 0, NO_RESOURCE);
    else for (const manifest of manifests) read.documents.set(manifest, document);
  }
}

const NO_RESOURCE =
  'this is no Kubernetes resource, as it has no kind. Name rendered manifests or a chart, and pass a values file with -f.';

/** `helm template` prints this before the manifests of a chart from a registry. */
const isPullNotice = (body: Json): boolean => isMap(body) && Object.keys(body).join() === 'Pulled,Digest';

const ACTION = /\{\{-?\s*(?:\.|\$|if |include |range |with )/;
const A_TEMPLATE = "this is a template, not its output. Name the chart's folder.";

/** `a: {{ .Values.a }}` is valid YAML: a map whose key is a map, which the parser turns into this text. */
const holdsAction = (text: string, body: Json): boolean =>
  ACTION.test(text) && JSON.stringify(body).includes('"[object Object]":');

function notYaml(text: string, reason: string): string {
  if (ACTION.test(text)) return A_TEMPLATE;
  return `not valid YAML: ${reason.replace(/line \d+: /, '')}. Correct the file.`;
}
