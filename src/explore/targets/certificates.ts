import { argsOf, keysIn, type Expr } from '../../template/expression.js';
import { RouteFinder } from '../../template/routes.js';
import { toTargets, type Target } from '../target.js';
import type { TargetContext } from './context.js';

/** Making keys is the slowest part of a render, and an Ingress's certificate serves no Service. */
function generatesForService(expr: Expr): boolean {
  const names = argsOf(expr, 'genSignedCert')?.slice(0, 3);
  return names !== undefined && !keysIn(...names).some(({ path }) => /ingress/i.test(String(path.slice(-2))));
}

/** The templates that print a certificate which Helm generates. */
export function certificateTargets({ entries }: TargetContext): Target[] {
  const finder = new RouteFinder(generatesForService, 'emitted');
  return entries.flatMap((entry) => toTargets(entry, finder.from(entry.output), () => 'a generated certificate'));
}
