import { Marks, remember } from '../base/collections.js';
import { argsOf, childrenOf, constantText, isCompound, type Compound, type Expr } from './expression.js';
import type { Guard } from './predict.js';
import { functionNamed } from './sprig.js';

/** One way from a template to an expression in it. */
export interface Route {
  target: Expr;
  guards: Guard[];
  /** What is written next, where the target is part of a run of text; or its value, where it is the key of a dict. */
  following: Expr[];
}

const MAX_VISITS = 12;
const MAX_DEPTH = 900;
const [LEADS, ENDS] = [1, 2];

/** The arguments of a call that can end up in its result. */
export function emittedArgs(name: string, args: Expr[]): Expr[] {
  const { emits } = functionNamed(name);
  if (emits === 'none') return [];
  return emits === 'first' ? args.slice(0, 1) : emits === 'rest' ? args.slice(1) : args;
}

export function emittedChildren(expr: Expr): readonly Expr[] {
  if (expr.kind === 'call') return emittedArgs(expr.name, expr.args);
  if (expr.kind === 'choice') return [expr.yes, expr.no];
  return expr.kind === 'loop' ? [expr.body] : childrenOf(expr);
}

/** Finds the text that matches. A helper's text comes up at each of its calls, and is tested once. */
export function textFinder(pattern: RegExp): RouteFinder {
  const verdicts = new Map<string, boolean>();
  return new RouteFinder((expr) => {
    const text = constantText(expr);
    return text !== undefined && remember(verdicts, text, () => pattern.test(text));
  }, 'emitted');
}

/** Finds the ways to the expressions that `isTarget` picks. One finder serves all the templates of a chart. */
export class RouteFinder {
  private readonly verdicts = new Marks();
  private readonly children: (expr: Expr) => readonly Expr[];

  /** `emitted` follows only what can reach the output; `evaluated` also enters conditions and declarations. */
  constructor(
    private readonly isTarget: (expr: Expr) => boolean,
    private readonly mode: 'emitted' | 'evaluated',
  ) {
    this.children = mode === 'emitted' ? emittedChildren : childrenOf;
  }

  from(root: Expr): Route[] {
    const routes: Route[] = [];
    const guards: Guard[] = [];
    const visits = new Map<Expr, number>();
    const guarded = (test: Expr, holds: boolean, expr: Expr, depth: number): void => {
      // A helper's arm for an empty value is dead where the caller has just tested that value.
      if (test.kind === 'value' && guards.some((guard) => guard.test === test && guard.holds !== holds)) return;
      guards.push({ test, holds });
      visit(expr, [], depth);
      guards.pop();
    };
    const visit = (expr: Expr, following: Expr[], depth: number): void => {
      if (!this.leads(expr, depth)) return;
      const count = (visits.get(expr) ?? 0) + 1;
      visits.set(expr, count);
      if (count > MAX_VISITS * (expr.kind === 'value' ? 4 : 1)) return;
      if (this.isTarget(expr)) routes.push({ target: expr, guards: [...guards], following });
      if (expr.kind === 'choice') {
        if (this.mode === 'evaluated') visit(expr.test, [], depth + 1);
        guarded(expr.test, true, expr.yes, depth + 1);
        if (expr.no !== expr.test) guarded(expr.test, false, expr.no, depth + 1);
      } else if (expr.kind === 'concat') {
        expr.parts.forEach((part, index) =>
          visit(part, part.kind === 'constant' ? expr.parts.slice(index + 1, index + 2) : [], depth + 1),
        );
      } else {
        const children = this.children(expr);
        const pairs = argsOf(expr, 'dict', 'set') ? children : [];
        children.forEach((child, index) => visit(child, pairs.slice(index + 1, index + 2), depth + 1));
      }
    };
    visit(root, [], 0);
    return routes;
  }

  leads(expr: Expr, depth = 0): boolean {
    if (!isCompound(expr)) return this.isTarget(expr);
    const known = this.verdicts.get(expr.serial);
    if (known || depth > MAX_DEPTH) return known === LEADS;
    const leads = this.isTarget(expr) || this.leadsBelow(expr, depth + 1);
    this.verdicts.set(expr.serial, leads ? LEADS : ENDS);
    return leads;
  }

  /** It spares the lists that `children` would make, as it runs for every expression of a chart. */
  private leadsBelow(expr: Compound, depth: number): boolean {
    if (expr.kind === 'print') return this.leads(expr.of, depth);
    if (expr.kind === 'choice')
      return (
        (this.mode === 'evaluated' && this.leads(expr.test, depth)) || this.leads(expr.yes, depth) || this.leads(expr.no, depth)
      );
    for (const child of this.children(expr)) if (this.leads(child, depth)) return true;
    return false;
  }
}
