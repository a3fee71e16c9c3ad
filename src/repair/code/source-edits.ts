import { textOf, type TextFile } from '../../base/text-file.js';
import type { Path } from '../../base/json.js';
import { findNode, outlineFile } from '../../base/yaml.js';
import type { RenderedChart } from '../../domain/rendered-chart.js';
import { pathInside } from '../../domain/own-domain.js';
import { originOfValue, positionInValue } from '../../sourcemap/value-positions.js';
import type { Source } from '../../template/expression.js';
import { insertion, type Edit } from '../edits.js';

/** An edit by offsets in a template's text, which may be a string in the values. */
export type SourceEdit = Omit<Edit, 'file'>;

/** Where a default of the chart's is written. */
export interface DefaultValue {
  file: TextFile;
  /** In that file. */
  path: Path;
  /** Of its scalar, with any quotes. */
  start: number;
  end: number;
}

export function defaultValueAt({ analysis: { program }, set }: RenderedChart, key: Path): DefaultValue | undefined {
  const { setBy, position } = originOfValue(program, set, key) ?? {};
  const instance = program.instances.find(({ chart }) => chart.files.get('values.yaml') === position?.file);
  if (setBy !== 'chart' || !position || !instance) return undefined;
  const { file } = position;
  const path = pathInside({ path: key }, instance);
  const node = findNode(outlineFile(file), path);
  if (node?.depth !== path.length) return undefined;
  const written = textOf(file).slice(node.keyEnd, node.end);
  return {
    file,
    path,
    start: node.keyEnd + (/^:?\s*/.exec(written)?.[0].length ?? 0),
    end: node.keyEnd + written.trimEnd().length,
  };
}

/** The same edits by offsets in a file, unless YAML's escapes hide where they go. */
export function inFile(render: RenderedChart, source: Source, edits: SourceEdit[]): Edit[] | undefined {
  const { files, markers } = render.analysis.program;
  const template = files.get(source.file ?? '');
  if (template) return edits.map((edit) => ({ ...edit, file: template, text: markers.restore(edit.text) }));
  const value = source.key && defaultValueAt(render, source.key);
  if (!value) return undefined;
  const { file, path } = value;
  const [written, string] = [textOf(file), markers.restore(source.text)];
  const style = written[value.start] ?? '';
  const placed = edits.map(({ start, end, text, order }) => {
    const { offset } = positionInValue({ file, offset: value.start, length: 0 }, string, start, end - start);
    const isFound = offset + end - start <= value.end && written.startsWith(string.slice(start, end + 1).trimEnd(), offset);
    const restored = markers.restore(text);
    return (
      isFound && {
        file,
        start: offset,
        end: offset + end - start,
        text: style === '"' ? restored.replaceAll('"', '`') : restored,
        order,
        value: path,
      }
    );
  });
  if (!placed.every((edit) => edit !== false)) return undefined;
  // Without quotes, YAML takes a leading action for a map.
  const opensMap = placed.some(({ start, text }) => start === value.start && text.startsWith('{'));
  const quotes = opensMap ? [value.start, value.end].map((at) => ({ ...insertion(file, at, "'", at), value: path })) : [];
  return [...placed, ...quotes];
}
