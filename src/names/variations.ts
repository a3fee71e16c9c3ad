import { asList, getIn, lastKey, type Json, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import { schemaAt } from '../chart/values-schema.js';
import { wordsOf } from '../cluster/setting-names.js';
import { DEFAULTS } from '../config/settings.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { isNameOverride } from '../sourcemap/host-values.js';
import type { Known } from '../template/functions.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import type { Change } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';

export const RENAMED = 'renamed';
export const OTHER_NAMESPACE = 'otherns';
export const OTHER_PORT = 18765;
export const LONG_RELEASE = 'production-eu-central-platform';
const LOWEST_USUAL_PORT = 53;
const OUTSIDE_HOST = 'outside.example.com';
const RELEASE_NAME = /^[a-z0-9](?:[a-z0-9-]{0,51}[a-z0-9])?$/;

/** What of a Service a value is varied for. `switch` is whether it exists. */
export type Aspect = 'name' | 'namespace' | 'port' | 'switch';

const assignment = (path: Path, value: Json): Change => ({ kind: 'value', path, value });

export const asReleaseNames = ({ set }: RenderedChart, names: string[]): Change[] =>
  unique(names)
    .filter((name) => name !== set.world.releaseName && RELEASE_NAME.test(name))
    .map((text) => ({ kind: 'release-name', text }));

/** The release names that people use, the most ordinary first. `others` are the subcharts that a name has to do with. */
export function releaseNames(render: RenderedChart, others: string[] = []): Change[] {
  const chart = render.analysis.program.root.name;
  return asReleaseNames(render, [
    chart,
    DEFAULTS.releaseName,
    'my-release',
    `my-${chart}`,
    ...others.map((name) => `my-${name}`),
    ...others,
    chart.slice(0, Math.ceil(chart.length / 2)),
    LONG_RELEASE,
  ]);
}

/** Each other setting of the values among `keys`, as far as it bears on that aspect. The user's own stay as they are. */
export function valueChanges(render: RenderedChart, keys: ValueKey[], aspect: Aspect): Change[] {
  const { analysis, set, sourceMap } = render;
  return unique(keys).flatMap((key) => {
    const { path, value } = sourceMap.predictor.resolve(key);
    const schema = schemaAt(analysis.program.instances, path);
    if (!schema || key.children.size || isSetByUser(set, path) || (value && typeof value === 'object')) return [];
    const modes = unique([...key.comparedWith, ...asList(schema.enum)]).filter((mode) => typeof mode === 'string' && mode);
    if (typeof value === 'boolean') return [assignment(path, !value)];
    if (modes.length && typeof value !== 'number')
      return modes.filter((mode) => mode !== value).map((mode) => assignment(path, mode));
    // An override that the chart sets is not the installer's to change.
    const isPinned = isNameOverride(path) && Boolean(getIn(analysis.program.defaults, path));
    const other = isPinned || (key.path.includes(EACH) && !value) ? undefined : otherSetting(key, value, aspect);
    return other === undefined || other === value ? [] : [assignment(path, other)];
  });
}

function otherSetting({ path, uses }: ValueKey, value: Known, aspect: Aspect): Json | undefined {
  const isText = typeof (value ?? (uses.has('dumped') ? {} : '')) === 'string' && !uses.has('map') && !uses.has('list');
  const isSwitch = /^(?:enabled?|disabled?|create)$/i.test(lastKey(path));
  if (isSwitch) return value === undefined || value === null ? true : undefined;
  if (aspect === 'name') return isText ? RENAMED : undefined;
  if (aspect === 'namespace') return isText ? OTHER_NAMESPACE : undefined;
  if (aspect === 'port') {
    const other = typeof value === 'string' && value ? String(OTHER_PORT) : OTHER_PORT;
    // A count may stand among the conditions around a port, and Helm would go through that many turns.
    const mayBePort = /\bports?\b/.test(wordsOf(path.slice(-2).join(' '))) || Number(value) >= LOWEST_USUAL_PORT;
    return mayBePort && /^\d*$/.test(String(value ?? '')) ? other : undefined;
  }
  if (typeof value === 'number') return 0;
  return isText && !value && /host|url|uri|addr|endpoint|external/i.test(lastKey(path)) ? OUTSIDE_HOST : undefined;
}

/** The values among `keys` that a supplied set or exploring changed, each taken back. */
export function undoings({ analysis, sourceMap }: RenderedChart, keys: ValueKey[]): Change[] {
  return unique(keys).flatMap((key) => {
    const { path, value } = sourceMap.predictor.resolve(key);
    const usual = getIn(analysis.program.defaults, path) ?? '';
    return typeof usual !== 'object' && typeof value !== 'object' && (value ?? '') !== usual ? [assignment(path, usual)] : [];
  });
}

export const isSetByUser = ({ layers }: ValuesSet, path: Path): boolean =>
  layers.some(({ isFixed, values }) => isFixed && getIn(values, path) !== undefined);

/** Whether it names or moves things, and leaves what is rendered as it is. */
export const isNaming = (change: Change): boolean =>
  change.kind !== 'value' || [RENAMED, OTHER_NAMESPACE, OTHER_PORT, String(OTHER_PORT)].some((other) => other === change.value);

/** Whether it flips a switch or picks a mode, as opposed to giving a count or an address. */
export const isChoice = (change: Change): boolean =>
  change.kind === 'value' && change.value !== 0 && change.value !== OUTSIDE_HOST;
