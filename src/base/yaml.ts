import { remember } from './collections.js';
import type { Json, Path } from './json.js';
import { textOf, type TextFile } from './text-file.js';
import type { YamlNode, YamlReader } from './yaml/node.js';
import { outlineQuickly, readQuickly } from './yaml/quick.js';
import { readThoroughly, type YamlFault } from './yaml/thorough.js';

export type { YamlNode, YamlReader };

/** Files that were joined keep their byte order marks, and a lone carriage return ends a line. No offset moves. */
const withPlainLines = (text: string): string =>
  text.includes('\ufeff') || text.includes('\r') ? text.replace(/^\ufeff|\r(?!\n)/gm, '\n') : text;

/** The documents as their reader has them, or the first fault. */
export function parseYaml(written: string, reader: YamlReader = 'helm'): Json[] | YamlFault {
  const text = withPlainLines(written);
  const quick = readQuickly(text, reader);
  if (quick) return quick;
  const { roots, fault } = readThoroughly(text, reader);
  return fault ?? roots.map(({ value }) => value);
}

/** Undefined after a fault. Helm accepts some YAML that we do not, so only Helm can then tell. */
export function readYaml(text: string, reader: YamlReader = 'helm'): Json[] | undefined {
  const documents = parseYaml(text, reader);
  return Array.isArray(documents) ? documents : undefined;
}

/** The root of each document, as far as the text can be read. */
export function outlineYaml(written: string, reader: YamlReader = 'helm'): YamlNode[] {
  const text = withPlainLines(written);
  return outlineQuickly(text, reader) ?? readThoroughly(text, reader).roots;
}

const outlines = new WeakMap<Buffer, Map<string, YamlNode[]>>();

/** The same for a file, read once. For a part of the file, offsets count from `start`. */
export function outlineFile(file: TextFile, reader: YamlReader = 'helm', start = 0, end?: number): YamlNode[] {
  const known = remember(outlines, file.data, () => new Map<string, YamlNode[]>());
  return remember(known, `${reader} ${start} ${end}`, () => outlineYaml(textOf(file).slice(start, end), reader));
}

/** The deepest existing part of `path`, in the last document that has it. `depth` is how many steps were found. */
export function findNode(roots: YamlNode[], path: Path): (YamlNode & { depth: number }) | undefined {
  let best: (YamlNode & { depth: number }) | undefined;
  for (const root of roots) {
    let node: YamlNode | undefined = root;
    for (const [index, step] of path.entries()) {
      node = node?.children?.get(Array.isArray(node.value) ? Number(step) : String(step));
      if (node && index + 1 >= (best?.depth ?? 0)) best = { ...node, depth: index + 1 };
    }
  }
  return best;
}
