import { groupBy } from '../base/collections.js';
import { formatPath } from '../base/json.js';
import { positionAt } from '../base/text.js';
import type { Literal } from '../chart/markers.js';
import type { Entry } from '../chart/program.js';
import type { Way } from '../domain/literal-routes.js';
import { constantText, type Expr } from '../template/expression.js';
import { miscountedFormat } from '../template/miscounted.js';
import type { Route } from '../template/routes.js';

/** Something in a chart that a rule would want to see rendered. */
export interface Target {
  label: string;
  /** Its marker tells whether it was reached; for other places, a prediction does. */
  literal?: Literal;
  ways: Way[];
  /** Made-up values would stand for the user's own here, and could hide the fault. */
  takesOnlySwitches?: boolean;
}

function labelOf(expr: Expr, what: string): string {
  if (expr.kind === 'value') return `${what} in the value ${formatPath(expr.key.path)}`;
  const site = expr.kind === 'constant' ? expr.site : miscountedFormat(expr);
  if (!site?.source.file) return what;
  const offset = site.start + Math.max(constantText(expr)?.indexOf(what) ?? 0, 0);
  return `${what} at ${site.source.file}:${positionAt(site.source.text, offset).line}`;
}

export function toTargets(entry: Entry, routes: Route[], name: (target: Expr) => string): Target[] {
  return [...groupBy(routes, ({ target }) => target)].map(([target, group]) => ({
    label: labelOf(target, name(target)),
    ways: group.map(({ guards }) => ({ entry, guards })),
  }));
}
