import { remember } from '../base/collections.js';
import type { Program } from '../chart/program.js';
import { constantText, eachExpr, type Expr, type Site } from '../template/expression.js';
import { FORMAT_VERB } from '../template/functions.js';
import { emittedChildren } from '../template/routes.js';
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
const PLUMBING = /^(?:present|not|kindIs|typeIs|dict|list|discard|merge|set|len)$/;

/** How the templates use each key that they read. */
export function readKeys({ entries }: Program): Map<ValueKey, KeyReading> {
  const readings = new Map<ValueKey, KeyReading>();
  const reading = (key: ValueKey): KeyReading =>
    remember(readings, key, () => ({ followsSvc: false, isHandedOn: false, sites: [] }));
  const afterSvc = new Set<Expr>();
  const handOn = (expr: Expr, depth = 0): void => {
    if (expr.kind === 'value') reading(expr.key).isHandedOn = true;
    const isPlumbing = expr.kind === 'choice' || (expr.kind === 'call' && /^(?:dict|list|merge|set)$/.test(expr.name));
    if (isPlumbing && depth < 5) for (const child of emittedChildren(expr)) handOn(child, depth + 1);
  };

  eachExpr(
    [...entries.values()].map(({ output }) => output),
    (expr) => {
      if (expr.kind === 'value') reading(expr.key);
      else if (expr.kind === 'loop') handOn(expr.over);
      else if (expr.kind === 'print') eachDirectKey(expr.of, (key) => reading(key).sites.push(expr.site));
      else if (expr.kind === 'concat')
        expr.parts.forEach((part, index) => endsInSvc(constantText(expr.parts[index - 1])) && afterSvc.add(part));
      else if (expr.kind === 'choice' && expr.yes === expr.test && DOMAIN_FORM.test(constantText(expr.no) ?? '')) {
        eachDirectKey(expr.test, (key) => (reading(key).fallback = constantText(expr.no)));
      } else if (expr.kind === 'call') {
        if (!PLUMBING.test(expr.name)) for (const arg of expr.args) handOn(arg);
        const format = expr.name === 'printf' ? constantText(expr.args[0]) : undefined;
        if (format?.includes('svc.'))
          format.split(FORMAT_VERB).forEach((text, index) => endsInSvc(text) && afterSvc.add(expr.args[index + 1] ?? expr));
      }
    },
  );

  for (const expr of afterSvc) {
    const keys: ValueKey[] = [];
    if (expr.kind !== 'choice' || expr.yes === expr.test)
      eachExpr([expr], (inner) => inner.kind === 'value' && keys.push(inner.key), emittedChildren);
    if (keys.length <= MAX_KEYS_IN_A_DOMAIN) for (const key of keys) reading(key).followsSvc = true;
  }
  return readings;
}

const endsInSvc = (text: string | undefined): boolean => text?.endsWith('.svc.') ?? false;

/** The keys that an action names itself, not through a helper. */
function eachDirectKey(expr: Expr, visit: (key: ValueKey) => void, depth = 0): void {
  if (expr.kind === 'value') visit(expr.key);
  else if (depth < 3 && (expr.kind === 'choice' || expr.kind === 'call'))
    for (const child of emittedChildren(expr)) eachDirectKey(child, visit, depth + 1);
}
