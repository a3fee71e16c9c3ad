import { remember } from '../base/collections.js';
import { getIn, isMap, lastKey, walk, type Json } from '../base/json.js';
import type { IsTracked } from './calls.js';
import { valueByDefault } from './computed-names.js';
import {
  argsOf,
  call,
  choice,
  concat,
  constant,
  constantText,
  loop,
  print,
  valueAt,
  type Expr,
  type ExprOf,
  type Source,
} from './expression.js';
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

export interface TplContext {
  defaults: Json;
  isTracked: IsTracked;
  /** Expands a text as a template, with the dot that `tpl` was given. */
  expandSource: (source: Source) => Expr;
}

/** `tpl input`: the same expression, with each template inside a default value or a bundled file expanded. */
export const throughTpl = (input: Expr, context: TplContext): Expr => new TplCall(context).transform(input);

class TplCall {
  private readonly done = new Map<Expr, Expr>();
  private expansions = 0;

  constructor(private readonly context: TplContext) {}

  transform(expr: Expr): Expr {
    if (plain.has(expr)) return expr;
    return remember(this.done, expr, () => {
      const before = this.expansions;
      const result = this.rebuilt(expr);
      if (result === expr && this.expansions === before && expr.kind !== 'constant') plain.add(expr);
      return result;
    });
  }

  private rebuilt(expr: Expr): Expr {
    const withParts = (parts: Expr[], rebuild: (changed: Expr[]) => Expr): Expr => {
      const changed = parts.map((part) => this.transform(part));
      return changed.every((part, index) => part === parts[index]) ? expr : rebuild(changed);
    };
    switch (expr.kind) {
      case 'value':
        return this.ofValue(expr.key);
      case 'constant':
        return this.ofConstant(expr);
      case 'choice':
        return withParts([expr.yes, expr.no], ([yes = expr, no = expr]) => choice(expr.test, yes, no));
      case 'print':
        return withParts([expr.of], ([of = expr]) => print(of, expr.site));
      case 'loop':
        return withParts([expr.body], ([body = expr]) => loop(expr.over, body));
      case 'concat':
        return withParts(expr.parts, concat);
      case 'call':
        if (argsOf(expr, 'overridden', 'discard') || picksAnyValue(expr)) return expr;
        return this.ofAssembled(expr) ?? withParts(expr.args, (args) => call(expr.name, ...args));
      case 'builtin':
        return expr;
    }
  }

  /** An action that `printf` or `print` puts together is followed as the defaults make it. */
  private ofAssembled(expr: Expr): Expr | undefined {
    const isInPieces = argsOf(expr, 'print', 'printf')?.some((arg) => /\{\{[^}]*(?:%[sqv]|$)/.test(constantText(arg) ?? ''));
    const text = isInPieces ? valueByDefault(expr, this.context.defaults) : undefined;
    return typeof text === 'string' ? choice(call('eq', expr, constant(text)), this.expand({ text }), expr) : undefined;
  }

  private ofConstant(expr: ExprOf<'constant'>): Expr {
    const { value, site } = expr;
    const isWholeFile = site && site.source.text === value;
    if (isWholeFile && (isTemplated(value) || this.context.isTracked(site.source.text))) return this.expand(site.source);
    return isTemplated(value) ? this.expand({ text: value }) : expr;
  }

  private ofValue(key: ValueKey): Expr {
    const path = key.path.map((step) => (step === EACH ? 0 : step));
    const value = getIn(this.context.defaults, path);
    const read = valueAt(key);
    if (!value) return read;
    if (isTemplated(value))
      return choice(call('eq', read, constant(value)), this.expand({ text: value, key: path }), call('overridden', read));
    // Plain text comes out as it is, but `--fix` needs to know that it could hold an action.
    walk(value, (text, below) => {
      if (typeof text === 'string' && !isTemplated(text) && this.context.isTracked(text))
        this.expand({ text, key: [...path, ...below] });
    });
    return typeof value === 'object' && JSON.stringify(value).includes('{{') ? this.leafByLeaf(key.root.at(path), value) : read;
  }

  /** A map or list with templates in it, as one line for each scalar. */
  private leafByLeaf(key: ValueKey, value: Json): Expr {
    const lines: Expr[] = [];
    walk(value, (leaf, below) => {
      if (isMap(leaf) || Array.isArray(leaf)) return;
      lines.push(constant(`\n${lastKey(below)}: `), call('print', this.ofValue(key.at(below))));
    });
    return concat(lines);
  }

  private expand(source: Source): Expr {
    this.expansions++;
    return this.context.expandSource(source);
  }
}
