import { asList, asMap, asMaps, asText, type JsonMap } from '../../base/json.js';
import { capabilitiesIn, localChart, repositoryChart } from '../charts.js';
import { fileLayer } from '../layers.js';
import { newRelease, type Release, type ValuesLayer } from '../release.js';
import { below } from '../sites.js';
import { resolveIn, type Tree } from '../tree.js';
import { patchesOf, type Layer } from './stage.js';

/** The `helmCharts` of a kustomization. Its patches, and those of the kustomizations above it, act as post-renderers. */
export function chartReleases(tree: Tree, layer: Layer, above: Layer[], defaultNamespace: string): Release[] {
  const { body, folder, trace } = layer;
  const chain = [layer, ...above];
  const read = (reference: string): ValuesLayer => fileLayer(tree.read(resolveIn(folder, reference)));
  return asMaps(body.helmCharts).map((entry, index) => {
    const name = asText(entry.name);
    const home = resolveIn(folder, `${asText(asMap(body.helmGlobals).chartHome) || 'charts'}/${name}`);
    const file = entry.valuesFile && entry.valuesMerge !== 'replace' ? [read(asText(entry.valuesFile))] : [];
    const inline = { values: asMap(entry.valuesInline), trace: below(trace, 'helmCharts', index, 'valuesInline') };
    const additional = asList(entry.additionalValuesFiles).map((reference) => read(asText(reference)));
    return newRelease({
      name: asText(entry.releaseName) || 'release-name',
      namespace:
        asText(entry.namespace) || chain.map((outer) => asText(outer.body.namespace)).findLast(Boolean) || defaultNamespace,
      site: trace(['helmCharts', index]),
      ...capabilitiesIn(entry),
      runsTests: entry.skipTests !== true,
      valuesKey: 'valuesInline',
      chart: entry.repo ? repositoryChart(asText(entry.repo), name, asText(entry.version)) : localChart(tree, home),
      layers: [...(entry.valuesMerge === 'merge' ? [inline, ...file] : [...file, inline]), ...additional],
      postRenderers: chain
        .map((outer): JsonMap => ({ patches: patchesOf(tree, outer) }))
        .filter(({ patches }) => asList(patches).length),
    });
  });
}
