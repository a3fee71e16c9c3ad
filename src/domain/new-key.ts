import { remember } from '../base/collections.js';
import { parsePath, type Path } from '../base/json.js';
import { isLibrary } from '../chart/chart.js';
import type { Literal } from '../chart/markers.js';
import type { ChartAnalysis } from './analysis.js';

const NAME = 'clusterDomain';

/** Whether it is printed by a template of another chart than its own, which sees only the globals of that one's values. */
export function runsInSubchart({ program, routes }: ChartAnalysis, literal: Literal): boolean {
  const owner = literal.file && program.owners.get(literal.file);
  if (!owner || isLibrary(owner) || literal.file === owner.files.get('values.yaml')) return false;
  return (routes().ways.get(literal) ?? []).some(({ entry }) => entry.instance.chart !== owner);
}

const known = new WeakMap<ChartAnalysis, Path>();

/** The key for a chart that needs a domain value: one global for an umbrella, or for a helper that subcharts share. */
export function newDomainPath(analysis: ChartAnalysis): Path {
  return remember(known, analysis, () => {
    const { program, settings, domains, routes } = analysis;
    if (settings.domainKey) return parsePath(settings.domainKey);
    const isShared = (literal: Literal): boolean => {
      if (domains.probes.has(literal) || routes().fallbacks.has(literal)) return false;
      const owner = literal.file && program.owners.get(literal.file);
      const isBelow = program.instances.some(
        ({ chart, isVendored }) => chart === owner && chart.origin === 'folder' && !isVendored && !isLibrary(chart),
      );
      return isBelow || (owner === program.loaded.top && runsInSubchart(analysis, literal));
    };
    return [...routes().ways.keys()].some(isShared) ? ['global', NAME] : [NAME];
  });
}
