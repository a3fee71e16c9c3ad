import { minimatch } from 'minimatch';
import { asMap, childOf, walk, type Json } from '../base/json.js';
import { unique } from '../base/text.js';
import { argsOf, constantText, eachExpr, OPAQUE, type Expr } from './expression.js';
import { FORMAT_VERB, type Value } from './functions.js';
import { Predictor } from './predict.js';
import { EACH, type ValueKey } from './value-key.js';

/** A glob for a computed name: what is not constant in it becomes a wildcard. */
export function namePattern(name: Expr, depth = 0): string {
  const text = constantText(name);
  if (text !== undefined) return text;
  if (depth > 3) return '*';
  const parts = argsOf(name, 'print');
  if (parts) return parts.map((part) => namePattern(part, depth + 1)).join('');
  const [format, ...args] = argsOf(name, 'printf') ?? [];
  return constantText(format)?.replace(FORMAT_VERB, () => namePattern(args.shift() ?? OPAQUE, depth + 1)) ?? '*';
}

export const matchesAnyName = (pattern: string): boolean => /^[*/.]+$/.test(pattern);

/** Its wildcards also match a slash. */
export function matchesPattern(pattern: string, name: string): boolean {
  const flat = (text: string): string => text.replaceAll('/', '\0');
  return minimatch(flat(name), flat(pattern), { dot: true, nonegate: true, nocomment: true });
}

function defaultsAt({ path }: ValueKey, defaults: Json): Json[] {
  const below = (value: Json, step: string | number): Json[] =>
    step === EACH
      ? Object.values(typeof value === 'object' ? (value ?? {}) : {}).map((item) => item ?? null)
      : [childOf(value, step) ?? null];
  return path.reduce((values, step) => values.flatMap((value) => below(value, step)), [defaults]);
}

/** What the expression comes to under the chart's defaults, whatever the release. */
export function valueByDefault(expr: Expr, defaults: Json): Value {
  const world = { values: asMap(defaults), releaseName: '', namespace: '', kubeVersion: '', apiVersions: [], isUpgrade: false };
  return new Predictor(world).value(expr);
}

const MAX_NAME = 200;

/** The texts that a computed name is likely to be: what it comes to by default, and the strings that it is made from. */
export function likelyNames(name: Expr, defaults: Json): string[] {
  const texts: unknown[] = [valueByDefault(name, defaults)];
  eachExpr([name], (expr) => {
    texts.push(constantText(expr));
    if (expr.kind === 'value' && !expr.key.isChartRoot) walk(defaultsAt(expr.key, defaults), (leaf) => void texts.push(leaf));
  });
  return unique(texts.filter((text): text is string => typeof text === 'string' && /\w/.test(text) && text.length < MAX_NAME));
}
