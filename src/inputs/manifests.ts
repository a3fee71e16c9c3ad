import { createScanner } from 'jsonc-parser';
import { context } from '../base/context.js';
import { FatalError, InputError } from '../base/errors.js';
import { isMap, parseJson, type Json } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { displayPath, kindOf, readUserFile } from '../base/paths.js';
import { readStandardInput } from '../base/stdin.js';
import { namingFile, STANDARD_INPUT, textOf, type TextFile } from '../base/text-file.js';
import { positionAt, toUtf8, unique } from '../base/text.js';
import { readYaml } from '../base/yaml.js';
import { manifestsIn, type Manifest } from '../cluster/manifest.js';
import type { WrittenDocument } from '../sourcemap/yaml-map.js';
import type { Helm } from '../tools/helm.js';
import { readWithHelm } from '../tools/read-with-helm.js';
import { chartHolding } from './discover.js';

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
    for (const document of documentsOf(file)) await addDocument(helm, read, document, namespace);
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
  // A lone carriage return ends a line in YAML, but not for our parsers.
  const text = data.toString().replace(/\r(?!\n)/g, '\n');
  return { name, data: Buffer.from(text), encoding };
}

const cutAt = ({ file, start, text }: WrittenDocument, cuts: number[]): WrittenDocument[] =>
  unique([0, ...cuts]).map((cut, index, all) => ({ file, start: start + cut, text: text.slice(cut, all[index + 1]) }));

function documentsOf(file: TextFile): WrittenDocument[] {
  const text = textOf(file);
  const markers = Array.from(text.matchAll(/^(?<!^%.*\r?\n)\ufeff?(?:%YAML|---(?=\s|$))/gm), ({ index }) => index);
  return cutAt({ file, start: 0, text }, markers).flatMap((document) => cutAt(document, joinedJsonStarts(document.text)));
}

/** `jq`, `kubectl -o json` and `cat` put one JSON value after another. Helm's reader would take the first, and say nothing. */
function joinedJsonStarts(text: string): number[] {
  if (!/^(?:\ufeff?---)?\s*(?:\[\s*)?\{\s*"/.test(text)) return [];
  const scanner = createScanner(text);
  const starts: number[] = [];
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const [offset, token] = [scanner.getTokenOffset(), text[scanner.getTokenOffset()]];
    if ((token === '{' || token === '[') && !depth++) starts.push(offset);
    else if (token === '}' || token === ']') depth--;
  }
  // YAML in flow style may look the same at first, and have brackets in its comments and strings.
  return starts.length > 1 && parseJson(text.slice(starts[0], starts[1]).trim()) !== undefined ? starts.slice(1) : [];
}

async function addDocument(helm: Helm, read: ManifestFile, document: WrittenDocument, namespace: string): Promise<void> {
  const { file, start, text } = document;
  const complain = (offset: number, below: number, problem: string): void => {
    const line = positionAt(textOf(file), start + offset).line + below;
    read.errors.push(new InputError(`${file.name}:${line}: ${problem}`, { file: file.name, line }));
  };
  const quick = namingFile(file, () => readYaml(text));
  const bodies = quick ?? (await readWithHelm(helm, [text]));
  for (const body of bodies.filter((each) => each !== null && !isPullNotice(each))) {
    const manifests = manifestsIn(body, { source: file.name, namespace });
    const isList = manifests.length === 0 && isMap(body);
    if (!quick && typeof body === 'string') complain(0, Number(/line (\d+)/.exec(body)?.[1] ?? 1) - 1, notYaml(text, body));
    else if (holdsAction(text, body)) complain(Math.max(0, text.search(ACTION)), 0, A_TEMPLATE);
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
