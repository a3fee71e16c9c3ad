import { remember } from '../../base/collections.js';
import { lastKey, type Path } from '../../base/json.js';
import type { Manifest } from '../../cluster/manifest.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import type { Outline } from '../../sourcemap/outline.js';
import { parseLeniently } from '../../template/library.js';
import type { Command, Node } from '../../template/tree.js';
import { asOperand, type Phrase, type Piece } from './phrase.js';
import { placeAbove, portCode, spellAt, variableFor, withoutParentheses, type CodePlace } from './porting.js';
import { functionOf, levelsAt, undressed } from './syntax.js';

/** Gives a phrase with the names that a place has, if they suffice. */
export type Wording = (to: CodePlace) => Phrase | undefined;

const outlines = new WeakMap<RenderedChart, Map<string, Outline>>();

export function outlineOf(render: RenderedChart, manifest: Manifest): Outline {
  const known = remember(outlines, render, () => new Map<string, Outline>());
  return remember(known, manifest.source, () => render.sourceMap.outline(manifest));
}

/** The template text that writes the field's key, and where in its source that key starts. */
export function keyPlaceOf(render: RenderedChart, manifest: Manifest, path: Path): CodePlace | undefined {
  const outline = outlineOf(render, manifest);
  const found = outline.find({ manifest, path });
  const [placed] = found.match === 'field' ? outline.strokesIn({ start: found.start, end: found.start + 1 }) : [];
  const site = placed?.stroke.verbatim ? placed.stroke.trail.at(-1) : undefined;
  return placed && site && { ...site, start: site.start + found.start - placed.start };
}

const END_OF_VALUE = /\s*(?:[\r\n,}]|\s#)/;

/** Nobody writes `printf "%s-%s" X "api"`, which is what comes of moving code out of reach of its variables. */
function withConstantsAsText(piece: Piece): Phrase {
  const source = 'code' in piece ? `{{${piece.code} }}` : '';
  const [node] = parseLeniently(source).body;
  const [call, piped] = node?.type === 'action' ? node.pipeline.commands : [];
  const [, format, ...args] = call && !piped && functionOf(call) === 'printf' ? call.operands : [];
  const texts = format?.type === 'string' ? format.value.split('%s') : [];
  if (texts.length !== args.length + 1 || texts.join().includes('%') || !args.some(({ type }) => type === 'string'))
    return [piece];
  const pieces = args.flatMap((arg, index): Phrase => [
    { text: texts[index] ?? '' },
    arg.type === 'string' ? { text: arg.value } : { code: withoutParentheses(source.slice(arg.start, arg.end)) },
  ]);
  return [...pieces, { text: texts.at(-1) ?? '' }].filter((each) => !('text' in each) || each.text);
}

/** Reads the source of a field's value, for use at another place. */
class ValueReader {
  constructor(
    private readonly from: CodePlace,
    private readonly to: CodePlace,
    /** For an action that cannot be moved: what it prints, where that is a value or a constant. */
    private readonly printedBy: (node: Node) => string | undefined,
  ) {}

  /** What follows `key:` at the offset, to the end of its line. */
  afterKey(nodes: Node[], offset: number): Phrase | undefined {
    const [first, ...rest] = nodes;
    const start = offset + (/^[^:]*:[ \t]*/.exec(this.from.source.text.slice(offset, first?.end))?.[0].length ?? NaN);
    if (first?.type !== 'text' || Number.isNaN(start)) return undefined;
    return this.line([{ ...first, start, text: first.text.slice(start - first.start) }, ...rest]);
  }

  private line(nodes: Node[]): Phrase | undefined {
    const phrase: Phrase = [];
    for (const [index, node] of nodes.entries()) {
      // `{{-` has eaten the end of the line.
      if (phrase.length && /\n\s*$/.test(this.from.source.text.slice(nodes[index - 1]?.end, node.start))) break;
      if (node.type === 'text') {
        const [own = '', beyond] = node.text.split(END_OF_VALUE, 2);
        const text = own.replace(/["']/g, '').trim();
        if (text) phrase.push({ text });
        if (beyond !== undefined) break;
      } else if (node.type !== 'comment') {
        const piece = this.piece(node);
        if (!piece) return undefined;
        phrase.push(...withConstantsAsText(piece));
      }
    }
    return phrase;
  }

  private piece(node: Node): Piece | undefined {
    if (node.type === 'if')
      return this.choice(this.port(node.pipeline.commands), this.line(node.body), this.line(node.otherwise));
    if (node.type !== 'action' && node.type !== 'template') return undefined;
    const ported = node.pipeline && this.port(undressed(node.pipeline.commands));
    const code =
      ported && node.type === 'template'
        ? `include ${JSON.stringify(node.name)} ${asOperand(ported)}`
        : (ported ?? this.printedBy(node));
    if (code === undefined) return undefined;
    if (/^"[^"\\]*"$/.test(code)) return { text: code.slice(1, -1) };
    return { code: variableFor(code, this.to) ?? code, isTemplateCall: node.type === 'template' };
  }

  private port(commands: Command[]): string | undefined {
    return portCode(commands, this.from, this.to);
  }

  choice(test: string | undefined, yes: Phrase | undefined, no: Phrase | undefined): Piece | undefined {
    return test && yes && no ? { test, yes, no } : undefined;
  }
}

/**
 * How the templates write a field. Where the arms of a condition each write its line, the phrase has that condition.
 * `ifAbsent` stands for an arm that does not write it.
 */
export function wordingOf(render: RenderedChart, manifest: Manifest, path: Path, ifAbsent?: Wording): Wording | undefined {
  const from = keyPlaceOf(render, manifest, path);
  if (!from) return undefined;
  const levels = levelsAt(from.source, from.start);
  const ownLine = new RegExp(`^\\s*(?:- )?${lastKey(path)}:`);
  const startsWithKey = ([first]: Node[]): boolean => first?.type === 'text' && ownLine.test(first.text);
  const { strokes } = render.sourceMap.locate({ manifest, path });

  return (to) => {
    const printedBy = (node: Node): string | undefined => {
      for (
        let around = strokes.find(({ trail }) => trail.some(({ start }) => start === node.start))?.within;
        around;
        around = around.outer
      )
        if (around.expr.kind === 'print' && around.expr.site.start === node.start) return spellAt(to, around.expr.of);
      return undefined;
    };
    const reader = new ValueReader(from, to, printedBy);
    const inArm = (nodes: Node[], depth: number): Phrase | undefined => {
      const [first] = nodes;
      if (!first) return ifAbsent?.(to);
      if (first.type !== 'if' && first.type !== 'with')
        return startsWithKey(nodes) ? reader.afterKey(nodes, first.start) : undefined;
      const test = portCode(first.pipeline.commands, placeAbove(from, levels, depth), to);
      const piece = reader.choice(test, inArm(first.body, depth), inArm(first.otherwise, depth));
      return piece && [piece];
    };
    const own = levels.at(-1);
    // An `else if` is one level further down than the `if` that it goes with.
    const top = levels.findLastIndex(({ node }, depth) => depth < levels.length - 1 && !isElseIf(levels[depth - 1]?.node, node));
    const branch = levels[top]?.node;
    const isOwnArm =
      own?.index === 0 && startsWithKey(own.nodes) && !from.source.text.slice(own.node.start, from.start).includes(':');
    return (branch && isOwnArm && inArm([branch], top)) || (own && reader.afterKey(own.nodes.slice(own.index), from.start));
  };
}

const isElseIf = (above: Node | undefined, node: Node): boolean =>
  above?.type === 'if' && above.otherwise.length === 1 && above.otherwise[0] === node;
