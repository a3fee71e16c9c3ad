import type { JsonMap } from '../base/json.js';
import type { Position } from '../base/text-file.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { FactsByKind } from './types.js';

export type SubjectKind = keyof FactsByKind;

export type Anchor = FieldRef | Position;

/** What a rule judges. Each kind has a schema in schemas/subjects. */
export interface Subject {
  kind: SubjectKind;
  facts: JsonMap;
  /** Where a finding points, unless its fact has an anchor of its own. */
  anchor: Anchor;
  /** By the path of a fact. The rest of a longer path continues the field's. */
  fields?: Record<string, Anchor>;
  /** The resource that shows it, where the anchor lies elsewhere. */
  shownIn?: FieldRef;
  /** What else a render must hold to show the same. */
  evidence?: FieldRef[];
}

export type SubjectOf<Kind extends SubjectKind> = Omit<Subject, 'facts'> & { kind: Kind; facts: FactsByKind[Kind] };

export const isFieldRef = (anchor: Anchor): anchor is FieldRef => 'manifest' in anchor;

/** Adds facts that are costly, and worked out only if a rule gets as far as reading them. */
export function withLazyFacts<Facts extends JsonMap>(
  facts: Facts,
  lazyFacts: { [Name in keyof Facts]?: () => Facts[Name] },
): Facts {
  for (const [name, compute] of Object.entries(lazyFacts)) {
    const settle = (): unknown => Object.defineProperty(facts, name, { value: compute(), enumerable: true })[name];
    Object.defineProperty(facts, name, { get: settle, enumerable: true, configurable: true });
  }
  return facts;
}
