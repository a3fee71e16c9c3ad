import { formatPath, type Path } from '../../base/json.js';
import type { Entry } from '../../chart/program.js';
import { leavesByKey } from '../../domain/literal-routes.js';
import { explores } from '../../rules/rule.js';
import { call, constant, constantText, valueAt, type Expr } from '../../template/expression.js';
import type { Route } from '../../template/routes.js';
import { toTargets, type Description, type Target } from '../target.js';
import type { TargetContext } from './context.js';
import { HOST_NETWORK, hostNetworkSwitch } from './patterns.js';
import { holdsNoPod, onlyDescribesPods } from './template-kinds.js';
import { withMasks, wordsOf, type TextSearch } from './text.js';

export const hostNetworkSearches = (context: TargetContext): TextSearch[] =>
  explores(context.rules, 'host-network') ? [writtenSwitchSearch(context), dumpedSwitchSearch(context)] : [];

function writtenSwitchSearch({ masks }: TargetContext): TextSearch {
  const describe = (expr: Expr): Description => ({
    what: 'hostNetwork',
    written: wordsOf(HOST_NETWORK, constantText(expr)),
    words: /: *(?:True|yes|on)$/.test(wordsOf(HOST_NETWORK, constantText(expr))) ? 'hostNetwork:' : 'hostNetwork: true',
  });
  return {
    pattern: HOST_NETWORK,
    skips: onlyDescribesPods,
    targetsOf: (entry, routes) => {
      const switched = routes.map((route) => ({ ...route, guards: [...route.guards, ...hostNetworkSwitch(route)] }));
      return withMasks(toTargets(entry, switched, describe), masks.ofHostNetwork(entry));
    },
  };
}

/** A `hostNetwork` key in a map of defaults that a template prints whole. */
function dumpedSwitchSearch({ analysis: { program }, masks }: TargetContext): TextSearch {
  const below = leavesByKey(program.keys, program.defaults, (_, path) => path.at(-1) === 'hostNetwork');
  const switchesIn = (expr: Expr): Path[] => {
    if (expr.kind !== 'value' || expr.key.isChartRoot || !expr.key.uses.has('dumped')) return [];
    return (below.get(expr.key) ?? []).flatMap(({ path }) => (path.length > expr.key.path.length ? [path] : []));
  };
  const targetAt = (entry: Entry, { guards }: Route, key: Path): Target => ({
    label: `hostNetwork in the value ${formatPath(key)}`,
    ways: [{ entry, guards: [...guards, { test: call('eq', valueAt(program.keys.at(key)), constant(true)), holds: true }] }],
    sign: { words: 'hostNetwork: true' },
    origin: { what: 'hostNetwork', key },
    keeps: masks.ofHostNetwork(entry),
  });
  return {
    matches: (expr) => switchesIn(expr).length > 0,
    skips: holdsNoPod,
    targetsOf: (entry, routes) => routes.flatMap((route) => switchesIn(route.target).map((key) => targetAt(entry, route, key))),
  };
}
