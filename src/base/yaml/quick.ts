import { FAILSAFE_SCHEMA, loadAll, Type, type Schema, type State } from 'js-yaml';
import { remember } from '../collections.js';
import type { Json } from '../json.js';
import { nodeAt, plainScalar, underKey, type YamlNode, type YamlReader } from './node.js';

// js-yaml reads ordinary YAML several times as fast as `yaml`, in a fraction of the memory. It gives up on all else:
// aliases need a bound, merges an order, tags and odd keys our own conversion.

const UNUSUAL = new Error('left to the thorough parser');
const schemas = new Map<YamlReader, Schema>();

function schemaOf(reader: YamlReader): Schema {
  const construct = (text: string | null): Json => plainScalar(text ?? '', reader);
  const plain = new Type('!plain', { kind: 'scalar', resolve: (text: string | null) => construct(text) !== text, construct });
  return FAILSAFE_SCHEMA.extend({ implicit: [plain] });
}

type Listener = (event: 'open' | 'close', state: State) => void;

export function readQuickly(text: string, reader: YamlReader, listen?: Listener): Json[] | undefined {
  const listener: Listener = (event, state) => {
    const { anchor, tag, result } = state as State & { anchor: string | null; tag: string | null };
    const isTagged = tag !== null && tag !== '?' && tag !== '!plain';
    if (event === 'close' && (anchor !== null || isTagged || result === '<<' || result === '__proto__')) throw UNUSUAL;
    listen?.(event, state);
  };
  const onWarning = (): never => {
    throw UNUSUAL;
  };
  try {
    const options = { schema: remember(schemas, reader, () => schemaOf(reader)), json: reader !== 'own', listener, onWarning };
    return loadAll(text, null, options).map((document) => (document ?? null) as Json);
  } catch {
    return undefined;
  }
}

export function outlineQuickly(text: string, reader: YamlReader): YamlNode[] | undefined {
  const roots: YamlNode[] = [];
  const open: { from: number; parts: YamlNode[] }[] = [];
  const listen: Listener = (event, state) => {
    if (event === 'open') return void open.push({ from: state.position, parts: [] });
    const { from = 0, parts = [] } = open.pop() ?? {};
    (open.at(-1)?.parts ?? roots).push(closedNode(text, from, state, parts));
  };
  return readQuickly(text, reader, listen) && roots;
}

const SPACE_OR_COMMENT = /\s+|#.*/y;

function contentAfter(text: string, offset: number): number {
  let at = (SPACE_OR_COMMENT.lastIndex = offset);
  while (SPACE_OR_COMMENT.test(text)) at = SPACE_OR_COMMENT.lastIndex;
  return at;
}

/** `parts` are the nodes that the parser read, or tried to, since `from`. */
function closedNode(text: string, from: number, { kind, result, position }: State, parts: YamlNode[]): YamlNode {
  const value = result as Json;
  if (!kind) return nodeAt(text, from, from, null);
  const start = contentAfter(text, from);
  if (kind === 'scalar') return nodeAt(text, start, Math.min(position, text.length), value);
  // It was first tried as the key of a map.
  if (parts[0]?.value === value) return parts[0];
  const children = Array.isArray(value) ? new Map(parts.entries()) : pairsOf(text, parts);
  if (Array.isArray(value) && (parts.length !== value.length || parts.some((part, index) => part.value !== value[index])))
    throw UNUSUAL;
  const last = Array.isArray(value) ? parts.at(-1) : parts[parts.length - 1 - (parts.length % 2)];
  return nodeAt(text, start, '[{'.includes(text[start] ?? '') ? position : (last?.end ?? position), value, children);
}

function pairsOf(text: string, parts: YamlNode[]): Map<string, YamlNode> {
  const pairs = new Map<string, YamlNode>();
  for (let index = 0; index < parts.length; index += 2) {
    const [key, node] = [parts[index] as YamlNode, parts[index + 1]];
    // At the end of a document, the parser has tried for one more key.
    if (!node && key.start === key.end) break;
    if (!node || key.children || text[contentAfter(text, key.end)] !== ':') throw UNUSUAL;
    pairs.set(String(key.value), underKey(key, node));
  }
  return pairs;
}
