import { childOf, isMap, type Json, type JsonMap, type Path } from '../base/json.js';
import { choice, constant, isTruthy, keysIn, NIL, type Expr, type ExprOf } from './expression.js';
import { printed, UNKNOWN, type Known, type Value } from './functions.js';
import { functionNamed } from './sprig.js';
import { EACH, type ValueKey } from './value-key.js';

/** Everything that a render depends on, besides the chart. */
export interface World {
  values: JsonMap;
  releaseName: string;
  namespace: string;
  kubeVersion: string;
  apiVersions: readonly string[];
  isUpgrade: boolean;
  /** Those that Helm offers unasked, once it has told us. */
  builtInApis?: readonly string[];
  /** Leaves open which turn a loop is in. Otherwise it is the first. */
  isAnyTurn?: boolean;
}

/** A condition on the way to a target: `test` must be true, or false. */
export interface Guard {
  test: Expr;
  holds: boolean;
}

export const keysTestedBy = (guards: readonly Guard[]): ValueKey[] => keysIn(...guards.map(({ test }) => test));

/** True when all the guards hold. Solving it for false undoes the innermost guard first. */
export function allOf(guards: readonly Guard[]): Expr {
  const no = constant(false);
  return guards.reduceRight((rest, { test, holds }) => (holds ? choice(test, rest, no) : choice(test, no, rest)), constant(true));
}

/** What changes from one turn of a loop to the next. */
export const TURN_FUNCTIONS = ['key', 'element', 'firstTurn'];

const MAX_DEPTH = 700;
const MAX_TEXT = 1_000_000;
const BUILT_IN_API =
  /^(?:v1|(?:apps|batch|policy|autoscaling|extensions|(?!gateway|snapshot|autoscaling|metrics)[a-z.]+\.k8s\.io)\/v\w+)$/;

/** Predicts what expressions come to in one world. Whatever it cannot follow is UNKNOWN. */
export class Predictor {
  private readonly known = new Map<Expr, Value>();
  private depth = 0;

  /** `bound` picks the element that a collection's `range` is at; by default, the first. */
  constructor(
    readonly world: World,
    private readonly bound = new Map<ValueKey, string | number>(),
  ) {}

  at(collection: ValueKey, step: string | number): Predictor {
    return new Predictor(this.world, new Map([...this.bound, [collection, step]]));
  }

  /** Whether the guards hold: yes, no, or undefined if that rests on something unknown. */
  allows(guards: readonly Guard[]): boolean | undefined {
    let certain = true;
    for (const { test, holds } of guards) {
      const truth = this.truth(test);
      if (truth === !holds) return false;
      certain &&= truth !== undefined;
    }
    return certain || undefined;
  }

  truth(expr: Expr, depth = 0): boolean | undefined {
    const value = this.value(expr);
    if (value !== UNKNOWN) return isTruthy(value);
    if (depth > 6) return undefined;
    if (expr.kind === 'concat') return expr.parts.some((part) => this.truth(part, depth + 1)) || undefined;
    if (expr.kind === 'call') return this.isFilled(expr, depth) || undefined;
    return expr.kind === 'choice' ? this.truthOfChoice(expr, depth + 1) : undefined;
  }

  /** A generated certificate is unknown, but passes the tests for emptiness that charts put it through. */
  private isFilled({ name, args: [first = NIL] }: ExprOf<'call'>, depth: number): boolean {
    const { fills } = functionNamed(name === 'get' && first.kind === 'call' ? first.name : name);
    return fills === 'always' || (fills === 'as-given' && name !== 'get' && this.truth(first, depth) === true);
  }

  /** An arm that is the test itself, as in `and` and `or`, has the truth that leads to it. */
  private truthOfChoice({ test, yes, no }: ExprOf<'choice'>, depth: number): boolean | undefined {
    const ifTrue = (): boolean | undefined => yes === test || this.truth(yes, depth);
    const ifFalse = (): boolean | undefined => no !== test && this.truth(no, depth);
    const taken = this.truth(test, depth);
    if (taken !== undefined) return taken ? ifTrue() : ifFalse();
    const either = ifTrue();
    return either === ifFalse() ? either : undefined;
  }

  value(expr: Expr): Value {
    if (expr.kind === 'constant') return expr.value;
    const known = this.known.get(expr);
    if (known !== undefined || this.known.has(expr)) return known;
    if (this.depth > MAX_DEPTH) return UNKNOWN;
    this.depth++;
    const computed = this.compute(expr);
    this.depth--;
    const value = (typeof computed === 'string' || Array.isArray(computed)) && computed.length > MAX_TEXT ? UNKNOWN : computed;
    this.known.set(expr, value);
    return value;
  }

  /** The key's path, with each `range` at one element. */
  resolve(key: ValueKey): { path: Path; value: Known } {
    if (!key.parent) return { path: [], value: this.world.values };
    const above = this.resolve(key.parent);
    const last = key.path.at(-1) ?? '';
    const step = last === EACH ? this.elementStep(key.parent, above.value) : last;
    return { path: [...above.path, step], value: childOf(above.value, step) };
  }

  private elementStep(collection: ValueKey, value: Known): string | number {
    const isKeyed = isMap(value) || (!Array.isArray(value) && collection.uses.has('map'));
    return this.bound.get(collection) ?? (isKeyed ? (Object.keys(value ?? {}).sort()[0] ?? 'example') : 0);
  }

  private compute(expr: Exclude<Expr, ExprOf<'constant'>>): Value {
    switch (expr.kind) {
      case 'value':
        return this.resolve(expr.key).value;
      case 'builtin':
        return builtinValue(this.world, expr.path);
      case 'choice': {
        const test = this.truth(expr.test);
        return test === undefined ? UNKNOWN : this.value(test ? expr.yes : expr.no);
      }
      case 'loop':
        return this.value(expr.body);
      case 'print':
        return this.joined([expr.of]);
      case 'concat':
        return this.joined(expr.parts);
      case 'call':
        return this.callValue(expr);
    }
  }

  private joined(parts: Expr[]): Value {
    let text = '';
    for (const part of parts) {
      const value = this.value(part);
      if (value === UNKNOWN || text.length > MAX_TEXT) return UNKNOWN;
      text += printed(value);
    }
    return text;
  }

  private callValue({ name, args }: ExprOf<'call'>): Value {
    const [first] = args;
    if (name === 'discard' || name === 'fail') return '';
    if (this.world.isAnyTurn && TURN_FUNCTIONS.includes(name)) return UNKNOWN;
    if (name === 'lookup') return this.apply(name, []);
    if (name === 'not' && first) {
      const truth = this.truth(first);
      return truth === undefined ? UNKNOWN : !truth;
    }
    if (name === 'key' && first?.kind === 'value') return this.elementStep(first.key, this.resolve(first.key).value);
    if (name === 'key') return first && Array.isArray(this.value(first)) ? 0 : UNKNOWN;
    if (name !== 'hasApi' && !functionNamed(name).evaluate) return UNKNOWN;
    return this.apply(
      name,
      args.map((arg) => this.value(arg)),
    );
  }

  apply(name: string, args: Value[]): Value {
    if (args.includes(UNKNOWN)) return UNKNOWN;
    const known = args as Known[];
    if (name === 'hasApi') return hasApi(this.world, printed(known[0]));
    const { evaluate } = functionNamed(name);
    try {
      return evaluate ? evaluate(...known) : UNKNOWN;
    } catch {
      // Such as a string that grew past what the engine allows.
      return UNKNOWN;
    }
  }
}

const hasApi = ({ apiVersions, builtInApis }: World, api: string): boolean =>
  apiVersions.includes(api) || (builtInApis?.includes(api) ?? BUILT_IN_API.test(api));

function builtinValue(world: World, path: string): Value {
  const version = `v${world.kubeVersion.replace(/^v/, '')}`;
  const values: Record<string, Json | undefined> = {
    'Release.Name': world.releaseName,
    'Release.Namespace': world.namespace,
    'Release.Service': 'Helm',
    'Release.Revision': 1,
    'Release.IsInstall': !world.isUpgrade,
    'Release.IsUpgrade': world.isUpgrade,
    'Capabilities.KubeVersion.Version': version,
    'Capabilities.KubeVersion.GitVersion': version,
    'Capabilities.KubeVersion.Major': '1',
    'Capabilities.KubeVersion.Minor': version.split('.')[1],
  };
  // The objects themselves are only ever tested for being there.
  if (/^(?:|Release|Chart|Capabilities(?:\.(?:KubeVersion|APIVersions))?)$/.test(path)) return { [path]: true };
  return values[path] ?? UNKNOWN;
}
