import { lazy } from '../base/collections.js';
import { unique } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import type { Settings } from '../config/settings.js';
import type { ValuesSet } from '../values/values-set.js';
import { comparedLiterals } from './compared.js';
import { findDomains, type Domains } from './domain-values.js';
import { findLiteralRoutes, type LiteralRoutes } from './literal-routes.js';

/** All that is known about a chart before anything is rendered. */
export interface ChartAnalysis {
  program: Program;
  settings: Settings;
  /** The supplied sets, the defaults first. */
  sets: [ValuesSet, ...ValuesSet[]];
  domains: Domains;
  /** Left unmarked in the scratch copy. */
  compared: Set<Literal>;
  routes: () => LiteralRoutes;
}

export function analyseChart(program: Program, settings: Settings, sets: [ValuesSet, ...ValuesSet[]]): ChartAnalysis {
  const domains = findDomains(program, unique(sets.flatMap(({ layers }) => layers)));
  return {
    program,
    settings,
    sets,
    domains,
    compared: comparedLiterals(program, (literal) => domains.probes.has(literal)),
    routes: lazy(() => findLiteralRoutes(program, domains, sets[0].world)),
  };
}
