import { remember } from '../base/collections.js';
import { formatPath, getIn, type Json, type Path } from '../base/json.js';
import type { Entry, Program } from '../chart/program.js';
import { keysIn } from '../template/expression.js';
import { printed } from '../template/functions.js';
import { Predictor, type Guard } from '../template/predict.js';
import { textFinder, type RouteFinder } from '../template/routes.js';
import { sketch, type Stroke } from '../template/sketch.js';
import { applyChange } from '../values/changes.js';
import type { TemplateMap } from './template-map.js';

export const SERVICE_KIND = /^\s*kind:\s*["']?Service["']?\s*$/m;
const METADATA_NAME = /^metadata:(?:(?!\sname:)[^]){0,2000}?[\s{]name:\s*["']?([a-z0-9-]+)["']?\s*[,}\n]/dm;
const MAX_HEAD = 200;

/** A Service that a template has, whether or not it is switched on. */
export interface WrittenService {
  entry: Entry;
  guards: readonly Guard[];
  /** Those of them that keep it from being rendered. */
  unmet: Guard[];
  /** What writes its name. */
  naming: Stroke[];
}

const finders = new WeakMap<Program, RouteFinder>();
const known = new WeakMap<Predictor, Map<string, WrittenService>>();

export const serviceFinderOf = (program: Program): RouteFinder => remember(finders, program, () => textFinder(SERVICE_KIND));

function strokesBetween(strokes: Stroke[], from: number, to: number): Stroke[] {
  let end = 0;
  return strokes.filter(({ text }) => (end += text.length) > from && end - text.length < to);
}

/** By the names that the formulas give them. Of two with one name, the one that is nearer to being rendered. */
export function writtenServices(program: Program, predictor: Predictor): Map<string, WrittenService> {
  return remember(known, predictor, () => {
    const finder = serviceFinderOf(program);
    const services = new Map<string, WrittenService>();
    for (const entry of program.entries.values()) {
      const strokes = finder.leads(entry.output) ? sketch(entry.output, predictor, (arm) => finder.leads(arm)) : [];
      for (const [index, { text, guards }] of strokes.entries()) {
        const start = text.search(SERVICE_KIND);
        const head = start < 0 ? [] : strokes.slice(index, index + MAX_HEAD);
        const match = METADATA_NAME.exec(
          head
            .map((stroke) => stroke.text)
            .join('')
            .slice(start),
        );
        const [name, [from, to] = [0, 0]] = [match?.[1], match?.indices?.[1]];
        const unmet = name ? guards.filter((guard) => predictor.allows([guard]) === false) : [];
        if (name && unmet.length < (services.get(name)?.unmet.length ?? Infinity))
          services.set(name, { entry, guards, unmet, naming: strokesBetween(head, start + from, start + to) });
      }
    }
    return services;
  });
}

/** The values that keep a Service of that name out of this render, as far as the formulas tell. */
export function switchHiding({ program, predictor }: TemplateMap, service: string): { by: string; file: string } | undefined {
  const { entry, unmet = [] } = writtenServices(program, predictor).get(service) ?? {};
  const paths = unmet.flatMap((guard) => blamedPaths(guard, predictor));
  const by = paths.map((path) => `${formatPath(path)}=${printed(getIn(predictor.world.values, path) ?? '""')}`).join(' with ');
  return entry && unmet.length ? { by: by || 'a condition', file: entry.file.name } : undefined;
}

/** Of the values that an unmet condition reads, those whose flip would meet it; or else the plain ones among them. */
function blamedPaths(guard: Guard, predictor: Predictor): Path[] {
  const read = keysIn(guard.test).map((key) => predictor.resolve(key));
  const flipped = (path: Path, value: Json): Predictor =>
    new Predictor(applyChange(predictor.world, { kind: 'value', path, value }));
  const switches = read.filter(({ value }) => typeof value === 'boolean');
  const decisive = switches.find(({ path, value }) => flipped(path, !value).allows([guard]));
  const others = read.filter(({ value }) => value === false || typeof value === 'number' || (typeof value === 'string' && value));
  return (decisive ? [decisive] : (others.length ? others : read).slice(0, 2)).map(({ path }) => path);
}
