export type Json = null | boolean | number | string | Json[] | JsonMap;
export interface JsonMap {
  [key: string]: Json | undefined;
}
export type Path = readonly (string | number)[];

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const asMap = (value: unknown): JsonMap => (isMap(value) ? value : {});
export const asList = (value: unknown): Json[] => (Array.isArray(value) ? (value as Json[]) : []);
export const asMaps = (value: unknown): JsonMap[] => asList(value).filter(isMap);

export function asText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

export function childOf(value: Json | undefined, step: string | number): Json | undefined {
  if (Array.isArray(value)) return typeof step === 'number' ? value[step] : undefined;
  return isMap(value) && Object.hasOwn(value, step) ? value[step] : undefined;
}

export function getIn(value: Json | undefined, path: Path): Json | undefined {
  return path.reduce(childOf, value);
}

/** A copy of `tree` with `value` at `path`. Untouched branches are shared. */
export function setIn(tree: Json | undefined, path: Path, value: Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  const child = setIn(childOf(tree, step), rest, value);
  if (typeof step === 'string') return { ...asMap(tree), [step]: child };
  const list = [...asList(tree)];
  list[step] = child;
  return Array.from(list, (item) => item ?? null);
}

/** Helm's merge: maps merge, and anything else is replaced. */
export function mergeValues(under: JsonMap, over: JsonMap): JsonMap {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = childOf(under, key);
    merged[key] = isMap(old) && isMap(value) ? mergeValues(old, value) : value;
  }
  return merged;
}

/** Visits every value, parents first. `path` is reused between calls: copy it to keep it. */
export function walk(value: Json | undefined, visit: (value: Json, path: Path) => boolean | void): void {
  const path: (string | number)[] = [];
  const descend = (node: Json | undefined): void => {
    if (node === undefined || visit(node, path) === false || typeof node !== 'object' || node === null) return;
    for (const step of Array.isArray(node) ? node.keys() : Object.keys(node)) {
      path.push(step);
      descend((node as Record<string | number, Json>)[step]);
      path.pop();
    }
  };
  descend(value);
}

export function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item ?? null, change)]));
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => step === path[index]);
}

/** The path as `--set` writes it: `a.b[0].c`, with special characters in a key escaped. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${step.replace(/[.,=[\\]/g, '\\$&')}`))
    .join('');
}

export function parsePath(text: string): Path {
  return [...text.matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g)].map(([, index, key = '']) =>
    index === undefined ? key.replace(/\\(.)/g, '$1') : Number(index),
  );
}

/** The last step that is a name, not an index. */
export function lastKey(path: Path): string {
  return path.findLast((step) => typeof step === 'string') ?? '';
}
