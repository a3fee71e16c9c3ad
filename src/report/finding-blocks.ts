import { groupBy, uniqueBy } from '../base/collections.js';
import { rank } from '../base/severity.js';
import { shellWords, unique } from '../base/text.js';
import { compareFindings, type Finding } from '../findings/finding.js';
import { printable } from './escape.js';
import { widthOf, type Layout } from './layout.js';

const TINTS = { error: 'red', warning: 'yellow', note: 'cyan' } as const;
const FOLD_FROM = 4;
const MAX_FOLDED = 30;
const MAX_RELATED = 8;

type Group = [Finding, ...Finding[]];

/** A block for each cause. Many findings of one rule and level in a file share one too. */
export function findingBlocks(findings: Finding[], layout: Layout, isUnfolded: boolean): string[][] {
  if (isUnfolded) return findings.map((finding) => [...block([finding], layout), ...relatedLines([finding], layout, Infinity)]);
  const causes = [...groupBy(findings, (finding) => (finding.cause ? `${finding.chart} ${finding.cause}` : finding)).values()];
  const keyOf = (cause: Group): unknown => {
    const [key, other] = unique(cause.map(({ file, rule, severity }) => [file, rule, severity].join('\n')));
    return other ? cause : key;
  };
  return [...groupBy(causes, keyOf).values()]
    .flatMap((alike) => (alike.flat().length < FOLD_FROM ? alike : [alike.flat().sort(compareFindings) as Group]))
    .map((group) => group.sort((a, b) => rank(b.severity) - rank(a.severity)))
    .sort(([a], [b]) => compareFindings(a, b))
    .map((group) => [...block(group, layout), ...relatedLines(group, layout, MAX_RELATED)]);
}

/** The lines that call for the same words stand together, above those words. */
function block(group: Group, layout: Layout): string[] {
  const [lead] = group;
  const shown = group.slice(0, MAX_FOLDED);
  const digits = Math.max(...shown.map(({ line }) => String(line).length));
  const alike = groupBy(shown, (finding) => {
    const names = finding.resources.map(({ kind, name }) => `${kind}/${name}`);
    const message = names.reduce((text, name) => text.replaceAll(name, ''), finding.message);
    return JSON.stringify([finding.severity, message, ...explanation(finding, layout).slice(1)]);
  });
  const ordered = [...alike.values()].flat();
  const isSpread = group.some(({ file, severity }) => file !== lead.file || severity !== lead.severity);
  const pointer = (finding: Finding): string[] => {
    const level = finding.severity === lead.severity ? '' : `  ${finding.severity}`;
    const before = ordered[ordered.indexOf(finding) - 1] ?? lead;
    return finding.file !== before.file || finding.severity !== before.severity
      ? [`   ${layout.colours.dim('-->')} ${placeOf(finding)}${level}`]
      : [];
  };
  const more =
    group.length > 1 ? `  ${layout.colours.dim(`and ${group.length - 1} more${isSpread ? '' : ' in this file'}`)}` : '';
  const next = group[MAX_FOLDED];
  return [
    heading(lead, layout) + more,
    ...[...alike.values()].flatMap(([first, ...others]) => [
      ...pointer(first),
      ...frame(first, layout, digits, group.length > 1),
      ...others.flatMap((finding) => [...pointer(finding), sourceLine(finding, layout, digits)]),
      ...explanation(first, layout).flat(),
    ]),
    ...(next
      ? layout.indented(`${group.length - MAX_FOLDED} more${isSpread ? '' : ` from line ${next.line} on`}; --verbose shows each.`)
      : []),
  ];
}

function relatedLines(group: Group, layout: Layout, max: number): string[] {
  const places = group.flatMap(({ related = [] }) => related);
  const lines = uniqueBy(places, ({ file, line }) => `${file}:${line}`).map(
    ({ file, line, message }) => `${file}:${line}  ${message}`,
  );
  return layout.list(
    'related',
    lines.length > max + 1 ? [...lines.slice(0, max), `${lines.length - max} more; --verbose shows each.`] : lines,
  );
}

const placeOf = ({ file, line, column }: Finding): string => `${printable(file)}:${line}:${column}`;

function heading(finding: Finding, { colours }: Layout): string {
  const { severity, rule } = finding;
  return `${colours.bold(colours[TINTS[severity]](severity))}  ${colours.bold(rule)}  ${placeOf(finding)}`;
}

const gutter = (label: string, digits: number, { colours }: Layout): string => colours.dim(`   ${label.padStart(digits)} |`);

function sourceLine({ line, excerpt }: Finding, layout: Layout, digits: number): string {
  return `${gutter(String(line), digits, layout)} ${printable(excerpt?.text ?? '…')}`;
}

function frame(finding: Finding, layout: Layout, digits: number, needsLine: boolean): string[] {
  const { excerpt, severity } = finding;
  if (!excerpt) return needsLine ? [sourceLine(finding, layout, digits)] : [];
  const { text, start, length } = excerpt;
  const carets = layout.colours[TINTS[severity]]('^'.repeat(Math.max(1, widthOf(text.slice(start, start + length)))));
  return [
    sourceLine(finding, layout, digits),
    `${gutter('', digits, layout)} ${' '.repeat(widthOf(text.slice(0, start)))}${carets}`,
  ];
}

/** The lines of the message, and then those of each detail. */
function explanation(finding: Finding, layout: Layout): string[][] {
  const { reproduce, reproduceNeeds, valuesSets } = finding;
  const needs = reproduceNeeds.length ? `  # needs ${reproduceNeeds.join(', and ')}` : '';
  return [
    layout.indented(finding.message),
    layout.detail('field', finding.isApproximate && `${finding.resources[0]?.field}, whose own line was not found`),
    layout.command('seen with', reproduce && valuesSets[0] !== 'defaults' ? `${shellWords(reproduce)}${needs}` : undefined),
    layout.detail('fix', finding.advice + (finding.fixable ? ' Or run with --fix.' : '')),
    layout.detail('not fixed', finding.notFixed),
  ];
}
