import { isDeepStrictEqual } from 'node:util';
import { lazy, remember, uniqueBy } from '../base/collections.js';
import { childOf, formatPath, isMap, startsWith, type Json, type Path } from '../base/json.js';
import { schemaAt } from '../chart/values-schema.js';
import type { ChartAnalysis } from '../domain/analysis.js';
import { callsIn, eachExpr, keysIn, type Expr } from '../template/expression.js';
import { kindOf } from '../template/functions.js';
import { keysTestedBy, TURN_FUNCTIONS, type Guard, type Predictor } from '../template/predict.js';
import type { ValueKey } from '../template/value-key.js';
import { assignmentsIn, type Assignment, type Change } from '../values/changes.js';
import { allowedKubeVersions, type ValuesSet } from '../values/values-set.js';
import { blamedKeys } from './blame.js';
import { examplesAt } from './examples.js';
import { failConditionsOf } from './fail-conditions.js';
import { isImpossible } from './impossible.js';
import { Inventor } from './made-up.js';
import { schemaGaps } from './schema-gaps.js';
import { extend, Solver, startAt, type Attempt } from './solver.js';

export function readsRelease(test: Expr): boolean {
  let reads = false;
  eachExpr([test], (expr) => (reads ||= expr.kind === 'builtin' && /^Release\.Name/.test(expr.path)));
  return reads;
}

/** Works out changes over one supplied set: those that guards ask for, and those that the chart needs to render at all. */
export class Planner {
  readonly start: Attempt;
  private readonly solver: Solver;
  private readonly inventor: Inventor;
  private readonly fixed: Set<string>;
  private readonly attempts = new Map<Change[], Attempt>();

  /** `baseRenders` tells that whatever we predict to stop the base is a mistake of ours. */
  constructor(
    private readonly analysis: ChartAnalysis,
    readonly base: ValuesSet,
    private readonly baseRenders: boolean,
    remedies: Change[] = [],
  ) {
    const { program, settings, domains } = analysis;
    this.start = startAt(base.world, remedies);
    this.inventor = new Inventor(program.instances, (path) => examplesAt(analysis, path));
    this.fixed = new Set(domains.values.filter((value) => !value.isUnset).map((value) => value.key));
    const kubeVersions = lazy(() => (settings.kubeVersion ? [] : allowedKubeVersions(program.loaded.top)));
    this.solver = new Solver({ inventor: this.inventor, isFixed: (path) => this.isFixed(path), kubeVersions });
  }

  solve(from: Attempt, guards: Guard[], count = 1, firm: Guard[] = []): Attempt[] {
    return this.solver.solve(from, guards, count, firm);
  }

  /** The changes of both, unless they disagree. */
  combine(first: Attempt, second: Attempt): Attempt | undefined {
    const overlap = (a: Change, b: Change): boolean =>
      a.kind === 'value' && b.kind === 'value'
        ? startsWith(a.path, b.path) || startsWith(b.path, a.path)
        : a.kind === b.kind && a.kind !== 'api-versions';
    const added = second.changes.filter((change) => !first.changes.some((other) => isDeepStrictEqual(change, other)));
    return added.some((change) => first.changes.some((other) => overlap(change, other)))
      ? undefined
      : added.reduce(extend, first);
  }

  /** The attempt with these changes too, unless one is not ours to make. */
  adding(attempt: Attempt, changes: Change[]): Attempt | undefined {
    const isFree = assignmentsIn(changes).every(({ path }) => !this.isFixed(path));
    return isFree ? this.combine(attempt, { ...attempt, changes }) : undefined;
  }

  /** Other values for a key than the one that it has, the most natural first. `hints` are tried among them, and `others` of any kind. */
  alternatives({ predictor }: Attempt, key: ValueKey, hints: Json[], others: Json[]): Assignment[] {
    const { path, value: current } = predictor.resolve(key);
    if (!path.length || key.isChartRoot || this.isFixed(path)) return [];
    const candidates = [
      ...others.filter((value) => kindOf(value) !== kindOf(current)).map((value) => ({ value, isMadeUp: true })),
      ...uniqueBy(this.inventor.candidates(key, path, current, hints), ({ value, isMadeUp }) =>
        isMadeUp && typeof value === 'string' ? 'any text' : JSON.stringify(value),
      ),
    ];
    return candidates
      .filter(({ value }) => !isDeepStrictEqual(value, current))
      .map((candidate) => ({ kind: 'value', path, ...candidate }));
  }

  /** Adds what `required`, `fail` and the schema ask for, while `guards` still hold. */
  complete(attempt: Attempt, guards: Guard[]): Attempt | undefined {
    const [safe] = this.solver.solve(attempt, [...guards, ...this.safeties()]);
    if (!safe) return undefined;
    const filled = this.fill(
      safe,
      this.gaps(safe).map((path) => this.analysis.program.keys.at(path)),
    );
    return filled === safe ? safe : this.solver.solve(filled, [...guards, ...this.safeties()])[0];
  }

  /** More changes that may get a render past Helm's `error`. */
  remedy(attempt: Attempt, guards: Guard[], error: string): Attempt | undefined {
    const named = failConditionsOf(this.analysis.program).filter(
      ({ clue, guard }) => clue && error.includes(clue) && attempt.predictor.truth(guard.test) !== false,
    );
    const avoided = named.slice(0, 3).map(({ guard }) => guard);
    const [steered] = avoided.length ? this.solver.solve(attempt, [...guards, ...avoided], 1, avoided) : [];
    const mended =
      steered && steered !== attempt
        ? steered
        : this.fill(attempt, blamedKeys(this.analysis.program, error, attempt.predictor, this.start.predictor));
    const changes = mended.changes.map((change) => (attempt.changes.includes(change) ? change : { ...change, isRemedy: true }));
    return mended === attempt ? undefined : this.complete({ ...mended, changes }, guards);
  }

  /** Drops each change that, as far as we can predict, neither `guards` nor the chart need, and that `isKept` does not pick. */
  reduce(changes: Change[], guards: Guard[], isKept: (change: Change) => boolean): Change[] {
    const whole = remember(this.attempts, changes, () => startAt(this.base.world, changes));
    const full = whole.predictor;
    const needed = guards.filter(({ test, holds }) => full.truth(test) !== !holds);
    const gapCount = this.gaps(whole).length;
    const isEnough = (kept: Change[]): boolean => {
      const attempt = startAt(this.base.world, kept);
      const { predictor } = attempt;
      if (needed.some(({ test }) => predictor.truth(test) !== full.truth(test))) return false;
      return (
        this.safeties().every(({ test }) => !predictor.truth(test) || full.truth(test)) && this.gaps(attempt).length <= gapCount
      );
    };
    // Most changes of a large batch are for other targets, and can go at once.
    const read = keysTestedBy(needed).map((key) => full.resolve(key).path);
    const isNeeded = (change: Change): boolean => this.start.changes.includes(change) || isKept(change);
    const isRelated = (change: Change): boolean =>
      isNeeded(change) ||
      change.kind !== 'value' ||
      read.some((path) => startsWith(path, change.path) || startsWith(change.path, path));
    const withFillings = changes.filter((change) => isRelated(change) || (change.kind === 'value' && change.isMadeUp));
    let kept = [changes.filter(isRelated), withFillings].find(isEnough) ?? changes;
    for (let before = Infinity; kept.length < before;) {
      before = kept.length;
      for (const change of kept.toReversed()) {
        const rest = kept.filter((other) => other !== change);
        if (!isNeeded(change) && isEnough(rest)) kept = rest;
      }
    }
    return kept;
  }

  /** Whether no values at all meet the guards: they contradict each other, what the user set, the schema or a `fail`. */
  rulesOut(guards: Guard[]): boolean {
    const settled = (test: Expr): boolean | undefined => this.settledTruth(test);
    if (isImpossible(guards, settled)) return true;
    const [attempt] = this.solve(this.start, guards);
    const refusals = this.safeties().filter(({ test }) => attempt?.predictor.truth(test));
    return refusals.length > 0 && isImpossible([...guards, ...refusals], settled);
  }

  /** The truth of a simple condition that exploring may not change, as opposed to one that it does not know how to. */
  private settledTruth(test: Expr): boolean | undefined {
    const { predictor } = this.start;
    const truth = predictor.truth(test);
    const calls = callsIn(test);
    if (truth === undefined || ['lookup', ...TURN_FUNCTIONS].some((name) => calls.has(name))) return undefined;
    const isPlain = [...calls].every((name) => name === 'eq' || name === 'present');
    const isBoundBySchema = (path: Path): boolean => {
      const schema = schemaAt(this.analysis.program.instances, path);
      return !schema || Boolean(schema.enum ?? schema.const);
    };
    const paths = keysIn(test).map((key) => predictor.resolve(key).path);
    const isBound = paths.length
      ? paths.every((path) => this.isFixed(path) || (isPlain && isBoundBySchema(path)))
      : !readsRelease(test);
    return isBound && !this.solve(this.start, [{ test, holds: !truth }]).length ? truth : undefined;
  }

  /** Whether nothing unknown stands between these changes and a render that meets `guards`. */
  isCertain(changes: Change[], guards: Guard[]): boolean {
    const isPlain = changes.every((change) => change.kind !== 'value' || !change.isMadeUp);
    return this.baseRenders && isPlain && startAt(this.base.world, changes).predictor.allows(guards) === true;
  }

  private readonly safeties = lazy((): Guard[] => {
    const guards = failConditionsOf(this.analysis.program).map(({ guard }) => guard);
    return this.baseRenders ? guards.filter(({ test }) => !this.start.predictor.truth(test)) : guards;
  });

  private readonly toleratedGaps = lazy(
    () => new Set(this.baseRenders ? this.allGaps(this.start.predictor).map(formatPath) : []),
  );

  private gaps({ predictor }: Attempt): Path[] {
    return this.allGaps(predictor).filter((path) => !this.toleratedGaps().has(formatPath(path)));
  }

  private allGaps(predictor: Predictor): Path[] {
    const { instances, switches } = this.analysis.program;
    const enabled = instances.filter((instance) => predictor.allows(switches.get(instance) ?? []) !== false);
    return schemaGaps(enabled, predictor.world.values);
  }

  private fill(from: Attempt, keys: ValueKey[]): Attempt {
    return keys.reduce((attempt, key) => {
      const { path } = attempt.predictor.resolve(key);
      const isTaken = this.isFixed(path) || assignmentsIn(attempt.changes).some((change) => startsWith(change.path, path));
      const value = isTaken ? undefined : this.inventor.invent(key, path);
      return value === undefined ? attempt : extend(attempt, { kind: 'value', path, value, isMadeUp: true });
    }, from);
  }

  /** What `-f` and `--set` say lies over every set, and a domain value holds its probe. */
  private isFixed(path: Path): boolean {
    const isSetIn = (tree: Json | undefined, depth: number): boolean =>
      tree !== undefined && (depth === path.length || !isMap(tree) || isSetIn(childOf(tree, path[depth] ?? ''), depth + 1));
    return this.fixed.has(formatPath(path)) || this.base.layers.some(({ isFixed, values }) => isFixed && isSetIn(values, 0));
  }
}
