import { DEFAULTS } from '../config/settings.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { ValueKey } from '../template/value-key.js';

/** The switches and modes that the templates test, at and below this key. */
const choicesAt = ({ uses, comparedWith, children }: ValueKey): number =>
  [...children.values()].reduce((sum, child) => sum + choicesAt(child), Number(uses.has('tested')) + comparedWith.size);

/** The most renders of one chart. By default it grows with the chart, so that only a search that runs away meets it. */
export function renderBound({ settings, sets, program }: ChartAnalysis): number {
  if (settings.maxRenders !== undefined) return settings.maxRenders;
  if (settings.exhaustive) return Infinity;
  return (
    sets.length + DEFAULTS.exploredRenders * (1 + program.instances.length) + program.entries.size + 2 * choicesAt(program.keys)
  );
}
