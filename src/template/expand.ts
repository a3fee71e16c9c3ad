import { asMap, getIn, type Json } from '../base/json.js';
import { unique } from '../base/text.js';
import { elementOf, fieldOf, indexed, presenceOf, stepOf } from './access.js';
import { readFiles } from './bundled-files.js';
import { applyFunction, noteUse, type IsTracked } from './calls.js';
import { likelyNames, matchesAnyName, matchesPattern, namePattern } from './computed-names.js';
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
  keysIn,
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
import { effectsOf, knownTurns, turnsOfDefault, type Turn } from './loops.js';
import { SourceReach } from './source-reach.js';
import { canonicalName, functionNamed } from './sprig.js';
import { originalOf, Stores } from './stores.js';
import { throughTpl } from './tpl.js';
import type { Branch, Command, Node, Operand, Pipeline, Span } from './tree.js';
import { EACH } from './value-key.js';
import { Variables } from './variables.js';

const MAX_NODES = 1_500_000;
const MAX_CALL_DEPTH = 60;
const MAX_CANDIDATE_HELPERS = 30;
const MAX_PICKED = 12;

/** `continue` and `break` are followed as variables that no template can name. */
const [HAS_LEFT_TURN, HAS_BROKEN] = ['continue', 'break'];
const [YES, NO] = [constant(true), constant(false)];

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
  /** It is in a `range` that has a `break` or a `continue`. */
  mayExit?: boolean;
}

/** Turns templates into expressions, following every branch and every call. */
export class Expander {
  readonly encounters: Encounter[] = [];
  readonly reach: SourceReach;
  private readonly stores = new Stores();
  private readonly helpers = new HelperCalls(this.stores, (definition, dot) => this.enter(definition, definition, dot));
  private readonly active: (Definition | string)[] = [];
  private nodes = 0;

  constructor(
    private readonly library: Map<string, Definition>,
    private readonly defaults: Json,
    private readonly isTracked: IsTracked,
  ) {
    this.reach = new SourceReach(library, isTracked);
  }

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
    if (isRecursive) return call('unknown', dot);
    if (this.active.length > MAX_CALL_DEPTH || !this.isComplete)
      return call('unknown', dot, ...this.reach.textsIn({ source, body }));
    this.active.push(identity);
    const output = this.list(body, { source, dot, variables: new Variables(dot) });
    this.active.pop();
    return output.kind === 'print' || output.kind === 'constant' ? output : sequence([output]);
  }

  private list(nodes: Node[], frame: Frame): Expr {
    this.nodes += nodes.length;
    return frame.mayExit ? this.untilExit(nodes, frame) : concat(nodes.map((node) => this.node(node, frame)));
  }

  /** What follows a `break` or a `continue` lies behind the condition that it was not taken. */
  private untilExit(nodes: Node[], frame: Frame): Expr {
    const parts: Expr[] = [];
    for (const [index, node] of nodes.entries()) {
      const hasLeft = frame.variables.get(HAS_LEFT_TURN);
      if (hasLeft === NO) {
        parts.push(this.node(node, frame));
        continue;
      }
      const rest = (): Expr => {
        frame.variables.assign(HAS_LEFT_TURN, NO);
        return this.untilExit(nodes.slice(index), frame);
      };
      return concat([
        ...parts,
        hasLeft === YES ? this.skipped(nodes.slice(index), frame) : this.fork(hasLeft, () => EMPTY, rest, frame),
      ]);
    }
    return concat(parts);
  }

  /** Nodes that a constant condition rules out. Their tracked text keeps its place, so that a render can bear that out. */
  private skipped(body: Node[], { source }: Frame): Expr {
    const texts = body.length ? this.reach.textsIn({ source, body }) : [];
    return texts.length ? call('discard', ...texts) : EMPTY;
  }

  private node(node: Node, frame: Frame): Expr {
    switch (node.type) {
      case 'text':
        return this.text(node.text, siteOf(node, frame), frame);
      case 'action': {
        const of = this.pipeline(node.pipeline, frame);
        if (node.pipeline.variables.length)
          return (of.kind === 'constant' && !this.isTracked(constantText(of) ?? '')) || of.kind === 'value'
            ? EMPTY
            : call('discard', of);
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
      case 'comment':
        return EMPTY;
      default:
        frame.variables.assign(HAS_LEFT_TURN, YES);
        if (node.type === 'break') frame.variables.assign(HAS_BROKEN, YES);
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
    if (test.kind === 'constant')
      return concat(isTruthy(test.value) ? [yes(), this.skipped(node.otherwise, frame)] : [no(), this.skipped(node.body, frame)]);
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
    const { variables } = frame;
    const { mayExit, assigned } = effectsOf(node);
    if (mayExit) variables.declare(HAS_BROKEN, NO);
    const turn = ([key, dot]: Turn): Expr =>
      variables.scoped(() => {
        if (first) variables.declare(first, second ? key : dot);
        if (second) variables.declare(second, dot);
        if (mayExit) variables.declare(HAS_LEFT_TURN, variables.get(HAS_BROKEN));
        return this.list(node.body, { ...frame, dot, mayExit });
      });
    const anyTurn = (): Expr => {
      // What an earlier turn may have assigned is no longer a constant.
      for (const name of assigned)
        if (variables.get(name).kind === 'constant')
          variables.assign(name, choice(call('firstTurn'), variables.get(name), OPAQUE));
      return loop(over, turn([call('key', over), elementOf(over)]));
    };
    const body = (): Expr => {
      if (!this.isComplete) return anyTurn();
      const known = knownTurns(over, this.defaults, this.isTracked);
      if (known) return concat(known.map(turn));
      const ofDefault = turnsOfDefault(over, this.defaults, this.isTracked);
      if (!ofDefault.length) return anyTurn();
      let turns = EMPTY;
      // They are only looked through, so the fork leaves no effect of theirs.
      const output = this.fork(NO, () => (turns = concat(ofDefault.map(turn))), anyTurn, frame);
      return concat([output, call('discard', call('turns', turns))]);
    };
    return this.fork(over, body, () => this.list(node.otherwise, frame), frame);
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
      return args[0] ? this.callMethod(value, args[0]) : value;
    }
    const name = canonicalName(head.name);
    const result = this.callFunction(name, args);
    if (functionNamed(name).mutates) {
      const [changed = NIL, ...others] = args;
      const map = originalOf(changed);
      const holder = operands[1];
      const variable = holder?.type === 'variable' && !holder.fields.length ? holder.name : undefined;
      const isStored = isShared(map, frame, variable, name) && this.stores.apply(name, map, others);
      // The root keeps its identity, so that what a helper stores in it later is still found.
      if (variable && !(isStored && isRoot(map))) frame.variables.assign(variable, result);
    }
    return result;
  }

  private callFunction(name: string, args: Expr[]): Expr {
    const first = args[0] ?? NIL;
    const second = args[1] ?? NIL;
    if (name === 'include') return this.includeComputed(first, second);
    if (name === 'index') return args.slice(1).reduce((from, step) => this.index(from, step), first);
    if (name === 'get') return orBlank(this.index(first, second));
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
    const candidates = this.helpersNamedBy(name);
    const followed = candidates.slice(0, MAX_CANDIDATE_HELPERS);
    const others = call('unknown', ...candidates.slice(followed.length).flatMap((helper) => this.reach.textsOfHelper(helper)));
    return followed.reduce((rest, helper) => choice(call('eq', name, constant(helper)), this.include(helper, dot), rest), others);
  }

  /** The likeliest first. */
  private helpersNamedBy(name: Expr): string[] {
    const all = [...this.library.keys()];
    const pattern = namePattern(name);
    const isOpen = matchesAnyName(pattern);
    const matching = isOpen ? all : all.filter((helper) => matchesPattern(pattern, helper));
    if (!isOpen && matching.length <= MAX_CANDIDATE_HELPERS) return matching;
    const texts = likelyNames(name, this.defaults);
    const likely = matching.filter((helper) => texts.some((text) => helper === text || helper.endsWith(`/${text}`)));
    // A value may name any helper. Only those with tracked text are worth the guess.
    const isGuessed = (helper: string): boolean => !helper.includes('/templates/') && this.reach.textsOfHelper(helper).length > 0;
    const guessed = keysIn(name).length || !likely.length ? matching.filter(isGuessed) : [];
    return unique([...likely, ...guessed, ...(isOpen ? [] : matching)]);
  }

  private callMethod(method: Expr, argument: Expr): Expr {
    const [files] = argsOf(method, 'fileIn') ?? [];
    if (files) return indexed(files, [argument]);
    if (method.kind !== 'builtin') return call('unknown', method, argument);
    if (method.path === 'Capabilities.APIVersions.Has') return call('hasApi', argument);
    const [object, name = ''] = method.path.split('.');
    return object === 'Files' ? readFiles(method.scope, name, argument, this.defaults, this.isTracked) : OPAQUE;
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
    else if (inner.kind === 'call' && inner.name === 'dict' && /^(?:Get|GetBytes|Lines)$/.test(field))
      inner = call('fileIn', inner);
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

/** `get` gives an empty string where `index` gives nil. */
const orBlank = (field: Expr): Expr => (argsOf(field, 'dict', 'list') ? field : choice(presenceOf(field), field, EMPTY));

const isRoot = (expr: Expr): boolean => expr.kind === 'builtin' && !expr.path;

/** Whether a change to the map shows elsewhere than in `variable`: it is the root, a value, or a dict with another name too. */
function isShared(map: Expr, { variables, dot }: Frame, variable: string | undefined, change: string): boolean {
  if (map.kind !== 'call') return map.kind === 'value' || isRoot(map);
  if (map.name !== 'dict') return false;
  const holds = (other: Expr): boolean => other === map || Boolean(argsOf(other, 'dict', 'list')?.includes(map));
  if (holds(variables.root)) return true;
  return (
    change === 'set' &&
    (!variable || holds(dot) || variables.visible().some(([name, value]) => name !== variable && holds(value)))
  );
}

/** A key that comes plainly from the values, as opposed to from a loop or a helper. */
function isSelector(key: Expr, depth = 0): boolean {
  if (key.kind === 'value') return !key.key.path.includes(EACH);
  if (key.kind === 'constant') return true;
  const isPlain = key.kind === 'choice' || (key.kind === 'call' && key.name !== 'element' && functionNamed(key.name).evaluate);
  return Boolean(isPlain) && depth < 2 && childrenOf(key).every((child) => isSelector(child, depth + 1));
}
