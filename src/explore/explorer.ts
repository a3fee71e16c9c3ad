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
import { guardsOf, optionsFor, packOptions, type Batch, type Option } from './batches.js';
import { Planner } from './planner.js';
import type { RenderLog } from './render-log.js';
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
        this.planners.set(
          defaults,
          new Planner(
            this.analysis,
            defaults,
            false,
            assignmentsIn(attempt.changes).filter(({ isRemedy }) => isRemedy),
          ),
        );
        return true;
      }
      attempt = planner.remedy(attempt, [], outcome.error);
    }
    return false;
  }

  /** Tries to render every target that matters. Gives the labels of those that it did not reach. */
  async reachTargets(rules: Rule[]): Promise<string[]> {
    const bases = unique(this.log.renders.map(({ set }) => set.base ?? set)).slice(0, MAX_BASES);
    let targets = findTargets(this.analysis, this.log, rules);
    const prune = (): Target[] => (targets = targets.filter((target) => !this.isReached(target)));
    for (const [index, base] of bases.entries()) {
      const planner = this.plannerFor(base);
      // Another base is worth its renders only for a literal, which would otherwise be reported without proof.
      const options = new Map(
        prune()
          .filter(({ literal }) => literal || !index)
          .map((target) => [target, optionsFor(planner, target)]),
      );
      for (let round = 0; round < MAX_ROUNDS && !this.boundHit; round++) {
        await this.tryOptions(
          planner,
          prune().flatMap((target) => options.get(target)?.shift() ?? []),
        );
      }
    }
    return prune().map(({ label }) => label);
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

  private isReached({ literal, ways }: Target): boolean {
    if (literal)
      return this.log.seen.has(literal) || (this.log.seenInNotes.has(literal) && ways.every(({ entry }) => entry.isNotes));
    return this.log.renders.some(({ sourceMap }) => ways.some(({ guards }) => sourceMap.predictor.allows(guards) !== false));
  }

  /** A batch that fails gets what Helm's error asks for, or else is split. */
  private async tryOptions(planner: Planner, options: Option[]): Promise<void> {
    const pack = (some: Option[]): Trial[] => packOptions(planner, some).map((batch) => ({ ...batch, remedies: 0 }));
    for (let trials = pack(options); trials.length && !this.boundHit;) {
      const outcomes = await this.wave(trials.map(({ attempt }) => exploredSet(planner.base, attempt.changes)));
      trials = trials.flatMap((trial, index) => {
        const outcome = outcomes[index];
        const open = trial.options.filter(({ target }) => !this.isReached(target));
        if (!outcome || outcome.ok || outcome.stopped || !open.length) return [];
        const attempt =
          trial.remedies < MAX_REMEDIES ? planner.remedy(trial.attempt, guardsOf(trial.options), outcome.error) : undefined;
        if (attempt) return [{ ...trial, attempt, remedies: trial.remedies + 1 }];
        const half = Math.ceil(open.length / 2);
        return trial.options.length < 2 ? [] : [...pack(open.slice(0, half)), ...pack(open.slice(half))];
      });
    }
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
    const allowed = Math.min(wanted, Math.max(0, this.maxRenders - this.experiment.renderer.count));
    this.boundHit ||= allowed < wanted;
    return allowed;
  }
}
