import { asMap, getIn, isMap, type Json } from '../base/json.js';
import { elementOf, fieldOf, indexed, presenceOf, stepOf } from './access.js';
import { matchesPattern, namePattern, readFiles } from './bundled-files.js';
import { applyFunction, noteUse, type IsTracked } from './calls.js';
import {
  argsOf,
  call,
  childrenOf,
  choice,
  concat,
  constant,
  constantText,
  EMPTY,
  isTruthy,
  loop,
  NIL,
  OPAQUE,
  print,
  sequence,
  type Expr,
  type Site,
  type Source,
} from './expression.js';
import { HelperCalls } from './helper-calls.js';
import { parseLeniently, type Definition } from './library.js';
import { canonicalName, functionNamed } from './sprig.js';
import { originalOf, Stores } from './stores.js';
import { throughTpl } from './tpl.js';
import type { Branch, Command, Node, Operand, Pipeline, Span } from './tree.js';
import { EACH } from './value-key.js';
import { Variables } from './variables.js';

const MAX_NODES = 1_500_000;
const MAX_CALL_DEPTH = 30;
const MAX_UNROLLED = 40;
const MAX_CANDIDATE_HELPERS = 30;
const MAX_PICKED = 12;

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
  private readonly stores = new Stores();
  private readonly helpers = new HelperCalls(this.stores, (definition, dot) => this.enter(definition, definition, dot));
  private readonly active: (Definition | string)[] = [];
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

  /** What a template file writes while its chart is `enabled`. Ask in Helm's order, as one file can store what the next reads. */
  file(name: string, root: Expr, enabled: Expr): Expr {
    const output = this.stores.fork(
      enabled,
      () => this.include(name, root),
      () => EMPTY,
      (yes, no) => choice(enabled, yes(), no()),
    );
    this.stores.forgetDicts();
    return output;
  }

  private include(name: string, dot: Expr): Expr {
    const definition = this.library.get(name);
    if (this.active.length <= 1) this.helpers.resetBound();
    return definition ? this.helpers.outputOf(definition, dot) : OPAQUE;
  }

  private enter(identity: Definition | string, { source, body }: Definition, dot: Expr): Expr {
    const isRecursive = this.active.indexOf(identity) !== this.active.lastIndexOf(identity);
    if (isRecursive || this.active.length > MAX_CALL_DEPTH || !this.isComplete) return call('unknown', dot);
    this.active.push(identity);
    const output = this.list(body, { source, dot, variables: new Variables(dot) });
    this.active.pop();
    return output.kind === 'print' || output.kind === 'constant' ? output : sequence([output]);
  }

  private list(nodes: Node[], frame: Frame): Expr {
    this.nodes += nodes.length;
    return concat(nodes.map((node) => this.node(node, frame)));
  }

  private node(node: Node, frame: Frame): Expr {
    switch (node.type) {
      case 'text':
        return this.text(node.text, siteOf(node, frame), frame);
      case 'action': {
        const of = this.pipeline(node.pipeline, frame);
        if (node.pipeline.variables.length) return of.kind === 'constant' || of.kind === 'value' ? EMPTY : call('discard', of);
        noteUse(of, 'printed');
        return print(of, siteOf(node, frame));
      }
      case 'template':
        return print(this.include(node.name, node.pipeline ? this.pipeline(node.pipeline, frame) : NIL), siteOf(node, frame));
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
    return this.fork(test, yes, no, frame);
  }

  private fork(test: Expr, yes: () => Expr, no: () => Expr, { variables }: Frame): Expr {
    return this.stores.fork(test, yes, no, (...arms) => variables.fork(test, ...arms));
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
    const body = (): Expr => (known ? concat(known.map(pass)) : loop(over, pass([call('key', over), elementOf(over)])));
    return this.fork(over, body, () => this.list(node.otherwise, frame), frame);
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

  // These run millions of times, and index their lists: to take one apart would make an iterator each time.
  private pipeline({ variables, declares, commands }: Pipeline, frame: Frame): Expr {
    const name = variables[0];
    const value = this.commands(commands, frame);
    if (name && declares) frame.variables.declare(name, value);
    else if (name) frame.variables.assign(name, value);
    return value;
  }

  private commands(commands: Command[], frame: Frame): Expr {
    let piped: Expr | undefined;
    for (const command of commands) piped = this.command(command, piped, frame);
    return piped ?? NIL;
  }

  private command(command: Command, piped: Expr | undefined, frame: Frame): Expr {
    const { operands } = command;
    const head = operands[0];
    const args: Expr[] = [];
    for (const operand of operands) if (operand !== head) args.push(this.operand(operand, command, frame));
    if (piped) args.push(piped);
    if (head.type !== 'function') {
      const value = this.operand(head, command, frame);
      return args[0] ? callMethod(value, args[0]) : value;
    }
    const name = canonicalName(head.name);
    const result = this.callFunction(name, args);
    if (functionNamed(name).mutates) {
      const [changed = NIL, ...others] = args;
      const map = originalOf(changed);
      const isStored = isShared(map, frame) && this.stores.apply(name, map, others);
      // The root keeps its identity, so that what a helper stores in it later is still found.
      const holder = operands[1];
      if (holder?.type === 'variable' && !holder.fields.length && !(isStored && isRoot(map)))
        frame.variables.assign(holder.name, result);
    }
    return result;
  }

  private callFunction(name: string, args: Expr[]): Expr {
    const first = args[0] ?? NIL;
    const second = args[1] ?? NIL;
    if (name === 'include') return this.includeComputed(first, second);
    if (name === 'get') return args.slice(1).reduce((from, step) => this.index(from, step), first);
    if (name === 'hasKey') return presenceOf(this.index(first, second));
    if (name === 'tpl') {
      const expandSource = (source: Source): Expr =>
        this.enter(source.text, { source, body: parseLeniently(source.text).body }, second);
      return throughTpl(first, { defaults: this.defaults, isTracked: this.isTracked, expandSource });
    }
    const { copies, use } = functionNamed(name);
    if (copies) this.stores.noteCopy(first);
    return applyFunction(name, use === 'dumped' ? [this.stores.whole(first)] : args, this.isTracked);
  }

  /** Where a value picks one of a few sections, each section is an arm of a choice. */
  private index(from: Expr, step: Expr): Expr {
    const known = stepOf(step);
    if (known !== undefined) return this.stores.read(from, known);
    const names = isSelector(step) ? this.sectionNames(from) : [];
    return names.reduceRight(
      (rest, name) => choice(applyFunction('eq', [step, constant(name)], this.isTracked), this.stores.read(from, name), rest),
      indexed(from, [step]),
    );
  }

  private sectionNames(map: Expr): string[] {
    const written = argsOf(map, 'dict')?.flatMap((key, index) => (index % 2 ? [] : (constantText(key) ?? [])));
    const isSection = map.kind === 'value' && !map.key.isChartRoot;
    const names = written ?? (isSection ? Object.keys(asMap(getIn(this.defaults, map.key.path))) : []);
    return names.length <= MAX_PICKED ? names : [];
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
        return this.text(operand.value, Object.assign(siteOf(operand, frame), { operand, command }), frame);
      case 'literal':
        return constant(operand.value);
      case 'field':
        return select(frame.dot, operand.fields, this.stores);
      case 'variable':
        return select(frame.variables.get(operand.name), operand.fields, this.stores);
      case 'function':
        return select(this.callFunction(canonicalName(operand.name), []), operand.fields);
      case 'group':
        return select(this.pipeline(operand.pipeline, frame), operand.fields, this.stores);
    }
  }
}

export function select(from: Expr, fields: readonly string[], stores?: Stores): Expr {
  let inner = from;
  for (const field of fields) {
    if (field === 'AsConfig' || field === 'AsSecrets') inner = call('toYaml', inner);
    else if (field !== 'AsMap') inner = stores ? stores.read(inner, field) : fieldOf(inner, field);
  }
  return inner;
}

const siteOf = ({ start, end }: Span, { source, dot, variables }: Frame): Site => ({
  source,
  start,
  end,
  dot,
  dollar: variables.root,
});

const isRoot = (expr: Expr): boolean => expr.kind === 'builtin' && !expr.path;

/** Whether the map outlives this template: it is the root, a value, or a dict that the caller handed over. */
function isShared(map: Expr, { variables }: Frame): boolean {
  if (map.kind !== 'call') return map.kind === 'value' || isRoot(map);
  const argument = variables.get('$');
  return map.name === 'dict' && (map === argument || Boolean(argsOf(argument, 'dict', 'list')?.includes(map)));
}

/** A key that comes plainly from the values, as opposed to from a loop or a helper. */
function isSelector(key: Expr, depth = 0): boolean {
  if (key.kind === 'value') return !key.key.path.includes(EACH);
  if (key.kind === 'constant') return true;
  const isPlain = key.kind === 'choice' || (key.kind === 'call' && key.name !== 'element' && functionNamed(key.name).evaluate);
  return Boolean(isPlain) && depth < 2 && childrenOf(key).every((child) => isSelector(child, depth + 1));
}

function callMethod(method: Expr, argument: Expr): Expr {
  if (method.kind !== 'builtin') return call('unknown', method, argument);
  if (method.path === 'Capabilities.APIVersions.Has') return call('hasApi', argument);
  return method.path.startsWith('Files.') ? readFiles(method.scope, method.path.slice('Files.'.length), argument) : OPAQUE;
}
