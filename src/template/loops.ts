import { remember } from '../base/collections.js';
import { getIn, isMap, type Json } from '../base/json.js';
import { fieldOf } from './access.js';
import { allFilesOf } from './bundled-files.js';
import type { IsTracked } from './calls.js';
import { argsOf, callsIn, constant, keysIn, NIL, type Expr } from './expression.js';
import { TURN_FUNCTIONS } from './predict.js';
import { nodesIn, type Branch } from './tree.js';
import { EACH } from './value-key.js';

/** One turn of a `range`. */
export type Turn = [key: Expr, element: Expr];

const MAX_UNROLLED = 40;

/** The turns over a collection that is written out in the template, or is a map of sections in the defaults. */
export function knownTurns(over: Expr, defaults: Json, isTracked: IsTracked): Turn[] | undefined {
  const pairs = argsOf(over.kind === 'builtin' && over.path === 'Files' ? allFilesOf(over.scope, isTracked) : over, 'dict');
  if (pairs) return pairs.flatMap((key, index): Turn[] => (index % 2 ? [] : [[key, pairs[index + 1] ?? NIL]]));
  const items =
    argsOf(over, 'list') ??
    (over.kind === 'constant' && Array.isArray(over.value) ? over.value.map((item) => constant(item)) : undefined);
  if (items) return items.length > MAX_UNROLLED ? undefined : items.map((item, index) => [constant(index), item]);
  const value = over.kind === 'value' ? getIn(defaults, over.key.path) : undefined;
  const names = isMap(value) && Object.values(value).some(isMap) ? Object.keys(value).sort() : [];
  return names.length && names.length <= MAX_UNROLLED ? names.map((name) => [constant(name), fieldOf(over, name)]) : undefined;
}

/** The turns over a default that holds tracked text or a template, of which the formula of the loop follows only the first. */
export function turnsOfDefault(over: Expr, defaults: Json, isTracked: IsTracked): Turn[] {
  const value = over.kind === 'value' ? getIn(defaults, over.key.path) : undefined;
  const steps = Array.isArray(value) ? [...value.keys()] : isMap(value) ? Object.keys(value).sort() : [];
  const notable = steps.filter((step) => {
    const text = JSON.stringify([step, getIn(value, [step])]);
    return isTracked(text) || /\{\{[^}]*(?:include|template|tpl|\.Values|\.Files)\b/.test(text);
  });
  return (notable.length && steps.length <= MAX_UNROLLED ? steps : notable).map((step) => [constant(step), fieldOf(over, step)]);
}

/** What one turn can do to the rest of its loop. */
interface Effects {
  /** It has a `break` or a `continue`. */
  mayExit: boolean;
  assigned: string[];
}

const effects = new WeakMap<Branch, Effects>();

export function effectsOf(range: Branch): Effects {
  return remember(effects, range, () => {
    const nodes = nodesIn(range.body);
    return {
      mayExit: nodes.some(({ type }) => type === 'break' || type === 'continue'),
      assigned: nodes.flatMap((node) => (node.type === 'action' && !node.pipeline.declares ? node.pipeline.variables : [])),
    };
  });
}

/** Whether a condition may come out otherwise in a later turn than in the first, which is the one that is predicted. */
export function readsTurn(test: Expr): boolean {
  const calls = callsIn(test);
  return TURN_FUNCTIONS.some((name) => calls.has(name)) || keysIn(test).some(({ path }) => path.includes(EACH));
}
