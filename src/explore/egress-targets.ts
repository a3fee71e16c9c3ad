import { textOf } from '../base/text-file.js';
import type { Entry } from '../chart/program.js';
import { constantText, type Expr } from '../template/expression.js';
import type { Guard } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import { toTargets, type Target } from './target.js';

/** An allow-all, or port 53 twice with UDP among the protocols. */
const allowsDns = (text: string): boolean =>
  text.includes('- {}') || (text.split(/port:\s*"?53\b/).length > 2 && text.includes('UDP'));

/** Each arm of an egress section, unless it always comes with a rule for DNS. */
export function egressTargets(entry: Entry): Target[] {
  const text = textOf(entry.file);
  if (!/^kind:\s*"?NetworkPolicy/m.test(text) || !/egress/i.test(text)) return [];
  const isInEgress = (expr: Expr): boolean => {
    const written = constantText(expr) ?? '';
    if (/^\s*(?:egress:|- "?Egress)/m.test(written)) return true;
    const site = expr.kind === 'constant' ? expr.site : undefined;
    if (!site || /^\s*ingress:/m.test(written) || !/ports?:|to:|- \{\}/.test(written)) return false;
    const before = site.source.text.slice(0, site.start);
    return before.lastIndexOf('egress:') > Math.max(before.lastIndexOf('ingress:'), before.lastIndexOf('\n---'));
  };
  const routes = new RouteFinder(isInEgress, 'emitted').from(entry.output);
  const dnsRoutes = routes.filter(({ target }) => allowsDns(constantText(target) ?? ''));
  const implies = (guards: Guard[], others: Guard[]): boolean =>
    others.every((other) => guards.some(({ test, holds }) => test === other.test && holds === other.holds));
  // Where both arms of a choice allow DNS, so does the choice.
  const bothArms = dnsRoutes.flatMap(({ guards }) => {
    const last = guards.at(-1);
    const otherArm = last ? [...guards.slice(0, -1), { ...last, holds: !last.holds }] : [];
    return last && dnsRoutes.some((other) => implies(otherArm, other.guards)) ? [guards.slice(0, -1)] : [];
  });
  const safe = [...dnsRoutes.map(({ guards }) => guards), ...bothArms];
  const targets = toTargets(
    entry,
    routes.filter(({ guards }) => !safe.some((others) => implies(guards, others))),
    () => 'egress',
  );
  return targets.map((target) => ({ ...target, takesOnlySwitches: true }));
}
