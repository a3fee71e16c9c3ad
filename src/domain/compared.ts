import { getIn, walk } from '../base/json.js';
import type { Literal } from '../chart/markers.js';
import type { Program } from '../chart/program.js';
import { childrenOf, constantText, eachExpr, type Expr } from '../template/expression.js';
import { functionNamed } from '../template/sprig.js';

/**
 * The literals that a template compares, trims or replaces, and those that it compares them with.
 * A marker in either would change the result, so they stay as they are.
 */
export function comparedLiterals(
  { entries, encounters, markers, defaults }: Program,
  isProbe: (literal: Literal) => boolean,
): Set<Literal> {
  const compared = new Set<Literal>();
  if (!encounters.some(({ site }) => site.operand)) return compared;
  const add = (text: string): void => {
    for (const literal of markers.markersIn(text)) if (!isProbe(literal)) compared.add(literal);
  };
  const isPattern = (expr: Expr, depth = 0): boolean => {
    if (expr.kind === 'constant') return Boolean(expr.site?.operand) && markers.markersIn(constantText(expr) ?? '').length > 0;
    return (
      depth < 2 &&
      expr.kind === 'call' &&
      /^(?:list|print|printf)$/.test(expr.name) &&
      childrenOf(expr).some((arg) => isPattern(arg, depth + 1))
    );
  };
  const operands: Expr[] = [];
  eachExpr(
    [...entries.values()].map(({ output }) => output),
    (expr) => {
      if (expr.kind !== 'call') return;
      const { compares } = functionNamed(expr.name);
      if (!compares) return;
      const patterns = compares === 'any' ? expr.args : expr.args.slice(0, 1);
      if (patterns.some((arg) => isPattern(arg))) operands.push(...expr.args);
    },
  );
  eachExpr(operands, (expr) => {
    add(constantText(expr) ?? '');
    if (expr.kind === 'value') walk(getIn(defaults, expr.key.path), (leaf) => void (typeof leaf === 'string' && add(leaf)));
  });
  return compared;
}
