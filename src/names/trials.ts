import { isDeepStrictEqual } from 'node:util';
import { groupBy, uniqueBy } from '../base/collections.js';
import { getIn, startsWith } from '../base/json.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { Explorer } from '../explore/explorer.js';
import { startAt } from '../explore/solver.js';
import type { Guard } from '../template/predict.js';
import type { Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { isNaming } from './variations.js';

/** An installation to compare with one that has been rendered. */
export interface Plan {
  control: RenderedChart;
  changes: Change[];
  /** What is to stay rendered. Of the control's explored changes, only those that these need are kept. */
  guards: Guard[];
  /** What is to be rendered besides, whichever switches that takes. */
  wanted?: Guard[];
  /** The control is rendered again too, with only the changes that are kept, so that the two differ in nothing else. */
  isExact?: boolean;
}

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

  /** Plans that make the same changes to the same control share a render. There is no trial where the chart refuses one. */
  async run(plans: Plan[]): Promise<(Trial | undefined)[]> {
    const keyOf = ({ control, changes, wanted }: Plan, index: number): string =>
      `${control.set.name} ${JSON.stringify(changes)} ${wanted ? index : ''}`;
    const groups = groupBy(plans.entries(), ([index, plan]) => keyOf(plan, index));
    const prepared = [...groups].flatMap(([key, group]) => {
      const alike = group.map(([, plan]) => plan);
      const plan = {
        ...group[0][1],
        guards: alike.flatMap(({ guards }) => guards),
        isExact: alike.some(({ isExact }) => isExact),
      };
      const sets = this.setsFor(plan);
      return sets ? [{ key, plan, ...sets }] : [];
    });
    await this.render(prepared.flatMap(({ plan, before, after }) => (plan.isExact ? [before, after] : [after])));
    const trials = new Map<string, Trial>();
    for (const { key, plan, before, after } of prepared) {
      const render = this.renders.get(after.name);
      if (render)
        trials.set(key, {
          control: (plan.isExact && this.renders.get(before.name)) || plan.control,
          changes: plan.changes,
          render,
        });
    }
    this.done.push(...trials.values());
    return plans.map((plan, index) => trials.get(keyOf(plan, index)));
  }

  /** A set with fewer changes under which the guards are certain to come out the same, and `kept` changes stay. */
  smallerSet({ set }: RenderedChart, guards: Guard[], isKept: (change: Change) => boolean): ValuesSet {
    if (!set.base || set.changes.length < 2) return set;
    const planner = this.explorer.plannerFor(set.base);
    const needed = planner.reduce(set.changes, guards, (change) => isKept(change) || isRemedy(change));
    return startAt(set.base.world, needed).predictor.allows(guards) ? exploredSet(set, needed) : set;
  }

  private async render(sets: ValuesSet[]): Promise<void> {
    const fresh = uniqueBy(sets, ({ name }) => name).filter(({ name }) => !this.renders.has(name));
    const outcomes = await this.explorer.renderAside(fresh);
    fresh.forEach(({ name }, index) => {
      const outcome = outcomes[index];
      this.renders.set(name, outcome?.ok ? outcome.render : undefined);
    });
  }

  private setsFor({ control, changes, guards, wanted = [] }: Plan): { before: ValuesSet; after: ValuesSet } | undefined {
    const base = control.set.base ?? control.set;
    const planner = this.explorer.plannerFor(base);
    const needed = control.set.base ? planner.reduce(control.set.changes, guards, isRemedy) : [];
    const isReplaced = (other: Change): boolean =>
      changes.some((change) =>
        change.kind === 'value' && other.kind === 'value' ? startsWith(other.path, change.path) : change.kind === other.kind,
      );
    const attempt = startAt(base.world, [...needed.filter((other) => !isReplaced(other)), ...changes]);
    // A part that is switched off often makes the chart ask for the address of another.
    const completed = planner.complete(attempt, [...guards.filter((guard) => attempt.predictor.allows([guard])), ...wanted]);
    // Where it asks for a second switch instead, the chart refuses the first.
    const isSecondSwitch = (added: Change): boolean =>
      !attempt.changes.includes(added) && added.kind === 'value' && typeof added.value === 'boolean';
    if (!completed || (!changes.every(isNaming) && completed.changes.some(isSecondSwitch))) return undefined;
    const isAsBase = (change: Change): boolean =>
      change.kind === 'value' && isDeepStrictEqual(getIn(base.world.values, change.path), change.value);
    return {
      before: exploredSet(base, needed),
      after: exploredSet(
        base,
        completed.changes.filter((change) => !isAsBase(change)),
      ),
    };
  }
}

const isRemedy = (change: Change): boolean => change.kind === 'value' && Boolean(change.isRemedy);
