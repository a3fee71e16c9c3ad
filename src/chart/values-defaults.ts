import { asMap, childOf, getIn, isMap, mergeValues, setIn, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { isTruthy } from '../template/expression.js';
import { allInstances, type Instance } from './instances.js';
import { mayHoldMarker } from './markers.js';

/** The globals that each instance sees by default. They flow down, never up or sideways. */
function globalsSeen(instance: Instance, fromAbove: JsonMap = {}, section: JsonMap = {}): [Instance, JsonMap][] {
  const values = mergeValues(instance.values, section);
  const globals = mergeValues(asMap(values.global), fromAbove);
  return [[instance, globals], ...instance.children.flatMap((child) => globalsSeen(child, globals, asMap(values[child.name])))];
}

/** The keys of `global` that only subcharts give a default, as a tree with `true` at each. A domain is one for all. */
export function localGlobals(root: Instance): JsonMap {
  let local: JsonMap = {};
  const visit = (leaf: Json, path: Path): boolean => {
    if (isMap(leaf)) return true;
    const isGiven = (isTruthy(leaf) || leaf === false) && !mayHoldMarker(JSON.stringify(leaf));
    if (isGiven && getIn(root.values.global, path) === undefined) local = asMap(setIn(local, path, true));
    return false;
  };
  for (const [, globals] of globalsSeen(root)) walk(globals, visit);
  return local;
}

/** The parts of `values` that lie in the tree of `keys`, or those that do not. */
function partOf(values: JsonMap, keys: JsonMap, isInside: boolean): JsonMap {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => {
      const below = childOf(keys, name);
      if (isMap(below) && isMap(value)) return [[name, partOf(value, below, isInside)]];
      return (below !== undefined) === isInside ? [[name, value]] : [];
    }),
  );
}

/** The defaults of the whole release. The globals are gathered at the top, but for the local ones, which stay with each subchart. */
export function defaultValues(root: Instance): JsonMap {
  const gathered = withSubcharts(root);
  if (allInstances(root).length === 1) return gathered;
  const local = localGlobals(root);
  const shared = { ...gathered, global: partOf(asMap(gathered.global), local, false) };
  return globalsSeen(root)
    .slice(1)
    .reduce<JsonMap>(
      (values, [{ prefix }, globals]) => asMap(setIn(values, [...prefix, 'global'], partOf(globals, local, true))),
      shared,
    );
}

function withSubcharts({ values, children }: Instance): JsonMap {
  return children.reduce((merged, child) => {
    const section = mergeValues(withSubcharts(child), asMap(childOf(merged, child.name)));
    const global = mergeValues(asMap(section.global), asMap(merged.global));
    return withImports({ ...merged, global, [child.name]: section }, child, section);
  }, values);
}

/** What the parent sets itself wins over what it imports. */
function withImports(parent: JsonMap, { imports }: Instance, section: JsonMap): JsonMap {
  return imports.reduce((merged, { from, to }) => {
    const table = getIn(section, from);
    return isMap(table) ? mergeValues(asMap(setIn({}, to, table)), merged) : merged;
  }, parent);
}
