import { groupBy, uniqueBy } from '../base/collections.js';
import { unique } from '../base/text.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import type { Planner } from '../explore/planner.js';
import { startAt } from '../explore/solver.js';
import type { Guard } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { draftOf, isRemedy, joinDrafts, type Draft, type Plan } from './plans.js';

export interface Trial {
  control: RenderedChart;
  changes: Change[];
  render: RenderedChart;
}

/** Renders variations of a chart, each set once. */
export class Trials {
  readonly done: Trial[] = [];
  /** By the name of their set; nothing where Helm refused it. */
  private readonly renders = new Map<string, RenderedChart | undefined>();

  constructor(
    private readonly explorer: Explorer,
    known: RenderedChart[],
  ) {
    for (const render of known) this.renders.set(render.set.name, render);
  }

  /** Plans that make the same changes share a render where they can. There is no trial where the chart refuses one. */
  async run(plans: Plan[]): Promise<(Trial | undefined)[]> {
    const alike = groupBy(plans, (plan) => (plan.wanted ? plan : `${plan.control.set.name} ${JSON.stringify(plan.changes)}`));
    const drafts = [...alike.values()].flatMap((own) => draftOf(this.plannerOf(own[0].control.set), own) ?? []);
    const shared = joinDrafts(drafts);
    await this.render(shared);
    // What Helm refuses together, it may take apart.
    const chosen = shared.flatMap((draft) => (this.renders.get(draft.after.name) ? draft : (draft.parts ?? [])));
    await this.render(chosen);

    const trials = new Map<Plan, Trial>();
    for (const { plans: own, isExact, before, after } of chosen) {
      const render = this.renders.get(after.name);
      const exact = isExact ? this.renders.get(before.name) : undefined;
      for (const [control, served] of groupBy(own, (plan) => exact ?? plan.control)) {
        const trial = render && { control, changes: served[0].changes, render };
        if (trial) for (const plan of served) trials.set(plan, trial);
      }
    }
    this.done.push(...unique([...trials.values()]));
    return plans.map((plan) => trials.get(plan));
  }

  /** A set with fewer changes under which the guards are certain to come out the same, and `kept` changes stay. */
  smallerSet({ set }: RenderedChart, guards: Guard[], isKept: (change: Change) => boolean): ValuesSet {
    if (!set.base || set.changes.length < 2) return set;
    const needed = this.plannerOf(set).reduce(set.changes, guards, (change) => isKept(change) || isRemedy(change));
    return startAt(set.base.world, needed).predictor.allows(guards) ? exploredSet(set, needed) : set;
  }

  private plannerOf(set: ValuesSet): Planner {
    return this.explorer.plannerFor(set.base ?? set);
  }

  private async render(drafts: Draft[]): Promise<void> {
    const sets = drafts.flatMap(({ isExact, before, after }) => (isExact ? [before, after] : [after]));
    const fresh = uniqueBy(sets, ({ name }) => name).filter(({ name }) => !this.renders.has(name));
    const outcomes = await this.explorer.renderAside(fresh);
    fresh.forEach(({ name }, index) => {
      const outcome = outcomes[index];
      this.renders.set(name, outcome?.ok ? outcome.render : undefined);
    });
  }
}
