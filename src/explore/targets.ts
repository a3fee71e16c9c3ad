import type { ChartAnalysis } from '../domain/analysis.js';
import { ownDomainValues } from '../domain/domain-values.js';
import type { Way } from '../domain/literal-routes.js';
import { explores, type Rule } from '../rules/rule.js';
import { valueAt } from '../template/expression.js';
import { RouteFinder } from '../template/routes.js';
import { certificateTargets } from './certificate-targets.js';
import { egressTargets } from './egress-targets.js';
import { literalTargets } from './literal-targets.js';
import { Masks } from './masks.js';
import { referenceTargets } from './reference-targets.js';
import type { RenderLog } from './render-log.js';
import type { Target } from './target.js';
import { textTargets } from './text-targets.js';

/** What the rules that are on need to see rendered. What a downloaded dependency does beyond the domain is its author's to explore. */
export function findTargets(analysis: ChartAnalysis, log: RenderLog, rules: Rule[]): Target[] {
  const { program } = analysis;
  const entries = [...program.entries.values()].filter(({ isNotes, instance }) => !isNotes && !instance.isVendored);
  const masks = new Masks(entries);
  const policies = explores(rules, 'egress') ? entries.flatMap((entry) => egressTargets(entry, masks)) : [];
  const world = analysis.sets[0].world;
  return [
    ...(explores(rules, 'literals') ? literalTargets(analysis, log) : []),
    ...textTargets({ program, world, masks, hasPolicies: policies.length > 0 }, entries, rules),
    ...policies,
    ...(explores(rules, 'certificates') ? certificateTargets(entries) : []),
    ...(explores(rules, 'domain-values') ? domainValueTargets(analysis) : []),
    ...(explores(rules, 'installations') ? referenceTargets(program, log.renders[0]).map(weighed) : []),
  ];
}

/** Text is surely a host where it says `.svc`. One in a dependency is its author's to answer for. */
function weighed(host: Target): Target {
  if (host.isQuiet) return host;
  const { origin, ways } = host;
  const written = origin && 'site' in origin ? origin.site.source.text.slice(origin.site.start, origin.site.end) : '';
  return { ...host, isOptional: !written.includes('.svc') || ways[0]?.entry.instance.isVendored };
}

/** A subchart's own key, to see whether it keeps the default; and a key that nothing declares, to see whether a name is cut short. */
function domainValueTargets({ program, domains }: ChartAnalysis): Target[] {
  const hasOwn = ownDomainValues(domains, program.root).length > 0;
  const wanted = domains.values.filter((value) =>
    value.owner === program.root
      ? !value.isDeclared && !value.hasFallback && !program.keys.at(value.path).uses.has('tested')
      : hasOwn && value.isDeclared,
  );
  const byExpr = new Map(
    wanted.map((value) => [valueAt(program.keys.at(value.path)), { label: `the value ${value.key}`, ways: [] as Way[] }]),
  );
  const finder = new RouteFinder((expr) => byExpr.has(expr), 'emitted');
  for (const entry of wanted.length ? program.entries.values() : []) {
    for (const { target, guards } of entry.isNotes ? [] : finder.from(entry.output)) {
      byExpr.get(target)?.ways.push({ entry, guards: guards.filter(({ test }) => test !== target) });
    }
  }
  return [...byExpr.values()].filter(({ ways }) => ways.length);
}
