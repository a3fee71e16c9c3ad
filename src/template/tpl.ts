import { remember } from '../base/collections.js';
import { getIn, isMap, lastKey, walk, type Json } from '../base/json.js';
import type { IsTracked } from './calls.js';
import { argsOf, call, choice, concat, constant, valueAt, type Expr, type Source } from './expression.js';
import { EACH, type ValueKey } from './value-key.js';

const isTemplated = (value: Json | undefined): value is `${string}{{${string}` =>
  typeof value === 'string' && value.includes('{{');

/** A computed key picks one of a chart's values, so it must not seem to print them all. */
function picksAnyValue(expr: Expr): boolean {
  const [from] = argsOf(expr, 'get') ?? [];
  return from?.kind === 'value' && from.key.isChartRoot;
}

/** Expressions that hold no template, whichever context they are given. */
const plain = new WeakSet<Expr>();

/** `tpl input`: the same expression, with each template inside a default value or a bundled file expanded. */
export function throughTpl(input: Expr, defaults: Json, isTracked: IsTracked, expandSource: (source: Source) => Expr): Expr {
  const done = new Map<Expr, Expr>();
  let expansions = 0;
  const expand = (source: Source): Expr => {
    expansions++;
    return expandSource(source);
  };

  const ofValue = (key: ValueKey): Expr => {
    const path = key.path.map((step) => (step === EACH ? 0 : step));
    const value = getIn(defaults, path);
    const read = valueAt(key);
    if (!value) return read;
    if (isTemplated(value))
      return choice(call('eq', read, constant(value)), expand({ text: value, key: path }), call('overridden', read));
    // Plain text comes out as it is, but `--fix` needs to know that it could hold an action.
    walk(
      value,
      (text, below) =>
        void (typeof text === 'string' && !isTemplated(text) && isTracked(text) && expand({ text, key: [...path, ...below] })),
    );
    if (typeof value !== 'object' || !JSON.stringify(value).includes('{{')) return read;
    const lines: Expr[] = [];
    walk(value, (leaf, below) => {
      if (isMap(leaf) || Array.isArray(leaf)) return;
      lines.push(constant(`\n${lastKey(below)}: `), call('print', ofValue(key.root.at([...path, ...below]))));
    });
    return concat(lines);
  };

  const all = (exprs: Expr[], rebuild: (changed: Expr[]) => Expr, original: Expr): Expr => {
    const changed = exprs.map(transform);
    return changed.every((expr, index) => expr === exprs[index]) ? original : rebuild(changed);
  };

  const transform = (expr: Expr): Expr => {
    if (plain.has(expr)) return expr;
    const before = expansions;
    const isKnown = done.has(expr);
    const result = transformOnce(expr);
    if (!isKnown && result === expr && expansions === before && expr.kind !== 'constant') plain.add(expr);
    return result;
  };

  const transformOnce = (expr: Expr): Expr =>
    remember(done, expr, () => {
      switch (expr.kind) {
        case 'value':
          return ofValue(expr.key);
        case 'constant':
          if (expr.site && expr.site.source.text === expr.value && (isTemplated(expr.value) || isTracked(expr.value)))
            return expand(expr.site.source);
          return isTemplated(expr.value) ? expand({ text: expr.value }) : expr;
        case 'choice':
          return all([expr.yes, expr.no], ([yes = expr, no = expr]) => choice(expr.test, yes, no), expr);
        case 'print':
          return all([expr.of], ([of = expr]) => ({ ...expr, of }), expr);
        case 'loop':
          return all([expr.body], ([body = expr]) => ({ ...expr, body }), expr);
        case 'concat':
          return all(expr.parts, concat, expr);
        case 'call':
          return expr.name === 'overridden' || expr.name === 'discard' || picksAnyValue(expr)
            ? expr
            : all(expr.args, (args) => ({ ...expr, args }), expr);
        case 'builtin':
          return expr;
      }
    });

  return transform(input);
}
