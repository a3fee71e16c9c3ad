import { InputError } from '../base/errors.js';
import { asMap, asText, getIn, isMap, type Json, type JsonMap } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { compareText, positionAt } from '../base/text.js';
import { parseYaml, type YamlReader } from '../base/yaml.js';
import { messageOf, UNKNOWN, type Placement, type Release, type SourceRank, type Unread } from './release.js';
import { below, outlineOf, traceIn, wholeFile, type SiteTrace } from './sites.js';

/** A Kubernetes resource as it would be applied, and the way back to its lines in git. */
export interface ClusterObject extends Partial<Placement> {
  body: JsonMap;
  trace: SiteTrace;
  /** Where it goes if it names no namespace. */
  defaultNamespace?: string;
  rank?: SourceRank;
  /** Text in it that came from Secrets. */
  secrets?: string[];
  /** The variables in it that only the cluster knows. */
  unknowns?: string[];
  /** Flux substitutes variables in it. */
  isSubstituted?: boolean;
  /** A release renders it, and is judged for it. */
  isRendered?: boolean;
}

/** What reading a path or following an object gives. */
export interface Discovered {
  objects: ClusterObject[];
  releases: Release[];
  unread: Unread[];
}

export const found = (some: Partial<Discovered> = {}): Discovered => ({ objects: [], releases: [], unread: [], ...some });

export const together = (all: Discovered[]): Discovered => ({
  objects: all.flatMap(({ objects }) => objects),
  releases: all.flatMap(({ releases }) => releases),
  unread: all.flatMap(({ unread }) => unread),
});

/** What `read` finds, or else why it could not. */
export async function attempt(
  what: () => Omit<Unread, 'reason'>,
  read: () => Discovered | Promise<Discovered>,
): Promise<Discovered> {
  try {
    return await read();
  } catch (error) {
    const reason = messageOf(error);
    return found({ unread: [{ ...what(), reason }] });
  }
}

type HasBody = Pick<ClusterObject, 'body' | 'defaultNamespace'>;

export const kindOf = ({ body }: HasBody): string => asText(body.kind);
export const nameOf = ({ body }: HasBody): string => asText(getIn(body, ['metadata', 'name']));
export const specOf = ({ body }: HasBody): JsonMap => asMap(body.spec);
export const namespaceOf = ({ body, defaultNamespace }: HasBody): string =>
  asText(getIn(body, ['metadata', 'namespace'])) || defaultNamespace || 'default';
export const labelOf = (object: HasBody): string => `${kindOf(object)} ${namespaceOf(object)}/${nameOf(object)}`;

/** Such as `HelmRelease.helm.toolkit.fluxcd.io`, or `ConfigMap.` in the core group. */
export const typeOf = (object: HasBody): string => `${kindOf(object)}.${asText(object.body.apiVersion).replace(/\/?[^/]*$/, '')}`;

/** The documents of a file, with an error that names the line. */
export function documentsIn(file: TextFile, reader?: YamlReader): Json[] {
  const documents = parseYaml(textOf(file), reader);
  if (Array.isArray(documents)) return documents;
  const { line } = positionAt(textOf(file), documents.offset);
  throw new InputError(`${file.name}:${line} is not valid YAML.\nCorrect the file.`, { file: file.name, line });
}

export const isEncrypted = (text: string): boolean => text.startsWith('ENC[');

/** Without what SOPS adds. A text that it hides gets a stand-in; a number or a switch is left out. */
export function withoutCiphertext(body: JsonMap): JsonMap {
  const isKept = (value: Json | undefined): boolean => !/^ENC\[.*type:(?!str|bytes)\w+\]$/.test(asText(value));
  const clean = (value: Json | undefined): Json | undefined => {
    if (Array.isArray(value)) return value.filter(isKept).map((item) => clean(item) ?? null);
    if (!isMap(value)) return isEncrypted(asText(value)) ? UNKNOWN : value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) => (isKept(item) && item !== body.sops ? [[key, clean(item)]] : [])),
    );
  };
  return isMap(body.sops) ? asMap(clean(body)) : body;
}

/** The resources in a document, which may be a List, and those that lack only their `apiVersion` or `kind`. Any other YAML has none. */
export function objectsOf(body: Json | undefined, trace: SiteTrace): ClusterObject[] {
  if (!isMap(body) || [body.apiVersion, body.kind, getIn(body, ['metadata', 'name'])].filter(asText).length < 2) return [];
  if (asText(body.kind).endsWith('List') && Array.isArray(body.items))
    return body.items.flatMap((item, index) => objectsOf(item, below(trace, 'items', index)));
  return [{ body: withoutCiphertext(body), trace }];
}

/** The documents of a file that are maps, each with the way to its lines. */
export function tracedDocuments(file: TextFile, reader?: YamlReader): { body: JsonMap; trace: SiteTrace }[] {
  const site = wholeFile(file);
  const maps = documentsIn(file, reader).filter((document) => isMap(document) && Object.keys(document).length);
  return maps.map((body, index) => ({
    body: asMap(body),
    trace: traceIn(
      body,
      () => site,
      () => outlineOf(site, reader).filter((entries) => typeof entries[1]?.path[0] === 'string')[index] ?? [],
    ),
  }));
}

export const objectsIn = (file: TextFile, reader?: YamlReader): ClusterObject[] =>
  tracedDocuments(file, reader).flatMap(({ body, trace }) => objectsOf(body, trace));

/** The same text for values that differ only in the order of their keys, which kustomize sorts. */
export const contentOf = (value: unknown): string =>
  JSON.stringify(value, (_key, inner: unknown) =>
    isMap(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => compareText(a, b))) : inner,
  );
