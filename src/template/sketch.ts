import { isMap, lastKey, walk, type Json, type Path } from '../base/json.js';
import type { Expr, ExprOf, Site } from './expression.js';
import { FORMAT_VERB, printed, UNKNOWN } from './functions.js';
import type { Guard, Predictor } from './predict.js';
import { emittedArgs } from './routes.js';
import { functionNamed } from './sprig.js';

export interface Enclosing {
  expr: Expr;
  /** How many of the stroke's guards lie above it. */
  guardsAbove: number;
  outer?: Enclosing;
}

/** A piece of predicted output, with where it comes from. */
export interface Stroke {
  text: string;
  /** The actions that lead to it, outermost first, and then the text itself if a template holds it. */
  trail: readonly Site[];
  /** Offsets in `text` are offsets from the start of the trail's last site. */
  verbatim: boolean;
  /** The value that it prints. */
  key?: Path;
  /** What it is the predicted result of, where that could not be taken apart. */
  result?: Expr;
  guards: readonly Guard[];
  /** False in a branch that this render does not take. */
  active: boolean;
  /** The expressions that it is a part of, innermost first. */
  within?: Enclosing;
}

interface SketchPlace {
  predictor: Predictor;
  trail: readonly Site[];
  guards: readonly Guard[];
  active: boolean;
  depth: number;
  within?: Enclosing;
}

const MAX_STEPS = 200_000;
const MAX_DEPTH = 300;
const MAX_ELEMENTS = 30;

/** A rough copy of a template's output that knows the origin of each piece. Indentation and quoting are not kept. */
export function sketch(output: Expr, predictor: Predictor, showsUntaken?: (arm: Expr) => boolean): Stroke[] {
  const sketcher = new Sketcher(showsUntaken);
  sketcher.draw(output, { predictor, trail: [], guards: [], active: true, depth: 0 });
  return sketcher.strokes;
}

const through = (context: SketchPlace, site: Site | undefined): SketchPlace =>
  site ? { ...context, trail: [...context.trail, site] } : context;

/** As `toYaml` writes a value. */
function withSortedKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, withSortedKeys(value[key] ?? null)]),
  );
}

class Sketcher {
  readonly strokes: Stroke[] = [];
  private steps = 0;

  constructor(private readonly showsUntaken?: (arm: Expr) => boolean) {}

  draw(expr: Expr, outer: SketchPlace): void {
    if (++this.steps > MAX_STEPS || outer.depth > MAX_DEPTH) return;
    const within = { expr, guardsAbove: outer.guards.length, outer: outer.within };
    const { predictor, trail, guards, active, depth } = outer;
    const context = { predictor, trail, guards, active, depth: depth + 1, within };
    switch (expr.kind) {
      case 'constant':
        return this.add(printed(expr.value), through(context, expr.site), { verbatim: Boolean(expr.site && !expr.site.operand) });
      case 'value':
        return this.drawValue(expr, context);
      case 'print':
        return this.draw(expr.of, through(context, expr.site));
      case 'concat':
        return expr.parts.forEach((part) => this.draw(part, context));
      case 'choice':
        return this.drawChoice(expr, context);
      case 'loop':
        return this.drawLoop(expr, context);
      case 'call':
        return this.drawCall(expr, context);
      case 'builtin':
        return this.addPredicted(expr, context);
    }
  }

  private drawValue({ key }: ExprOf<'value'>, context: SketchPlace): void {
    const { path, value } = context.predictor.resolve(key);
    walk(withSortedKeys(value ?? null), (leaf, below) => {
      const label = typeof below.at(-1) === 'string' ? `\n${lastKey(below)}: ` : below.length ? '\n- ' : '';
      this.add(label + (typeof leaf === 'object' ? '' : printed(leaf)), context, { key: [...path, ...below] });
    });
  }

  private drawChoice({ test, yes, no }: ExprOf<'choice'>, context: SketchPlace): void {
    const truth = context.predictor.truth(test);
    for (const [arm, holds] of [
      [yes, true],
      [no, false],
    ] as const) {
      const isTaken = truth !== !holds;
      if (isTaken || this.showsUntaken?.(arm))
        this.draw(arm, { ...context, guards: [...context.guards, { test, holds }], active: context.active && isTaken });
    }
  }

  private drawLoop({ over, body }: ExprOf<'loop'>, context: SketchPlace): void {
    const collection = context.predictor.value(over);
    const steps = Array.isArray(collection) ? [...collection.keys()] : isMap(collection) ? Object.keys(collection).sort() : [];
    if (over.kind !== 'value' || steps.length < 2) return this.draw(body, context);
    for (const step of steps.slice(0, MAX_ELEMENTS))
      this.draw(body, { ...context, predictor: context.predictor.at(over.key, step) });
  }

  private drawCall(expr: ExprOf<'call'>, context: SketchPlace): void {
    const { name, args } = expr;
    const { wraps, collects } = functionNamed(name);
    const [first, ...rest] = args;
    const last = args.at(-1);
    if (name === 'nindent') this.add('\n', context);
    if (wraps && last) return this.draw(last, context);
    if (name === 'print' || (name === 'printf' && !rest.length)) return args.forEach((arg) => this.draw(arg, context));
    if (name === 'printf' && first?.kind === 'constant') return this.drawFormat(printed(first.value), rest, context);
    if (!collects && context.predictor.value(expr) !== UNKNOWN) return this.addPredicted(expr, context);
    for (const [index, arg] of emittedArgs(name, args).entries()) {
      const followsKey = name === 'dict' ? index % 2 === 1 : name === 'set' && index === 2;
      if (args.length > 1 || collects) this.add(followsKey ? ': ' : '\n', context);
      this.draw(arg, context);
    }
  }

  private drawFormat(format: string, args: Expr[], context: SketchPlace): void {
    for (const [index, text] of format.split(FORMAT_VERB).entries()) {
      const arg = args[index - 1];
      if (arg) this.draw(arg, context);
      this.add(text, context);
    }
  }

  private addPredicted(expr: Expr, context: SketchPlace): void {
    const value = context.predictor.value(expr);
    this.add(value === UNKNOWN ? '' : printed(value), context, { result: expr });
  }

  private add(text: string, { trail, guards, active, within }: SketchPlace, origin: Partial<Stroke> = {}): void {
    if (text || origin.key) this.strokes.push({ text, trail, guards, active, within, verbatim: false, ...origin });
  }
}
