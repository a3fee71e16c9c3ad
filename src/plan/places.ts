import { valueAt } from '../template/expression.js';
import { RouteFinder } from '../template/routes.js';
import { ownDomainValues } from './domain-values.js';
import { egressPlaces } from './egress-places.js';
import type { Way } from './literal-routes.js';
import { namespacePlaces } from './namespace-places.js';
import type { Place } from './place.js';
import type { Survey } from './survey.js';
import { textPlaces } from './text-places.js';

/** The places of a chart other than its literals. What a packaged dependency does beyond the domain is its author's to explore. */
export function findPlaces(survey: Survey): Place[] {
  const { program } = survey;
  const entries = [...program.entries.values()].filter(
    ({ isNotes, instance }) => !isNotes && instance.chart.origin !== 'packaged',
  );
  return [
    ...textPlaces(program, entries),
    ...entries.flatMap(egressPlaces),
    ...domainValuePlaces(survey),
    ...namespacePlaces(program, entries),
  ];
}

/** A subchart's own key, to see whether it keeps the default; and a key that nothing declares, to see whether a name is cut short. */
function domainValuePlaces({ program, domains }: Survey): Place[] {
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
