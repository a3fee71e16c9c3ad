import { groupBy, uniqueBy } from '../base/collections.js';
import { rank } from '../base/severity.js';
import { shellWords } from '../base/text.js';
import { compareFindings, type Finding, type RelatedPlace } from '../findings/finding.js';
import { printable } from './escape.js';
import { widthOf, type Layout } from './layout.js';

const TINTS = { error: 'red', warning: 'yellow', note: 'cyan' } as const;
const FOLD_FROM = 4;
const MAX_FOLDED = 30;
const MAX_PLACES = 8;

type Group = [Finding, ...Finding[]];

/** A block for each cause, but one for many findings of the same rule and level in a file. */
export function findingBlocks(findings: Finding[], layout: Layout, isUnfolded: boolean): string[][] {
  if (isUnfolded) return findings.map((finding) => causeBlock([finding], layout, Infinity));
  const causes = [...groupBy(findings, (finding) => (finding.cause ? `${finding.chart} ${finding.cause}` : finding)).values()];
  const keyOf = ([{ file, rule, severity, related }, other]: Group): string | symbol =>
    other || related?.length ? Symbol() : [file, rule, severity].join('\n');
  const blocks = [...groupBy(causes, keyOf).values()].flatMap((alike): [Finding, string[]][] =>
    alike.length < FOLD_FROM
      ? alike.map((group) => [group[0], causeBlock(group, layout, MAX_PLACES)])
      : [[alike[0][0], foldedBlock(alike.flat() as Group, layout)]],
  );
  return blocks.sort(([a], [b]) => compareFindings(a, b)).map(([, lines]) => lines);
}

/** The worst finding of a cause, then the other lines that it shows at, and the places that they are about. */
function causeBlock(group: Group, layout: Layout, maxPlaces: number): string[] {
  const worst = group.reduce((a, b) => (rank(b.severity) > rank(a.severity) ? b : a));
  const others = group.filter((finding) => finding !== worst);
  const placeOf = ({ file, line }: RelatedPlace | Finding): string => `${file}:${line}`;
  const kindOf = ({ severity, rule }: Finding): string =>
    severity === worst.severity && rule === worst.rule ? '' : `  ${severity} ${rule}`;
  const related = uniqueBy(
    group.flatMap((finding) => finding.related ?? []),
    placeOf,
  );
  const listed = (label: string, lines: string[]): string[] =>
    layout.list(
      label,
      lines.length > maxPlaces + 1
        ? [...lines.slice(0, maxPlaces), `${lines.length - maxPlaces} more; --verbose shows each.`]
        : lines,
    );
  return [
    heading(worst, layout),
    ...frame(worst, layout),
    ...explanation(worst, layout).flat(),
    ...listed(
      'also at',
      others.map((finding) => `${placeOf(finding)}:${finding.column}${kindOf(finding)}`),
    ),
    ...listed(
      'related',
      related.map((place) => `${placeOf(place)}  ${place.message}`),
    ),
  ];
}

/** The lines that call for the same words stand together, above those words. */
function foldedBlock(group: Group, layout: Layout): string[] {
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
