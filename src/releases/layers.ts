import { InputError } from '../base/errors.js';
import { asMap, getIn, isMap, mergeValues, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { readYaml } from '../base/yaml.js';
import { applySetFlag, type SetFlagName } from '../config/set-flags.js';
import type { Settings } from '../config/settings.js';
import { documentsIn, withoutCiphertext } from './objects.js';
import { UNKNOWN, type ValuesLayer } from './release.js';
import { traceText, wholeFile, type ValueSite } from './sites.js';

function layerOf(documents: Json[] | undefined, what: string, site: () => ValueSite): ValuesLayer {
  const maps = documents?.filter((document) => document !== null);
  if (!maps?.every(isMap)) throw new InputError(`${what} is not a YAML map of values.\nCorrect it.`);
  const values = maps.map(withoutCiphertext).reduce(mergeValues, {});
  return { values, trace: traceText(values, site) };
}

export const fileLayer = (file: TextFile): ValuesLayer => layerOf(documentsIn(file), file.name, () => wholeFile(file));

/** Values that are written in a string. */
export const textLayer = (text: string, what: string, site: () => ValueSite): ValuesLayer => layerOf(readYaml(text), what, site);

export const mergedValues = (layers: ValuesLayer[]): JsonMap => layers.map(({ values }) => values).reduce(mergeValues, {});

/** What a flag of the `--set` family adds to `under`. It changes one item of a list, where a file would replace the list. */
export function setLayer(under: ValuesLayer[], flag: SetFlagName, argument: string, site: () => ValueSite): ValuesLayer {
  const own = applySetFlag({}, flag, argument);
  const whole = applySetFlag(mergedValues(under), flag, argument);
  const pick = (part: Json | undefined, from: Json | undefined): Json | undefined =>
    isMap(part) ? Object.fromEntries(Object.keys(part).map((key) => [key, pick(part[key], asMap(from)[key])])) : from;
  const earlier = [...under];
  const values = asMap(pick(own, whole));
  return {
    values,
    trace: (path) => ((getIn(own, path) ?? null) === null ? (layerWith(earlier, path)?.trace(path) ?? site()) : site()),
    isSecret: under.some((layer) => layer.isSecret && sharesList(layer.values, own)),
  };
}

/** In which Helm applies them. */
export const SET_FLAG_ORDER: SetFlagName[] = ['--set-json', '--set', '--set-string', '--set-file', '--set-literal'];

export interface SetArgument {
  flag: SetFlagName;
  argument: string;
  site: () => ValueSite;
}

/** What `-f` and the `--set` family give. */
export function suppliedLayers({ valuesFiles, setFlags }: Settings): ValuesLayer[] {
  const layers = valuesFiles.map((file): ValuesLayer => ({ ...fileLayer(file), isSecret: file.isSecret }));
  for (const { flag, file, key } of setFlags) {
    const layer = setLayer(layers, key ? '--set-literal' : flag, `${key ? `${key}=` : ''}${textOf(file)}`, () => wholeFile(file));
    layers.push({ ...layer, isSecret: layer.isSecret || file.isSecret });
  }
  return layers;
}

function sharesList(values: JsonMap, other: JsonMap): boolean {
  let isShared = false;
  walk(other, (value, path) => void (isShared ||= Array.isArray(value) && getIn(values, path) !== undefined));
  return isShared;
}

/** The layer that decides `path`. */
export const layerWith = (layers: ValuesLayer[], path: Path): ValuesLayer | undefined =>
  layers.findLast(({ values }) => getIn(values, path) !== undefined);

/** The text of a Secret's values, for hiding it. */
export function textsIn(value: Json): string[] {
  const texts: string[] = [];
  walk(
    value,
    (leaf) => void ((typeof leaf === 'string' || typeof leaf === 'number') && leaf !== UNKNOWN && texts.push(String(leaf))),
  );
  return texts;
}
