import { getIn, lastKey, type Json, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import { instanceAt, type Program } from '../chart/program.js';
import { schemaAt } from '../chart/values-schema.js';
import { DEFAULTS } from '../config/settings.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isServiceSwitch } from '../sourcemap/hidden-services.js';
import { isNameOverride, OTHER_NAMESPACE } from '../sourcemap/template-provenance.js';
import type { Known } from '../template/functions.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import type { Change } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';

export const RENAMED = 'renamed';
export const LONG_RELEASE = 'production-eu-central-platform';
const RELEASE_NAME = /^[a-z0-9](?:[a-z0-9-]{0,51}[a-z0-9])?$/;

const assignment = (path: Path, value: Json): Change => ({ kind: 'value', path, value });

/** The release names that people use, the most ordinary first. `others` are the subcharts that a name has to do with. */
export function releaseNames({ analysis, set }: RenderedChart, others: string[] = []): Change[] {
  const chart = analysis.program.root.name;
  const names = [
    chart,
    DEFAULTS.releaseName,
    'my-release',
    `my-${chart}`,
    ...others.map((name) => `my-${name}`),
    ...others,
    chart.slice(0, Math.ceil(chart.length / 2)),
    LONG_RELEASE,
  ];
  return unique(names)
    .filter((name) => name !== set.world.releaseName && RELEASE_NAME.test(name))
    .map((text) => ({ kind: 'release-name', text }));
}

/** Each value among `keys` that installers set to rename something. One that the chart pins is not theirs to change. */
export function renamings(render: RenderedChart, keys: ValueKey[]): Change[] {
  const { program } = render.analysis;
  return free(render, keys).flatMap(({ path, value }) => {
    const isOwn = instanceAt(program, path) === program.root;
    const isName =
      /(?:name|prefix|suffix)(?:override)?$/i.test(lastKey(path)) &&
      !/namespace|user|secret|host|account|domain/i.test(lastKey(path));
    return isName && isOffered(program, path) && (!value || (isOwn && !isNameOverride(path))) ? [assignment(path, RENAMED)] : [];
  });
}

/** Each value among `keys` that puts something into another namespace. */
export function moves(render: RenderedChart, keys: ValueKey[]): Change[] {
  return free(render, keys).flatMap(({ path }) =>
    /namespace/i.test(path.slice(-2).join()) ? [assignment(path, OTHER_NAMESPACE)] : [],
  );
}

/** The user's own renamings among `keys`, taken back. */
export function undoings({ analysis, set, sourceMap }: RenderedChart, keys: ValueKey[]): Change[] {
  return keys
    .map((key) => sourceMap.predictor.resolve(key))
    .filter(({ path, value }) => typeof value === 'string' && /name/i.test(lastKey(path)) && isSetByUser(set, path))
    .map(({ path }) => assignment(path, getIn(analysis.program.defaults, path) ?? ''));
}

/** Each other position of the switches and modes among `keys`. */
export function flips({ analysis, set, sourceMap }: RenderedChart, keys: ValueKey[]): Change[] {
  return keys.flatMap((key) => {
    const { path, value } = sourceMap.predictor.resolve(key);
    if (isSetByUser(set, path) || isServiceSwitch(path) || !isOffered(analysis.program, path)) return [];
    if (typeof value === 'boolean') return [assignment(path, !value)];
    const modes =
      typeof value === 'string' ? [...key.comparedWith].filter((mode) => typeof mode === 'string' && mode && mode !== value) : [];
    return modes.map((mode) => assignment(path, mode));
  });
}

/** Of a dependency's values, a chart answers for its switch, the usual overrides, and those that its own values.yaml names. */
function isOffered(program: Program, path: Path): boolean {
  const { root, instances } = program;
  if (getIn(root.values, path) !== undefined) return true;
  if (path[0] === 'global') return !instances.some(({ isVendored, values }) => isVendored && getIn(values, path) !== undefined);
  const { isVendored, prefix } = instanceAt(program, path);
  return !isVendored || /^(?:enabled|(?:full)?nameOverride)$/.test(path.slice(prefix.length).join('.'));
}

const isSetByUser = ({ layers, files }: ValuesSet, path: Path): boolean =>
  layers.slice(files.length).some(({ values }) => getIn(values, path) !== undefined);

/** The keys that take any text, and that the user has left alone. */
function free({ analysis, set, sourceMap }: RenderedChart, keys: ValueKey[]): { path: Path; value: Known }[] {
  const { program } = analysis;
  return keys
    .filter((key) => !key.children.size && !key.path.includes(EACH) && ![...key.comparedWith].some(Boolean))
    .map((key) => sourceMap.predictor.resolve(key))
    .filter(
      ({ path, value }) => typeof (value ?? '') === 'string' && !isSetByUser(set, path) && schemaAt(program.instances, path),
    );
}

export const isFlip = (change: Change): boolean =>
  change.kind === 'value' && change.value !== RENAMED && change.value !== OTHER_NAMESPACE;
