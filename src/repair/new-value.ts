import path from 'node:path';
import { findNodeAtLocation, parseTree, type Node } from 'jsonc-parser';
import { lazy, remember } from '../base/collections.js';
import { asText, formatPath, getIn, type JsonMap, type Path } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { lineEnd, lineStart } from '../base/text.js';
import { findNode, outlineFile } from '../base/yaml.js';
import { allCharts, type Chart } from '../chart/chart.js';
import { SCHEMA_FILE, valuesSchema } from '../chart/values-schema.js';
import { insertion, lineEndOf, type Edit } from './edits.js';
import { readmeRow } from './readme-row.js';

const DESCRIPTION = 'DNS domain of the Kubernetes cluster';

const createdFiles = new WeakMap<Chart, TextFile>();

/** The chart's values.yaml, or an empty one beside its Chart.yaml. */
export function valuesFileOf(chart: Chart): TextFile {
  const create = (): TextFile => {
    const beside = chart.files.get('Chart.yaml');
    return {
      name: path.posix.join(path.posix.dirname(beside?.name ?? ''), 'values.yaml'),
      disk: beside?.disk && path.join(path.dirname(beside.disk), 'values.yaml'),
      data: Buffer.alloc(0),
      encoding: 'utf8',
    };
  };
  return chart.files.get('values.yaml') ?? remember(createdFiles, chart, create);
}

/** A key that the repairs of one chart add. */
export interface Declaration {
  chart: Chart;
  key: string;
  /** In values.yaml and the schema. */
  edits: Edit[];
  /** Is not part of the proof, and is made only if the README can be written. */
  readmeRow: () => Edit | undefined;
}

const declarations = new WeakMap<Chart, Map<string, Declaration>>();

/** Declares the chart's domain value, in values.yaml and in the schema if there is one. */
export function declareValue(chart: Chart, key: Path, value: string): Declaration {
  const known = remember(declarations, chart, () => new Map<string, Declaration>());
  return remember(known, formatPath(key), () => {
    const schema = chart.files.get(SCHEMA_FILE);
    const steps = key.map(String);
    return {
      chart,
      key: formatPath(key),
      edits: [
        ...(schema ? schemaEdits(chart, schema, steps) : []),
        ...(steps[0] === 'global' ? closedSchemaEdits(chart, steps) : []),
        { ...valuesEdit(valuesFileOf(chart), steps, value), value: key },
      ],
      readmeRow: lazy(() => readmeRow(chart, { key: steps.join('.'), value, description: DESCRIPTION })),
    };
  });
}

function commentInStyleOf(text: string, key: string): string[] {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const closer = count(/^##\r?\n\w/gm) * 2 > count(/^#.*\r?\n\w/gm) ? ['##'] : [];
  if (/^\s*## @param /m.test(text)) return [`## @param ${key} ${DESCRIPTION}`, ...closer];
  if (/^\s*# -- /m.test(text)) return [`# -- ${DESCRIPTION}`];
  return count(/^##.*\r?\n\w/gm) > count(/^#(?!#).*\r?\n\w/gm) ? [`## ${DESCRIPTION}`, ...closer] : [`# ${DESCRIPTION}`];
}

const INDENT = '  ';

function valuesEdit(file: TextFile, steps: string[], value: string): Edit {
  const text = textOf(file);
  const comment = commentInStyleOf(text, steps.join('.'));
  const block = ([step, ...rest]: string[]): string[] =>
    rest.length ? [`${step}:`, ...block(rest).map((line) => INDENT + line)] : [...comment, `${step}: ${value}`];
  const flow = ([step, ...rest]: string[]): string => `${step}: ${rest.length ? `{${flow(rest)}}` : value}`;
  const section = steps.length > 1 ? findNode(outlineFile(file), steps.slice(0, -1)) : undefined;
  if (!section) return topLevelEdit(file, block(steps));

  const missing = steps.slice(section.depth);
  const line = text.slice(section.keyEnd, lineEnd(text, section.keyEnd)).replace(/\r$/, '');
  const [opening, isEmpty] = /^:[ \t]*\{(?=([ \t]*\})?)/.exec(line) ?? [];
  if (opening) return insertion(file, section.keyEnd + opening.length, flow(missing) + (isEmpty ? '' : ', '));
  const own = text.slice(lineStart(text, section.start), section.start);
  const indent = /\n([ \t]+)[^\s#]/.exec(text.slice(section.keyEnd, section.end))?.[1] ?? own + INDENT;
  const lines = block(missing).map((each) => lineEndOf(text) + indent + each);
  return insertion(file, section.keyEnd + line.length, lines.join(''));
}

/** It goes after the name overrides, where charts keep their general settings, or else at the end. */
function topLevelEdit(file: TextFile, block: string[]): Edit {
  const text = textOf(file);
  const eol = lineEndOf(text);
  const lines = block.map((line) => line + eol).join('');
  const empty = /^\{\}[ \t]*\r?$\n?/m.exec(text);
  if (empty) return { file, start: empty.index, end: empty.index + empty[0].length, text: lines };
  const neighbour = [
    ...text.matchAll(/^(?:fullname|name|namespace)Override:[ \t]*(?:""|''|null|~)?[ \t]*\r?\n(?![ \t]+\S)/gm),
  ].at(-1);
  const at = neighbour ? neighbour.index + neighbour[0].length : text.length;
  const before = text.slice(0, at);
  const isSpaced = neighbour ? /^\r?\n/.test(text.slice(at)) : before.trim() !== '' && !/\n\s*\n$/.test(before);
  return insertion(file, at, (before && !before.endsWith('\n') ? eol : '') + (isSpaced ? eol : '') + lines);
}

function schemaEdits(chart: Chart, file: TextFile, steps: string[]): Edit[] {
  const tree = parseTree(textOf(file));
  const referred = asText(valuesSchema(chart).$ref).split('/').slice(1);
  const properties = tree && (findNodeAtLocation(tree, ['properties']) ?? findNodeAtLocation(tree, [...referred, 'properties']));
  return propertyEdits(file, properties, steps);
}

/** A subchart gets its parent's globals, and its schema may admit only those that it lists. */
function closedSchemaEdits({ subcharts }: Chart, steps: string[]): Edit[] {
  return subcharts.flatMap(allCharts).flatMap((chart) => {
    const file = chart.files.get(SCHEMA_FILE);
    const isClosed = getIn(valuesSchema(chart), ['properties', 'global', 'additionalProperties']) === false;
    return file && isClosed ? schemaEdits(chart, file, steps) : [];
  });
}

function schemaBelow([step, ...rest]: string[]): JsonMap {
  return step === undefined
    ? { type: 'string', description: DESCRIPTION }
    : { type: 'object', properties: { [step]: schemaBelow(rest) } };
}

function propertyEdits(file: TextFile, properties: Node | undefined, [name = '', ...rest]: string[]): Edit[] {
  if (properties?.type !== 'object') return [];
  const existing = findNodeAtLocation(properties, [name]);
  if (existing) return rest.length ? propertyEdits(file, findNodeAtLocation(existing, ['properties']), rest) : [];
  const text = textOf(file);
  const entry = schemaBelow(rest);
  const last = properties.children?.at(-1);
  if (!last) return [insertion(file, properties.offset + 1, `"${name}": ${JSON.stringify(entry)}`)];
  const indent = text.slice(lineStart(text, last.offset), last.offset);
  if (indent.trim()) return [insertion(file, last.offset + last.length, `, "${name}": ${JSON.stringify(entry)}`)];
  const step = /^[ \t]+/m.exec(text)?.[0] ?? '  ';
  const written = `\n"${name}": ${JSON.stringify(entry, null, step)}`.replaceAll('\n', lineEndOf(text) + indent);
  return [insertion(file, last.offset + last.length, `,${written}`)];
}
