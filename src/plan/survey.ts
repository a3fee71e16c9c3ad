import { lazy } from '../base/collections.js';
import { unique } from '../base/text.js';
import { comparedLiterals } from '../chart/compared.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import type { Settings } from '../config/settings.js';
import { findDomains, type Domains } from './domain-values.js';
import { findHazards, type Hazard } from './hazards.js';
import { findLiteralRoutes, type LiteralRoutes } from './literal-routes.js';
import type { ValuesSet } from './values-set.js';

/** All that is known about a chart before anything is rendered. */
export interface Survey {
  program: Program;
  settings: Settings;
  domains: Domains;
  /** Left unmarked in the scratch copy. */
  compared: Set<Literal>;
  routes: () => LiteralRoutes;
  hazards: () => Hazard[];
}

export function surveyChart(program: Program, settings: Settings, sets: [ValuesSet, ...ValuesSet[]]): Survey {
  const domains = findDomains(program, unique(sets.flatMap(({ layers }) => layers)));
  return {
    program,
    settings,
    domains,
    compared: comparedLiterals(program, (literal) => domains.probes.has(literal)),
    routes: lazy(() => findLiteralRoutes(program, domains, sets[0].world)),
    hazards: lazy(() => findHazards(program)),
  };
}
