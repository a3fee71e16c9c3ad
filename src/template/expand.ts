import { remember } from '../base/collections.js';
import { getIn, isMap, type Json } from '../base/json.js';
import { elementOf, fieldOf } from './access.js';
import { matchesPattern, namePattern, readFiles } from './bundled-files.js';
import { applyFunction, noteUse, type IsTracked } from './calls.js';
import {
  argsOf,
  call,
  choice,
  concat,
  constant,
  constantText,
  EMPTY,
  isTruthy,
  NIL,
  OPAQUE,
  type Expr,
  type Site,
  type Source,
} from './expression.js';
import { parseLeniently, type Definition } from './library.js';
import { throughTpl } from './tpl.js';
import type { Branch, Command, Node, Operand, Pipeline } from './tree.js';
import { Variables } from './variables.js';

const MAX_NODES = 1_500_000;
const MAX_CALL_DEPTH = 30;
const MAX_UNROLLED = 40;
const MAX_CANDIDATE_HELPERS = 30;
const MUTATORS = /^(?:set|merge|mustMerge|mergeOverwrite|mustMergeOverwrite)$/;

/** A tracked piece of text where the expansion met it, with the names in force there. */
export interface Encounter {
  text: string;
  site: Site;
  /** The dot is named `.`. */
  names: [name: string, value: Expr][];
}

interface Frame {
  source: Source;
  variables: Variables;
  dot: Expr;
}

/** Turns templates into expressions, following every branch and every call. */
export class Expander {
  readonly encounters: Encounter[] = [];
  private readonly expanded = new Map<Definition, Map<string, Expr>>();
  private readonly active: (Definition | string)[] = [];
  private readonly identities = new Map<Expr, number>();
  private nodes = 0;

  constructor(
    private readonly library: Map<string, Definition>,
    private readonly defaults: Json,
    private readonly isTracked: IsTracked,
  ) {}

  /** False once a chart proved too large to follow to the end. */
  get isComplete(): boolean {
    return this.nodes < MAX_NODES;
  }

  include(name: string, dot: Expr): Expr {
    const definition = this.library.get(name);
    if (!definition) return OPAQUE;
    const byArgument = remember(this.expanded, definition, () => new Map<string, Expr>());
    return remember(byArgument, this.identify(dot), () => this.enter(definition, definition, dot));
  }

  private enter(identity: Definition | string, { source, body }: Definition, dot: Expr): Expr {
    const isRecursive = this.active.indexOf(identity) !== this.active.lastIndexOf(identity);
    if (isRecursive || this.active.length > MAX_CALL_DEPTH || !this.isComplete) return call('unknown', dot);
    this.active.push(identity);
    const output = this.list(body, { source, dot, variables: new Variables(dot) });
    this.active.pop();
    return output.kind === 'print' || output.kind === 'constant' ? output : { kind: 'concat', parts: [output] };
  }

  private identify(expr: Expr): string {
    const parts = argsOf(expr, 'dict', 'list');
    if (parts) return `${expr.kind === 'call' && expr.name}(${parts.map((part) => this.identify(part)).join()})`;
    return expr.kind === 'constant'
      ? JSON.stringify([expr.value])
      : `#${remember(this.identities, expr, () => this.identities.size)}`;
  }

  private list(nodes: Node[], frame: Frame): Expr {
    this.nodes += nodes.length;
    return concat(nodes.map((node) => this.node(node, frame)));
  }

  private node(node: Node, frame: Frame): Expr {
    const site = { source: frame.source, start: node.start, end: node.end };
    switch (node.type) {
      case 'text':
        return this.text(node.text, site, frame);
      case 'action': {
        const of = this.pipeline(node.pipeline, frame);
        if (node.pipeline.variables.length) return of.kind === 'constant' || of.kind === 'value' ? EMPTY : call('discard', of);
        noteUse(of, 'printed');
        return { kind: 'print', of, site };
      }
      case 'template':
        return { kind: 'print', of: this.include(node.name, node.pipeline ? this.pipeline(node.pipeline, frame) : NIL), site };
      case 'if':
      case 'with':
        return frame.variables.scoped(() => this.conditional(node, frame));
      case 'range':
        return frame.variables.scoped(() => this.range(node, frame));
      default:
        return EMPTY;
    }
  }

  private text(text: string, site: Site, frame: Frame): Expr {
    if (this.isTracked(text)) this.encounters.push({ text, site, names: [['.', frame.dot], ...frame.variables.visible()] });
    return constant(text, site);
  }

  private conditional(node: Branch, frame: Frame): Expr {
    const test = this.pipeline(node.pipeline, frame);
    noteUse(test, 'tested');
    const yes = (): Expr => this.list(node.body, node.type === 'with' ? { ...frame, dot: test } : frame);
    const no = (): Expr => this.list(node.otherwise, frame);
    if (test.kind === 'constant') return isTruthy(test.value) ? yes() : no();
    // An empty `if` is there to run a helper that may fail.
    if (!node.body.length && !node.otherwise.length) return call('discard', test);
    return frame.variables.fork(test, yes, no);
  }

  private range(node: Branch, frame: Frame): Expr {
    const over = this.commands(node.pipeline.commands, frame);
    const [first, second] = node.pipeline.variables;
    noteUse(over, second && !/^\$(?:i|idx|index|_|n)$/.test(first ?? '') ? 'map' : 'list');
    const pass = ([key, dot]: [Expr, Expr]): Expr =>
      frame.variables.scoped(() => {
        if (first) frame.variables.declare(first, second ? key : dot);
        if (second) frame.variables.declare(second, dot);
        return this.list(node.body, { ...frame, dot });
      });
    const known = this.isComplete ? this.knownElements(over) : undefined;
    const body = (): Expr =>
      known ? concat(known.map(pass)) : { kind: 'loop', over, body: pass([call('key', over), elementOf(over)]) };
    return frame.variables.fork(over, body, () => this.list(node.otherwise, frame));
  }

  /** The keys and elements of a collection that is written out in the template, or is a map of sections in the defaults. */
  private knownElements(over: Expr): [Expr, Expr][] | undefined {
    const pairs = argsOf(over, 'dict');
    if (pairs) return pairs.flatMap((key, index): [Expr, Expr][] => (index % 2 ? [] : [[key, pairs[index + 1] ?? NIL]]));
    const items =
      argsOf(over, 'list') ??
      (over.kind === 'constant' && Array.isArray(over.value) ? over.value.map((item) => constant(item)) : undefined);
    if (items) return items.length > MAX_UNROLLED ? undefined : items.map((item, index) => [constant(index), item]);
    const value = over.kind === 'value' ? getIn(this.defaults, over.key.path) : undefined;
    const names = isMap(value) && Object.values(value).some(isMap) ? Object.keys(value).sort() : [];
    return names.length && names.length <= MAX_UNROLLED ? names.map((name) => [constant(name), fieldOf(over, name)]) : undefined;
  }

  private pipeline({ variables: [name], declares, commands }: Pipeline, frame: Frame): Expr {
    const value = this.commands(commands, frame);
    if (name && declares) frame.variables.declare(name, value);
    else if (name) frame.variables.assign(name, value);
    return value;
  }

  private commands(commands: Command[], frame: Frame): Expr {
    return commands.reduce<Expr | undefined>((piped, command) => this.command(command, piped, frame), undefined) ?? NIL;
  }

  private command(command: Command, piped: Expr | undefined, frame: Frame): Expr {
    const [head, ...rest] = command.operands;
    const args = rest.map((operand) => this.operand(operand, command, frame));
    if (piped) args.push(piped);
    if (head.type !== 'function') {
      const value = this.operand(head, command, frame);
      return args[0] ? callMethod(value, args[0]) : value;
    }
    const result = this.callFunction(head.name, args);
    const target = rest[0];
    if (target?.type === 'variable' && !target.fields.length && MUTATORS.test(head.name))
      frame.variables.assign(target.name, result);
    return result;
  }

  private callFunction(name: string, args: Expr[]): Expr {
    const [first = NIL, second = NIL] = args;
    if (name === 'include') return this.includeComputed(first, second);
    if (name === 'tpl') {
      return throughTpl(first, this.defaults, this.isTracked, (source) =>
        this.enter(source.text, { source, body: parseLeniently(source.text).body }, second),
      );
    }
    return applyFunction(name, args, this.isTracked);
  }

  private includeComputed(name: Expr, dot: Expr): Expr {
    const exact = constantText(name);
    if (exact !== undefined) return this.include(exact, dot);
    const pattern = namePattern(name);
    const candidates = /^[*/.]+$/.test(pattern)
      ? []
      : [...this.library.keys()].filter((helper) => matchesPattern(pattern, helper));
    return candidates
      .slice(0, MAX_CANDIDATE_HELPERS)
      .reduce((rest, helper) => choice(call('eq', name, constant(helper)), this.include(helper, dot), rest), OPAQUE);
  }

  private operand(operand: Operand, command: Command, frame: Frame): Expr {
    switch (operand.type) {
      case 'string':
        return this.text(
          operand.value,
          { source: frame.source, start: operand.start, end: operand.end, operand, command },
          frame,
        );
      case 'literal':
        return constant(operand.value);
      case 'field':
        return select(frame.dot, operand.fields);
      case 'variable':
        return select(frame.variables.get(operand.name), operand.fields);
      case 'function':
        return select(this.callFunction(operand.name, []), operand.fields);
      case 'group':
        return select(this.pipeline(operand.pipeline, frame), operand.fields);
    }
  }
}

export function select(from: Expr, fields: readonly string[]): Expr {
  return fields.reduce((inner, field) => {
    if (field === 'AsMap') return inner;
    return field === 'AsConfig' || field === 'AsSecrets' ? call('toYaml', inner) : fieldOf(inner, field);
  }, from);
}

function callMethod(method: Expr, argument: Expr): Expr {
  if (method.kind !== 'builtin') return call('unknown', method, argument);
  if (method.path === 'Capabilities.APIVersions.Has') return call('hasApi', argument);
  return method.path.startsWith('Files.') ? readFiles(method.scope, method.path.slice('Files.'.length), argument) : OPAQUE;
}
