import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, getIn, isMap, parseJson, type Json, type JsonMap, type Path } from '../../base/json.js';
import { withoutUrlLogins } from '../../base/secret-syntax.js';
import type { TextFile } from '../../base/text-file.js';
import { readYaml } from '../../base/yaml.js';
import { allFiles } from '../../chart/chart.js';
import { SCHEMA_FILE } from '../../chart/values-schema.js';
import { capabilitiesIn, localChart, repositoryChart } from '../charts.js';
import type { ReaderContext } from '../context.js';
import { fileLayer, layerWith, mergedValues } from '../layers.js';
import { messageOf, newRelease, type Capabilities, type ChartSource, type Release, type ValuesLayer } from '../release.js';
import { below } from '../sites.js';
import { resolveIn, type Tree } from '../tree.js';
import type { ChartSlot } from './stage.js';

const PROBE_KIND = 'LintDnsProbe';
/** Helm renders the deepest template first, so no other has changed the values yet. */
const PROBE_FILE = `templates/${'z/'.repeat(12)}probe.yaml`;
const PROBE = `apiVersion: lint-dns/v1
kind: ${PROBE_KIND}
metadata: {name: probe}
seen: {{ dict "name" .Release.Name "namespace" .Release.Namespace "values" .Values | toJson | b64enc | quote }}
`;

type FileList = [name: string, data: Buffer | string][];

/** Kustomize pulls a chart only if it is not there yet. */
function chartOf(tree: Tree, { layer, entry }: ChartSlot): ChartSource {
  const [name, version, repository] = [asText(entry.name), asText(entry.version), asText(entry.repo)];
  const home = asText(asMap(layer.body.helmGlobals).chartHome) || 'charts';
  const folder = resolveIn(layer.folder, `${home}/${version && repository ? `${name}-${version}/` : ''}${name}`);
  return repository && tree.kindOf(folder) !== 'folder' ? repositoryChart(repository, name, version) : localChart(tree, folder);
}

function valuesFile(tree: Tree, { layer }: ChartSlot, written: Json): TextFile {
  if (!asText(written).includes('://')) return tree.read(resolveIn(layer.folder, asText(written)));
  throw new InputError(`The values file ${withoutUrlLogins(asText(written))} is not fetched.\nCopy it into the repository.`);
}

/** What was written, with the values that Helm got from kustomize for it. Where the chart's default has won, nothing is left. */
function effectiveLayer(written: ValuesLayer[], effective: JsonMap, defaults: JsonMap): ValuesLayer {
  const winnerAt = (at: Path): ValuesLayer | undefined =>
    written.findLast(({ values }) => isDeepStrictEqual(getIn(values, at), getIn(effective, at) ?? null));
  const kept = (map: JsonMap, above: Path): JsonMap => {
    const entries = Object.entries(map).flatMap(([key, value]): [string, Json][] => {
      const at = [...above, key];
      const actual = getIn(effective, at) ?? null;
      if (isMap(value) && isMap(actual)) return [[key, kept(value, at)]];
      return winnerAt(at) || !isDeepStrictEqual(actual, getIn(defaults, at)) ? [[key, actual]] : [];
    });
    return Object.fromEntries(entries);
  };
  return {
    values: kept(mergedValues(written), []),
    trace: (at) => (winnerAt(at) ?? layerWith(written, at) ?? (written[0] as ValuesLayer)).trace(at),
  };
}

/**
 * Has the real kustomize inflate one entry of `helmCharts`, from a copy of its chart, so that it pulls nothing.
 * A template of ours tells the name, the namespace and the values that it has chosen. There are no `bodies` if the
 * chart is not at hand or does not render, which the check of the release then says.
 */
export async function inflate(
  { helm, kustomize, charts }: ReaderContext,
  tree: Tree,
  slot: ChartSlot,
  capabilities: Capabilities = {},
): Promise<{ release: Release; bodies?: JsonMap[] }> {
  const { layer, entry, index, namespace } = slot;
  const chart = chartOf(tree, slot);
  const loaded = await charts.load(chart).catch((error: unknown) => void messageOf(error));
  const gaps: string[] = [];
  const read = (written: Json | undefined): TextFile[] => {
    try {
      return written ? [valuesFile(tree, slot, written)] : [];
    } catch (error) {
      gaps.push(messageOf(error));
      return [];
    }
  };
  const [own, additional] = [read(entry.valuesFile), asList(entry.additionalValuesFiles).flatMap(read)];
  const written = capabilitiesIn(entry);
  const kubeVersion = capabilities.kubeVersion ?? written.kubeVersion;
  const apiVersions = capabilities.apiVersions?.length ? capabilities.apiVersions : written.apiVersions;
  const staged = {
    ...entry,
    name: 'chart',
    repo: undefined,
    debug: undefined,
    valuesFile: own.length ? '0.yaml' : undefined,
    additionalValuesFiles: additional.map((_, position) => `${own.length + position}.yaml`),
    kubeVersion,
    apiVersions,
  };
  const defaults = loaded?.top.files.get('values.yaml');
  const run = async (chartFiles: FileList): Promise<JsonMap[]> => {
    const inChart: FileList = [['values.yaml', defaults?.data ?? '{}'], ...chartFiles, [PROBE_FILE, PROBE]];
    const scratch = helm.scratch.folder([
      ['kustomization.yaml', JSON.stringify({ namespace, helmCharts: [staged] })],
      ...[...own, ...additional].map(({ data }, position): FileList[0] => [`${position}.yaml`, data]),
      ...inChart.map(([name, data]): FileList[0] => [`charts/chart/${name}`, data]),
    ]);
    return asMaps(readYaml(await kustomize.inflate(scratch.root, helm).finally(scratch.remove)));
  };
  // A schema may refer to an address, and the check of the release applies it.
  const files = loaded && allFiles(loaded.top).filter(([name]) => !name.endsWith(SCHEMA_FILE));
  const whole =
    files && (await run(files.map(([name, { data }]) => [name, data])).catch((error: unknown) => void messageOf(error)));
  const output = whole ?? (await run([['Chart.yaml', 'apiVersion: v2\nname: chart\nversion: 0.1.0\n']]));

  const probe = output.find(({ kind }) => kind === PROBE_KIND);
  const seen = asMap(parseJson(Buffer.from(asText(probe?.seen), 'base64').toString()));
  const inline = { values: asMap(entry.valuesInline), trace: below(layer.trace, 'helmCharts', index, 'valuesInline') };
  const layers = [...own.map(fileLayer), inline, ...additional.map(fileLayer)];
  const release = newRelease({
    name: asText(seen.name),
    namespace: asText(seen.namespace),
    site: layer.trace(['helmCharts', index]),
    valuesKey: entry.valuesMerge === 'merge' && own.length ? asText(entry.valuesFile) : 'valuesInline',
    chart,
    kubeVersion,
    apiVersions,
    runsTests: entry.skipTests !== true,
    skipsHooks: entry.skipHooks === true,
    layers: [effectiveLayer(layers, asMap(seen.values), defaults ? fileLayer(defaults).values : {})],
    gaps,
  });
  return { release, bodies: whole?.filter((body) => body !== probe) };
}
