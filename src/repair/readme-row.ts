import path from 'node:path';
import { statOf } from '../base/paths.js';
import { readTextFile, textOf, type TextFile } from '../base/text-file.js';
import { compareText, escapeRegExp, unique } from '../base/text.js';
import type { Chart } from '../chart/chart.js';
import { insertion, lineEndOf, type Edit } from './edits.js';

const README = 'README.md';
const TABLE = /^[^\n]*\|[^\n]*\n[ |:]*-[- :]*\|[- |:]*\r?(?:\n[^\n]*\|[^\n]*)+/gm;
const NAME_OVERRIDE = /^(?:fullname|name|namespace)Override$/;

interface Entry {
  key: string;
  value: string;
  description: string;
}

const COLUMNS = {
  key: /\b(?:key|name|parameter|option|property|setting|variable)s?\b/i,
  description: /\b(?:description|meaning|purpose|comment)s?\b/i,
  type: /\btype\b/i,
  value: /\b(?:default|value)s?\b/i,
};
type Column = keyof typeof COLUMNS;

interface Row {
  /** With their spaces, and an empty one outside each outer bar. */
  cells: string[];
  key: string;
  /** Where its line ends. */
  end: number;
}

interface Table {
  columns: (Column | undefined)[];
  header: Row;
  rows: Row[];
  /** Where the line below the header ends. */
  top: number;
}

/** .helmignore may keep it out of the chart. */
function readmeOf({ files }: Chart): TextFile | undefined {
  const beside = files.get('Chart.yaml')?.disk;
  const disk = beside && path.join(path.dirname(beside), README);
  try {
    return files.get(README) ?? (disk && statOf(disk)?.isFile() ? readTextFile(disk, 'file') : undefined);
  } catch {
    return undefined;
  }
}

function parseTable(text: string, start: number): Table | undefined {
  let offset = start;
  const [header, rule, ...rows] = text.split('\n').map((line) => {
    const written = line.replace(/\r$/, '');
    const end = offset + written.length;
    offset += line.length + 1;
    return { cells: written.split(/(?<!\\)\|/), key: '', end };
  });
  if (!header || !rule) return undefined;
  const names = Object.keys(COLUMNS) as Column[];
  const columns = header.cells.map((cell) => names.find((name) => COLUMNS[name].test(cell)));
  if (!columns.includes('key') || !columns.includes('value')) return undefined;
  const keyOf = ({ cells }: Row): string => cells[columns.indexOf('key')]?.replace(/[`*\s]/g, '') ?? '';
  return { columns, header, top: rule.end, rows: rows.map((row) => ({ ...row, key: keyOf(row) })) };
}

/** The row in the manner of the table: its code marks, its quotes and its widths. */
function rowFor({ columns, header, rows }: Table, { key, value, description }: Entry): string {
  const isAligned =
    rows.some(({ cells }) => cells.some((cell) => /\S {2,}$/.test(cell))) && header.cells.some((cell) => cell.endsWith('  '));
  const cells = header.cells.map((title, index) => {
    if (!title.trim()) return title;
    const some = (pattern: RegExp): boolean => rows.some(({ cells: others }) => pattern.test(others[index]?.trim() ?? ''));
    const code = (text: string): string => (some(/^`/) ? `\`${text}\`` : text);
    const isQuoted = some(/^`?"[^"]/) || (columns.includes('type') && some(/^`?"/));
    const texts = { key: code(key), type: code('string'), value: code(isQuoted ? `"${value}"` : value), description };
    const column = columns[index];
    const cell = `${index ? ' ' : ''}${column ? texts[column] : ''} `;
    return isAligned ? cell.padEnd(title.length) : cell;
  });
  return cells.join('|').trimEnd();
}

/** The key's row in the README's table of values, if there is such a table and it lacks the key. */
export function readmeRow(chart: Chart, entry: Entry): Edit | undefined {
  const file = readmeOf(chart);
  const values = chart.files.get('values.yaml');
  if (!file || !values) return undefined;
  const text = textOf(file);
  const topKeys = new Set(textOf(values).match(/^[\w-]+(?=:)/gm));
  const sectionOf = (key: string): string => key.split(/[.[]/)[0] ?? '';
  const tables = [...text.matchAll(TABLE)]
    .flatMap(({ 0: table, index }) => parseTable(table, index) ?? [])
    .filter(({ rows }) => rows.some(({ key }) => topKeys.has(sectionOf(key))));
  if (tables.some(({ rows }) => rows.some(({ key }) => key === entry.key))) return undefined;

  const isNeighbour = ({ key }: Row): boolean =>
    entry.key.includes('.') ? sectionOf(key) === sectionOf(entry.key) : NAME_OVERRIDE.test(key);
  const table =
    tables.find(({ rows }) => rows.some(isNeighbour)) ??
    tables.find(({ rows }) => rows.some(({ key }) => !key.includes('.'))) ??
    tables[0];
  if (!table) return undefined;
  const { rows } = table;
  // A generated table is sorted, but for a few rows added by hand, and its generator would put the row in the same place.
  const steps = unique(rows.map(({ key }) => sectionOf(key)));
  const backward = steps.filter((step, index) => compareText(steps[index - 1] ?? '', step) > 0);
  const isSorted = steps.length > 1 && backward.length <= steps.length / 10;
  const next = rows.findIndex(({ key }) => compareText(key, entry.key) > 0);
  const above = isSorted && next >= 0 ? rows[next - 1] : ((isSorted ? undefined : rows.findLast(isNeighbour)) ?? rows.at(-1));
  return insertion(file, above?.end ?? table.top, lineEndOf(text) + rowFor(table, entry));
}

/** Empties the default in the key's row, where that shows the old text. */
export function emptiedRow(chart: Chart, key: string, old: string): Edit | undefined {
  const file = readmeOf(chart);
  const row =
    file &&
    new RegExp(`^(\\|?[ \`*]*${escapeRegExp(key)}[ \`*]*\\|.*?\`)"?${escapeRegExp(old)}"?\`( {2,})?`, 'm').exec(textOf(file));
  if (!file || !row) return undefined;
  const [whole, lead = '', padding] = row;
  const text = padding ? '""`'.padEnd(whole.length - lead.length) : '""`';
  return { file, start: row.index + lead.length, end: row.index + whole.length, text };
}
