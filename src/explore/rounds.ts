import { isDeepStrictEqual } from 'node:util';
import { groupBy, remember } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import type { Program } from '../chart/program.js';
import { keysIn } from '../template/expression.js';
import { assignmentsIn, type Change } from '../values/changes.js';
import { exploredSet, type ValuesSet } from '../values/values-set.js';
import { guardsOf, isMasked, optionsFor, packOptions, type Batch, type Option } from './batches.js';
import { flipsFor } from './flips.js';
import { obstacleTo } from './gaps.js';
import type { Planner } from './planner.js';
import type { RenderLog } from './render-log.js';
import type { Sightings } from './sightings.js';
import type { Target } from './target.js';

export const MAX_REMEDIES = 6;
const MAX_ROUNDS = 3;

interface BatchInFlight extends Batch {
  remedies: number;
  /** The error that the last remedy was for. */
  error?: string;
  /** Options that need all of its changes and more, and wait to see whether those render. */
  waiting: Option[];
}

export interface RoundTools {
  program: Program;
  log: RenderLog;
  sightings: Sightings;
  /** Renders the sets into the log, as far as the budget allows. */
  render: (sets: ValuesSet[]) => Promise<unknown>;
}

const includesAll = (changes: Change[], others: Change[]): boolean =>
  others.every((other) => changes.some((change) => isDeepStrictEqual(change, other)));

/** Goes after targets over one supplied set. Each round tries the next option of every target that has not shown. */
export class Rounds {
  /** The targets that Helm failed to render, and those that the budget left untried. */
  readonly failed = new Set<Target>();
  readonly untried = new Set<Target>();
  private readonly options = new Map<Target, Option[]>();
  /** Changes that failed on their own. No option that has them all is tried. */
  private readonly doomed: Change[][] = [];

  constructor(
    private readonly tools: RoundTools,
    private readonly planner: Planner,
  ) {}

  async run(targets: Target[]): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const open = targets.filter((target) => this.isOpen(target));
      await this.tryOptions(open.flatMap((target) => this.optionsOf(target)[round] ?? []));
    }
    await this.tryOptions(targets.flatMap((target) => this.unmasking(target) ?? []));
  }

  /** For the targets whose guards the formulas could not meet. Each round renders the next flip of every one that has not shown. */
  async flip(targets: Target[]): Promise<void> {
    const { planner } = this;
    const { sightings, render } = this.tools;
    const isHidden = (target: Target): boolean => this.isOpen(target) && !sightings.isShownUnforeseen(target);
    const isUnsolved = (target: Target): boolean =>
      target.isForLiteral ?? (!target.isQuiet && isHidden(target) && obstacleTo(target, planner) === 'condition');
    const unsolved = targets.filter((target) => !this.failed.has(target) && isUnsolved(target));
    let open = unsolved.map((target) => ({ target, flips: flipsFor(planner, target) }));
    for (let round = 0; open.length; round++) {
      open = open.filter(({ target, flips }) => round < flips.length && isHidden(target));
      await render(open.map(({ flips }) => exploredSet(planner.base, flips[round] ?? [])));
    }
  }

  private isOpen(target: Target): boolean {
    return !this.tools.sightings.isShown(target);
  }

  private optionsOf(target: Target): Option[] {
    return remember(this.options, target, () => optionsFor(this.planner, target));
  }

  /** For a target that has shown only beside values that may mask its fault: the option that shows it without them. */
  private unmasking(target: Target): Option | undefined {
    const { log, sightings } = this.tools;
    const showings = target.keeps ? log.outcomes.filter((outcome) => sightings.shows(outcome, target)) : [];
    const [first] = showings.length && showings[0] !== log.outcomes[0] ? this.optionsOf(target) : [];
    if (!first) return undefined;
    const { keepsIf } = target;
    const needed = [...first.guards, ...(keepsIf?.needs(log.renders) ?? [])];
    const [attempt] = keepsIf ? this.planner.solve(first.attempt, needed) : [];
    const whole = attempt ? { ...first, attempt, guards: needed } : first;
    const strict = { ...whole, keeps: [...first.keeps, ...(keepsIf?.keeps(whole.attempt.predictor) ?? [])] };
    const isAlwaysMasked = showings.every(({ render }) =>
      isMasked(keepsIf?.showsIn(render) ? strict : first, render.sourceMap.predictor),
    );
    return isAlwaysMasked ? strict : undefined;
  }

  private async tryOptions(options: Option[]): Promise<void> {
    const setOf = ({ attempt }: BatchInFlight): ValuesSet => exploredSet(this.planner.base, attempt.changes);
    for (let batches = this.pack(options); batches.length;) {
      await this.tools.render(batches.map(setOf));
      const next: BatchInFlight[] = [];
      const released: Option[] = [];
      for (const batch of batches) {
        const tried = this.tools.log.triedAs(setOf(batch));
        const retries = tried?.error === undefined ? [] : this.afterFailure(batch, tried.error);
        if (!tried) for (const { target } of [...batch.options, ...batch.waiting]) this.untried.add(target);
        else if (!retries.length) released.push(...batch.waiting.filter(({ target }) => this.isOpen(target)));
        next.push(...retries);
      }
      batches = [...next, ...this.pack(released)];
    }
  }

  private pack(options: Option[]): BatchInFlight[] {
    const hopeful = options.filter(({ target, attempt }) => {
      const isDoomed = this.doomed.some((changes) => includesAll(attempt.changes, changes));
      if (isDoomed) this.failed.add(target);
      return !isDoomed;
    });
    return packOptions(this.planner, hopeful).map((batch) => ({ ...batch, remedies: 0, waiting: [] }));
  }

  /** A batch that fails gets what Helm's error asks for, or else is split. */
  private afterFailure(batch: BatchInFlight, error: string): BatchInFlight[] {
    const open = batch.options.filter(({ target }) => this.isOpen(target));
    if (!open.length) return [];
    const mayHelp = batch.remedies < MAX_REMEDIES && error !== batch.error;
    const attempt = mayHelp && this.planner.remedy(batch.attempt, guardsOf(batch.options), error);
    if (attempt) return [{ ...batch, attempt, error, remedies: batch.remedies + 1 }];
    const alike = [...groupBy(batch.options, (option) => JSON.stringify(option.attempt.changes)).values()];
    if (alike.length > 1) return this.split(open, error);
    this.doomed.push(...alike.map(([option]) => option.attempt.changes));
    for (const { target } of open) this.failed.add(target);
    return [];
  }

  /** Parts the options that can have caused the error from the rest. */
  private split(options: Option[], error: string): BatchInFlight[] {
    const blamed = this.bearingOn(error, options);
    const suspects = (blamed.length ? blamed : options).toSorted((a, b) => a.attempt.changes.length - b.attempt.changes.length);
    const cleared = this.pack(options.filter((option) => !suspects.includes(option)));
    const [smallest] = suspects;
    if (!smallest) return cleared;
    const supersets = suspects.filter(({ attempt }) => includesAll(attempt.changes, smallest.attempt.changes));
    if (supersets.length === suspects.length) {
      const waiting = suspects.filter(({ attempt }) => attempt.changes.length > smallest.attempt.changes.length);
      const probes = this.pack(suspects.filter((option) => !waiting.includes(option)));
      return probes.length
        ? [...cleared, ...probes.map((probe, index) => (index ? probe : { ...probe, waiting }))]
        : [...cleared, ...this.pack(waiting)];
    }
    const alike = [...groupBy(suspects, ({ attempt }) => JSON.stringify(attempt.changes)).values()];
    const half = Math.ceil(alike.length / 2);
    return [...cleared, ...this.pack(alike.slice(0, half).flat()), ...this.pack(alike.slice(half).flat())];
  }

  /** The options that change a value which the template in Helm's error reads. */
  private bearingOn(error: string, options: Option[]): Option[] {
    const [name = ''] = /[^\s("]+\/templates\/[^\s:")]+/.exec(error) ?? [];
    const output = this.tools.program.entries.get(name)?.output;
    const read = new Set(output ? keysIn(output).map(({ path }) => formatPath(path)) : []);
    return options.filter(({ attempt }) => assignmentsIn(attempt.changes).some(({ path }) => read.has(formatPath(path))));
  }
}
