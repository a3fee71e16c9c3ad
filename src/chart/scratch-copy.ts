import { isSeq } from 'yaml';
import { asText, getIn } from '../base/json.js';
import { textOf, type TextFile } from '../base/text-file.js';
import { parseDocuments } from '../base/yaml.js';
import { packChart } from '../tools/archive.js';
import { allCharts, isLibrary, type Chart, type LoadedChart } from './chart.js';
import { withQuickKeys } from './quick-keys.js';
import { offlineSchema, SCHEMA_FILE } from './values-schema.js';

/** Helm evaluates NOTES.txt but never prints it, so a template of ours includes it. */
export const NOTES_KIND = 'LintDnsNotes';
/** How Helm's errors name that template. */
export const NOTES_TEMPLATE_PLACE = /lint-dns-notes\.yaml(?::\d+)*/g;
const NOTES_TEMPLATE = `kind: ${NOTES_KIND}\ntext: {{ include (print .Template.BasePath "/NOTES.txt") . | toJson }}\n`;

/** Often most of a chart's bytes, which Helm would load and not print. */
const UNPRINTED = /^(?:(?:README|CHANGELOG)\.md$|crds\/)/;

export interface CopyOptions {
  content: (file: TextFile) => Buffer;
  /** Whether a template may read the file. */
  mayBeRead: (file: TextFile, inside: string) => boolean;
  withNotes: boolean;
  withSchemas: boolean;
  hasQuickKeys: boolean;
}

/** The archive that Helm renders in place of the user's chart. */
export function scratchCopy(
  { top, missing }: LoadedChart,
  { content, mayBeRead, withNotes, withSchemas, hasQuickKeys }: CopyOptions,
): Buffer {
  const files = new Map<string, Buffer>();
  for (const chart of allCharts(top)) {
    for (const [inside, file] of chart.files) {
      if (UNPRINTED.test(inside) && !mayBeRead(file, inside)) continue;
      if (hasQuickKeys && inside.startsWith('templates/')) files.set(chart.folder + inside, withQuickKeys(content(file)));
      else if (inside !== SCHEMA_FILE) files.set(chart.folder + inside, content(file));
      else if (withSchemas) files.set(chart.folder + inside, offlineSchema(chart) ?? file.data);
    }
  }
  for (const path of overriddenHelpers(top, files)) files.delete(path);
  for (const inside of missing.length ? ['Chart.yaml', 'requirements.yaml'] : []) {
    const file = top.files.get(inside);
    if (file) files.set(inside, withoutDependencies(top, file, missing));
  }
  if (withNotes && files.has('templates/NOTES.txt')) files.set('templates/lint-dns-notes.yaml', Buffer.from(NOTES_TEMPLATE));
  return packChart(files);
}

/** The subcharts' copies of helper files that the top chart's own library has too. Helm would parse each, only to replace it. */
function overriddenHelpers(top: Chart, files: Map<string, Buffer>): string[] {
  const isAlwaysOn = (library: Chart): boolean =>
    !top.dependencies.some(({ name, condition }) => name === library.name && condition);
  const nested = top.subcharts.flatMap(({ subcharts }) => subcharts.flatMap(allCharts));
  return top.subcharts
    .filter((chart) => isLibrary(chart) && isAlwaysOn(chart))
    .flatMap((library) =>
      nested
        .filter(({ name }) => name === library.name)
        .flatMap((copy) =>
          [...copy.files.keys()].flatMap((inside) => {
            const [own, winner] = [files.get(copy.folder + inside), files.get(library.folder + inside)];
            return inside.startsWith('templates/_') && own && winner?.equals(own) ? [copy.folder + inside] : [];
          }),
        ),
    );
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
