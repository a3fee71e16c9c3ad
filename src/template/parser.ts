import { LIMITS } from '../base/limits.js';
import { lex, unquote, type Piece, type Token } from './lexer.js';
import { parsePipeline } from './pipeline.js';
import { isBlankBody, TemplateSyntaxError, type Branch, type Node, type Template } from './tree.js';

type Action = Extract<Piece, { type: 'action' }>;

/** Go template text to a tree. Throws nothing but a TemplateSyntaxError. */
export function parseTemplate(text: string): Template {
  return new Parser(text).template();
}

const keywordOf = (tokens: Token[]): string => (tokens[0]?.type === 'word' ? tokens[0].text : '');

class Parser {
  private readonly pieces: Piece[];
  private readonly definitions = new Map<string, Node[]>();
  private at = 0;

  constructor(private readonly text: string) {
    this.pieces = lex(text);
  }

  template(): Template {
    const { nodes, closer } = this.list(0);
    if (closer) throw new TemplateSyntaxError(`unexpected ${keywordOf(closer.tokens)}`, closer.start);
    return { body: nodes, definitions: this.definitions };
  }

  /** The nodes up to an `end` or `else`, which is returned as `closer`. */
  private list(depth: number): { nodes: Node[]; closer?: Action } {
    const nodes: Node[] = [];
    for (let piece = this.pieces[this.at++]; piece; piece = this.pieces[this.at++]) {
      const { start, end } = piece;
      if (depth > LIMITS.nesting) throw new TemplateSyntaxError('blocks are nested too deeply', start);
      if (piece.type !== 'action') {
        nodes.push(
          piece.type === 'text'
            ? { type: 'text', text: this.text.slice(start, end), start, end }
            : { type: 'comment', start, end },
        );
        continue;
      }
      const keyword = keywordOf(piece.tokens);
      if (keyword === 'end' || keyword === 'else') return { nodes, closer: piece };
      if (keyword === 'define' || keyword === 'block') this.define(piece, depth);
      if (keyword !== 'define') nodes.push(this.action(piece, keyword, depth));
    }
    return { nodes };
  }

  private action(piece: Action, keyword: string, depth: number): Node {
    const { start, end, tokens } = piece;
    if (keyword === 'if' || keyword === 'with' || keyword === 'range') return this.branch(keyword, piece, tokens.slice(1), depth);
    if (keyword === 'break' || keyword === 'continue') return { type: keyword, start, end };
    if (keyword !== 'template' && keyword !== 'block')
      return { type: 'action', pipeline: parsePipeline(tokens, end), start, end };
    return {
      type: 'template',
      name: nameOf(piece),
      pipeline: tokens.length > 2 ? parsePipeline(tokens.slice(2), end) : undefined,
      start,
      end,
    };
  }

  private branch(type: Branch['type'], opener: Action, tokens: Token[], depth: number): Branch {
    const pipeline = parsePipeline(tokens, opener.end);
    const { nodes: body, closer } = this.list(depth + 1);
    const branch: Branch = { type, pipeline, body, otherwise: [], start: opener.start, end: opener.end };
    if (!closer || keywordOf(closer.tokens) === 'end') {
      expectEnd(closer, opener);
    } else if (closer.tokens.length === 1) {
      branch.otherwise = this.listToEnd(opener, depth);
    } else {
      const chained = keywordOf(closer.tokens.slice(1));
      if (chained !== 'if' && chained !== 'with') throw new TemplateSyntaxError('else takes only if or with', closer.start);
      branch.otherwise = [this.branch(chained, closer, closer.tokens.slice(2), depth + 1)];
    }
    return branch;
  }

  private define(opener: Action, depth: number): void {
    const [name, body] = [nameOf(opener), this.listToEnd(opener, depth)];
    if (!this.definitions.has(name) || !isBlankBody(body)) this.definitions.set(name, body);
  }

  private listToEnd(opener: Action, depth: number): Node[] {
    const { nodes, closer } = this.list(depth + 1);
    expectEnd(closer, opener);
    return nodes;
  }
}

function expectEnd(closer: Action | undefined, opener: Action): void {
  if (!closer) throw new TemplateSyntaxError(`${keywordOf(opener.tokens)} has no end`, opener.start);
  if (keywordOf(closer.tokens) !== 'end' || closer.tokens.length > 1) throw new TemplateSyntaxError('expected end', closer.start);
}

function nameOf(piece: Action): string {
  const token = piece.tokens[1];
  if (token?.type !== 'string' && token?.type !== 'raw')
    throw new TemplateSyntaxError('a quoted template name is missing', piece.start);
  return unquote(token);
}
