import path from 'node:path';
import { groupBy, remember, uniqueBy } from '../base/collections.js';
import { printable, toJson } from './escape.js';
import type { Dialling } from '../listing/names.js';

export const NAME_FORMATS = ['table', 'mermaid', 'json'] as const;
export type NameFormat = (typeof NAME_FORMATS)[number];

/** A row for each workload and name, at the first of its lines. */
function table(chart: string, all: Dialling[]): string {
  const alike = groupBy(all, ({ namespace, from, name, state, findings }) =>
    JSON.stringify([namespace, from, name, state, findings]),
  );
  const diallings = [...alike.values()].map((lines) => ({
    ...lines.reduce((a, b) => (a.seenWith && !b.seenWith ? b : a)),
    more: lines.length - 1,
  }));
  const isSpread = diallings.some(({ namespace }) => namespace !== diallings[0]?.namespace);
  const inChart = (file: string): string => (file.startsWith(`${chart}/`) ? path.posix.relative(chart, file) : file);
  const columns: [heading: string, cell: (dialling: Dialling & { more: number }) => string][] = [
    ['', ({ state }) => (state === 'broken' ? '!' : ' ')],
    ['NAMESPACE', ({ namespace }) => (isSpread ? namespace : '')],
    ['FROM', ({ from }) => from],
    ['DIALS', ({ name }) => name],
    ['ANSWERED BY', ({ answer }) => answer],
    ['LINE', ({ file, line, more }) => `${inChart(file)}:${line}${more ? ` and ${more} more` : ''}`],
    ['FINDING', ({ findings: [worst] }) => (worst ? `${worst.severity} ${worst.rule}` : '')],
    ['WITH', ({ seenWith }) => seenWith ?? ''],
  ];
  const padded = columns.flatMap(([heading, cell]) => {
    const cells = diallings.map((dialling) => printable(cell(dialling)));
    const width = cells.reduce((widest, { length }) => Math.max(widest, length), heading.length);
    return cells.some(Boolean) ? [[heading, ...cells].map((text) => text.padEnd(width))] : [];
  });
  const rows = (padded[0] ?? []).map((_, row) =>
    padded
      .map((cells) => cells[row])
      .join('  ')
      .trimEnd(),
  );
  return `${[printable(chart), ...rows].join('\n')}\n`;
}

/** Mermaid reads `#NN;` as a character, and much else as markup. */
const label = (text: string): string =>
  `"${printable(text).replace(/[^\w ./:=,-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;

function mermaid(all: Dialling[]): string {
  const diallings = uniqueBy(all, ({ chart, namespace, from, name, state }) => [chart, namespace, from, name, state].join('\n'));
  const ids = new Map<string, string>();
  const node = (identity: string, text: string): string => `${remember(ids, identity, () => `n${ids.size}`)}[${label(text)}]`;
  const edges = diallings.map(({ chart, namespace, from, name, answer, state }) => {
    const arrow = { answered: '-->', broken: '--x', unknown: '-.->' }[state];
    const to = node(`${chart}\n${answer}\n${state === 'answered' ? '' : name}`, answer);
    return `  ${node(`${chart}\n${namespace}\n${from}`, from)} ${arrow}|${label(name)}| ${to}\n`;
  });
  const broken = diallings.flatMap(({ state }, index) => (state === 'broken' ? [index] : []));
  return `flowchart LR\n${edges.join('')}${broken.length ? `  linkStyle ${broken.join()} stroke:red\n` : ''}`;
}

export function formatNames(format: NameFormat, diallings: Dialling[]): string {
  if (format === 'json') return toJson(diallings);
  if (format === 'mermaid') return mermaid(diallings);
  const tables = [...groupBy(diallings, ({ chart }) => chart)].map(([chart, own]) => table(chart, own));
  return tables.join('\n') || 'No name in the cluster is dialled.\n';
}
