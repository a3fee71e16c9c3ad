import { asList, asText, isMap, type JsonMap, type Path } from '../base/json.js';
import type { Helm } from '../tools/helm.js';
import { entriesFor, type Chart } from './chart.js';
import type { Markers } from './markers.js';
import { readYamlMap } from './values-file.js';

/** A chart as one release uses it. A subchart with two aliases has two instances. */
export interface Instance {
  chart: Chart;
  /** The alias, or else the chart's name. */
  name: string;
  /** Where its values lie among the top chart's. */
  prefix: Path;
  /** How Helm's `# Source:` lines start for its files. */
  source: string;
  /** Its own values.yaml, marked. */
  values: JsonMap;
  /** Among its parent's values. */
  conditions: Path[];
  tags: string[];
  /** It is a copy of a chart that is published elsewhere, packed or not. */
  isVendored: boolean;
  /** From `import-values`: where its parent takes values from it, and where they go. */
  imports: { from: Path; to: Path }[];
  children: Instance[];
}

const dotted = (text: unknown): Path => asText(text).split('.').filter(Boolean);

export async function instantiate(
  helm: Helm,
  markers: Markers,
  chart: Chart,
  parent?: Instance,
  dependency: JsonMap = {},
): Promise<Instance> {
  const name = asText(dependency.alias) || chart.name;
  const file = chart.files.get('values.yaml');
  const conditions = asText(dependency.condition)
    .split(',')
    .map((condition) => condition.trim())
    .filter(Boolean);
  const instance: Instance = {
    chart,
    name,
    prefix: parent ? [...parent.prefix, name] : [],
    source: parent ? `${parent.source}charts/${name}/` : `${name}/`,
    values: file ? await readYamlMap(helm, file, markers.mark(file).toString()) : {},
    conditions: conditions.map((condition) => condition.split('.')),
    isVendored: Boolean(parent?.isVendored) || chart.origin === 'packaged' || /^(?!file:)./.test(asText(dependency.repository)),
    tags: asList(dependency.tags).map(asText),
    imports: asList(dependency['import-values']).map((entry) =>
      isMap(entry) ? { from: dotted(entry.child), to: dotted(entry.parent) } : { from: ['exports', ...dotted(entry)], to: [] },
    ),
    children: [],
  };
  // Helm renders a subchart of the wrong version too, without its alias, and before the right one.
  const subcharts = chart.subcharts
    .map((subchart) => ({ subchart, declared: entriesFor(chart, subchart) }))
    .sort((a, b) => Math.sign(a.declared.length) - Math.sign(b.declared.length));
  for (const { subchart, declared } of subcharts) {
    for (const entry of declared.length ? declared : [unaliasedEntry(chart, subchart)])
      instance.children.push(await instantiate(helm, markers, subchart, instance, entry));
  }
  return instance;
}

/** Helm switches a subchart off by its name, whatever its version. */
function unaliasedEntry({ dependencies }: Chart, subchart: Chart): JsonMap {
  return dependencies.find(({ name, alias }) => (alias || name) === subchart.name) ?? {};
}

export function allInstances(instance: Instance): Instance[] {
  return [instance, ...instance.children.flatMap(allInstances)];
}
