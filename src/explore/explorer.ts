import { remember, uniqueBy } from '../base/collections.js';
import { formatPath, lastKey } from '../base/json.js';
import { unique } from '../base/text.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import type { Experiment, Outcome } from '../render/experiment.js';
import type { Rule } from '../rules/rule.js';
import { keysIn } from '../template/expression.js';
import type { Guard } from '../template/predict.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { givesContent, guardsOf, isMasked, optionsFor, packOptions, splitAfter, type Batch, type Option } from './batches.js';
import { obstacleIn, type Gap, type Reason } from './gaps.js';
import { Planner } from './planner.js';
import type { RenderLog } from './render-log.js';
import { Sightings } from './sightings.js';
import type { Target } from './target.js';
import { findTargets } from './targets.js';

const MAX_REMEDIES = 6;
const MAX_ROUNDS = 3;
const MAX_BASES = 3;

interface Trial extends Batch {
  remedies: number;
}

/** The set that shows a finding, and what in it matters. */
export interface Reproducer {
  set: ValuesSet;
  guards: () => Guard[];
  naming?: () => Guard[];
  /** The template that shows it. */
  source?: string;
  isNote?: boolean;
  /** Gives the finding a smaller set that is certain to show it, when no render is spent on that. */
  adopt?: (smaller: ValuesSet) => void;
}

/** Renders what the supplied sets left out, within a budget of renders. */
export class Explorer {
  boundHit = false;
  private readonly planners = new Map<ValuesSet, Planner>();
  /** The targets that Helm failed to render on their own, and those that the budget left untried. */
  private readonly failed = new Set<Target>();
  private readonly untried = new Set<Target>();

  constructor(
    private readonly analysis: ChartAnalysis,
    private readonly experiment: Experiment,
    private readonly log: RenderLog,
    private readonly maxRenders: number,
  ) {}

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
    const planner = this.plannerFor(first);
    await this.explore(planner, targets, sightings);
    for (const base of others) {
      // Another base may hold what a feature needs to render. Short of that, it is worth its renders only to prove a literal.
      const open = targets.filter((target) => (target.literal || this.failed.has(target)) && !sightings.isShown(target));
      await this.explore(this.plannerFor(base), open, sightings);
    }
    return targets.flatMap((target) => {
      const reason = sightings.isShown(target) ? undefined : this.reasonFor(target, planner, sightings);
      return reason ? [{ target, reason }] : [];
    });
  }

  /** Renders sets that are only to be compared with others, as far as the budget allows. No rule judges them on their own. */
  async renderAside(sets: ValuesSet[]): Promise<(Outcome | undefined)[]> {
    const chosen = sets.slice(0, this.take(sets.length));
    const outcomes = await Promise.all(chosen.map(async (set) => ({ set, outcome: await this.experiment.run(set, false) })));
    for (const { set, outcome } of outcomes) this.log.noteTried(set, outcome);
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
      const rendered = plans.filter(({ reproducer, isCertain }) => !(reproducer.isNote && isCertain));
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
    const { set: whole, guards, naming, source, isNote } = reproducer;
    if (!whole.base || whole.changes.length < 2 || whole.changes.some(({ kind }) => kind === 'release-name')) return undefined;
    const output = isCautious && source ? this.analysis.program.entries.get(source)?.output : undefined;
    const read = new Set(output && keysIn(output).map(({ path }) => formatPath(path)));
    const isKept = (change: Change): boolean =>
      isCautious && (change.kind !== 'value' || Boolean(change.isRemedy) || read.has(formatPath(change.path)));
    const planner = this.plannerFor(whole.base);
    // Without a render of its own, a finding keeps its words, so its resource must keep its name.
    const exact = [...guards(), ...(naming?.() ?? [])];
    const set = exploredSet(whole, planner.reduce(whole.changes, isNote ? exact : guards(), isKept));
    const isCertain = !assignmentsIn(whole.changes).some(({ isRemedy }) => isRemedy) && planner.isCertain(set.changes, exact);
    return set.name === whole.name ? undefined : { reproducer, set, isCertain };
  }

  plannerFor(base: ValuesSet): Planner {
    return remember(this.planners, base, () => new Planner(this.analysis, base, true));
  }

  /** Each round tries the next option of every target that is still open. */
  private async explore(planner: Planner, targets: Target[], sightings: Sightings): Promise<void> {
    const known = new Map<Target, Option[]>();
    const optionsOf = (target: Target): Option[] => remember(known, target, () => optionsFor(planner, target));
    const isOpen = (target: Target): boolean => !sightings.isShown(target);
    const isShownOnlyMasked = (target: Target): boolean => {
      const showings = target.steady ? this.log.outcomes.filter((outcome) => sightings.shows(outcome, target)) : [];
      const [alone] = showings.length && showings[0] !== this.log.outcomes[0] ? optionsOf(target) : [];
      return Boolean(alone && showings.every(({ render }) => isMasked(alone, render.sourceMap.predictor)));
    };
    let open = targets.filter((target) => isOpen(target) || isShownOnlyMasked(target));
    for (let round = 0; round < MAX_ROUNDS && open.length; round++) {
      const options = open.flatMap((target) => optionsOf(target)[round] ?? []);
      await this.tryOptions(planner, options, isOpen);
      open = open.filter(isOpen);
    }
  }

  /** A batch that fails gets what Helm's error asks for, or else is split. */
  private async tryOptions(planner: Planner, options: Option[], isOpen: (target: Target) => boolean): Promise<void> {
    const pack = (some: Option[]): Trial[] => packOptions(planner, some).map((batch) => ({ ...batch, remedies: 0 }));
    const setOf = ({ attempt }: Trial): ValuesSet => exploredSet(planner.base, attempt.changes);
    const followUp = (trial: Trial, error: string): Trial[] => {
      const open = trial.options.filter(({ target }) => isOpen(target));
      if (!open.length) return [];
      const attempt = trial.remedies < MAX_REMEDIES && planner.remedy(trial.attempt, guardsOf(trial.options), error);
      if (attempt) return [{ ...trial, attempt, remedies: trial.remedies + 1 }];
      const parts = splitAfter(error, open, trial.options.length).flatMap(pack);
      if (!parts.length) for (const { target } of open) this.failed.add(target);
      return parts;
    };
    for (let trials = pack(options); trials.length;) {
      await this.wave(trials.map(setOf));
      trials = trials.flatMap((trial) => {
        const tried = this.log.triedAs(setOf(trial));
        if (!tried) for (const { target } of trial.options) this.untried.add(target);
        return tried?.error === undefined || this.experiment.stops.length ? [] : followUp(trial, tried.error);
      });
    }
  }

  /** Undefined where nothing can reach the target, or only content that the user would write. */
  private reasonFor(target: Target, planner: Planner, sightings: Sightings): Reason | undefined {
    if (this.experiment.stops.length) return undefined;
    if (this.untried.has(target)) return 'bound';
    const possible = target.ways.map(({ guards }) => guards).filter((guards) => !planner.rulesOut(guards));
    const needsContent = (guards: Guard[]): boolean => planner.solve(planner.start, guards).some(givesContent);
    const [way] = target.takesOnlySwitches ? possible.filter((guards) => !needsContent(guards)) : possible;
    if (!way || sightings.isShownUnforeseen(target)) return undefined;
    return this.failed.has(target) ? 'failure' : obstacleIn(way, planner.start.predictor);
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
