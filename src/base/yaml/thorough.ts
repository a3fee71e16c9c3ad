import { isAlias, isScalar, isSeq, parseAllDocuments, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { InputError } from '../errors.js';
import { isMap, type Json } from '../json.js';
import { LIMITS } from '../limits.js';
import { nodeAt, plainScalar, underKey, type YamlNode, type YamlReader } from './node.js';

export interface YamlFault {
  offset: number;
  reason: string;
}

/** Reads on after a fault, so that the nodes are of use even where only Helm accepts the text. */
export function readThoroughly(text: string, reader: YamlReader): { roots: YamlNode[]; fault?: YamlFault } {
  const isOwn = reader === 'own';
  // Every scalar comes as a string, and is typed by us. The package's own search for repeated keys is quadratic.
  const options = { schema: 'failsafe', uniqueKeys: false, strict: isOwn, prettyErrors: false, logLevel: 'silent' } as const;
  const faults: YamlFault[] = [];
  const roots = parseAllDocuments(text, options).map(({ contents, errors: [error], range }) => {
    if (error) faults.push({ offset: error.pos[0], reason: error.message });
    return new Converter(text, reader, faults).convert(contents, range[0], 0);
  });
  return { roots, fault: faults[0] };
}

function scalarValue(node: Scalar, reader: YamlReader): Json {
  const text = typeof node.value === 'string' ? node.value : (node.source ?? '');
  if (node.tag?.endsWith(':binary')) return Buffer.from(text, 'base64').toString();
  const isTyped = node.tag ? /:(?:int|float|bool|null)$/.test(node.tag) : node.type === 'PLAIN';
  return isTyped ? plainScalar(text, reader) : text;
}

/** Turns one document into nodes. */
class Converter {
  private readonly anchors = new Map<string, { node: YamlNode; size: number }>();
  /** Counts an alias as what it stands for, so that a small file cannot unfold without end. */
  private size = 0;

  constructor(
    private readonly text: string,
    private readonly reader: YamlReader,
    private readonly faults: YamlFault[],
  ) {}

  convert(written: ParsedNode | null, emptyAt: number, depth: number): YamlNode {
    if (depth > LIMITS.nesting)
      throw new InputError(`YAML is nested deeper than the limit of ${LIMITS.nesting} levels. Flatten it.`);
    const [start, end] = written?.range ?? [emptyAt, emptyAt];
    const anchored = isAlias(written) ? this.anchors.get(written.source) : undefined;
    const sizeBefore = this.size;
    if ((this.size += anchored?.size ?? 1) > LIMITS.yamlNodes)
      throw new InputError(`YAML unfolds to more than the limit of ${LIMITS.yamlNodes} values. Use fewer aliases.`);
    if (anchored) return { ...anchored.node, start, keyEnd: start, end };
    if (isAlias(written)) this.faults.push({ offset: start, reason: 'an alias has no anchor before it in its document' });
    if (!written || isAlias(written)) return nodeAt(this.text, start, end, null);
    const node = isScalar(written)
      ? nodeAt(this.text, start, end, scalarValue(written, this.reader))
      : this.collection(written, depth + 1);
    if (written.anchor) this.anchors.set(written.anchor, { node, size: this.size - sizeBefore });
    return node;
  }

  private collection(written: Extract<ParsedNode, { items: unknown }>, depth: number): YamlNode {
    const [start, end] = written.range;
    let last = start;
    const child = (inner: ParsedNode | null): YamlNode => {
      const node = this.convert(inner, last, depth);
      last = node.end;
      return node;
    };
    const children = isSeq(written) ? new Map(written.items.map(child).entries()) : this.pairs(written, child);
    const values = Array.from(children as Map<string | number, YamlNode>, ([step, { value }]) => [step, value] as const);
    const value = isSeq(written) ? values.map(([, item]) => item) : Object.fromEntries(values);
    return nodeAt(this.text, start, written.flow ? end : last, value, children);
  }

  private pairs(map: YAMLMap.Parsed, child: (inner: ParsedNode | null) => YamlNode): Map<string, YamlNode> {
    const pairs = new Map<string, YamlNode>();
    const own = new Set<string>();
    for (const pair of map.items) {
      const [key, node] = [child(pair.key), child(pair.value)];
      const name = String(key.value);
      if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        const merged = Array.isArray(node.value) ? [...(node.children?.values() ?? [])].reverse() : [node];
        if (!merged.every(({ value }) => isMap(value))) this.faults.push({ offset: key.start, reason: '<< merges only maps' });
        for (const [step, inherited] of merged.flatMap(({ children = [] }) => [...children]))
          if (this.reader === 'helm' || !own.has(String(step))) pairs.set(String(step), inherited);
      } else if (name !== '__proto__') {
        if (this.reader === 'own' && own.has(name)) this.faults.push({ offset: key.start, reason: 'Map keys must be unique' });
        own.add(name);
        pairs.set(name, underKey(key, node));
      }
    }
    return pairs;
  }
}
