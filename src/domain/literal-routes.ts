import { remember } from '../base/collections.js';
import { asMap, asText, setIn, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import { mayHoldMarker, type Literal } from '../chart/markers.js';
import type { Entry, Program } from '../chart/program.js';
import { argsOf, call, constant, constantText, keysIn, valueAt, type Expr } from '../template/expression.js';
import { Predictor, type Guard, type World } from '../template/predict.js';
import { RouteFinder } from '../template/routes.js';
import { EACH, type ValueKey } from '../template/value-key.js';
import type { Domains, DomainValue } from './domain-values.js';

/** One way for something to reach the output. */
export interface Way {
  entry: Entry;
  guards: Guard[];
}

export interface LiteralRoutes {
  ways: Map<Literal, Way[]>;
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

export function findLiteralRoutes(program: Program, domains: Domains, world: World): LiteralRoutes {
  const { markers, keys } = program;
  const inValues = stringsByKey(keys, program.defaults, mayHoldMarker);
  const finder = new RouteFinder(
    (expr) =>
      expr.kind === 'value' ? inValues.has(expr.key) : expr.kind === 'constant' && mayHoldMarker(constantText(expr) ?? ''),
    'emitted',
  );
  const ways = new Map<Literal, Way[]>();
  const add = (text: string, wayOf: (literal: Literal) => Way): void => {
    for (const literal of markers.markersIn(text)) remember(ways, literal, () => []).push(wayOf(literal));
  };
  const stillHolds = (path: Path, { marker }: Literal): Guard => ({
    test: call('contains', constant(marker), call('lower', valueAt(keys.at(path)))),
    holds: true,
  });
  for (const entry of program.entries.values()) {
    for (const { target, guards } of finder.from(entry.output)) {
      add(constantText(target) ?? '', () => ({ entry, guards }));
      for (const { path, text } of target.kind === 'value' ? (inValues.get(target.key) ?? []) : [])
        add(text, (literal) => ({ entry, guards: [...guards, stillHolds(path, literal)] }));
    }
  }
  for (const [literal, stored] of storedWays(program, (literal) => !ways.has(literal))) ways.set(literal, stored);
  return { ways, fallbacks: findFallbacks(program, domains, world, ways) };
}

/** `set` and `merge` change a map that any template may print, so a literal that they store is taken to show from there. */
function storedWays({ markers, encounters, entries }: Program, isWanted: (literal: Literal) => boolean): Map<Literal, Way[]> {
  const wantedIn = (text = ''): Literal[] => (mayHoldMarker(text) ? markers.markersIn(text).filter(isWanted) : []);
  const ways = new Map<Literal, Way[]>();
  if (!encounters.some(({ text }) => wantedIn(text).length)) return ways;
  const literals = new RouteFinder((expr) => wantedIn(constantText(expr)).length > 0, 'emitted');
  const stores = new RouteFinder((expr) => argsOf(expr, 'set', 'merge') !== undefined && literals.leads(expr), 'evaluated');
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
