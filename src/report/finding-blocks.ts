import { groupBy } from '../base/collections.js';
import { shellWords } from '../base/text.js';
import type { Finding } from '../findings/finding.js';
import { printable } from './escape.js';
import { widthOf, type Layout } from './layout.js';

const TINTS = { error: 'red', warning: 'yellow', note: 'cyan' } as const;
const FOLD_FROM = 4;
const MAX_FOLDED = 30;

/** A block for each finding, but one for many of the same rule and level in a file. */
export function findingBlocks(findings: Finding[], layout: Layout, isUnfolded: boolean): string[][] {
  const keyOf = ({ file, rule, severity }: Finding): string => [file, rule, severity].join('\n');
  const groups = groupBy(findings, keyOf);
  return findings.flatMap((finding) => {
    const group = groups.get(keyOf(finding)) ?? [finding];
    if (isUnfolded || group.length < FOLD_FROM)
      return [[heading(finding, layout), ...frame(finding, layout), ...explanation(finding, layout).flat()]];
    return finding === group[0] ? [foldedBlock(group, layout)] : [];
  });
}

/** The lines that call for the same words stand together, above those words. */
function foldedBlock(group: [Finding, ...Finding[]], layout: Layout): string[] {
  const shown = group.slice(0, MAX_FOLDED);
  const digits = String(shown.at(-1)?.line).length;
  const alike = groupBy(shown, (finding) => {
    const names = finding.resources.map(({ kind, name }) => `${kind}/${name}`);
    const message = names.reduce((text, name) => text.replaceAll(name, ''), finding.message);
    return JSON.stringify([message, ...explanation(finding, layout).slice(1)]);
  });
  const rest = group.length - shown.length;
  return [
    `${heading(group[0], layout)}  ${layout.colours.dim(`and ${group.length - 1} more in this file`)}`,
    ...[...alike.values()].flatMap(([first, ...others]) => [
      ...frame(first, layout, digits, true),
      ...others.map((finding) => sourceLine(finding, layout, digits)),
      ...explanation(first, layout).flat(),
    ]),
    ...(rest ? layout.indented(`${rest} more from line ${group[MAX_FOLDED]?.line} on; --verbose shows each.`) : []),
  ];
}

function heading({ severity, rule, file, line, column }: Finding, { colours }: Layout): string {
  return `${colours.bold(colours[TINTS[severity]](severity))}  ${colours.bold(rule)}  ${printable(file)}:${line}:${column}`;
}

const gutter = (label: string, digits: number, { colours }: Layout): string => colours.dim(`   ${label.padStart(digits)} |`);

function sourceLine({ line, excerpt }: Finding, layout: Layout, digits: number): string {
  return `${gutter(String(line), digits, layout)} ${printable(excerpt?.text ?? '…')}`;
}

function frame(finding: Finding, layout: Layout, digits = String(finding.line).length, needsLine = false): string[] {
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
