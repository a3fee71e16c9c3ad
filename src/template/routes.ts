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
  // The keys of the values are not followed here. Those of a dict that a template builds are its text.
  if (emits === 'keys') return args.filter(({ kind }) => kind !== 'value');
  return emits === 'first' ? args.slice(0, 1) : emits === 'rest' ? args.slice(1) : args;
}

export function emittedChildren(expr: Expr): readonly Expr[] {
  if (expr.kind === 'call') return emittedArgs(expr.name, expr.args);
  if (expr.kind === 'choice') return [expr.yes, expr.no];
  return expr.kind === 'loop' ? [expr.body] : childrenOf(expr);
}

/** The children that each kind of search follows. */
const FOLLOWED = {
  /** What can reach the output. */
  emitted: emittedChildren,
  /** That, also in each turn of a loop over a default, and among the keys of a value. */
  'in-any-turn': (expr: Expr): readonly Expr[] =>
    argsOf(expr, 'keys') ?? argsOf(argsOf(expr, 'discard')?.[0] ?? expr, 'turns') ?? emittedChildren(expr),
  /** Also what is put in a variable, or lies behind a constant condition. */
  'set-aside': (expr: Expr): readonly Expr[] => argsOf(expr, 'discard') ?? emittedChildren(expr),
  /** Also conditions, and the arguments of any function. */
  evaluated: childrenOf,
};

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
  /** False once a formula proved too deep to search to the end. */
  isComplete = true;
  private readonly verdicts = new Marks();
  private readonly children: (expr: Expr) => readonly Expr[];

  constructor(
    private readonly isTarget: (expr: Expr) => boolean,
    private readonly mode: keyof typeof FOLLOWED,
  ) {
    this.children = FOLLOWED[mode];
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
    if (known) return known === LEADS;
    if (depth > MAX_DEPTH) return (this.isComplete = false);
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
