import { remember, uniqueBy } from '../base/collections.js';
import { formatPath, getIn } from '../base/json.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { OTHER_DOMAIN } from '../domain/literal-routes.js';
import { Planner } from '../explore/planner.js';
import { constantText } from '../template/expression.js';
import { Predictor, type Guard } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import type { Assignment } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import type { Repair } from './plan.js';

/** Of each kind. A chart has few distinct switches around its literals, unless it is generated. */
const MAX_TRIALS = 16;

/** The values sets to prove repairs under, besides those that the check rendered. */
export function trialsFor(analysis: ChartAnalysis, rendered: ValuesSet[], repairs: Repair[]): ValuesSet[] {
  const names = new Set(rendered.map(({ name }) => name));
  const fresh = (sets: ValuesSet[]): ValuesSet[] =>
    uniqueBy(sets, ({ name }) => name)
      .filter(({ name }) => !names.has(name))
      .slice(0, MAX_TRIALS);
  return [...fresh(withSwitchesThrown(analysis, rendered, repairs)), ...fresh(withReadsChanged(repairs))];
}

const setOf = ({ backed: { violations } }: Repair): ValuesSet | undefined => violations[0].set;

/** For each way by which the edited text reaches the output, or the pod gets a policy of the chart's, a set that takes it. */
function withSwitchesThrown(analysis: ChartAnalysis, rendered: ValuesSet[], repairs: Repair[]): ValuesSet[] {
  const planners = new Map<ValuesSet, Planner>();
  const predictors = rendered.map(({ world }) => new Predictor(world));
  const policies = new RouteFinder((expr) => Boolean(constantText(expr)?.includes('dnsPolicy')), 'emitted');
  const policyWays = new Map<string | undefined, Guard[][]>();
  const waysOf = ({ literal, backed }: Repair): Guard[][] => {
    if (literal) return (analysis.routes().ways.get(literal) ?? []).map(({ guards }) => guards);
    return uniqueBy(backed.violations, ({ field }) => field?.manifest.source).flatMap(({ field, guards: shown }) => {
      const entry = field && analysis.program.entries.get(field.manifest.source);
      const ways = remember(policyWays, entry?.name, () =>
        (entry ? policies.from(entry.output) : []).map(({ guards }) => guards),
      );
      return ways.slice(0, MAX_TRIALS).map((way) => [...shown(), ...way]);
    });
  };

  const trials: ValuesSet[] = [];
  for (const repair of repairs) {
    const set = setOf(repair);
    const base = set?.base ?? set;
    if (!base) continue;
    for (const guards of waysOf(repair)) {
      if (trials.length >= MAX_TRIALS || predictors.some((predictor) => predictor.allows(guards))) continue;
      const planner = remember(planners, base, () => new Planner(analysis, base, rendered.includes(base)));
      const [attempt] = planner.solve(planner.start, guards);
      const complete = attempt && planner.complete(attempt, guards);
      if (!complete?.changes.length) continue;
      const trial = exploredSet(base, complete.changes);
      if (trials.some(({ name }) => name === trial.name)) continue;
      trials.push(trial);
      predictors.push(complete.predictor);
    }
  }
  return trials;
}

/** The set that showed each fault, with each value that its edit reads changed in turn. */
function withReadsChanged(repairs: Repair[]): ValuesSet[] {
  const distinct = uniqueBy(repairs, (repair) =>
    JSON.stringify([setOf(repair)?.name, repair.isIndirect, repair.reads.map(({ path }) => path), repair.switches]),
  );
  return distinct.flatMap((repair) => {
    const set = setOf(repair);
    if (!set) return [];
    const moved = (repair.isIndirect ? repair.reads : []).map(({ path, form }): Assignment => ({
      kind: 'value',
      path,
      value: form.prefix + OTHER_DOMAIN + form.suffix,
    }));
    const flipped = (repair.switches ?? []).flatMap((path): Assignment[] => {
      const value = getIn(set.world.values, path);
      return typeof value === 'boolean' ? [{ kind: 'value', path, value: !value }] : [];
    });
    return [...moved, ...flipped].map((change) => withChange(set, change));
  });
}

function withChange(set: ValuesSet, change: Assignment): ValuesSet {
  const others = set.changes.filter((other) => other.kind !== 'value' || formatPath(other.path) !== formatPath(change.path));
  const isAsInBase = getIn((set.base ?? set).world.values, change.path) === change.value;
  return exploredSet(set, isAsInBase ? others : [...others, change]);
}
