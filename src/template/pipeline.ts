import { LIMITS } from '../base/limits.js';
import { unquote, type Token } from './lexer.js';
import { TemplateSyntaxError, type Command, type Operand, type Pipeline } from './tree.js';

const WORD_VALUES = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Parses all of `tokens`. `end` is where their action ends, for errors. */
export function parsePipeline(tokens: Token[], end: number): Pipeline {
  const parser = new PipelineParser(tokens, end);
  const pipeline = parser.pipeline(0);
  parser.expectEnd();
  return pipeline;
}

const fieldsOf = (token: Token): string[] => (token.text === '.' ? [] : token.text.slice(1).split('.'));

class PipelineParser {
  private at = 0;

  constructor(
    private readonly tokens: Token[],
    private readonly end: number,
  ) {}

  pipeline(depth: number): Pipeline {
    if (depth > LIMITS.nesting) this.fail('parentheses are nested too deeply');
    const { variables, declares } = this.declaration();
    const commands = [this.command(depth)];
    // Go accepts a final pipe with nothing after it.
    while (this.take('|') && !this.atCommandEnd()) commands.push(this.command(depth));
    return { variables, declares, commands };
  }

  expectEnd(): void {
    if (this.at < this.tokens.length) this.fail(`unexpected ${this.tokens[this.at]?.text}`);
  }

  private declaration(): Omit<Pipeline, 'commands'> {
    const ahead = (count: number): Token | undefined => this.tokens[this.at + count];
    const length = ahead(1)?.text === ',' && ahead(2)?.type === 'variable' ? 3 : 1;
    const operator = ahead(length)?.text;
    if (ahead(0)?.type !== 'variable' || (operator !== ':=' && operator !== '=')) return { variables: [], declares: false };
    const variables = this.tokens
      .slice(this.at, this.at + length)
      .flatMap((token) => (token.type === 'variable' ? [token.text] : []));
    this.at += length + 1;
    return { variables, declares: operator === ':=' };
  }

  private command(depth: number): Command {
    const first = this.operand(depth);
    const operands: Command['operands'] = [first];
    while (!this.atCommandEnd()) operands.push(this.operand(depth));
    return { operands, start: first.start, end: operands.at(-1)?.end ?? first.end };
  }

  private atCommandEnd(): boolean {
    const text = this.tokens[this.at]?.text;
    return text === undefined || text === '|' || text === ')';
  }

  private operand(depth: number): Operand {
    const operand = this.term(depth);
    const next = this.tokens[this.at];
    if ('fields' in operand && next?.type === 'field' && next.start === operand.end) {
      operand.fields.push(...fieldsOf(next));
      operand.end = next.end;
      this.at++;
    }
    return operand;
  }

  private term(depth: number): Operand {
    const token = this.tokens[this.at];
    if (!token || (token.type === 'symbol' && token.text !== '(')) this.fail('a value is missing');
    this.at++;
    const { start, end, text } = token;
    switch (token.type) {
      case 'string':
      case 'raw':
        return { type: 'string', value: unquote(token), raw: token.type === 'raw', start, end };
      case 'char':
        return { type: 'literal', value: unquote(token).codePointAt(0) ?? 0, start, end };
      case 'number':
        return { type: 'literal', value: Number(text.replaceAll('_', '').replace(/^0(?=[0-7]+$)/, '0o')), start, end };
      case 'field':
        return { type: 'field', fields: fieldsOf(token), start, end };
      case 'variable':
        return { type: 'variable', name: text, fields: [], start, end };
      case 'word': {
        const value = WORD_VALUES.get(text);
        return value === undefined
          ? { type: 'function', name: text, fields: [], start, end }
          : { type: 'literal', value, start, end };
      }
      case 'symbol': {
        const pipeline = this.pipeline(depth + 1);
        const close = this.take(')') ?? this.fail('unclosed parenthesis');
        return { type: 'group', pipeline, fields: [], start, end: close.end };
      }
    }
  }

  private take(symbol: string): Token | undefined {
    return this.tokens[this.at]?.text === symbol ? this.tokens[this.at++] : undefined;
  }

  private fail(message: string): never {
    throw new TemplateSyntaxError(message, this.tokens[this.at]?.start ?? this.end);
  }
}
