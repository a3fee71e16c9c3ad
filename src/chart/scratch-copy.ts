import { asText } from '../base/json.js';
import { type TextFile } from '../base/text-file.js';
import { packChart } from '../tools/archive.js';
import { allCharts, type Chart, type LoadedChart } from './chart.js';
import { withQuickKeys } from './quick-keys.js';
import { offlineSchema, SCHEMA_FILE } from './values-schema.js';

/** Helm evaluates NOTES.txt but never prints it, so a template of ours includes it. */
export const NOTES_KIND = 'LintDnsNotes';
/** How Helm's errors name that template. */
export const NOTES_TEMPLATE_PLACE = /lint-dns-notes\.yaml(?::\d+)*/g;
const NOTES_TEMPLATE = `kind: ${NOTES_KIND}\ntext: {{ include (print .Template.BasePath "/NOTES.txt") . | toJson }}\n`;

export interface CopyOptions {
  content: (file: TextFile) => Buffer;
  withNotes: boolean;
  withSchemas: boolean;
  hasQuickKeys: boolean;
  /** Templates of ours. */
  added: [path: string, text: string][];
}

/** The archive that Helm renders in place of the user's chart. */
export function scratchCopy(
  { top, missing }: LoadedChart,
  { content, withNotes, withSchemas, hasQuickKeys, added }: CopyOptions,
): Buffer {
  const files = new Map<string, Buffer>(added.map(([path, text]) => [path, Buffer.from(text)]));
  for (const chart of allCharts(top)) {
    for (const [inside, file] of chart.files) {
      if (hasQuickKeys && inside.startsWith('templates/')) files.set(chart.folder + inside, withQuickKeys(content(file)));
      else if (inside !== SCHEMA_FILE) files.set(chart.folder + inside, content(file));
      else if (withSchemas) files.set(chart.folder + inside, offlineSchema(chart) ?? file.data);
    }
  }
  for (const inside of missing.length ? ['Chart.yaml', 'requirements.yaml'] : []) {
    if (top.files.has(inside)) files.set(inside, withoutDependencies(top, missing));
  }
  if (withNotes && files.has('templates/NOTES.txt')) files.set('templates/lint-dns-notes.yaml', Buffer.from(NOTES_TEMPLATE));
  return packChart(files);
}

function withoutDependencies(chart: Chart, names: string[]): Buffer {
  const dependencies = chart.dependencies.filter(({ name }) => !names.includes(asText(name)));
  return Buffer.from(JSON.stringify({ ...chart.metadata, dependencies }));
}
