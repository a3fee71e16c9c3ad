import { isSeq } from 'yaml';
import { asText, getIn } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { parseDocuments } from '../base/yaml.js';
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
}

/** The archive that Helm renders in place of the user's chart. */
export function scratchCopy(
  { top, missing }: LoadedChart,
  { content, withNotes, withSchemas, hasQuickKeys }: CopyOptions,
): Buffer {
  const files = new Map<string, Buffer>();
  for (const chart of allCharts(top)) {
    for (const [inside, file] of chart.files) {
      if (hasQuickKeys && inside.startsWith('templates/')) files.set(chart.folder + inside, withQuickKeys(content(file)));
      else if (inside !== SCHEMA_FILE) files.set(chart.folder + inside, content(file));
      else if (withSchemas) files.set(chart.folder + inside, offlineSchema(chart) ?? file.data);
    }
  }
  for (const inside of missing.length ? ['Chart.yaml', 'requirements.yaml'] : []) {
    const file = top.files.get(inside);
    if (file) files.set(inside, withoutDependencies(top, file, missing));
  }
  if (withNotes && files.has('templates/NOTES.txt')) files.set('templates/lint-dns-notes.yaml', Buffer.from(NOTES_TEMPLATE));
  return packChart(files);
}

function withoutDependencies(chart: Chart, file: TextFile, names: string[]): Buffer {
  const [document] = parseDocuments(textOf(file));
  if (document?.errors.length) {
    const dependencies = chart.dependencies.filter(({ name }) => !names.includes(asText(name)));
    return Buffer.from(JSON.stringify({ ...chart.metadata, dependencies }));
  }
  const list = document?.get('dependencies');
  if (!document || !isSeq(list)) return file.data;
  const written = (document.toJS() as { dependencies: [] }).dependencies;
  list.items = list.items.filter((_, index) => !names.includes(asText(getIn(written, [index, 'name']))));
  return Buffer.from(document.toString());
}
