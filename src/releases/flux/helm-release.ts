import { createHash } from 'node:crypto';
import path from 'node:path';
import { asList, asMap, asMaps, asText, getIn, isMap, parsePath, type JsonMap, type Path } from '../../base/json.js';
import { localChart, ociChart, repositoryChart, unknownChart } from '../charts.js';
import { dataOf, type Datum, type Inventory } from '../inventory.js';
import { fileLayer, mergedValues, setLayer, textLayer, textsIn } from '../layers.js';
import { nameOf, namespaceOf, specOf, type ClusterObject } from '../objects.js';
import { messageOf, newRelease, orGap, UNKNOWN, type ChartSource, type Release, type ValuesLayer } from '../release.js';
import { below } from '../sites.js';
import { resolveIn } from '../tree.js';
import { Artifact } from './artifacts.js';
import { appliedTo } from './kustomization.js';
import { notRead, sourceRefOf, type Sources } from './sources.js';

const MAX_NAME = 53;

function releaseName(object: ClusterObject): string {
  const { releaseName: chosen, targetNamespace } = specOf(object);
  const name = asText(chosen) || [asText(targetNamespace), nameOf(object)].filter(Boolean).join('-');
  return name.length <= MAX_NAME ? name : `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

type ChartPart = Pick<Release, 'chart'> & Partial<Release>;

/** A chart that is pulled from `source`. */
const pulled = (chart: ChartSource, source: ClusterObject): ChartPart => ({
  chart: chart.kind === 'remote' && specOf(source).insecure === true ? { ...chart, plainHttp: true } : chart,
  secrets: source.secrets,
});

/** From the spec of a HelmChart, or `chart.spec` of a HelmRelease. */
async function chartFromSpec(sources: Sources, spec: JsonMap, asker: ClusterObject): Promise<ChartPart> {
  const reference = sourceRefOf(asMap(spec.sourceRef), asker);
  const [name, version] = [asText(spec.chart), asText(spec.version)];
  const names = [spec.valuesFile, ...asList(spec.valuesFiles)].map(asText).filter(Boolean);
  const mayBeMissing = spec.ignoreMissingValuesFiles === true;
  if (reference.kind === 'HelmRepository') {
    const source = sources.find(reference, asker);
    const part = source
      ? pulled(repositoryChart(asText(specOf(source).url), name, version), source)
      : { chart: unknownChart(name, version, notRead(reference)) };
    return {
      ...part,
      chartFiles: names.map((file) => ({ name: file, mayBeMissing, above: 0 })),
      dropsDefaults: names.length > 0,
    };
  }
  try {
    const { tree, root } = await sources.folderOf(reference, resolveIn('.', name), asker);
    const folder = resolveIn(root, resolveIn('.', name));
    const listed = names.map((file) => resolveIn(root, file)).filter((file) => !mayBeMissing || tree.kindOf(file));
    const files =
      tree instanceof Artifact && !names.length
        ? tree.partsOf(path.posix.join(folder, 'values.yaml'))
        : listed.map((file) => tree.read(file));
    return { chart: localChart(tree, folder), layers: files.map(fileLayer), dropsDefaults: files.length > 0 };
  } catch (error) {
    const reason = messageOf(error);
    return {
      chart: unknownChart(name, '', reason),
      gaps: names.length ? [reason] : [],
      secrets: sources.find(reference, asker)?.secrets,
    };
  }
}

async function chartOf(sources: Sources, object: ClusterObject): Promise<ChartPart> {
  const { chart, chartRef } = specOf(object);
  if (!chartRef) {
    if (getIn(chart, ['spec', 'chart'])) return chartFromSpec(sources, asMap(asMap(chart).spec), object);
    return { chart: unknownChart('', '', 'It names no chart.\nIf it is a patch, start from its kustomization.') };
  }
  const reference = sourceRefOf(asMap(chartRef), object);
  if (reference.kind === 'ExternalArtifact') return chartFromSpec(sources, { chart: '.', sourceRef: { ...reference } }, object);
  const source = sources.find(reference, object);
  if (!source) return { chart: unknownChart(reference.name, '', notRead(reference)) };
  const spec = specOf(source);
  if (reference.kind === 'HelmChart') return chartFromSpec(sources, spec, source);
  const { digest, semver, semverFilter, tag } = asMap(spec.ref);
  const version = asText(semver) || asText(tag).replace(/^latest$/, '');
  if (semver && semverFilter && !digest) {
    const reason = 'Its source filters the tags, and that is not followed.\nPut the chart in a folder of --charts-from.';
    return { chart: unknownChart(asText(spec.url), version, reason) };
  }
  return pulled(ociChart(`${asText(spec.url)}${digest ? `@${asText(digest)}` : ''}`, version), source);
}

/**
 * helm-controller merges `values` in before it sets a `targetPath`, and again at the end. So the path wins only where it
 * was set inside `values` themselves: in a list, or in a map that nothing earlier had, which is then shared and not copied.
 */
function outlastsValues(target: Path, values: JsonMap, earlier: JsonMap): boolean {
  return target.slice(1).some((_, index) => {
    const [own, other] = [values, earlier].map((tree) => getIn(tree, target.slice(0, index + 1)));
    return Array.isArray(own) || (isMap(own) && !isMap(other));
  });
}

/** The text that an entry of `valuesFrom` names. Where there is none, the release notes why. */
function referencedText(
  release: Release,
  inventory: Inventory,
  object: ClusterObject,
  index: number,
): (Datum & { what: string }) | undefined {
  const entry = asMaps(specOf(object).valuesFrom)[index] ?? {};
  const label = `${asText(entry.kind)} ${namespaceOf(object)}/${asText(entry.name)}`;
  const key = asText(entry.valuesKey) || 'values.yaml';
  const source = inventory.consume(label, object);
  const datum = source && dataOf(source).get(key);
  const { value = UNKNOWN, site = () => object.trace(['spec', 'valuesFrom', index]) } = datum ?? {};
  if (!datum && (source || entry.kind !== 'Secret')) {
    if (entry.optional === true) return undefined;
    release.gaps.push(
      source
        ? `${label} has no key ${key}.\nCorrect its valuesKey.`
        : `It takes values from ${label}, which is not in what was read.\nAdd another --releases for a file that has the ConfigMap.`,
    );
  } else if (value === UNKNOWN) release.unknowns.push(label);
  release.secrets.push(...(source?.secrets ?? []));
  release.unknowns.push(...(source?.unknowns ?? []));
  return value === UNKNOWN && (!entry.targetPath || entry.optional === true)
    ? undefined
    : { value, site, what: `The key ${key} of ${label}` };
}

async function addValues(release: Release, inventory: Inventory, object: ClusterObject): Promise<void> {
  const { valuesFrom, values } = specOf(object);
  const inline = { values: asMap(values), trace: below(object.trace, 'spec', 'values') };
  const layers: ValuesLayer[] = [];
  const lasting: ValuesLayer[] = [];
  for (const [index, { kind, targetPath, literal }] of asMaps(valuesFrom).entries()) {
    await orGap(release, () => {
      const text = referencedText(release, inventory, object, index);
      if (!text) return;
      const quoted = literal === true ? undefined : /^(["'])(.*)\1$/s.exec(text.value)?.[2];
      const flag = literal === true ? '--set-literal' : quoted === undefined ? '--set' : '--set-string';
      const outlasts = outlastsValues(parsePath(asText(targetPath)), inline.values, mergedValues(layers));
      if (targetPath) layers.push(inline);
      const read = targetPath
        ? setLayer([...layers, ...lasting], flag, `${asText(targetPath)}=${quoted ?? text.value}`, text.site)
        : textLayer(text.value, text.what, text.site);
      const layer = { ...read, isSecret: kind === 'Secret' || read.isSecret };
      (outlasts ? lasting : layers).push(layer);
      if (kind === 'Secret') release.secrets.push(...textsIn(targetPath ? (quoted ?? text.value) : layer.values));
    });
  }
  release.layers.push(...layers, inline, ...lasting);
}

function postRenderersOf({ postRenderers, postRenderStrategy }: JsonMap): JsonMap[] {
  const withoutHooks = (patch: JsonMap): JsonMap => {
    const target = asMap(patch.target);
    const annotationSelector = [asText(target.annotationSelector), '!helm.sh/hook'].filter(Boolean).join(',');
    return patch.target ? { ...patch, target: { ...target, annotationSelector } } : patch;
  };
  return asMaps(postRenderers)
    .map(({ kustomize }) => asMap(kustomize))
    .map((settings) =>
      postRenderStrategy === 'nohooks' ? { ...settings, patches: asMaps(settings.patches).map(withoutHooks) } : settings,
    );
}

export async function helmRelease(sources: Sources, inventory: Inventory, object: ClusterObject): Promise<Release> {
  const spec = specOf(object);
  const { secrets = [], ...chart } = await chartOf(sources, object);
  const release = newRelease({
    name: releaseName(object),
    namespace: asText(spec.targetNamespace) || namespaceOf(object),
    ...appliedTo(object),
    site: object.trace([]),
    valuesKey: 'spec.values',
    postRenderers: postRenderersOf(spec),
    secrets: [...(object.secrets ?? []), ...secrets],
    unknowns: [...(object.unknowns ?? [])],
    runsTests: getIn(spec, ['test', 'enable']) === true,
    skipsHooks: ['install', 'upgrade'].every((action) => getIn(spec, [action, 'disableHooks']) === true),
    skipsSchema: getIn(spec, ['install', 'disableSchemaValidation']) === true,
    isSubstituted: object.isSubstituted,
    ...chart,
  });
  await addValues(release, inventory, object);
  return release;
}
