import type { JsonMap, Path } from '../base/json.js';
import type { TextFile } from '../base/text-file.js';
import type { Literal } from '../chart/markers.js';
import type { Manifest } from '../render/output.js';

export type SubjectKind =
  'chart' | 'domain' | 'pod' | 'host' | 'host-alias' | 'name' | 'node-address' | 'statefulset' | 'webhook' | 'resource';

/** A place in the output. */
export interface FieldRef {
  manifest: Manifest;
  path: Path;
  /** A part of the string at `path`. */
  text?: string;
  /** The character before that text, where it tells a host from the same word elsewhere. */
  lead?: string;
  /** How often the manifest has that text before this one, in fields of the same keys. */
  repeat?: number;
}

/** A place in a file. */
export interface Position {
  file: TextFile;
  offset: number;
  length: number;
}

export type Anchor = FieldRef | Position;

/** What a rule judges. Each kind has a schema in schemas/subjects. */
export interface Subject {
  kind: SubjectKind;
  facts: JsonMap;
  /** Where a finding points, unless its field has an anchor of its own. */
  anchor: Anchor;
  /** By the path of a fact. The rest of a longer path continues the field's. */
  fields?: Record<string, Anchor>;
  /** The resource that shows it, where the anchor lies elsewhere. */
  shownIn?: FieldRef;
  /** What else a render must hold to show the same. */
  evidence?: FieldRef[];
  literal?: Literal;
}

export const isFieldRef = (anchor: Anchor): anchor is FieldRef => 'manifest' in anchor;

/** A path without its indexes, which a template's text does not show. */
export const keysOf = (path: Path): string => path.filter((step) => typeof step === 'string').join('\n');

export const resourceName = ({ kind, name }: Manifest): string => `${kind}/${name}`;

/** Adds facts that are costly, and worked out only if a rule gets as far as reading them. */
export function withLazyFacts(facts: JsonMap, lazyFacts: Record<string, () => JsonMap[string]>): JsonMap {
  for (const [name, compute] of Object.entries(lazyFacts)) {
    const settle = (): JsonMap[string] => Object.defineProperty(facts, name, { value: compute(), enumerable: true })[name];
    Object.defineProperty(facts, name, { get: settle, enumerable: true, configurable: true });
  }
  return facts;
}
