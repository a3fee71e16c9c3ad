import { remember } from '../base/collections.js';
import { call, childrenOf, constant, isTruthy, type Expr } from '../template/expression.js';
import { printed, same, type Known } from '../template/functions.js';
import type { Guard } from '../template/predict.js';

/** The truth of a simple condition, where it cannot be otherwise. */
export type Settled = (test: Expr) => boolean | undefined;

const MAX_STEPS = 20_000;

/**
 * Whether the guards contradict each other. Every condition that cannot be taken apart is tried both ways, so a yes is
 * certain, whatever functions it calls. A search that grows too long answers no.
 */
export function isImpossible(guards: readonly Guard[], settled: Settled): boolean {
  return new Refuter(settled).refutes(guards);
}

class Refuter {
  private readonly identities = new Map<Expr | string, number>();
  private readonly settledTruths = new Map<number, boolean | undefined>();
  /** The answer to each open question of this try, in the order in which they come up. */
  private readonly answers: boolean[] = [];
  private asked = 0;
  private assumed = new Map<number, boolean>();
  /** What an expression is assumed to be equal to. */
  private values = new Map<number, Known>();
  private steps = 0;

  constructor(private readonly settled: Settled) {}

  refutes(guards: readonly Guard[]): boolean {
    do {
      [this.asked, this.assumed, this.values] = [0, new Map(), new Map()];
      if (guards.every(({ test, holds }) => this.truth(test) === holds) || this.steps > MAX_STEPS) return false;
    } while (this.nextTry());
    return true;
  }

  /** Turns the last yes into a no. */
  private nextTry(): boolean {
    const last = this.answers.lastIndexOf(true);
    this.answers.splice(Math.max(last, 0), Infinity, false);
    return last >= 0;
  }

  private truth(expr: Expr): boolean {
    if (++this.steps > MAX_STEPS) return false;
    if (expr.kind === 'constant') return isTruthy(expr.value);
    if (expr.kind === 'choice') return this.truth(this.truth(expr.test) ? expr.yes : expr.no);
    if (expr.kind === 'concat') return expr.parts.some((part) => this.truth(part));
    if (expr.kind === 'print') return this.printsText(expr.of);
    if (expr.kind === 'call') {
      const [first, ...others] = expr.args;
      if (first && expr.name === 'not') return !this.truth(first);
      if (first && expr.name === 'eq') return others.some((other) => this.equals(first, other));
      if (first && expr.name === 'ne') return !others.some((other) => this.equals(first, other));
      if (expr.name === 'discard') return false;
    }
    const identity = this.identify(expr);
    return this.values.has(identity) ? isTruthy(this.values.get(identity)) : this.assume(expr);
  }

  private printsText(expr: Expr): boolean {
    if (expr.kind === 'constant') return printed(expr.value) !== '';
    if (expr.kind === 'choice') return this.printsText(this.truth(expr.test) ? expr.yes : expr.no);
    return expr.kind === 'concat' || expr.kind === 'print'
      ? this.truth(expr)
      : this.truth(expr) || this.assume(call('print', expr));
  }

  private equals(a: Expr, b: Expr): boolean {
    if (a.kind === 'constant' && b.kind !== 'constant') return this.equals(b, a);
    if (b.kind !== 'constant') return this.assume(call('eq', a, b));
    if (a.kind === 'constant') return same(a.value, b.value);
    if (a.kind === 'choice') return this.equals(this.truth(a.test) ? a.yes : a.no, b);
    const text = a.kind === 'concat' || a.kind === 'print' ? this.textOf(a) : undefined;
    if (text !== undefined) return text === b.value;
    const identity = this.identify(a);
    if (this.values.has(identity)) return same(this.values.get(identity), b.value);
    if (this.assumed.get(identity) === !isTruthy(b.value) || !this.assume(call('eq', a, constant(b.value)))) return false;
    this.values.set(identity, b.value);
    return true;
  }

  /** What a helper writes in this try, where it only picks among constants. */
  private textOf(expr: Expr): string | undefined {
    if (++this.steps > MAX_STEPS) return undefined;
    if (expr.kind === 'constant') return printed(expr.value);
    if (expr.kind === 'choice') return this.textOf(this.truth(expr.test) ? expr.yes : expr.no);
    if (expr.kind !== 'concat' && expr.kind !== 'print') return undefined;
    const parts = childrenOf(expr).map((part) => this.textOf(part));
    return parts.includes(undefined) ? undefined : parts.join('');
  }

  private assume(test: Expr): boolean {
    const identity = this.identify(test);
    return remember(this.assumed, identity, () => {
      const settled = remember(this.settledTruths, identity, () => this.settled(test));
      return settled ?? (this.answers[this.asked++] ??= true);
    });
  }

  /** Conditions that are written alike get the same number. Those that we cannot follow may differ, however alike. */
  private identify(expr: Expr): number {
    const numbered = (identity: Expr | string): number => remember(this.identities, identity, () => this.identities.size);
    if (expr.kind === 'constant') return numbered(JSON.stringify([expr.value]));
    if (expr.kind !== 'call') return numbered(expr);
    if (expr.name === 'unknown') return numbered(`unknown ${this.asked}`);
    return remember(this.identities, expr, () => numbered(`${expr.name}(${expr.args.map((arg) => this.identify(arg)).join()})`));
  }
}
