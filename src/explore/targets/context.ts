import type { Entry } from '../../chart/program.js';
import type { ChartAnalysis } from '../../domain/analysis.js';
import type { Rule } from '../../rules/rule.js';
import type { RenderLog } from '../render-log.js';
import type { Target } from '../target.js';
import type { Masks } from './masks.js';

/** What targets are found in. */
export interface TargetContext {
  analysis: ChartAnalysis;
  /** The renders of the supplied sets. */
  log: RenderLog;
  rules: Rule[];
  /** The templates of the chart and its local subcharts. What a downloaded dependency does beyond the domain is its author's to explore. */
  entries: Entry[];
  masks: Masks;
}

export type TargetFinder = (context: TargetContext) => Target[];
