import { uniqueBy } from '../../base/collections.js';
import { asText, getIn, type Path } from '../../base/json.js';
import { unique } from '../../base/text.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { Range } from '../../sourcemap/key-search.js';
import { Outline, type Placed } from '../../sourcemap/outline.js';
import type { Expr, ExprOf, Site } from '../../template/expression.js';
import { emittedChildren } from '../../template/routes.js';
import { sketch, type Stroke } from '../../template/sketch.js';
import type { Node } from '../../template/tree.js';
import { formatSlots } from './format-slots.js';
import { asOperand, asPipeline, asTemplate, isOneAction, type Phrase } from './phrase.js';
import { occurrences, type Slot, type Word } from './slot.js';
import { functionOf, isDeclaration, isHelperBody, levelsAt, spanOf, undressed } from './syntax.js';

/** A word of the output, with the strokes that write it. */
interface Writing {
  render: RenderedChart;
  outline: Outline;
  range: Range;
  word: Word;
  covering: Placed[];
}

function enclosing({ within }: Stroke): Expr[] {
  const exprs: Expr[] = [];
  for (let around = within; around; around = around.outer) exprs.push(around.expr);
  return exprs;
}

const printAt = (stroke: Stroke, site: Site): ExprOf<'print'> | undefined =>
  enclosing(stroke).find((expr): expr is ExprOf<'print'> => expr.kind === 'print' && expr.site === site);

/** The places where a word of the outline can be written anew, from the helper that puts it together out to its callers. */
export function slotsAt(render: RenderedChart, outline: Outline, range: Range, word: Word): Slot[] {
  const covering = outline.strokesIn(range);
  const [lead] = covering;
  if (!lead) return [];
  const writing = { render, outline, range, word, covering };
  const { trail } = lead.stroke;
  const parted = trail.findIndex((site, depth) => covering.some(({ stroke }) => stroke.trail[depth] !== site));
  const shared = enclosing(lead.stroke).filter((expr) => covering.every(({ stroke }) => enclosing(stroke).includes(expr)));
  const deepest = parted < 0 ? trail.length - 1 : parted;
  const slots = Array.from({ length: deepest + 1 }, (_, up) => {
    const depth = deepest - up;
    // What lies inside the action at this depth, and not inside a helper that it calls.
    const print = trail[depth] && printAt(lead.stroke, trail[depth]);
    const upTo = shared.slice(0, print && shared.includes(print) ? shared.indexOf(print) : 0);
    const inside = upTo.slice(upTo.findLastIndex(({ kind }) => kind === 'print') + 1);
    return [
      ...nodeSlots(writing, depth),
      ...inside.flatMap((expr) => formatSlots(expr, render.sourceMap.predictor, word)),
      ...(print ? fallbackSlots(writing, print, inside) : []),
      ...(up ? [] : slotsInsideResult(writing)),
    ];
  });
  return [...templatedValueSlots(writing), ...slots.flat()];
}

/** The value that holds the whole word, and the word's place in it. */
export function valueHolding(
  { set }: RenderedChart,
  outline: Outline,
  { start, end }: Range,
): (Range & { key: Path; text: string }) | undefined {
  const [only, other] = outline.strokesIn({ start, end }).filter(({ stroke }) => stroke.text);
  const key = other ? undefined : only?.stroke.key;
  if (!only || !key) return undefined;
  const text = asText(getIn(set.world.values, key));
  const from = only.start + only.stroke.text.length - text.length;
  return { key, text, start: start - from, end: end - from };
}

/** A plain default can take an action if it goes through `tpl`. */
function templatedValueSlots({ render, outline, range, covering }: Writing): Slot[] {
  const value = valueHolding(render, outline, range);
  const trail = covering[0]?.stroke.trail ?? [];
  const [top] = trail;
  if (!value || !top || !trail.some(({ source, start, end }) => /\btpl/.test(source.text.slice(start, end)))) return [];
  const { key, text, start, end } = value;
  const place = { source: { key, text }, start, dot: top.dollar, dollar: top.dollar };
  return [
    { place, reads: [], old: [{ text: text.slice(start, end) }], write: (phrase) => [{ start, end, text: asTemplate(phrase) }] },
  ];
}

/** Under a function such as `trunc` or `join`, the sketch has one stroke for all that goes into it. */
function slotsInsideResult({ render, word, covering }: Writing): Slot[] {
  const { predictor, program } = render.sourceMap;
  const result = covering.length === 1 ? covering[0]?.stroke.result : undefined;
  return (result ? emittedChildren(result) : []).flatMap((arg) => {
    const outline = new Outline(sketch(arg, predictor), (text) => program.markers.restore(text));
    const [range] = occurrences(outline.text, word);
    return range ? slotsAt(render, outline, range, word) : [];
  });
}

/** Whether all that the action at this depth prints lies inside the word. */
function isInsideWord({ outline, range }: Writing, site: Site, depth: number): boolean {
  return outline.strokesIn({ start: range.start - 1, end: range.end + 1 }).every(({ stroke, start }) => {
    const outside = stroke.text.slice(0, Math.max(0, range.start - start)) + stroke.text.slice(Math.max(0, range.end - start));
    return stroke.trail[depth] !== site || !outside.trim();
  });
}

/** The run of text and actions, at one depth of the calls, that writes exactly the word. */
function nodeSlots(writing: Writing, depth: number): Slot[] {
  const { covering, range } = writing;
  const parts = uniqueBy(covering, ({ stroke }) => stroke.trail[depth]).map(({ stroke, start }) => {
    const site = stroke.trail[depth];
    const isText = stroke.verbatim && depth === stroke.trail.length - 1;
    if (!site || site.operand || !(isText || isInsideWord(writing, site, depth))) return undefined;
    const within = (offset: number): number => Math.min(site.end, Math.max(site.start, site.start + offset - start));
    const span = isText ? { start: within(range.start), end: within(range.end) } : site;
    return { site, start: span.start, end: span.end, print: isText ? undefined : printAt(stroke, site) };
  });
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last || !parts.every((part) => part?.site.source === first.site.source)) return [];
  const { source } = first.site;
  const [from, to] = [first, last].map(({ start }) => levelsAt(source, start).at(-1));
  if (!from || !to || from.nodes !== to.nodes) return [];
  const place = { ...first.site, start: first.start };
  const reads = unique(parts.flatMap((part) => part?.print?.of ?? []));
  const guards = covering.flatMap(({ stroke }) =>
    stroke.guards.filter((guard) => !covering.every((other) => other.stroke.guards.includes(guard))),
  );
  const old = source.text.slice(first.start, last.end);

  const { node } = from;
  const core = from.node === to.node && node.type === 'action' ? undressed(node.pipeline.commands) : [];
  if (node.type === 'action' && core.length && spanOf(core).end - spanOf(core).start < lengthOf(node)) {
    const { start, end } = spanOf(core);
    const isOperand = start > spanOf(node.pipeline.commands).start;
    const written = (code: string): string => (isOperand ? asOperand(code) : code);
    return [
      {
        place,
        reads,
        old: [{ code: source.text.slice(start, end) }],
        write: (phrase, verb) => [{ start, end, text: written(asPipeline(phrase, verb)) }],
      },
    ];
  }
  const others = from.nodes.filter((_, index) => index < from.index || index > to.index);
  const isWholeHelper =
    isHelperBody(source, from.nodes) &&
    first.print &&
    last.print &&
    others.every((each) => isDeclaration(each) || each.type === 'comment');
  const write: Slot['write'] = (phrase, verb) => {
    const [piece] = phrase;
    const keepsOld = piece !== undefined && 'test' in piece && asTemplate(piece.no) === old;
    // The helper's variables served only what is replaced.
    const start = (isWholeHelper && !keepsOld && others.find(isDeclaration)?.start) || first.start;
    const [opens, closes] = [source.text.startsWith('{{-', start) ? '-' : '', old.endsWith('-}}') ? '-' : ''];
    if (keepsOld && opens && closes && /\n[ \t]*$/.test(source.text.slice(0, start))) {
      const lines = [`{{- if ${piece.test} -}}`, trimming(piece.yes, verb, '-', '-'), '{{- else -}}', old, '{{- end -}}'];
      return [{ start, end: last.end, text: lines.join(/\r?\n[ \t]*$/.exec(source.text.slice(0, start))?.[0]) }];
    }
    return [
      {
        start,
        end: last.end,
        text: keepsOld ? withMarks(asTemplate(phrase), opens, closes) : trimming(phrase, verb, opens, closes),
      },
    ];
  };
  return [{ place, reads: [...reads, ...guards.map(({ test }) => test)], old: [{ source: old }], write }];
}

const lengthOf = ({ pipeline: { commands } }: Node & { type: 'action' }): number => spanOf(commands).end - spanOf(commands).start;

const withMarks = (text: string, opens: string, closes: string): string =>
  text.replace(/^\{\{ /, `{{${opens} `).replace(/ \}\}$/, ` ${closes}}}`);

/** Only an action can trim the white space beside it. */
function trimming(phrase: Phrase, verb: string, opens: string, closes: string): string {
  const text = asTemplate(phrase);
  const fits = isOneAction(phrase) || ((!opens || text.startsWith('{{')) && (!closes || text.endsWith('}}')));
  return withMarks(fits ? text : `{{ ${asPipeline(phrase, verb)} }}`, opens, closes);
}

/** In `.host | default $name`, the fallback is what is wrong, and the value stays the installer's. */
function fallbackSlots(writing: Writing, print: ExprOf<'print'>, inside: Expr[]): Slot[] {
  const { site } = print;
  const node = levelsAt(site.source, site.start).at(-1)?.node;
  const operand =
    node?.type === 'action' ? node.pipeline.commands.findLast((each) => functionOf(each) === 'default')?.operands[1] : undefined;
  const chosen = inside.findLast((expr) => expr.kind === 'choice');
  const depth = writing.covering[0]?.stroke.trail.indexOf(site) ?? -1;
  if (
    !operand ||
    chosen?.kind !== 'choice' ||
    writing.render.sourceMap.predictor.truth(chosen.test) ||
    !isInsideWord(writing, site, depth)
  )
    return [];
  const { start, end } = operand;
  const write: Slot['write'] = (phrase, verb) => [{ start, end, text: asOperand(asPipeline(phrase, verb)) }];
  return [{ place: site, reads: [chosen.no], old: [{ code: site.source.text.slice(start, end) }], write }];
}
