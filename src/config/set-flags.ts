import { asMap, isMap, mergeValues, parseJson, parsePath, setIn, type Json, type JsonMap } from '../base/json.js';

export type SetFlagName = '--set-json' | '--set' | '--set-string' | '--set-file' | '--set-literal';

const KEY = /^((?:\\.|[^=\\])*)=/s;

function typed(text: string): Json {
  if (/^(?:true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase()) as Json;
  return /^(?:0|-?[1-9]\d*)$/.test(text) ? Number(text) : text;
}

const unescaped = (text: string): string => text.replace(/\\(.)/gs, '$1');

/** The first value in `text`, and its length. */
function firstValue(flag: SetFlagName, text: string): [Json, number] {
  if (flag === '--set-literal') return [text, text.length];
  if (flag === '--set-json') {
    for (const { index } of text.matchAll(/,|$/g)) {
      const value = parseJson(text.slice(0, index));
      if (value !== undefined) return [value, index];
    }
    return [text, text.length];
  }
  const scalar = (written: string): Json => (flag === '--set' ? typed(unescaped(written)) : unescaped(written));
  const [whole = '', items] = /^(?:\{((?:\\.|[^}\\])*)\}|(?:\\.|[^,\\])*)/s.exec(text) ?? [];
  return [items === undefined ? scalar(whole) : items.split(/(?<!\\),/).map(scalar), whole.length];
}

/** The keys and values of one argument. This is for planning only: Helm gets the argument, and judges its syntax. */
export function setFlagPairs(flag: SetFlagName, text: string): [key: string, value: Json][] {
  const pairs: [string, Json][] = [];
  for (let rest = text, match = KEY.exec(rest); match; match = KEY.exec(rest)) {
    const [value, length] = firstValue(flag, rest.slice(match[0].length));
    pairs.push([match[1] ?? '', value]);
    rest = rest.slice(match[0].length + length + 1);
  }
  return pairs;
}

const MAX_INDEX = 65_536;

export function applySetFlag(values: JsonMap, flag: SetFlagName, text: string): JsonMap {
  const whole = flag === '--set-json' ? parseJson(text) : undefined;
  if (isMap(whole)) return mergeValues(values, whole);
  return setFlagPairs(flag, text).reduce((tree, [key, value]) => {
    const path = parsePath(key);
    const isUsable = typeof path[0] === 'string' && path.every((step) => typeof step === 'string' || step <= MAX_INDEX);
    return isUsable ? asMap(setIn(tree, path, value)) : tree;
  }, values);
}
