import { groupBy, lazy } from '../base/collections.js';
import { asList, getIn, startsWith, type Json, type Path } from '../base/json.js';
import { fieldOf } from '../template/access.js';
import { argsOf, childrenOf, isTruthy, type Expr, type ExprOf } from '../template/expression.js';
import { printed, UNKNOWN, type Known } from '../template/functions.js';
import { Predictor, type Guard, type World } from '../template/predict.js';
import { functionNamed } from '../template/sprig.js';
import type { ValueKey } from '../template/value-key.js';
import { applyChange, assignmentsIn, type Change } from '../values/changes.js';
import { hintsFor } from './hints.js';
import type { Candidate, Inventor } from './made-up.js';

/** Some changes, and the world that they lead to. */
export interface Attempt {
  changes: Change[];
  predictor: Predictor;
}

export interface Freedom {
  inventor: Inventor;
  /** Keys that exploring must leave alone. */
  isFixed: (path: Path) => boolean;
  kubeVersions: () => string[];
}

/** What an expression should come to. `hints` are values that may get it there. */
interface Goal {
  accepts: (value: Known) => boolean;
  truth?: boolean;
  hints: Json[];
}

/** A chart on which search after search runs out of steps gets fewer for the rest. */
const STEPS = { first: 3000, later: 500, exhaustedSearches: 8 };
const MAX_DEPTH = 60;
const MAX_CHANGES = 200;
/** In characters, over all searches. Parsing one costs as much as many other functions do. */
const TEXT_WORK = { total: 60_000_000, parsing: 15, freeBelow: 300, longestParsed: 3000 };
const MAX_CANDIDATES = 3;

const truthGoal = (truth: boolean): Goal => ({ accepts: (value) => isTruthy(value) === truth, truth, hints: [] });
const BLANK: Goal = { accepts: (value) => printed(value).trim() === '', hints: [] };

export const startAt = (world: World, changes: Change[] = []): Attempt => ({
  changes,
  predictor: new Predictor(changes.reduce(applyChange, world)),
});

export function extend({ changes, predictor }: Attempt, change: Change): Attempt {
  return { changes: [...changes, change], predictor: new Predictor(applyChange(predictor.world, change)) };
}

/** Searches for changes under which guards hold. A key is changed at most once, so the search ends. */
export class Solver {
  private steps = 0;
  private exhausted = 0;
  private textWork = 0;
  /** The guards on which this search has got stuck. They go first, so that a doomed choice is dropped at once. */
  private deadEnds: Guard[] = [];
  /** The guards of this search that read one key and nothing else. */
  private guardsOn: () => Map<ValueKey | undefined, Guard[]> = () => new Map();

  constructor(private readonly freedom: Freedom) {}

  /**
   * Up to `count` solutions. A guard that cannot be predicted passes, though for those in `firm` we first try to
   * make the values that it reads agree with it.
   */
  solve(from: Attempt, guards: readonly Guard[], count = 1, firm: readonly Guard[] = []): Attempt[] {
    this.guardsOn = lazy(() => groupBy(guards, ({ test }) => onlyKeyOf(test)));
    const search = (ordered: readonly Guard[]): Attempt[] => {
      this.steps = 0;
      this.deadEnds = [];
      const solutions: Attempt[] = [];
      for (const solution of this.repair(from, ordered, firm)) if (solutions.push(solution) >= count) break;
      if (this.steps > this.maxSteps) this.exhausted++;
      return solutions;
    };
    const outerFirst = search(guards);
    // An outer guard may spend a key on any value, where an inner one knows which it must be.
    return outerFirst.length || guards.length < 2 || this.steps > this.maxSteps ? outerFirst : search(guards.toReversed());
  }

  private get maxSteps(): number {
    return this.exhausted < STEPS.exhaustedSearches ? STEPS.first : STEPS.later;
  }

  private *repair(attempt: Attempt, guards: readonly Guard[], firm: readonly Guard[]): Generator<Attempt> {
    const isBroken = ({ test, holds }: Guard): boolean => attempt.predictor.truth(test) === !holds;
    const broken = this.deadEnds.find(isBroken) ?? guards.find(isBroken);
    const doubted = broken ?? firm.find(({ test }) => attempt.predictor.truth(test) === undefined);
    if (!doubted) return yield attempt;
    if (attempt.changes.length >= MAX_CHANGES) return;
    const stillFirm = broken ? firm : firm.filter((guard) => guard !== doubted);
    let isMendable = false;
    for (const next of this.meet(doubted.test, truthGoal(doubted.holds), attempt, 0)) {
      if (next === attempt) continue;
      isMendable = true;
      yield* this.repair(next, guards, stillFirm);
    }
    if (!broken) yield* this.repair(attempt, guards, stillFirm);
    else if (!isMendable && !this.deadEnds.includes(broken)) this.deadEnds.push(broken);
  }

  private *meet(expr: Expr, goal: Goal, attempt: Attempt, depth: number): Generator<Attempt> {
    if (++this.steps > this.maxSteps || depth > MAX_DEPTH) return;
    const value = attempt.predictor.value(expr);
    const truth = goal.truth === undefined ? undefined : attempt.predictor.truth(expr);
    const isMet = truth !== undefined ? truth === goal.truth : value === UNKNOWN ? undefined : goal.accepts(value);
    if (!isMet) yield* this.steer(expr, goal, attempt, depth + 1);
    if (isMet !== false) yield attempt;
  }

  private *steer(expr: Expr, goal: Goal, attempt: Attempt, depth: number): Generator<Attempt> {
    switch (expr.kind) {
      case 'value':
        return yield* this.assign(expr, goal, attempt);
      case 'builtin':
        return yield* this.changeCluster(expr, goal, attempt);
      case 'print':
        return yield* this.meet(expr.of, { accepts: (value) => goal.accepts(printed(value)), hints: goal.hints }, attempt, depth);
      case 'loop':
        return yield* this.meet(expr.body, goal, attempt, depth);
      case 'choice':
        return yield* this.choose(expr, goal, attempt, depth);
      case 'concat':
        if (expr.parts.length > 1 && goal.accepts('')) yield* this.blankAll(expr.parts, attempt, depth);
        return yield* this.invert('print', expr.parts, goal, attempt, depth);
      case 'call':
        return yield* this.steerCall(expr, goal, attempt, depth);
      case 'constant':
        return;
    }
  }

  private *assign({ key }: ExprOf<'value'>, goal: Goal, attempt: Attempt): Generator<Attempt> {
    const { path, value: current } = attempt.predictor.resolve(key);
    const isTaken = assignmentsIn(attempt.changes).some((change) => startsWith(change.path, path));
    if (!path.length || isTaken || this.freedom.isFixed(path)) return;
    const reordering = typeof current === 'string' ? fittingItemFirst(path, goal, attempt) : undefined;
    if (reordering) return yield extend(attempt, reordering);
    const fitting = this.freedom.inventor.candidates(key, path, current, goal.hints).filter(({ value }) => goal.accepts(value));
    const tried: Candidate[] = [];
    for (const candidate of fitting) {
      // The texts that a key is compared with may all be ones that the chart refuses, so a made-up one keeps its turn.
      const alike = tried.filter(({ isMadeUp }) => isMadeUp === candidate.isMadeUp);
      if (alike.length >= (candidate.isMadeUp ? 1 : MAX_CANDIDATES) || tried.some(({ value }) => value === candidate.value))
        continue;
      const next = extend(attempt, { kind: 'value', path, ...candidate });
      // The key will not change again, so a guard that reads only this key is settled.
      if (next.predictor.allows(this.guardsOn().get(key) ?? []) === false) continue;
      tried.push(candidate);
      yield next;
    }
  }

  private *changeCluster(expr: ExprOf<'builtin'>, goal: Goal, attempt: Attempt): Generator<Attempt> {
    const options: Change[] = /^Release\.Is/.test(expr.path) ? [{ kind: 'is-upgrade' }] : [];
    if (expr.path.startsWith('Capabilities.KubeVersion.'))
      options.push(...this.freedom.kubeVersions().map((text): Change => ({ kind: 'kube-version', text })));
    if (attempt.changes.some(({ kind }) => kind === options[0]?.kind)) return;
    const found = options.find((change) => {
      const value = extend(attempt, change).predictor.value(expr);
      return value !== UNKNOWN && goal.accepts(value);
    });
    if (found) yield extend(attempt, found);
  }

  private *choose({ test, yes, no }: ExprOf<'choice'>, goal: Goal, attempt: Attempt, depth: number): Generator<Attempt> {
    const order = attempt.predictor.truth(test) === false && yes !== test ? [false, true] : [true, false];
    for (const holds of order) {
      const arm = holds ? yes : no;
      if (arm.kind === 'constant' && !goal.accepts(arm.value)) continue;
      if (arm === test) {
        // As in `and`, `or` and `default`: the test is also the result.
        const both = { ...goal, accepts: (value: Known) => isTruthy(value) === holds && goal.accepts(value) };
        if (goal.truth !== !holds) yield* this.meet(test, both, attempt, depth);
        continue;
      }
      for (const taken of this.meet(test, truthGoal(holds), attempt, depth)) yield* this.meet(arm, goal, taken, depth);
    }
  }

  private *blankAll(parts: Expr[], attempt: Attempt, depth: number): Generator<Attempt> {
    const index = parts.findIndex((part) => {
      const value = attempt.predictor.value(part);
      return value === UNKNOWN || !BLANK.accepts(value);
    });
    const part = parts[index];
    if (!part) return yield attempt;
    for (const next of this.meet(part, BLANK, attempt, depth)) yield* this.blankAll(parts.slice(index + 1), next, depth + 1);
  }

  private *steerCall(expr: ExprOf<'call'>, goal: Goal, attempt: Attempt, depth: number): Generator<Attempt> {
    const { name, args } = expr;
    const [first] = args;
    if (!first || name === 'discard' || name === 'fail' || name === 'lookup') return;
    if (name === 'not') {
      for (const result of [true, false]) if (goal.accepts(result)) yield* this.meet(first, truthGoal(!result), attempt, depth);
    } else if (name === 'hasApi') {
      const api = attempt.predictor.value(first);
      if (typeof api === 'string' && goal.accepts(true)) yield extend(attempt, { kind: 'api-versions', text: api });
    } else if (name === 'get') {
      const field = asPicked(expr, attempt.predictor);
      if (!argsOf(field, 'get')) yield* this.meet(field, goal, attempt, depth);
      yield* this.invert(name, args, goal, attempt, depth);
    } else if (functionNamed(name).evaluate) {
      yield* this.invert(name, args, goal, attempt, depth);
    } else if (goal.truth !== undefined) {
      // Most functions give nothing for nothing.
      for (const arg of args) if (arg.kind !== 'constant') yield* this.meet(arg, truthGoal(goal.truth), attempt, depth);
    }
  }

  /** Each candidate is put through every function above it, which on a whole config would take minutes. */
  private mayWorkOn(name: string, value: Known): boolean {
    if (typeof value !== 'string' || value.length < TEXT_WORK.freeBelow) return true;
    const isParsed = name === 'fromYaml';
    if (isParsed && value.length > TEXT_WORK.longestParsed) return false;
    this.textWork += value.length * (isParsed ? TEXT_WORK.parsing : 1);
    return this.textWork <= TEXT_WORK.total;
  }

  /** Changes one argument, with the others as they are. */
  private *invert(name: string, args: Expr[], goal: Goal, attempt: Attempt, depth: number): Generator<Attempt> {
    const values = args
      .map((arg) => attempt.predictor.value(arg))
      .map((value) => (value === UNKNOWN && functionNamed(name).joins ? undefined : value));
    for (const [index, arg] of args.entries()) {
      const current = values[index];
      if (arg.kind === 'constant' || (current !== UNKNOWN && !this.mayWorkOn(name, current))) continue;
      const accepts = (value: Known): boolean => {
        if (!this.mayWorkOn(name, value)) return false;
        const result = attempt.predictor.apply(name, values.with(index, value));
        return result !== UNKNOWN && goal.accepts(result);
      };
      const hints = hintsFor(attempt.predictor, name, values, index, goal.hints);
      for (const next of this.meet(arg, { accepts, hints }, attempt, depth)) if (next !== attempt) yield next;
    }
  }
}

/** We follow only a list's first item. If a later one has what is wanted, it moves there: a second of its name would be a fault of ours. */
function fittingItemFirst(path: Path, goal: Goal, { changes, predictor }: Attempt): Change | undefined {
  const depth = path.lastIndexOf(0);
  const [listPath, field] = [path.slice(0, depth), path.slice(depth + 1)];
  if (depth < 0 || !field.length || assignmentsIn(changes).some((change) => startsWith(change.path, listPath))) return undefined;
  const items = asList(getIn(predictor.world.values, listPath));
  const fitting = items.find((item) => typeof getIn(item, field) === 'string' && goal.accepts(getIn(item, field)));
  return fitting ? { kind: 'value', path: listPath, value: [fitting, ...items.filter((item) => item !== fitting)] } : undefined;
}

/** A field that is picked by computed keys, with each key as it is now. */
function asPicked(expr: Expr, predictor: Predictor): Expr {
  const [from, key] = argsOf(expr, 'get') ?? [];
  const step = key && predictor.value(key);
  return from && typeof step === 'string' ? fieldOf(asPicked(from, predictor), step) : expr;
}

const MAX_SMALL_GUARD = 24;

/** The one key that a small condition reads, if it reads nothing else. */
function onlyKeyOf(test: Expr): ValueKey | undefined {
  const parts = [test];
  for (const part of parts) if (parts.push(...childrenOf(part)) > MAX_SMALL_GUARD) return undefined;
  const [first, ...others] = parts.filter(({ kind }) => kind === 'value' || kind === 'builtin');
  const asksCluster = parts.some((part) => argsOf(part, 'hasApi'));
  return first?.kind === 'value' && !asksCluster && others.every((other) => other === first) ? first.key : undefined;
}
