import { groupBy, remember, uniqueBy } from '../base/collections.js';
import { formatPath, getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { Planner } from '../explore/planner.js';
import { keysTestedBy, Predictor, type Guard } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import type { Plan, Refusal } from './plan.js';
import type { WaysToEdits } from './ways.js';

const subjectOf = (change: Change): string => (change.kind === 'value' ? formatPath(change.path) : change.kind);

/** The set with these changes in place of its own of the same things. */
export function withChanges(set: ValuesSet, changes: Change[]): ValuesSet {
  const { values, releaseName } = (set.base ?? set).world;
  const isAsInBase = (change: Change): boolean =>
    change.kind === 'value'
      ? getIn(values, change.path) === change.value
      : change.kind === 'release-name' && change.text === releaseName;
  const others = set.changes.filter((other) => !changes.map(subjectOf).includes(subjectOf(other)));
  return exploredSet(set, [...others, ...changes.filter((change) => !isAsInBase(change))]);
}

/** Ways of which a render must take one. */
interface Demand {
  ways: Guard[][];
  /** A condition that the formulas cannot predict does not count as met. */
  needsCertainty: boolean;
}

/** Finds values sets that between them take every way to an edit. */
export class WayCover {
  /** Those that a proof renders anyway come first. */
  private readonly chosen: ValuesSet[];
  private readonly predictors = new Map<ValuesSet, Predictor>();
  private readonly planners = new Map<ValuesSet, Planner>();

  /** The chart renders under each of `rendered`. */
  constructor(
    private readonly analysis: ChartAnalysis,
    private readonly rendered: ValuesSet[],
  ) {
    this.chosen = rendered.filter(({ base }) => !base);
  }

  setsFor(plan: Plan, found: WaysToEdits, moreWays: Guard[][]): ValuesSet[] | Refusal {
    const ways = unique(plan.edits.flatMap(found.of));
    const isEachNeeded = !plan.keepsText || ways.some(({ readsSource }) => readsSource);
    if (isEachNeeded && plan.edits.some(found.hasMore)) return 'it has more ways to the output than a proof can follow';
    const groups = isEachNeeded ? ways.map((way) => [way]) : [...groupBy(ways, ({ target }) => target).values()];
    const isBranched = ways.some(({ guards }) => guards.at(-1) !== ways[0]?.guards.at(-1));
    const demands: Demand[] = [
      ...groups.map((group) => ({
        ways: group.map(({ guards }) => guards),
        needsCertainty: isBranched && group.some(({ readsSource }) => readsSource),
      })),
      ...moreWays.map((guards) => ({ ways: [guards], needsCertainty: false })),
    ];
    const sets: ValuesSet[] = [];
    for (const demand of demands) {
      const set = this.setFor(demand);
      const open = set ? undefined : demand.ways.find((guards) => !this.isImpossible(guards));
      if (open) return `no render takes the branch${behind(open)} that also reads it, so a fix cannot be proved`;
      if (set) sets.push(set);
    }
    return unique(sets);
  }

  private setFor({ ways, needsCertainty }: Demand): ValuesSet | undefined {
    const verdicts = (set: ValuesSet): (boolean | undefined)[] =>
      ways.map((guards) => remember(this.predictors, set, () => new Predictor(set.world)).allows(guards));
    const surely = (set: ValuesSet): boolean => verdicts(set).includes(true);
    const perhaps = (set: ValuesSet): boolean => !needsCertainty && verdicts(set).includes(undefined);
    const known = [...this.chosen, ...this.rendered];
    const made = known.some(surely) ? undefined : this.plan(ways);
    const candidates = made ? [...known, made] : known;
    const set = candidates.find(surely) ?? candidates.find(perhaps);
    if (set && !this.chosen.includes(set)) this.chosen.push(set);
    return set;
  }

  private plan(ways: Guard[][]): ValuesSet | undefined {
    for (const guards of ways) {
      for (const planner of this.eachPlanner()) {
        const [attempt] = planner.solve(planner.start, guards);
        const complete = attempt && planner.complete(attempt, guards);
        if (complete) return exploredSet(planner.base, complete.changes);
      }
    }
    return undefined;
  }

  private isImpossible(guards: Guard[]): boolean {
    return this.eachPlanner()
      .slice(0, 1)
      .some((planner) => planner.rulesOut(guards));
  }

  /** One for each supplied set. Defaults that do not render start from the changes with which they first did. */
  private eachPlanner(): Planner[] {
    return uniqueBy(this.rendered, (set) => set.base ?? set).map((set) =>
      remember(this.planners, set, () => new Planner(this.analysis, set.base ?? set, !set.base, set.changes)),
    );
  }
}

function behind(guards: Guard[]): string {
  const [key] = keysTestedBy(guards.slice(-1));
  return key?.path.length ? ` behind ${formatPath(key.path.filter((step) => !String(step).startsWith('\0')))}` : '';
}
