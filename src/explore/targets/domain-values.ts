import { ownDomainValues } from '../../domain/domain-values.js';
import type { Way } from '../../domain/literal-routes.js';
import { valueAt } from '../../template/expression.js';
import { RouteFinder } from '../../template/routes.js';
import type { Target } from '../target.js';
import type { TargetContext } from './context.js';

/** A subchart's own key, to see whether it keeps the default; and a key that nothing declares, to see whether a name is cut short. */
export function domainValueTargets({ analysis: { program, domains } }: TargetContext): Target[] {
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
