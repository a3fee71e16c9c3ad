import { asMap, asText, isMap, type Json, type JsonMap, type Path } from '../base/json.js';

/** One Kubernetes resource. */
export interface Manifest {
  /** Where it comes from: a file, or a template as in `app/charts/cache/templates/service.yaml`. */
  source: string;
  /** The release that it belongs to, where a run holds several. */
  release?: string;
  kind: string;
  name: string;
  /** Its own, or else the one that it is installed into. */
  namespace: string;
  body: JsonMap;
  /** Empty, unless it is an item of a list. */
  pathInDocument: Path;
  /** Is applied to text that comes out of base64 or a certificate, where whoever made the manifest could not rewrite it. */
  rewriteDecoded?: (text: string) => string;
}

export type ManifestOrigin = Pick<Manifest, 'source' | 'release' | 'namespace'>;

/** The resources of one YAML document, with lists unpacked. */
export function manifestsIn(body: Json, origin: ManifestOrigin, pathInDocument: Path = []): Manifest[] {
  if (Array.isArray(body)) return body.flatMap((item, index) => manifestsIn(item, origin, [...pathInDocument, index]));
  if (!isMap(body)) return [];
  const kind = asText(body.kind);
  if (kind.endsWith('List') && Array.isArray(body.items)) return manifestsIn(body.items, origin, [...pathInDocument, 'items']);
  const { name, generateName, namespace } = asMap(body.metadata);
  return [
    {
      ...origin,
      kind,
      name: asText(name ?? generateName),
      namespace: asText(namespace) || origin.namespace,
      body,
      pathInDocument,
    },
  ];
}

export const resourceName = ({ kind, name }: Manifest): string => `${kind}/${name}`;
