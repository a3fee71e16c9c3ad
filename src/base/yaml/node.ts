import type { Json } from '../json.js';

/**
 * Who reads the text. kubectl and Argo CD read as `helm` does: `yes` and `off` are booleans, and a merge beats the keys before it.
 * For `kustomize`, and so for Flux, those are words and a map's own key always wins. `own` files are like that, and repeat no key.
 */
export type YamlReader = 'helm' | 'kustomize' | 'own';

/** A value, and where it is written. */
export interface YamlNode {
  value: Json;
  /** From its key, if it has one, to the end of its value or alias. */
  start: number;
  keyEnd: number;
  end: number;
  /** The value's own text, without the header of a block scalar. For an alias, that of its anchor. */
  valueStart: number;
  valueEnd: number;
  /** By key or index, with those that `<<` merges in. A repeated key counts where it last stands. */
  children?: Map<string | number, YamlNode>;
}

export function nodeAt(text: string, start: number, limit: number, value: Json, children?: YamlNode['children']): YamlNode {
  let end = limit;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  const isBlockScalar = !children && (text[start] === '|' || text[start] === '>');
  const valueStart = isBlockScalar ? Math.min(text.indexOf('\n', start) + 1 || end, end) : start;
  return { value, start, keyEnd: start, end, valueStart, valueEnd: end, children };
}

export const underKey = (key: YamlNode, node: YamlNode): YamlNode => ({ ...node, start: key.start, keyEnd: key.end });

/** Types a scalar that has no quotes, as Go's YAML libraries do. */
export function plainScalar(text: string, reader: YamlReader): Json {
  if (text.length > 5 && !/^[-+.\d]/.test(text)) return text;
  if (/^(?:~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(?:true|True|TRUE|false|False|FALSE)$/.test(text)) return /^t/i.test(text);
  if (reader === 'helm' && /^(?:y|Y|yes|Yes|YES|on|On|ON|n|N|no|No|NO|off|Off|OFF)$/.test(text)) return /^(?:y|on)/i.test(text);
  if (!/^[-+.\d]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  const [, sign, whole] = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i.exec(digits) ?? [];
  if (whole) return (sign === '-' ? -1 : 1) * Number(whole.replace(/^0(?=\d)/, '0o'));
  const number = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i.test(digits) ? Number(digits) : NaN;
  return Number.isFinite(number) ? number : text;
}
