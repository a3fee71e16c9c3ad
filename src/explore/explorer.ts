import { remember, uniqueBy } from '../base/collections.js';
import { formatPath, lastKey } from '../base/json.js';
import { unique } from '../base/text.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { Subject } from '../facts/subject.js';
import type { Experiment, Outcome } from '../render/experiment.js';
import type { Rule } from '../rules/rule.js';
import { keysIn } from '../template/expression.js';
import type { Guard } from '../template/predict.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { renderBound } from './bound.js';
import { gapsAmong, type Gap } from './gaps.js';
import { Planner } from './planner.js';
import { unparsableSettings } from './pod-settings.js';
import { MAX_REMEDIES, Rounds } from './rounds.js';
import type { RenderLog } from './render-log.js';
import { Sightings } from './sightings.js';
import type { Target } from './target.js';
import { findTargets } from './targets/index.js';

const MAX_BASES = 3;

/** The set that shows a finding, and what in it matters. */
export interface Reproducer {
  set: ValuesSet;
  guards: () => Guard[];
  naming?: () => Guard[];
  /** The template that shows it. */
  source?: string;
  /** Where the formulas leave no doubt that a smaller set shows it, that set is not rendered. */
  trustsFormulas?: boolean;
  /** Gives the finding a smaller set that is certain to show it, when no render is spent on that. */
  adopt?: (smaller: ValuesSet) => void;
}

/** Renders what the supplied sets left out, within a budget of renders. */
export class Explorer {
  boundHit = false;
  /** How many targets the bound left without a try. */
  untried = 0;
  private readonly maxRenders: number;
  private readonly planners = new Map<ValuesSet, Planner>();

  constructor(
    private readonly analysis: ChartAnalysis,
    private readonly experiment: Experiment,
    private readonly log: RenderLog,
  ) {
    this.maxRenders = renderBound(analysis);
  }

  /** For defaults that do not render: fills in what they ask for. Tells whether that worked. */
  async fillDefaults(defaults: ValuesSet, firstError: string): Promise<boolean> {
    const planner = new Planner(this.analysis, defaults, false);
    let attempt = planner.complete(planner.start, []);
    if (!attempt?.changes.length) attempt = planner.remedy(planner.start, [], firstError);
    // Switching off the part that fails would leave it unchecked.
    const switchesOff = (changes: Change[]): boolean =>
      assignmentsIn(changes).some(({ path, value }) => value === false && /^enabled?$/.test(lastKey(path)));
    for (let remedies = 0; attempt && !switchesOff(attempt.changes) && remedies <= MAX_REMEDIES; remedies++) {
      const [outcome] = await this.wave([exploredSet(defaults, attempt.changes)]);
      if (!outcome) return false;
      if (outcome.ok) {
        const kept = assignmentsIn(attempt.changes).filter(({ isRemedy }) => isRemedy);
        this.planners.set(defaults, new Planner(this.analysis, defaults, false, kept));
        return true;
      }
      attempt = planner.remedy(attempt, [], outcome.error);
    }
    return false;
  }

  /** Tries to render every target of the rules. Gives those that it did not reach, though something could. */
  async reachTargets(rules: Rule[]): Promise<Gap[]> {
    const [first, ...others] = unique(this.log.renders.map(({ set }) => set.base ?? set)).slice(0, MAX_BASES);
    if (!first) return [];
    const targets = findTargets(this.analysis, this.log, rules);
    const sightings = new Sightings(this.log, targets);
    const tools = { program: this.analysis.program, log: this.log, sightings, render: (sets: ValuesSet[]) => this.wave(sets) };
    const planner = this.plannerFor(first);
    const rounds = new Rounds(tools, planner);
    await rounds.run(targets);
    const missed = (): Target[] => targets.filter((target) => !sightings.isShown(target));
    for (const base of others) {
      // Another base may hold what a feature needs to render. Short of that, it is worth its renders only to prove a literal.
      const open = missed().filter((target) => target.literal || (!target.isQuiet && rounds.failed.has(target)));
      await new Rounds(tools, this.plannerFor(base)).run(open);
    }
    await rounds.flip(missed());
    if (this.experiment.stops.length) return [];
    this.untried = missed().filter((target) => rounds.untried.has(target)).length;
    return gapsAmong(targets, sightings, rounds, planner);
  }

  /** The pods' DNS settings that make Helm fail once their value is given. */
  unparsableSettings(): Promise<Subject[]> {
    const { set } = this.log.renders[0] ?? {};
    if (!set) return Promise.resolve([]);
    return unparsableSettings(this.analysis.program, this.plannerFor(set.base ?? set), (sets) => this.renderAside(sets));
  }

  /** Renders sets that are only to be compared with others, as far as the budget allows. No rule judges them on their own. */
  async renderAside(sets: ValuesSet[]): Promise<(Outcome | undefined)[]> {
    const chosen = sets.slice(0, this.take(sets.length));
    const outcomes = await Promise.all(chosen.map(async (set) => ({ set, outcome: await this.experiment.run(set, false) })));
    for (const { set, outcome } of outcomes) this.log.recordAside(set, outcome);
    return sets.map((_, index) => outcomes[index]?.outcome);
  }

  /**
   * Renders each reproducer again with only the changes that it seems to need. Where that does not show it, a second try
   * also keeps the remedies and whatever its template reads.
   */
  async minimise(reproducers: () => Reproducer[]): Promise<void> {
    const { boundHit } = this;
    const reduced = new Set<string>();
    for (const isCautious of [false, true]) {
      const plans = reproducers().flatMap((reproducer) =>
        reduced.has(reproducer.set.name) ? [] : (this.smallerSet(reproducer, isCautious) ?? []),
      );
      const rendered = plans.filter(({ reproducer, isCertain }) => !(reproducer.trustsFormulas && isCertain));
      await this.wave(rendered.map(({ set }) => set));
      for (const { set, reproducer, isCertain } of plans) {
        reduced.add(set.name);
        if (isCertain && !this.log.hasTried(set)) reproducer.adopt?.(set);
      }
    }
    // Every target was tried by now, so running out here is no gap in the check.
    this.boundHit = boundHit;
  }

  private smallerSet(
    reproducer: Reproducer,
    isCautious: boolean,
  ): { reproducer: Reproducer; set: ValuesSet; isCertain: boolean } | undefined {
    const { set: whole, guards, naming, source, trustsFormulas } = reproducer;
    if (!whole.base || whole.changes.length < 2 || whole.changes.some(({ kind }) => kind === 'release-name')) return undefined;
    const output = isCautious && source ? this.analysis.program.entries.get(source)?.output : undefined;
    const read = new Set(output && keysIn(output).map(({ path }) => formatPath(path)));
    const isKept = (change: Change): boolean =>
      isCautious && (change.kind !== 'value' || Boolean(change.isRemedy) || read.has(formatPath(change.path)));
    const planner = this.plannerFor(whole.base);
    // Without a render of its own, a finding keeps its words, so its resource must keep its name.
    const exact = [...guards(), ...(naming?.() ?? [])];
    const set = exploredSet(whole, planner.reduce(whole.changes, trustsFormulas ? exact : guards(), isKept));
    const isCertain = !assignmentsIn(whole.changes).some(({ isRemedy }) => isRemedy) && planner.isCertain(set.changes, exact);
    return set.name === whole.name ? undefined : { reproducer, set, isCertain };
  }

  plannerFor(base: ValuesSet): Planner {
    return remember(this.planners, base, () => new Planner(this.analysis, base, true));
  }

  /** Renders side by side and records in order, so that the result does not depend on timing. */
  private async wave(sets: ValuesSet[]): Promise<(Outcome | undefined)[]> {
    const fresh = uniqueBy(sets, ({ name }) => name).filter((set) => !this.log.hasTried(set));
    const chosen = fresh.slice(0, this.take(fresh.length));
    const mayProbe = this.experiment.renderer.count + 2 * chosen.length <= this.maxRenders;
    const outcomes = new Map(
      await Promise.all(chosen.map(async (set) => [set, await this.experiment.run(set, mayProbe)] as const)),
    );
    for (const [set, outcome] of outcomes) this.log.record(set, outcome);
    return sets.map((set) => outcomes.get(set));
  }

  /** How many of `wanted` renders the budget still allows. */
  private take(wanted: number): number {
    // The run has failed by now, and each further render might take as long to do the same.
    if (this.experiment.stops.length) return 0;
    const allowed = Math.min(wanted, Math.max(0, this.maxRenders - this.experiment.renderer.count));
    this.boundHit ||= allowed < wanted;
    return allowed;
  }
}
