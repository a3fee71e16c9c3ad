import { getIn, walk } from '../base/json.js';
import { textOf } from '../base/text-file.js';
import { lineEnd, lineStart } from '../base/text.js';
import type { RenderedChart } from '../domain/rendered-chart.js';
import type { LocatedViolation } from '../findings/located.js';
import { callsIn, eachExpr } from '../template/expression.js';

/** Where the line at `offset` ends, with the actions and the deeper lines that follow it. */
function blockEnd(text: string, offset: number): number {
  const indent = text.slice(lineStart(text, offset)).search(/\S/);
  const end = lineEnd(text, offset);
  const next = new RegExp(String.raw`\n {0,${indent}}(?![\s{#-])`).exec(text.slice(end));
  return next ? end + next.index : text.length;
}

/** Whether the violation is about a field that is blank only since `lookup` finds nothing here. On a cluster it is filled. */
export function isLeftToLookup({ field, position, subject }: LocatedViolation, { sourceMap }: RenderedChart): boolean {
  const entry = field && subject.kind !== 'domain' ? sourceMap.entryOf(field.manifest) : undefined;
  if (!field || !entry) return false;
  const isOnPolicy = field.path.at(-1) === 'dnsPolicy' && getIn(field.manifest.body, field.path) === 'None';
  const path = isOnPolicy ? [...field.path.slice(0, -1), 'dnsConfig', 'nameservers'] : field.path;
  let isBlank = true;
  walk(getIn(field.manifest.body, path), (value) => void (isBlank &&= value === '' || typeof value === 'object'));
  if (!isBlank) return false;

  const { file, offset } = isOnPolicy ? sourceMap.locate({ manifest: field.manifest, path }).position : position;
  const text = textOf(file);
  const [start, end] = [lineStart(text, offset), blockEnd(text, offset)];
  let looksUp = false;
  eachExpr([entry.output], (expr) => {
    if (expr.kind === 'print' && expr.site.source.file === file.name && expr.site.start >= start && expr.site.start < end)
      looksUp ||= callsIn(expr.of).has('lookup');
  });
  return looksUp;
}
