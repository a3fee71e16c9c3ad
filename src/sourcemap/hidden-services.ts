import { remember } from '../base/collections.js';
import { formatPath, getIn, lastKey, startsWith, type Json, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { Program } from '../chart/program.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { HostFacts } from '../facts/types.js';
import { keysIn } from '../template/expression.js';
import { printed } from '../template/functions.js';
import { keysTestedBy, Predictor, type Guard } from '../template/predict.js';
import { textFinder, type RouteFinder } from '../template/routes.js';
import { sketch } from '../template/sketch.js';
import type { ValueKey } from '../template/value-key.js';
import { applyChange, assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import type { TemplateMap } from './template-map.js';

const kindLine = (kind: string): RegExp => new RegExp(String.raw`^\s*kind:\s*["']?${escapeRegExp(kind)}["']?\s*$`, 'm');
const SERVICE_KIND = kindLine('Service');
const METADATA_NAME = /^metadata:(?:(?!\sname:)[^]){0,2000}?[\s{]name:\s*["']?([a-z0-9-]+)["']?\s*[,}\n]/m;

type Switch = NonNullable<HostFacts['switchedOff']>;

const finders = new WeakMap<Program, Map<string, RouteFinder>>();
const known = new WeakMap<TemplateMap, Map<string, Guard[]>>();

function finderOf(program: Program, kind: string): RouteFinder {
  const byKind = remember(finders, program, () => new Map<string, RouteFinder>());
  return remember(byKind, kind, () => textFinder(kindLine(kind)));
}

/** Whether it is the `enabled` of a part in which one of the keys lies deeper. */
const switchesPartOf = (path: Path, keys: ValueKey[]): boolean =>
  path.length > 1 &&
  lastKey(path) === 'enabled' &&
  keys.some((key) => key.path.length > path.length && startsWith(key.path, path.slice(0, -1)));

/** A switch that is about the Service itself is for those who bring their own, or need none. */
export const isServiceSwitch = (path: Path): boolean =>
  path.some((step) => /service(?!s$)|^svc$|headless|^expose/i.test(String(step)));

/** The switch that keeps a Service of that name out of this render, as far as the formulas tell. */
export function switchHiding(sourceMap: TemplateMap, service: string, dialledAt: FieldRef): Switch | undefined {
  const { program, predictor } = sourceMap;
  const guards = remember(known, sourceMap, () => unmetGuardsByService(sourceMap)).get(service);
  if (!guards) return undefined;
  const paths = guards.flatMap((guard) => blamedPaths(guard, predictor));
  const { world, changes } = sourceMap.set;
  const explored = paths.filter((path) => assignmentsIn(changes).some((change) => startsWith(path, change.path)));
  const dialling = sourceMap.locate(dialledAt).strokes.flatMap((stroke) => stroke.guards);
  const diallingKeys = keysTestedBy(dialling);
  return {
    by: paths.map((path) => `${formatPath(path)}=${printed(getIn(world.values, path))}`).join(' with '),
    isExplored: explored.length > 0,
    isByDefault: paths.every((path) => getIn(world.values, path) === getIn(program.defaults, path)),
    isHeededElsewhere:
      paths.some((path) => switchesPartOf(path, diallingKeys)) && tiesKindToParts(program, dialledAt.manifest.kind),
    isOfServiceAlone: paths.every(isServiceSwitch),
    isContrived: paths.some((path) =>
      explored.includes(path) ? isContrived(sourceMap.set, dialling, path) : isAskedForWithin(sourceMap.set, dialling, path),
    ),
    canGoWithIt:
      explored.length > 0 &&
      diallingKeys.some(({ path }) => path.length > 1 && lastKey(path) === 'enabled' && getIn(world.values, path) === true),
  };
}

/** Whether the chart writes a resource of that kind under both a switch of its own and that of its part. */
function tiesKindToParts(program: Program, kind: string): boolean {
  return [...program.entries.values()]
    .flatMap(({ output, instance }) => (instance.isVendored ? [] : finderOf(program, kind).from(output)))
    .map(({ guards }) => keysTestedBy(guards))
    .some((keys) => keys.some(({ path }) => switchesPartOf(path, keys)));
}

/** The values that decide whether a name is written, where the supplied set does not write it. */
function askingKeys(set: ValuesSet, dialling: Guard[]): ValueKey[] {
  const base = new Predictor((set.base ?? set).world);
  return keysTestedBy(dialling.filter((guard) => base.allows([guard]) === false));
}

/** Whether the name is written for a feature, such as an Ingress, of the part that this switch turns on. */
const isAskedForWithin = (set: ValuesSet, dialling: Guard[], path: Path): boolean =>
  switchesPartOf(path, askingKeys(set, dialling));

/**
 * Whether nobody would flip this switch while the name is written: it turns the whole chart off, or the name must itself be asked for,
 * by a value that has nothing to do with it.
 */
export function isContrived(set: ValuesSet, dialling: Guard[], path: Path): boolean {
  if (/^(?:global\.)?enabled$/.test(path.join('.'))) return true;
  return askingKeys(set, dialling).length > 0 && !isAskedForWithin(set, dialling, path);
}

/** Of the values that an unmet condition reads, those whose flip would meet it; or else the plain ones among them. */
function blamedPaths(guard: Guard, predictor: Predictor): Path[] {
  const read = keysIn(guard.test).map((key) => predictor.resolve(key));
  const flipped = (path: Path, value: Json): Predictor =>
    new Predictor(applyChange(predictor.world, { kind: 'value', path, value }));
  const switches = read.filter(({ value }) => typeof value === 'boolean');
  const decisive = switches.find(({ path, value }) => flipped(path, !value).allows([guard]));
  const others = read.filter(({ value }) => value === false || (typeof value === 'string' && value));
  return (decisive ? [decisive] : others.slice(0, 2)).map(({ path }) => path);
}

function unmetGuardsByService({ program, predictor }: TemplateMap): Map<string, Guard[]> {
  const finder = finderOf(program, 'Service');
  const hidden = new Map<string, Guard[]>();
  for (const { output } of program.entries.values()) {
    const strokes = finder.leads(output) ? sketch(output, predictor, (arm) => finder.leads(arm)) : [];
    for (const [index, { text, active, guards }] of strokes.entries()) {
      const start = active ? -1 : text.search(SERVICE_KIND);
      const following = start < 0 ? [] : strokes.slice(index, index + 200);
      const name = METADATA_NAME.exec(
        following
          .map((stroke) => stroke.text)
          .join('')
          .slice(start),
      )?.[1];
      const unmet = name ? guards.filter((guard) => predictor.allows([guard]) === false) : [];
      if (name && unmet.length < (hidden.get(name)?.length ?? Infinity)) hidden.set(name, unmet);
    }
  }
  return hidden;
}
