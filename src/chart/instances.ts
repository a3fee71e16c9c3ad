import { asList, asMap, asText, childOf, getIn, isMap, mergeValues, setIn, type JsonMap, type Path } from '../base/json.js';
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
    conditions: conditions.map((condition) => [
      ...(condition.startsWith('global.') ? [] : (parent?.prefix ?? [])),
      ...condition.split('.'),
    ]),
    isVendored: Boolean(parent?.isVendored) || chart.origin === 'packaged' || /^(?!file:)./.test(asText(dependency.repository)),
    tags: asList(dependency.tags).map(asText),
    imports: asList(dependency['import-values']).map((entry) =>
      isMap(entry) ? { from: dotted(entry.child), to: dotted(entry.parent) } : { from: ['exports', ...dotted(entry)], to: [] },
    ),
    children: [],
  };
  // Helm renders a subchart of the wrong version too, without its alias and condition, and before the right one.
  const subcharts = chart.subcharts
    .map((subchart) => ({ subchart, declared: entriesFor(chart, subchart) }))
    .sort((a, b) => Math.sign(a.declared.length) - Math.sign(b.declared.length));
  for (const { subchart, declared } of subcharts) {
    for (const entry of declared.length ? declared : [{}])
      instance.children.push(await instantiate(helm, markers, subchart, instance, entry));
  }
  return instance;
}

export function allInstances(instance: Instance): Instance[] {
  return [instance, ...instance.children.flatMap(allInstances)];
}

/** The defaults of the whole release. Every chart's `global` is gathered at the top. */
export function defaultValues({ values, children }: Instance): JsonMap {
  return children.reduce((merged, child) => {
    const below = defaultValues(child);
    const global = mergeValues(asMap(below.global), asMap(merged.global));
    const section = mergeValues(below, asMap(childOf(merged, child.name)));
    return withImports({ ...merged, global, [child.name]: { ...section, global: {} } }, child, section);
  }, values);
}

/** What the parent sets itself wins over what it imports. */
function withImports(parent: JsonMap, { imports }: Instance, section: JsonMap): JsonMap {
  return imports.reduce((merged, { from, to }) => {
    const table = getIn(section, from);
    return isMap(table) ? mergeValues(asMap(setIn({}, to, table)), merged) : merged;
  }, parent);
}
