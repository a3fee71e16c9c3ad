import { getIn, lastKey, startsWith, type Path } from '../base/json.js';
import { instanceAt, type Program } from '../chart/program.js';
import type { Reference } from '../cluster/references.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import type { NameFormula } from './name-formula.js';
import { RENAMED } from './variations.js';

/** Whether few installers would choose this naming, so that few authors would mend what it breaks. */
export function isRare(
  change: Change,
  { analysis: { program }, sourceMap, set }: RenderedChart,
  { manifest }: Reference,
  service: NameFormula,
): boolean {
  const { root, instances } = program;
  if (change.kind === 'release-name')
    return instances.some(({ name }) => name !== root.name && [name, `my-${name}`].includes(change.text));
  if (change.kind !== 'value' || change.value !== RENAMED) return false;
  const isOutOfSight =
    change.path[0] !== 'global' && !startsWith(change.path, sourceMap.entryOf(manifest)?.instance.prefix ?? []);
  // Whoever overrides a name beside one that the chart pins knows to override both.
  const isPinned = service.keys().some(({ path }) => /fullnameOverride/i.test(lastKey(path)) && getIn(set.world.values, path));
  const movesOnlyTheName = instanceAt(program, change.path) !== root && !service.keys().includes(program.keys.at(change.path));
  return isOutOfSight || isPinned || movesOnlyTheName || isNamedByParent(program, change.path);
}

/** Whether the name finds its Service through a word that exploring supplied. An installer would choose it to fit. */
export function isAimedByInstaller(
  { analysis: { program }, set }: RenderedChart,
  dialled: NameFormula,
  service: NameFormula,
): boolean {
  const words = assignmentsIn(set.changes).filter(({ value }) => typeof value === 'string');
  return words
    .map(({ path }) => program.keys.at(path))
    .some((key) => dialled.keys().includes(key) && !service.keys().includes(key) && !getIn(program.defaults, key.path));
}

/** A parent that gives a subchart an alias or lists its nameOverride has chosen how it is named, and offers no other way. */
function isNamedByParent(program: Program, path: Path): boolean {
  const { name, chart, prefix } = instanceAt(program, path);
  const isListed = (key: Path): boolean => getIn(program.root.values, key) !== undefined;
  return prefix.length > 0 && !isListed(path) && (name !== chart.name || isListed([...prefix, 'nameOverride']));
}
