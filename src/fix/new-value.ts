import path from 'node:path';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { remember } from '../base/collections.js';
import { asText } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { lineStart } from '../base/text.js';
import type { Chart } from '../chart/chart.js';
import { SCHEMA_FILE, valuesSchema } from '../chart/values-schema.js';
import { DEFAULT_DOMAIN } from '../resources/resources.js';
import { insertion, lineEndOf, type Edit } from './edits.js';

export const NEW_KEY = 'clusterDomain';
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

/** Declares the domain value, in values.yaml and in the schema if there is one. */
export function declareValue(chart: Chart): Edit[] {
  const schema = chart.files.get(SCHEMA_FILE);
  return [valuesEdit(valuesFileOf(chart)), ...(schema ? schemaEdits(chart, schema) : [])];
}

function commentInStyleOf(text: string): string[] {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const closer = count(/^##\r?\n\w/gm) * 2 > count(/^#.*\r?\n\w/gm) ? ['##'] : [];
  if (/^\s*## @param /m.test(text)) return [`## @param ${NEW_KEY} ${DESCRIPTION}`, ...closer];
  if (/^\s*# -- /m.test(text)) return [`# -- ${DESCRIPTION}`];
  return count(/^##.*\r?\n\w/gm) > count(/^#(?!#).*\r?\n\w/gm) ? [`## ${DESCRIPTION}`, ...closer] : [`# ${DESCRIPTION}`];
}

/** It goes after the name overrides, where charts keep their general settings, or else at the end. */
function valuesEdit(file: TextFile): Edit {
  const text = textOf(file);
  const eol = lineEndOf(text);
  const lines = [...commentInStyleOf(text), `${NEW_KEY}: ${DEFAULT_DOMAIN}`].map((line) => line + eol).join('');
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

function schemaEdits(chart: Chart, file: TextFile): Edit[] {
  const text = textOf(file);
  const tree = parseTree(text);
  const referred = asText(valuesSchema(chart).$ref).split('/').slice(1);
  const properties = tree && (findNodeAtLocation(tree, ['properties']) ?? findNodeAtLocation(tree, [...referred, 'properties']));
  if (properties?.type !== 'object' || findNodeAtLocation(properties, [NEW_KEY])) return [];
  const entry = { type: 'string', description: DESCRIPTION };
  const last = properties.children?.at(-1);
  if (!last) return [insertion(file, properties.offset + 1, `"${NEW_KEY}": ${JSON.stringify(entry)}`)];
  const indent = text.slice(lineStart(text, last.offset), last.offset);
  if (indent.trim()) return [insertion(file, last.offset + last.length, `, "${NEW_KEY}": ${JSON.stringify(entry)}`)];
  const step = /^[ \t]+/m.exec(text)?.[0] ?? '  ';
  const written = `\n"${NEW_KEY}": ${JSON.stringify(entry, null, step)}`.replaceAll('\n', lineEndOf(text) + indent);
  return [insertion(file, last.offset + last.length, `,${written}`)];
}
