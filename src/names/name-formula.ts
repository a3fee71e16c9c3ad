import { lazy, uniqueBy } from '../base/collections.js';
import { asText, getIn } from '../base/json.js';
import { unique } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { TemplateMap } from '../sourcemap/template-map.js';
import { constant, constantText, keysIn, type Expr } from '../template/expression.js';
import { printed, UNKNOWN } from '../template/functions.js';
import type { Guard, Predictor } from '../template/predict.js';
import type { Enclosing, Stroke } from '../template/sketch.js';

/** What one name in a render is made of, so that it can be predicted for another installation. */
export class NameFormula {
  /** All that must hold for the name to be written as it is. */
  readonly guards: Guard[];
  private readonly parts: Expr[];
  readonly guardsAround: Guard[];
  /** No value holds it, by itself or in a list. */
  readonly isInTemplate: boolean;
  private readonly isFaithful: boolean;
  private readonly wordIndex: number;

  constructor(sourceMap: TemplateMap, field: FieldRef) {
    const { strokes, origin } = sourceMap.locate(field);
    this.isInTemplate = origin === 'template' && !strokes.some(({ key }) => key);
    const written = field.text ?? asText(getIn(field.manifest.body, field.path));
    const pieces = uniqueBy(
      strokes.map((stroke) => ({ stroke, ...widestAround(stroke, sourceMap.predictor) })),
      ({ stroke, expr }) => expr ?? stroke,
    );
    this.guards = unique(strokes.flatMap(({ guards }) => guards));
    this.guardsAround = unique(pieces.flatMap(({ stroke, guardsAbove }) => stroke.guards.slice(0, guardsAbove)));
    this.parts = pieces.flatMap(({ stroke, expr, outer }, index) => {
      const text = pieces.length === 1 && stroke.text.includes(written) ? written : clipped(stroke.text, index === 0);
      const reachesEnd = expr ?? stroke.text.endsWith(text);
      const silent = reachesEnd
        ? silentAfter(expr ?? stroke.within?.expr, outer ?? stroke.within?.outer, sourceMap.predictor)
        : [];
      return [expr ?? constant(text), ...silent];
    });
    // A variable of the pod's, or the domain, may differ in form from what the templates write.
    const start = /^[^$]*?(?=\.svc\b|\$|$)/.exec(written)?.[0] ?? written;
    const predicted = this.predict(sourceMap.predictor) ?? '';
    this.isFaithful = this.parts.length > 0 && predicted.includes(start);
    this.wordIndex = [...(predicted.match(/[\w-]+/g) ?? [])].indexOf(written);
  }

  /** The values that it reads. */
  readonly keys = lazy(() => keysIn(...this.parts, ...(this.isFaithful ? [] : this.guards.map(({ test }) => test))));

  /** A text that holds the name, or undefined where only Helm can tell. */
  textIn(predictor: Predictor): string | undefined {
    return this.isFaithful && this.isWrittenIn(predictor) ? this.predict(predictor) : undefined;
  }

  /** For a field that is one word: that word. */
  wordIn(predictor: Predictor): string | undefined {
    return this.textIn(predictor)?.match(/[\w-]+/g)?.[this.wordIndex];
  }

  /** Whether the same lines still write it. */
  isWrittenIn(predictor: Predictor): boolean {
    return predictor.allows(this.guardsAround) !== false;
  }

  private predict(predictor: Predictor): string | undefined {
    const values = this.parts.map((part) => predictor.value(part));
    return values.every((value) => value !== UNKNOWN) ? values.map(printed).join('') : undefined;
  }
}

/** Of a template's own text, only what touches the name. */
const clipped = (text: string, isFirst: boolean): string => (isFirst ? text.replace(/^[^]*\s/, '') : text.replace(/\s[^]*/, ''));

/** What follows a part and writes nothing here, but may add to the same word, as `{{ if .ha }}-primary{{ end }}` does. */
function silentAfter(part: Expr | undefined, around: Enclosing | undefined, predictor: Predictor): Expr[] {
  const parts = around?.expr.kind === 'concat' ? around.expr.parts : [];
  const following = part && parts.includes(part) ? parts.slice(parts.indexOf(part) + 1) : [];
  const end = following.findIndex((each) => each.kind !== 'choice' || predictor.value(each) !== '' || startsWithSpace(each));
  return end < 0 ? following : following.slice(0, end);
}

function startsWithSpace(expr: Expr | undefined): boolean {
  if (expr?.kind === 'choice') return startsWithSpace(expr.yes) || startsWithSpace(expr.no);
  if (expr?.kind === 'loop' || expr?.kind === 'print') return startsWithSpace(expr.kind === 'loop' ? expr.body : expr.of);
  if (expr?.kind === 'call') return expr.name.endsWith('indent');
  return expr?.kind === 'concat' ? startsWithSpace(expr.parts[0]) : /^\s/.test(constantText(expr) ?? '');
}

const spansLines = (expr: Expr): boolean =>
  expr.kind === 'concat' && expr.parts.some((part) => /\S\s*\n\s*\S|:\s/.test(constantText(part) ?? ''));

/** The largest expression around a stroke that still comes to one known word: a whole helper, with its branches. */
function widestAround(stroke: Stroke, predictor: Predictor): Partial<Enclosing> {
  let widest: Partial<Enclosing> = { guardsAbove: stroke.guards.length };
  for (let around = stroke.within; around && !spansLines(around.expr); around = around.outer) {
    const value = predictor.value(around.expr);
    const isWord = (typeof value === 'string' || typeof value === 'number') && !/\S\s+\S/.test(String(value));
    if (!isWord || !String(value).includes(stroke.text.trim())) break;
    if (around.expr.kind !== 'constant') widest = around;
  }
  return widest;
}
