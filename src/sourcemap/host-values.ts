import { asMap, asText, formatPath, getIn, lastKey, type Json, type Path } from '../base/json.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { isTruthy } from '../template/expression.js';
import { keysTestedBy, Predictor } from '../template/predict.js';
import { sketch } from '../template/sketch.js';
import { applyChange } from '../values/changes.js';
import type { TemplateMap } from './template-map.js';
import { originOfValue } from './value-positions.js';

export const isNameOverride = (path: Path): boolean => /nameOverride$/i.test(lastKey(path));

/** The values that hold that part of the text whole. */
function holdersOf(sourceMap: TemplateMap, field: FieldRef, part: string): Path[] {
  const { strokes, key } = sourceMap.locate(field);
  const templated = strokes.map(({ trail }) => trail.at(-1)?.source.key);
  return [key, ...strokes.map((stroke) => stroke.key), ...templated].flatMap((path) => {
    const text = path && !isNameOverride(path) ? asText(getIn(sourceMap.set.world.values, path)) : '';
    return path && (text.includes(part) || text.includes('{{')) ? [path] : [];
  });
}

/** A whole config file in a default value is the chart's own text, which nobody restates to change one name. */
export function isSuppliedByValue(sourceMap: TemplateMap, field: FieldRef, part: string): boolean {
  const isShort = (path: Path): boolean =>
    !/\S\s+\S/.test(asText(getIn(sourceMap.set.world.values, path)).replace(/\{\{.*?\}\}/g, 'x'));
  return holdersOf(sourceMap, field, part).some(isShort) || isGivenByInstaller(sourceMap, field, part);
}

export function isGivenByInstaller(sourceMap: TemplateMap, field: FieldRef, part: string): boolean {
  const { program, set } = sourceMap;
  return holdersOf(sourceMap, field, part).some((path) => (originOfValue(program, set, path)?.setBy ?? 'chart') !== 'chart');
}

const SUPPLIED = 'supplied.example.com';
const NAMES_AN_ADDRESS = /host|url|uri|addr|endpoint|server/i;

/** Tries each empty value that the text's own conditions test: does the template then print a value in its place? */
export function canSupplyHost(sourceMap: TemplateMap, field: FieldRef, service: string): boolean {
  const output = sourceMap.entryOf(field.manifest)?.output;
  if (isSuppliedByValue(sourceMap, field, service)) return true;
  if (!output) return false;
  const { predictor } = sourceMap;
  const guards = sourceMap.locate(field).strokes.flatMap((stroke) => stroke.guards);
  const printedBy = (each: Predictor): Set<string> =>
    new Set(sketch(output, each).flatMap(({ key }) => (key ? formatPath(key) : [])));
  const unset = keysTestedBy(guards)
    .map((key) => predictor.resolve(key))
    .filter(({ path, value }) => !isTruthy(value) && !isNameOverride(path) && !/namespace|domain/i.test(lastKey(path)));
  return unset.some(({ path, value }) => {
    const given: Json = value === false ? true : SUPPLIED;
    const changed = new Predictor(applyChange(predictor.world, { kind: 'value', path, value: given }));
    if (changed.allows(guards) !== false) return false;
    // A switch for an outside server often demands the address beside it.
    const beside = Object.entries(asMap(given === true ? getIn(predictor.world.values, path.slice(0, -1)) : undefined));
    const supplied = beside
      .filter(([key, other]) => !other && NAMES_AN_ADDRESS.test(key) && key !== lastKey(path))
      .reduce(
        (world, [key]) => applyChange(world, { kind: 'value', path: [...path.slice(0, -1), key], value: SUPPLIED }),
        changed.world,
      );
    if (sketch(output, new Predictor(supplied)).some(({ text }) => text.includes(SUPPLIED))) return true;
    const before = printedBy(predictor);
    return [...printedBy(changed)].some((key) => !before.has(key) && NAMES_AN_ADDRESS.test(key.replace(/.*\./, '')));
  });
}
