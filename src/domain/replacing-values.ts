import { remember } from '../base/collections.js';
import { getIn, type Path } from '../base/json.js';
import { mayHoldMarker, type Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import { constantText, eachExpr, isTruthy, type Expr } from '../template/expression.js';
import { Predictor } from '../template/predict.js';
import { emittedChildren, RouteFinder } from '../template/routes.js';
import { functionNamed } from '../template/sprig.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import type { ValuesSet } from '../values/values-set.js';
import type { ChartAnalysis } from './analysis.js';

/** A value that is printed in place of a literal's text once it is set, as in `.Values.url | default "…"`. */
export interface ReplacingValue {
  path: Path;
  /** What the template prints while it is empty, where that can be predicted. */
  text?: string;
}

interface Fallback {
  key: ValueKey;
  otherwise: Expr;
}

/** Whether the expression prints the value and no more. */
function printsOnly(expr: Expr, value: Expr): boolean {
  if (expr.kind === 'print') return printsOnly(expr.of, value);
  if (expr.kind === 'call') return Boolean(functionNamed(expr.name).wraps) && printsOnly(expr.args.at(-1) ?? expr, value);
  if (expr.kind !== 'concat') return expr === value;
  const [only, other] = expr.parts.filter((part) => constantText(part)?.trim() !== '');
  return only !== undefined && !other && printsOnly(only, value);
}

const known = new WeakMap<Program, Map<Literal, Fallback[]>>();

function fallbacksOf({ entries, markers }: Program): Map<Literal, Fallback[]> {
  const literals = new RouteFinder((expr) => mayHoldMarker(constantText(expr) ?? ''), 'emitted');
  const found = new Map<Literal, Fallback[]>();
  const visit = (expr: Expr): void => {
    if (expr.kind !== 'choice' || expr.test.kind !== 'value' || !printsOnly(expr.yes, expr.test)) return;
    const fallback = { key: expr.test.key, otherwise: expr.no };
    for (const { target } of fallback.key.path.includes(EACH) ? [] : literals.from(expr.no))
      for (const literal of markers.markersIn(constantText(target) ?? '')) remember(found, literal, () => []).push(fallback);
  };
  eachExpr(
    [...entries.values()].map(({ output }) => output),
    visit,
    (expr) => emittedChildren(expr).filter((child) => literals.leads(child)),
  );
  return found;
}

/** Undefined unless one value replaces the literal on every way that is open in this set. */
export function replacingValue({ program, routes }: ChartAnalysis, set: ValuesSet, literal: Literal): ReplacingValue | undefined {
  const fallbacks = remember(known, program, () => fallbacksOf(program)).get(literal) ?? [];
  if (!fallbacks.length) return undefined;
  const predictor = new Predictor(set.world);
  const open = (routes().ways.get(literal) ?? []).filter(({ guards }) => predictor.allows(guards) !== false);
  const fallback = fallbacks.findLast(
    ({ key }) =>
      !isTruthy(getIn(set.world.values, key.path)) &&
      open.every(({ guards }) => guards.some(({ test, holds }) => test === key.read && !holds)),
  );
  if (!fallback) return undefined;
  const text = predictor.value(fallback.otherwise);
  const plain = typeof text === 'string' ? program.markers.restore(text).trim() : undefined;
  return { path: fallback.key.path, text: plain?.replace(/^(["'])(.*)\1$/, '$2') };
}
