import { unique } from '../base/text.js';
import type { Program } from '../chart/program.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { LocatedViolation } from '../findings/located.js';
import type { Guard } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import type { Comparison, Difference } from './differences.js';
import type { Edit } from './edits.js';
import type { Declaration } from './new-value.js';

/** Why a finding has no repair. */
export type Refusal = string;

/** One way to mend a violation. Unless it says otherwise, its proof demands that the output stays the same. */
export interface Plan {
  edits: Edit[];
  declared?: Declaration;
  /** Is not part of the proof, and is made only if the README can be written. */
  readmeRow?: () => Edit | undefined;
  /** What the user must know of it. */
  remark?: string;
  /** It prints the same wherever its template has the same dot, so one way to it stands for all with that dot. */
  keepsText?: boolean;
  /** What a render must meet, besides the ways to the edits. */
  moreWays?: () => Guard[][];
  /** Further sets to prove it under. */
  sets?: () => ValuesSet[];
  /** Every way to the edits is also rendered with each of these. */
  onEveryWay?: Change[][];
  /** Edits of the untouched chart that give what it is meant to render as under the set. Any one of them will do. */
  intended?: (program: Program, set: ValuesSet) => Edit[];
  accountsFor?: (difference: Difference, comparison: Comparison) => boolean;
  objection?: (comparison: Comparison, set: ValuesSet) => Refusal | undefined;
  /** Its `objection` tells if the fault is left. For any other plan, a new check does. */
  judgesItself?: boolean;
}

/** What a plan may draw on. */
export interface Planning {
  analysis: ChartAnalysis;
  renders: RenderedChart[];
  /** The chart before any repair, whose values.yaml `helm upgrade --reuse-values` keeps. */
  released: Program;
  /** Another chart of the run has this one as a dependency. */
  isDependency: boolean;
}

/** One kind of repair. Each has a file in kinds/, and a line in repairs.ts. */
export interface RepairKind {
  handles: (violation: LocatedViolation) => boolean;
  /** It changes what the chart does, and needs `--unsafe-fixes`. */
  isUnsafe?: boolean;
  /** Those of a finding's violations that each need a repair. By default the first stands for all. */
  pick?: (violations: LocatedViolation[]) => LocatedViolation[];
  /** The plans to try, the best first. */
  plan: (violation: LocatedViolation, planning: Planning) => Plan[] | Refusal;
  /** The text to write, for a reader who mends it by hand. */
  advice?: (violation: LocatedViolation) => string | undefined;
}

export const UNREACHED: Refusal = 'no render reached it, so a fix cannot be proved';

export const declarationsOf = (plans: Plan[]): Declaration[] => unique(plans.flatMap(({ declared }) => declared ?? []));

export const editsOf = (plans: Plan[]): Edit[] => [...declarationsOf(plans), ...plans].flatMap(({ edits }) => edits);
