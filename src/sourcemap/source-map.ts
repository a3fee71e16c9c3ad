import type { Position } from '../base/text-file.js';
import type { FieldRef } from '../cluster/field-ref.js';

export interface SourceLine {
  position: Position;
  /** The field could not be followed all the way, and this is the closest that was found. */
  isApproximate?: boolean;
}

/** Leads from a field of a manifest to the line to edit. */
export interface SourceMap {
  locate(field: FieldRef): SourceLine;
}
