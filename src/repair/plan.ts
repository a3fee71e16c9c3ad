import type { Path } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { DomainValue } from '../domain/domain-values.js';
import type { BackedFinding } from '../findings/to-findings.js';
import type { Edit } from './edits.js';
import type { Declaration } from './new-value.js';

/** Why a finding has no repair. */
export type Refusal = string;

/** How to mend one finding, with what its proof needs to know. */
export interface Plan {
  edits: Edit[];
  declared?: Declaration;
  /** What it replaces. Absent for an added policy. */
  literal?: Literal;
  /** The domain values that the edit reads. */
  reads: Pick<DomainValue, 'path' | 'form'>[];
  /** It reads them through a helper or a fallback, so the markers of their defaults do not show what setting one does. */
  isIndirect?: boolean;
  /** The values that an added policy's condition reads. */
  switches?: Path[];
}

export interface Repair extends Plan {
  backed: BackedFinding;
}

export const declarationsOf = (plans: Plan[]): Declaration[] => unique(plans.flatMap(({ declared }) => declared ?? []));

/** Declarations come first, so that a run that is killed while it writes leaves no template that reads a missing key. */
export const editsOf = (plans: Plan[]): Edit[] => [...declarationsOf(plans), ...plans].flatMap(({ edits }) => edits);
