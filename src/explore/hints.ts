import type { Json } from '../base/json.js';
import { UNKNOWN, type Known, type Value } from '../template/functions.js';
import type { Predictor } from '../template/predict.js';
import { functionNamed } from '../template/sprig.js';

const HOLE = '\0';
const MAX_HINTS = 24;

/** Values to try for one argument of a call, given its other arguments and the values that are `wanted` of the call. */
export function hintsFor(predictor: Predictor, name: string, args: Value[], index: number, wanted: Json[]): Json[] {
  const { undo, samples } = functionNamed(name);
  const [first] = args;
  const texts = wanted.filter((hint) => typeof hint === 'string');
  const frame = texts.length ? predictor.apply(name, args.with(index, HOLE)) : UNKNOWN;
  const others = name === 'print' ? [] : args.filter((_, at) => at !== index);
  return [
    ...(undo ? texts.map(undo) : []),
    ...texts.flatMap((text) => fillingOf(frame, text)),
    ...(samples && index > 0 && typeof first === 'string' ? samples(first) : []),
    ...others.flatMap((value) => (value === UNKNOWN ? [] : neighboursOf(value))),
    ...wanted,
  ].slice(0, MAX_HINTS);
}

/** What must stand in the hole of a text such as `prefix-HOLE` to make it `wanted`. */
function fillingOf(frame: Value, wanted: string): string[] {
  const [before = '', after, extra] = typeof frame === 'string' ? frame.split(HOLE) : [];
  if (after === undefined || extra !== undefined || !(before || after)) return [];
  return wanted.startsWith(before) && wanted.endsWith(after) ? [wanted.slice(before.length, wanted.length - after.length)] : [];
}

/** Values that are equal to, next to, inside or around one that an argument is compared with. */
export function neighboursOf(value: Known): Json[] {
  if (typeof value === 'number') return [value, value + 1, ...(value > 0 ? [value - 1] : [])];
  if (typeof value === 'boolean') return [value, !value];
  if (Array.isArray(value)) return value.slice(0, 8);
  if (typeof value !== 'string' || value.length > 80) return [];
  const version = /^[<>=^~ ]+v?(\d+(?:\.\d+){0,2})/.exec(value)?.[1];
  if (version) return [version, '999.0.0', '0.0.1'];
  return value === 'true' || value === 'false' ? [value === 'true', value !== 'true', value] : [value, [value]];
}
