import type { Severity } from '../base/severity.js';
import { compareText } from '../base/text.js';

export interface ResourceField {
  kind: string;
  name: string;
  field: string;
}

/** What a code frame shows: the line or a safe part of it, and what to underline. */
export interface Excerpt {
  text: string;
  start: number;
  length: number;
}

/** Another place that a finding is about, such as a caller of its helper. */
export interface RelatedPlace {
  file: string;
  line: number;
  message: string;
}

/** A proved repair. Lines and columns count from 1, and the end is exclusive. */
export interface FindingEdit {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  text: string;
}

/** One line to edit. It is plain data, as the cache stores it. */
export interface Finding {
  rule: string;
  severity: Severity;
  message: string;
  /** What to write instead. */
  advice: string;
  help: string;
  chart: string;
  file: string;
  line: number;
  column: number;
  /** Absent where it is `line`. */
  endLine?: number;
  endColumn: number;
  related?: RelatedPlace[];
  /** The field could not be followed to its own line. */
  isApproximate: boolean;
  archive: string | null;
  excerpt: Excerpt | null;
  rendered: boolean;
  resources: ResourceField[];
  valuesSets: string[];
  /** For a reference: each change of a value or of the release name that was seen to break it. */
  waysToBreak?: string[];
  reproduce: string[] | null;
  /** The flags of `reproduce` that tell its set from the defaults. */
  seenWith: string[];
  /** What `reproduce` needs besides. */
  reproduceNeeds: string[];
  fixable: boolean;
  /** Why `--fix` left it. */
  notFixed?: string;
  edits?: FindingEdit[];
  /** Shared by the findings that one change mends. It outlives a moved file or a reworded line. */
  cause?: string;
  fingerprint: string;
  /** What a baseline from a release that pointed at another line may hold for it. */
  formerFingerprints?: string[];
}

export function compareFindings(a: Finding, b: Finding): number {
  return (
    compareText(a.file, b.file) ||
    a.line - b.line ||
    a.column - b.column ||
    compareText(a.rule, b.rule) ||
    compareText(a.message, b.message)
  );
}

export const fullMessage = ({ message, advice }: Finding): string => (advice ? `${message} ${advice}` : message);
