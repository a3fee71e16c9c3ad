import { fieldOf } from './access.js';
import { argsOf, call, choice, constant, NIL, type Expr } from './expression.js';
import { FUNCTIONS, SYNONYMS, UNKNOWN } from './functions.js';
import type { Use } from './value-key.js';

const USES = new Map<string, Use>([
  ...[
    'quote',
    'squote',
    'printf',
    'print',
    'b64enc',
    'lower',
    'upper',
    'trim',
    'trunc',
    'replace',
    'contains',
    'hasPrefix',
    'hasSuffix',
    'required',
  ].map((name): [string, Use] => [name, 'printed']),
  ...['int', 'float64', 'add', 'add1', 'sub', 'mul', 'until', 'lt', 'le', 'gt', 'ge'].map((name): [string, Use] => [
    name,
    'number',
  ]),
  ...['join', 'has', 'first', 'last', 'concat'].map((name): [string, Use] => [name, 'list']),
  ...['keys', 'merge', 'omit', 'pick'].map((name): [string, Use] => [name, 'map']),
  ...['toYaml', 'toJson'].map((name): [string, Use] => [name, 'dumped']),
  ['not', 'tested'],
]);

/** Folded when all their arguments are constants, so that names of helpers, files and keys can be read. */
const FOLDED = new Set([
  'print',
  'printf',
  'eq',
  'ne',
  'not',
  'present',
  'lower',
  'upper',
  'replace',
  'toString',
  'splitList',
  'kindIs',
  'typeIs',
  'trimPrefix',
  'trimSuffix',
]);

/** Whether a string is one that must keep its site, as it may be reported. */
export type IsTracked = (text: string) => boolean;

export function noteUse(expr: Expr, use: Use): void {
  if (expr.kind === 'value') expr.key.uses.add(use);
}

function noteComparison(args: Expr[]): void {
  const constants = args
    .flatMap((arg) => argsOf(arg, 'list') ?? [arg])
    .flatMap((arg) => (arg.kind === 'constant' && arg.value !== undefined ? [arg.value] : []));
  for (const arg of args) if (arg.kind === 'value') for (const value of constants) arg.key.comparedWith.add(value);
}

function firstOf(candidates: Expr[], last: Expr): Expr {
  for (const candidate of candidates) noteUse(candidate, 'tested');
  return candidates.reduceRight((rest, candidate) => choice(candidate, candidate, rest), last);
}

function index(from: Expr, steps: Expr[]): Expr {
  return steps.reduce((inner, step) => {
    const isKnown = step.kind === 'constant' && (typeof step.value === 'string' || typeof step.value === 'number');
    return isKnown ? fieldOf(inner, step.value as string | number) : call('get', inner, step);
  }, from);
}

/** A function call, with every function that picks one of its arguments turned into a choice. */
export function applyFunction(written: string, args: Expr[], isTracked: IsTracked): Expr {
  const unprefixed = written.startsWith('must') ? written.charAt(4).toLowerCase() + written.slice(5) : written;
  const name = SYNONYMS.get(unprefixed) ?? unprefixed;
  const [first = NIL, second = NIL, third = NIL] = args;
  const last = args.at(-1) ?? NIL;
  const use = USES.get(name);
  if (use) for (const arg of args) noteUse(arg, use);
  if (name === 'eq' || name === 'ne' || name === 'has') noteComparison(args);
  switch (name) {
    case 'default':
      return firstOf([second], first);
    case 'or':
    case 'coalesce':
      return firstOf(args.slice(0, -1), last);
    case 'and':
      for (const arg of args) noteUse(arg, 'tested');
      return args.slice(0, -1).reduceRight((rest, arg) => choice(arg, rest, arg), last);
    case 'ternary':
      noteUse(third, 'tested');
      return choice(third, first, second);
    case 'index':
    case 'get':
      return index(first, args.slice(1));
    case 'hasKey':
      return applyFunction('present', [index(first, [second])], isTracked);
    case 'dig': {
      const found = index(last, args.slice(0, -2));
      return choice(applyFunction('present', [found], isTracked), found, args.at(-2) ?? NIL);
    }
    case 'deepCopy':
    case 'sortAlpha':
    case 'toStrings':
      return first;
    case 'mergeOverwrite':
      return call('merge', ...args.toReversed());
    case 'fromYaml':
      return argsOf(first, 'toYaml', 'toJson')?.[0] ?? call(name, first);
    default:
      return fold(name, args, isTracked) ?? call(name, ...args);
  }
}

function fold(name: string, args: Expr[], isTracked: IsTracked): Expr | undefined {
  if (!FOLDED.has(name) || args.some((arg) => arg.kind !== 'constant')) return undefined;
  const values = args.flatMap((arg) =>
    arg.kind === 'constant' && !(typeof arg.value === 'string' && isTracked(arg.value)) ? [arg.value] : [],
  );
  const folded = values.length === args.length ? FUNCTIONS.get(name)?.(...values) : UNKNOWN;
  return folded === UNKNOWN ? undefined : constant(folded);
}
