import { remember } from '../base/collections.js';
import { textOf } from '../base/text-file.js';
import { escapeRegExp } from '../base/text.js';
import type { Chart } from '../chart/chart.js';
import type { Instance } from '../chart/instances.js';
import type { Program } from '../chart/program.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { constantText, type Expr } from '../template/expression.js';
import { RouteFinder, type Route } from '../template/routes.js';
import { toTargets, type Target } from './target.js';

/** Text that ends where a host or a backend starts. */
const OPENS_NAME =
  /(?::\/\/|@|(?:host|hostname|addr|address|server|endpoint|url|uri)s?["']?(?:[ \t]*[=:]|\s+value:)[ \t]*|serviceName:[ \t]*|(?:service|backendRefs):\s+(?:- )?name:[ \t]*)["']?$/i;
/** Text that shows what stands before it to be a host, or holds one itself. */
const CONTINUES_NAME = /\.svc\b|^[\w-]*:\d{2,5}\b|:\/\/[a-z]\w*(?:-\w+)+(?::|\.$)|:\/\/%s|%s[\w-]*:(?:\d|%[dv])/;

/** The text of templates that may name one of the chart's Services. Comparing installations needs it rendered once. */
export function referenceTargets(program: Program, first: RenderedChart | undefined): Target[] {
  const kinds = new Map<string, 'opens' | 'continues' | undefined>();
  const kindOf = (expr: Expr): 'opens' | 'continues' | undefined => {
    const text = expr.kind === 'constant' && expr.site ? constantText(expr) : undefined;
    return text
      ? remember(kinds, text, () =>
          CONTINUES_NAME.test(text) ? 'continues' : OPENS_NAME.test(text.slice(-80)) ? 'opens' : undefined,
        )
      : undefined;
  };
  const texts = new RouteFinder((expr) => kindOf(expr) !== undefined, 'emitted');
  const releaseNames = new RouteFinder((expr) => expr.kind === 'builtin' && expr.path === 'Release.Name', 'emitted');
  const mayBeOurs = ({ target, following: [next] }: Route): boolean =>
    kindOf(target) === 'continues' || (next !== undefined && releaseNames.leads(next));
  const fixed = new RouteFinder(
    (expr) => expr.kind === 'builtin' && /^(?:Capabilities\.KubeVersion|Release\.Name$)/.test(expr.path),
    'evaluated',
  );
  // The arm for an old cluster writes the same name in an older field, and one for another release is not reached by values.
  const isForToday = ({ guards }: Route): boolean =>
    guards.every((guard) => !fixed.leads(guard.test) || first?.sourceMap.predictor.allows([guard]) !== false);
  return [...program.entries.values()]
    .filter((entry) => !entry.isNotes && mayDialOwnServices(entry.instance, program.root.name))
    .flatMap((entry) => toTargets(entry, texts.from(entry.output).filter(mayBeOurs).filter(isForToday), () => 'a host'));
}

const guessesParent = new WeakMap<Chart, boolean>();

/** A dependency's names are its author's to check, unless it spells out its parent's. */
function mayDialOwnServices({ chart, isVendored }: Instance, parent: string): boolean {
  const pattern = new RegExp(String.raw`(?:%s|\}\})-${escapeRegExp(parent)}\b`);
  const spellsOut = (): boolean =>
    [...chart.files].some(([inside, file]) => inside.startsWith('templates/') && pattern.test(textOf(file)));
  return !isVendored || remember(guessesParent, chart, spellsOut);
}
