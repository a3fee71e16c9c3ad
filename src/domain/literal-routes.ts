import { remember } from '../base/collections.js';
import { asMap, asText, lastKey, setIn, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import { mayHoldMarker, type Literal } from '../chart/markers.js';
import type { Entry, Program } from '../chart/program.js';
import { argsOf, call, constant, constantText, isCompound, keysIn, valueAt, type Expr } from '../template/expression.js';
import { Predictor, type Guard, type World } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import type { Domains, DomainValue } from './domain-values.js';

/** One way for something to reach the output. */
export interface Way {
  entry: Entry;
  guards: Guard[];
  /** It leads to a map or a list that holds the literal, which may be filtered before it is printed. */
  isIndirect?: boolean;
}

export interface LiteralRoutes {
  ways: Map<Literal, Way[]>;
  /** For a literal without a way: those to where a template sets it aside, skips it, or names a helper that holds it. */
  places: Map<Literal, Way[]>;
  /** The ways to a default domain that has no marker, as it is in base64 or is joined from pieces. */
  hidden: Way[];
  /** False where the formulas were too large to follow, so that a literal without a way may still be printed. */
  isComplete: boolean;
  /** Literals that show only while a domain value is empty or the default, with those values. */
  fallbacks: Map<Literal, DomainValue[]>;
}

export const OTHER_DOMAIN = 'k8s.example';

/** The scalars of `values` that `isWanted` picks, by each key that leads to them. */
export function leavesByKey(
  keys: ValueKey,
  values: JsonMap,
  isWanted: (leaf: Json, path: Path) => boolean,
): Map<ValueKey, { path: Path; text: string }[]> {
  const found = new Map<ValueKey, { path: Path; text: string }[]>();
  walk(values, (leaf, path) => {
    if ((typeof leaf === 'object' && leaf !== null) || !isWanted(leaf, path)) return;
    const text = asText(leaf);
    let level = [keys];
    for (let depth = 0; level.length; depth++) {
      for (const key of level) remember(found, key, () => []).push({ path: [...path], text });
      const step = path[depth];
      level =
        step === undefined ? [] : level.flatMap(({ children }) => [children.get(step) ?? [], children.get(EACH) ?? []].flat());
    }
  });
  return found;
}

export const stringsByKey = (
  keys: ValueKey,
  values: JsonMap,
  isWanted: (text: string, path: Path) => boolean,
): ReturnType<typeof leavesByKey> => leavesByKey(keys, values, (leaf, path) => typeof leaf === 'string' && isWanted(leaf, path));

/** The default domain as it is, and in each of the three ways that base64 has of cutting it. */
const UNMARKED = /cluster\.local|Y2x1c3Rlci5sb2Nh|NsdXN0ZXIubG9jY|jbHVzdGVyLmxvY2Fs/;

export function findLiteralRoutes(program: Program, domains: Domains, world: World): LiteralRoutes {
  const { markers, keys } = program;
  const inValues = leavesByKey(keys, program.defaults, (leaf, path) => mayHoldMarker(asText(leaf)) || path.some(isMarkedKey));
  const texts = new Map<string, boolean>();
  const isWanted = (text = ''): boolean =>
    text.length > 12 && remember(texts, text, () => mayHoldMarker(text) || UNMARKED.test(text));
  const finder = new RouteFinder(
    (expr) => (expr.kind === 'value' ? inValues.has(expr.key) : isWanted(constantText(expr))),
    'in-any-turn',
  );
  const ways = new Map<Literal, Way[]>();
  const hidden = new Map<string, Way>();
  const add = (text: string, wayOf: (literal: Literal) => Way): void => {
    for (const literal of markers.markersIn(text)) remember(ways, literal, () => []).push(wayOf(literal));
  };
  const stillHolds = (path: Path, { marker }: Literal): Guard => {
    const value = valueAt(keys.at(path));
    return {
      test: path.some(isMarkedKey) ? call('present', value) : call('contains', constant(marker), call('lower', value)),
      holds: true,
    };
  };
  for (const entry of program.entries.values()) {
    for (const { target, guards } of finder.from(entry.output)) {
      const written = constantText(target) ?? '';
      add(written, () => ({ entry, guards }));
      if (UNMARKED.test(written)) hidden.set(written, { entry, guards });
      const read = target.kind === 'value' ? target.key.path : [];
      for (const { path, text } of target.kind === 'value' ? (inValues.get(target.key) ?? []) : []) {
        const isIndirect = read.length < path.length || read.includes(EACH);
        add([text, ...path.slice(read.length)].join(' '), (literal) => ({
          entry,
          guards: [...guards, stillHolds(path, literal)],
          isIndirect,
        }));
      }
    }
  }
  for (const [literal, stored] of storedWays(program, (literal) => !ways.has(literal))) ways.set(literal, stored);
  return {
    ways,
    places: placesOf(program, (literal) => !ways.has(literal) && !domains.probes.has(literal)),
    hidden: [...hidden.values()],
    isComplete: program.isComplete && finder.isComplete,
    fallbacks: findFallbacks(program, domains, world, ways),
  };
}

const isMarkedKey = (step: string | number): boolean => typeof step === 'string' && mayHoldMarker(step);

function placesOf(program: Program, isWanted: (literal: Literal) => boolean): Map<Literal, Way[]> {
  const { markers, keys, defaults, reach } = program;
  const places = new Map<Literal, Way[]>();
  const inDefaults = stringsByKey(keys, defaults, mayHoldMarker).get(keys) ?? [];
  const mayMatter = (literal: Literal): boolean => isWanted(literal) && Boolean(literal.file?.name.includes('templates/'));
  const isAnyLeft =
    markers.scannedFiles.some((file) => markers.literalsIn(file).some(mayMatter)) ||
    inDefaults.some(({ text }) => markers.markersIn(text).some(isWanted));
  if (!isAnyLeft) return places;

  /** A template that was not followed into `tpl` stands for the helpers and the values that it names. */
  const namedIn = (text: string): string[] =>
    (text.match(/\{\{.*?\}\}/g) ?? []).flatMap((action) => [
      ...[...action.matchAll(/"([^"]+)"/g)].flatMap(([, name = '']) =>
        reach.textsOfHelper(name).map((each) => constantText(each) ?? ''),
      ),
      ...inDefaults.flatMap(({ path, text: value }) =>
        action.includes('.Values') && action.includes(`.${lastKey(path)}`) ? value : [],
      ),
    ]);
  const known = new Map<string, Literal[]>();
  const wantedIn = (text = ''): Literal[] =>
    text.length < 12 ? [] : remember(known, text, () => markers.markersIn([text, ...namedIn(text)].join(' ')).filter(isWanted));
  const templated = stringsByKey(keys, defaults, (text) => text.includes('{{') && wantedIn(text).length > 0);
  const literalsAt = (expr: Expr): Literal[] =>
    expr.kind === 'value' ? (templated.get(expr.key) ?? []).flatMap(({ text }) => wantedIn(text)) : wantedIn(constantText(expr));
  const finder = new RouteFinder((expr) => !isCompound(expr) && literalsAt(expr).length > 0, 'set-aside');
  for (const entry of program.entries.values())
    for (const { target, guards } of finder.from(entry.output))
      for (const literal of literalsAt(target)) remember(places, literal, () => []).push({ entry, guards });
  return places;
}

/** `set` and `merge` change a map that any template may print, so a literal that they store is taken to show from there. */
function storedWays({ markers, encounters, entries }: Program, isWanted: (literal: Literal) => boolean): Map<Literal, Way[]> {
  const wantedIn = (text = ''): Literal[] => (mayHoldMarker(text) ? markers.markersIn(text).filter(isWanted) : []);
  const ways = new Map<Literal, Way[]>();
  if (!encounters.some(({ text }) => wantedIn(text).length)) return ways;
  const literals = new RouteFinder((expr) => wantedIn(constantText(expr)).length > 0, 'emitted');
  const stores = new RouteFinder(
    (expr) => argsOf(expr, 'set', 'merge', 'overlay') !== undefined && literals.leads(expr),
    'evaluated',
  );
  for (const entry of entries.values()) {
    for (const store of stores.from(entry.output)) {
      for (const { target, guards } of literals.from(store.target)) {
        for (const literal of wantedIn(constantText(target)))
          remember(ways, literal, () => []).push({ entry, guards: [...store.guards, ...guards] });
      }
    }
  }
  return ways;
}

function findFallbacks(program: Program, domains: Domains, world: World, ways: Map<Literal, Way[]>): Map<Literal, DomainValue[]> {
  const byKey = new Map(domains.values.map((value) => [program.keys.at(value.path), value]));
  const moved = new Predictor({
    ...world,
    values: domains.values.reduce((values, { path }) => asMap(setIn(values, path, OTHER_DOMAIN)), world.values),
  });
  const blockers = new Map<Expr, DomainValue[]>();
  const blockedBy = ({ test, holds }: Guard): DomainValue[] => {
    const values = remember(blockers, test, () => {
      const read = keysIn(test);
      return read.every((key) => byKey.has(key) || key.children.size) ? read.flatMap((key) => byKey.get(key) ?? []) : [];
    });
    return values.length && moved.truth(test) === !holds ? values : [];
  };
  const fallbacks = new Map<Literal, DomainValue[]>();
  for (const [literal, routes] of ways) {
    if (domains.probes.has(literal)) continue;
    const blocking = routes.map(({ guards }) => guards.flatMap(blockedBy));
    if (blocking.every((values) => values.length)) fallbacks.set(literal, unique(blocking.flat()));
  }
  return fallbacks;
}
