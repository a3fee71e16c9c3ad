import { groupBy, remember } from '../base/collections.js';
import { asMap, asText, type JsonMap } from '../base/json.js';
import { compareText } from '../base/text.js';
import type { HostFacts } from '../facts/types.js';
import { printable } from './escape.js';

export const NAME_FORMATS = ['table', 'mermaid'] as const;
export type NameFormat = (typeof NAME_FORMATS)[number];

interface Dialling {
  chart: string;
  from: string;
  name: string;
  answer: string;
  state: 'answered' | 'broken' | 'unknown';
  /** Empty for the defaults. */
  seenWith: string;
}

function answerOf(facts: HostFacts): Pick<Dialling, 'answer' | 'state'> {
  const { isAnswered, serviceName, service, switchedOff, otherNaming, nearMiss, operatorResource, isOverridable } = facts;
  const meant = otherNaming?.service ?? (isOverridable ? undefined : nearMiss);
  if (isAnswered) return { state: 'answered', answer: service ? `Service/${serviceName}` : 'a host alias' };
  if (operatorResource) return { state: 'unknown', answer: `perhaps the operator of ${operatorResource}` };
  if (service) return { state: 'broken', answer: `nothing: Service/${serviceName} is in ${service.renderedIn?.join(', ')}` };
  if (switchedOff) return { state: 'broken', answer: `nothing: its Service is switched off` };
  return meant
    ? { state: 'broken', answer: `nothing: meant for Service/${meant}` }
    : { state: 'unknown', answer: 'something else' };
}

/** From the entries of `--print-subjects`, which hold no secret. */
function diallingsIn(listing: JsonMap[]): Dialling[] {
  const all = listing.flatMap(({ chart, valuesSet, subject, facts: written }): Dialling[] => {
    const facts: HostFacts = asMap(written);
    if (subject !== 'host' || !facts.purpose) return [];
    const seenWith = valuesSet === 'defaults' ? '' : asText(valuesSet).replace(/^explored: /, '');
    return [{ chart: asText(chart), from: facts.resource ?? '', name: facts.name ?? '', seenWith, ...answerOf(facts) }];
  });
  const groups = groupBy(all, ({ chart, from, name, state }) => [chart, from, name, state === 'answered'].join('\n'));
  const merged = [...groups.values()].map((alike) => {
    const simplest = alike.reduce((a, b) => (b.seenWith.length < a.seenWith.length ? b : a));
    // Only a comparison may know that a name is broken.
    const { answer, state } = alike.find((each) => each.state === 'broken') ?? simplest;
    return { ...simplest, answer, state };
  });
  return merged.sort((a, b) => compareText(a.chart, b.chart) || compareText(a.from, b.from) || compareText(a.name, b.name));
}

function table(diallings: Dialling[]): string {
  const rows = [
    ['', 'FROM', 'DIALS', 'ANSWERED BY', 'WITH'],
    ...diallings.map(({ state, from, name, answer, seenWith }) =>
      [state === 'broken' ? '!' : '', from, name, answer, seenWith].map(printable),
    ),
  ];
  const widths = [0, 1, 2, 3].map((column) => rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  return rows
    .map(
      (row) =>
        `${row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}

/** Mermaid reads `#NN;` as a character, and much else as markup. */
const label = (text: string): string =>
  `"${printable(text).replace(/[^\w ./:=,-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;

function mermaid(diallings: Dialling[]): string {
  const ids = new Map<string, string>();
  const node = (identity: string, text: string): string => `${remember(ids, identity, () => `n${ids.size}`)}[${label(text)}]`;
  const edges = diallings.map(({ chart, from, name, answer, state }) => {
    const arrow = { answered: '-->', broken: '--x', unknown: '-.->' }[state];
    const to = node(`${chart}\n${answer}\n${state === 'answered' ? '' : name}`, answer);
    return `  ${node(`${chart}\n${from}`, from)} ${arrow}|${label(name)}| ${to}\n`;
  });
  const broken = diallings.flatMap(({ state }, index) => (state === 'broken' ? [index] : []));
  return `flowchart LR\n${edges.join('')}${broken.length ? `  linkStyle ${broken.join()} stroke:red\n` : ''}`;
}

/** Who dials which name in the cluster, and what answers it. */
export function namesReport(format: NameFormat, listing: JsonMap[]): string {
  const diallings = diallingsIn(listing);
  if (format === 'mermaid') return mermaid(diallings);
  const tables = [...groupBy(diallings, ({ chart }) => chart)].map(([chart, own]) => `${printable(chart)}\n${table(own)}`);
  return tables.join('\n') || 'No name in the cluster is dialled.\n';
}
