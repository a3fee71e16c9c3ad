import { remember } from '../base/collections.js';
import { getIn, walk, type Json, type Path } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { escapeRegExp } from '../base/text.js';
import type { Chart } from '../chart/chart.js';
import type { Instance } from '../chart/instances.js';
import type { Entry, Program } from '../chart/program.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import { serviceFinderOf, writtenServices } from '../sourcemap/hidden-services.js';
import { isNameOverride } from '../sourcemap/host-values.js';
import { constantText, type Expr } from '../template/expression.js';
import { Predictor } from '../template/predict.js';
import { RouteFinder, type Route } from '../template/routes.js';
import type { ValueKey } from '../template/value-key.js';
import type { ValuesSet } from '../values/values-set.js';
import { toTargets, type Target } from './target.js';

/** Text that ends where a host starts. */
const OPENS_HOST =
  /(?::\/\/|@|(?:host|hostname|addr|address|server|endpoint|url|uri|service)s?["']?(?:[ \t]*[=:]|\s+value:)[ \t]*|\s(?:-h|-z\w*|--host|nslookup|server)[ \t]+)["']?$/i;
const BACKEND = /\bserviceName:|\b(?:service|services|backendRefs):\s+(?:- )?name(?:space)?:/;
/** Text that shows what stands before it to be a host, or holds one itself. */
const CONTINUES_HOST =
  /\.svc\b|^[\w-]*:\d{2,5}\b|^-[\w-]*:$|:\/\/[a-z]\w*(?:-\w+)+(?::|\.$)|:\/\/%s|%s[\w-]*:(?:\d|%[dv])|%s-[\w-]+:%s/;
/** A word with what shows it to be a host: a scheme, a key, a port or a namespace. */
const DIALLED_WORD =
  /(?<=\/\/|@|(?:host|hostname|addr|address|server|url)["']?(?:[:=]|\s+value:) *["']?)[a-z][a-z0-9-]*|(?<![\w/-])[a-z][a-z0-9-]*(?=:\d|[:.]$)/gi;
/** A host in a templated value that is built on the release. */
const NAMES_RELEASE = /\.Release\.Name *-?\}\}[\w-]*(?::[\d{]|\.)|:\/\/\{\{[^}]*(?:Release\.Name|include|template)/;

type TextKind = 'holds' | 'opens' | 'opens-port';

/** The names of the chart's Services, switched on or not, under the release name of the run and under the chart's own. */
function serviceNamesIn(program: Program, { sourceMap: { predictor } }: RenderedChart): Set<string> {
  const asChart = new Predictor({ ...predictor.world, releaseName: program.root.name });
  return new Set([predictor, asChart].flatMap((each) => [...writtenServices(program, each).keys()]));
}

/** The chart's Services, and the text that may name one. Comparing installations needs each rendered once. */
export function referenceTargets(program: Program, renders: RenderedChart[]): Target[] {
  const [first] = renders;
  const names = first ? serviceNamesIn(program, first) : new Set<string>();
  const spellsService = (text: string): boolean => (text.match(DIALLED_WORD) ?? []).some((word) => names.has(word));
  const kinds = new Map<string, TextKind | undefined>();
  const kindOfText = (text: string): TextKind | undefined => {
    if (CONTINUES_HOST.test(text) || BACKEND.test(text) || spellsService(text)) return 'holds';
    if (text === ':') return 'opens-port';
    return OPENS_HOST.test(text.slice(-80)) ? 'opens' : undefined;
  };
  const holders = new Map<ValueKey, boolean>();
  const holdsHost = ({ children, path }: ValueKey): boolean =>
    hasText(
      children.size ? undefined : getIn(program.defaults, path),
      (text, below) => spellsService(`${[...path, ...below].at(-1)}: ${text}`) || /\.svc\b/.test(text),
    );
  const kindOf = (expr: Expr): TextKind | undefined => {
    if (expr.kind === 'value') return remember(holders, expr.key, () => holdsHost(expr.key)) ? 'holds' : undefined;
    const text = expr.kind === 'constant' && expr.site ? constantText(expr) : undefined;
    return text ? remember(kinds, text, () => kindOfText(text)) : undefined;
  };
  const texts = new RouteFinder((expr) => kindOf(expr) !== undefined, 'emitted');
  const isName = (expr: Expr): boolean => {
    if (expr.kind === 'builtin') return expr.path === 'Release.Name';
    const text = expr.kind === 'value' ? getIn(program.defaults, expr.key.path) : constantText(expr);
    return typeof text === 'string' && (names.has(text) || (expr.kind === 'value' && /^[a-z]\w*(?:-\w+)+$/.test(text)));
  };
  const ownNames = new RouteFinder(isName, 'emitted');
  const ports = new RouteFinder((expr) => expr.kind === 'value' && /port/i.test(expr.key.path.slice(-2).join()), 'emitted');
  const mayBeOurs = ({ target, following: [next] }: Route): boolean =>
    kindOf(target) === 'holds' || (next !== undefined && (kindOf(target) === 'opens' ? ownNames : ports).leads(next));
  const fixed = new RouteFinder(
    (expr) => expr.kind === 'builtin' && /^(?:Capabilities\.KubeVersion|Release\.Name$)/.test(expr.path),
    'evaluated',
  );
  // The arm for an old cluster writes the same name in an older field, and one for another release is not reached by values.
  const isForToday = ({ guards }: Route): boolean =>
    guards.every((guard) => !fixed.leads(guard.test) || first?.sourceMap.predictor.allows([guard]) !== false);
  const hostsOf = (entry: Entry, finder: RouteFinder): Target[] =>
    toTargets(entry, finder.from(entry.output).filter(mayBeOurs).filter(isForToday), () => 'a host');
  const handedDown = new RouteFinder((expr) => isInOwnValues(program, expr) && kindOf(expr) !== undefined, 'emitted');
  const isHost = (text: string, path: Path): boolean => spellsService(`${path.at(-1)}: ${text}`) || NAMES_RELEASE.test(text);
  const given = new Set(
    program.instances.filter(({ prefix }) =>
      [prefix, ['global']].some((path) => hasText(getIn(program.root.values, path), isHost)),
    ),
  );
  const targets = [...program.entries.values()]
    .filter((entry) => !entry.isNotes)
    .flatMap((entry) => {
      if (!mayDialOwnServices(entry.instance, program.root.name))
        return given.has(entry.instance) ? hostsOf(entry, handedDown).map((target) => ({ ...target, isQuiet: true })) : [];
      return [
        ...hostsOf(entry, texts),
        ...toTargets(entry, serviceFinderOf(program).from(entry.output).filter(isForToday), () => 'a Service'),
      ].map((target) => ({ ...target, isQuiet: !saysSvc(target) }));
    });
  // A set that overrides a name hides how the chart builds it.
  const over = first && renders.some(({ set }) => overridesNames(set)) ? (first.set.base ?? first.set) : undefined;
  return over ? [...targets, ...targets.map((target) => ({ ...target, over, isQuiet: true }))] : targets;
}

function hasText(values: Json | undefined, fits: (text: string, path: Path) => boolean): boolean {
  let has = false;
  walk(values, (leaf, path) => {
    has ||= typeof leaf === 'string' && fits(leaf, path);
  });
  return has;
}

const overridesNames = ({ layers }: ValuesSet): boolean =>
  layers.some(({ isFixed, values }) => !isFixed && hasText(values, (text, path) => text !== '' && isNameOverride(path)));

/** Whether the top chart's values.yaml has this value or this text. */
function isInOwnValues({ root }: Program, expr: Expr): boolean {
  const path = expr.kind === 'value' ? expr.key.path : expr.kind === 'constant' ? expr.site?.source.key : undefined;
  return path !== undefined && getIn(root.values, path) !== undefined;
}

/** Text is surely a host where it says `.svc`, and only that is worth a note if no render shows it. */
const saysSvc = ({ origin }: Target): boolean =>
  Boolean(origin && 'site' in origin && origin.site.source.text.slice(origin.site.start, origin.site.end).includes('.svc'));

const guessesParent = new WeakMap<Chart, boolean>();

/** A dependency's names are its author's to check, unless it spells out its parent's. */
function mayDialOwnServices({ chart, isVendored }: Instance, parent: string): boolean {
  const pattern = new RegExp(String.raw`(?:%s|\}\})-${escapeRegExp(parent)}\b`);
  const spellsOut = (): boolean =>
    [...chart.files].some(([inside, file]) => inside.startsWith('templates/') && pattern.test(textOf(file)));
  return !isVendored || remember(guessesParent, chart, spellsOut);
}
