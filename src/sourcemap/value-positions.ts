import { lazy } from '../base/collections.js';
import { getIn, lastKey, startsWith, type Path } from '../base/json.js';
import { textOf, type Position, type TextFile } from '../base/text-file.js';
import { escapeRegExp, lineAround, lineEnd, lineStart } from '../base/text.js';
import { findNode, outlineFile } from '../base/yaml.js';
import type { Program } from '../chart/program.js';
import { assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';

type Extent = Omit<Position, 'file'>;

/** Most traces are asked only whose text it is, and reading a values file for its positions is slow. */
function deferred(file: TextFile, find: () => Extent): Position {
  const extent = lazy(find);
  return {
    file,
    get offset() {
      return extent().offset;
    },
    get length() {
      return extent().length;
    },
  };
}

/** The key's line, from the key to the line's end. */
export const keyPosition = (file: TextFile, path: Path): Position => deferred(file, () => keyExtent(file, path));

function keyExtent(file: TextFile, path: Path): Extent {
  const text = textOf(file);
  const found = findNode(outlineFile(file), path);
  // The tree is partial where only Helm accepts the YAML.
  const guessed =
    found?.depth === path.length
      ? undefined
      : new RegExp(`(?<=^[ \\t]{${path.length - 1},})${escapeRegExp(lastKey(path))}:`, 'm').exec(text.slice(found?.start ?? 0));
  const offset = (found?.start ?? 0) + (guessed?.index ?? 0);
  return { offset, length: text.slice(offset, lineEnd(text, offset)).replace(/\s+#.*|\s+$/s, '').length };
}

export interface ValueOrigin {
  /** Absent for a `--set` flag, and for a value that we chose. */
  position?: Position;
  setBy: 'chart' | 'user' | 'exploring';
}

/** Who gives `path` its value in this set. */
export function originOfValue(program: Program, set: ValuesSet, path: Path): ValueOrigin | undefined {
  if (assignmentsIn(set.changes).some((change) => startsWith(path, change.path))) return { setBy: 'exploring' };
  const layer = set.layers.findLast(({ values }) => getIn(values, path) !== undefined);
  if (layer) return { setBy: 'user', position: layer.isFlag ? undefined : keyPosition(layer.file, path) };
  for (const { chart, prefix, values } of program.instances) {
    const inside = path[0] === 'global' ? path : startsWith(path, prefix) ? path.slice(prefix.length) : undefined;
    const file = chart.files.get('values.yaml');
    if (file && inside && getIn(values, inside) !== undefined) return { setBy: 'chart', position: keyPosition(file, inside) };
  }
  return undefined;
}

/** Where a part of a string value stands in its file, given where the value's key does. */
export const positionInValue = (key: Position, value: string, index: number, length: number): Position =>
  deferred(key.file, () => extentInValue(key, value, index, length));

function extentInValue(key: Position, value: string, index: number, length: number): Extent {
  const text = textOf(key.file);
  const line = lineAround(value, index);
  const wanted = line.trim();
  const earlier = value.slice(0, lineStart(value, index)).split(wanted).length - 1;
  let at = wanted ? text.indexOf(wanted, key.offset) : -1;
  for (let skipped = 0; skipped < earlier && at >= 0; skipped++) at = text.indexOf(wanted, at + wanted.length);
  return at < 0 ? key : { offset: at + Math.max(0, index - lineStart(value, index) - line.indexOf(wanted)), length };
}
