import type { Entry } from '../../chart/program.js';
import { constantText, type Expr } from '../../template/expression.js';
import type { Guard } from '../../template/predict.js';
import { RouteFinder } from '../../template/routes.js';
import { toTargets, type Target } from '../target.js';
import type { TargetContext } from './context.js';
import type { Masks } from './masks.js';
import { hasEgressPolicy } from './patterns.js';

const SECTION = /^(?=\s*(?:egress|ingress|policyTypes):|---)/m;
const OPENS_EGRESS = /^\s*(?:egress:|- "?Egress)|policyTypes:.*Egress/m;

/** The part of a run of text that lies in an egress section. */
function egressPartOf(expr: Expr): string {
  const site = expr.kind === 'constant' ? expr.site : undefined;
  const text = constantText(expr) ?? '';
  if (!site || !/gress|ports?:|to:|\{\}/.test(text)) return '';
  const lastBefore = (word: string): number => site.source.text.lastIndexOf(word, site.start - 1);
  const startsInEgress = lastBefore('egress:') > Math.max(lastBefore('ingress:'), lastBefore('\n---'));
  const isEgress = (section: string): boolean =>
    SECTION.exec(section)?.index === 0 ? /^\s*egress:/.test(section) : startsInEgress;
  return text.split(SECTION).filter(isEgress).join('');
}

const isAboutEgress = (expr: Expr): boolean =>
  OPENS_EGRESS.test(constantText(expr) ?? '') || /ports?:|to:|- \{\}/.test(egressPartOf(expr));

/** An allow-all, or port 53 twice with UDP among the protocols. */
function allowsDns(expr: Expr): boolean {
  const text = egressPartOf(expr);
  const allowsAll = /(?<!(?:to|ports):\s*)- \{\}/.test(text);
  return allowsAll || (text.split(/port:\s*"?53\b/).length > 2 && text.includes('UDP'));
}

const implies = (guards: Guard[], others: Guard[]): boolean =>
  others.every((other) => guards.some(({ test, holds }) => test === other.test && holds === other.holds));

/** Where both arms of a choice are among the ways, so is the way to the choice. */
function withBothArms(ways: Guard[][]): Guard[][] {
  const choices = ways.flatMap((guards) => {
    const [outer, last] = [guards.slice(0, -1), guards.at(-1)];
    return last && ways.some((other) => implies([...outer, { ...last, holds: !last.holds }], other)) ? [outer] : [];
  });
  return [...ways, ...choices];
}

/** Each arm of an egress section, unless it always comes with a rule for DNS. */
export const egressTargets = ({ entries, masks }: TargetContext): Target[] =>
  entries.filter(hasEgressPolicy).flatMap((entry) => armsOf(entry, masks));

function armsOf(entry: Entry, masks: Masks): Target[] {
  const routes = new RouteFinder(isAboutEgress, 'emitted').from(entry.output);
  const safe = withBothArms(routes.filter(({ target }) => allowsDns(target)).map(({ guards }) => guards));
  const doubtful = routes.filter(({ guards }) => !safe.some((others) => implies(guards, others)));
  const targets = toTargets(entry, doubtful, (expr) => {
    const written = /egress:|Egress|- \{\}|(?:ports?|to):/.exec(egressPartOf(expr) || (constantText(expr) ?? ''))?.[0];
    return { what: 'egress rule', written, words: written };
  });
  return targets.map((target) => ({ ...target, takesOnlySwitches: true, ...masks.ofEgress(entry) }));
}
