import { remember } from '../base/collections.js';
import type { Program } from '../chart/program.js';
import { argsOf, constantText, eachExpr, type Expr, type ExprOf, type Site } from '../template/expression.js';
import { FORMAT_VERB } from '../template/functions.js';
import { emittedChildren } from '../template/routes.js';
import { functionNamed } from '../template/sprig.js';
import type { ValueKey } from '../template/value-key.js';

/** A default domain, bare or with `svc.`, and with a dot before or after. */
export const DOMAIN_FORM = /^(\.?(?:svc\.)?)(?:cluster|clq[a-z]{4})\.local(\.?)$/i;

export interface KeyReading {
  /** It is printed right after `.svc.`. */
  followsSvc: boolean;
  /** The default domain that a template falls back to, as written there. */
  fallback?: string;
  /** All of it is handed on, as by `toYaml`. */
  isHandedOn: boolean;
  /** The actions that print it. */
  sites: Site[];
}

const MAX_KEYS_IN_A_DOMAIN = 4;

/** How the templates use each key that they read. */
export function readKeys({ entries }: Program): Map<ValueKey, KeyReading> {
  const readings = new Map<ValueKey, KeyReading>();
  const reading = (key: ValueKey): KeyReading =>
    remember(readings, key, () => ({ followsSvc: false, isHandedOn: false, sites: [] }));
  const afterSvc = new Set<Expr>();
  const handOn = (expr: Expr, depth = 0): void => {
    if (expr.kind === 'value') reading(expr.key).isHandedOn = true;
    else if (depth < 5 && onlyMoves(expr)) for (const child of emittedChildren(expr)) handOn(child, depth + 1);
  };
  const visit = (expr: Expr): void => {
    switch (expr.kind) {
      case 'value':
        return void reading(expr.key);
      case 'loop':
        return handOn(expr.over);
      case 'print':
        return eachDirectKey(expr.of, (key) => reading(key).sites.push(expr.site));
      case 'choice': {
        const fallback = fallbackDomainOf(expr);
        if (fallback) eachDirectKey(expr.yes, (key) => (reading(key).fallback = fallback));
        return;
      }
      case 'concat':
        return expr.parts.forEach((part, index) => endsInSvc(constantText(expr.parts[index - 1])) && afterSvc.add(part));
      case 'call':
        if (!functionNamed(expr.name).skipsContent) for (const arg of expr.args) handOn(arg);
        if (expr.name === 'printf') for (const arg of argsAfterSvc(expr.args)) afterSvc.add(arg);
    }
  };
  eachExpr(
    [...entries.values()].map(({ output }) => output),
    visit,
  );
  for (const key of [...afterSvc].flatMap(keysOfDomain)) reading(key).followsSvc = true;
  return readings;
}

function onlyMoves(expr: Expr): boolean {
  if (expr.kind !== 'call') return expr.kind === 'choice';
  const { collects, skipsContent } = functionNamed(expr.name);
  return Boolean(collects && skipsContent);
}

/** The domain in `value | default "cluster.local"`. */
function fallbackDomainOf({ test, yes, no }: ExprOf<'choice'>): string | undefined {
  const text = yes === (argsOf(test, 'present')?.[0] ?? test) ? constantText(no) : undefined;
  return text && DOMAIN_FORM.test(text) ? text : undefined;
}

function argsAfterSvc([format, ...args]: Expr[]): Expr[] {
  const text = constantText(format);
  const before = text?.includes('svc.') ? text.split(FORMAT_VERB) : [];
  return args.filter((_, index) => endsInSvc(before[index]));
}

/** The keys that the end of a name is made of. One that is made of many is something else. */
function keysOfDomain(end: Expr): ValueKey[] {
  if (end.kind === 'choice' && end.yes !== end.test) return [];
  const keys: ValueKey[] = [];
  eachExpr([end], (inner) => inner.kind === 'value' && keys.push(inner.key), emittedChildren);
  return keys.length <= MAX_KEYS_IN_A_DOMAIN ? keys : [];
}

const endsInSvc = (text: string | undefined): boolean => text?.endsWith('.svc.') ?? false;

/** The keys that an action names itself, not through a helper. */
function eachDirectKey(expr: Expr, visit: (key: ValueKey) => void, depth = 0): void {
  if (expr.kind === 'value') visit(expr.key);
  else if (depth < 3 && (expr.kind === 'choice' || expr.kind === 'call'))
    for (const child of emittedChildren(expr)) eachDirectKey(child, visit, depth + 1);
}
