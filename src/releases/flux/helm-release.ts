import { createHash } from 'node:crypto';
import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, getIn, type JsonMap } from '../../base/json.js';
import { localChart, ociChart, repositoryChart } from '../charts.js';
import { dataOf, type Inventory } from '../inventory.js';
import { fileLayer, setLayer, textLayer, textsIn } from '../layers.js';
import { nameOf, namespaceOf, specOf, type ClusterObject } from '../objects.js';
import { newRelease, UNKNOWN, type ChartSource, type Release } from '../release.js';
import { below } from '../sites.js';
import { resolveIn } from '../tree.js';
import { Artifact } from './artifacts.js';
import { clusterOf } from './kustomization.js';
import { labelOfRef, sourceRefOf, type Sources } from './sources.js';

const MAX_NAME = 53;

function releaseName(object: ClusterObject): string {
  const { releaseName: chosen, targetNamespace } = specOf(object);
  const name = asText(chosen) || [asText(targetNamespace), nameOf(object)].filter(Boolean).join('-');
  return name.length <= MAX_NAME ? name : `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

type ChartPart = Pick<Release, 'chart'> & Partial<Release>;

const unknownChart = (name: string, version: string, reason: string): ChartPart => ({
  chart: { kind: 'unknown', name: path.posix.basename(name), version, reason },
});

const notInGit = (label: string): string => `Its source, ${label}, is not in what was read.`;

const withScheme = (chart: ChartSource, source: JsonMap): ChartSource =>
  chart.kind === 'remote' && source.insecure === true ? { ...chart, plainHttp: true } : chart;

/** From the spec of a HelmChart, or `chart.spec` of a HelmRelease. */
function chartFromSpec(sources: Sources, spec: JsonMap, asker: ClusterObject): ChartPart {
  const reference = sourceRefOf(asMap(spec.sourceRef), asker);
  const [name, version] = [asText(spec.chart), asText(spec.version)];
  const names = asList(spec.valuesFiles).map(asText);
  const mayBeMissing = spec.ignoreMissingValuesFiles === true;
  if (reference.kind === 'HelmRepository') {
    const source = sources.chartSource(reference, asker);
    const part = source
      ? { chart: withScheme(repositoryChart(asText(specOf(source).url), name, version), specOf(source)) }
      : unknownChart(name, version, notInGit(labelOfRef(reference)));
    return names.length ? { ...part, chartFiles: { names, mayBeMissing }, dropsDefaults: true } : part;
  }
  try {
    const folder = resolveIn('.', name);
    const tree = sources.treeOf(reference, folder, asker);
    const listed = names.map((file) => resolveIn('.', file)).filter((file) => !mayBeMissing || tree.kindOf(file));
    const files =
      tree instanceof Artifact && !names.length
        ? tree.partsOf(path.posix.join(folder, 'values.yaml'))
        : listed.map((file) => tree.read(file));
    return { chart: localChart(tree, folder), layers: files.map(fileLayer), dropsDefaults: files.length > 0 };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...unknownChart(name, '', error.message), gaps: names.length ? ['Its valuesFiles could not be read.'] : [] };
  }
}

function chartOf(sources: Sources, object: ClusterObject): ChartPart {
  const { chart, chartRef } = specOf(object);
  if (!chartRef) {
    if (!getIn(chart, ['spec', 'chart']))
      return unknownChart('', '', 'It names no chart. If it is a patch, start from its kustomization.');
    return chartFromSpec(sources, asMap(asMap(chart).spec), object);
  }
  const reference = sourceRefOf(asMap(chartRef), object);
  if (reference.kind === 'ExternalArtifact') return chartFromSpec(sources, { chart: '.', sourceRef: { ...reference } }, object);
  const source = sources.chartSource(reference, object);
  if (!source) return unknownChart(reference.name, '', notInGit(labelOfRef(reference)));
  const spec = specOf(source);
  if (reference.kind === 'HelmChart') return chartFromSpec(sources, spec, source);
  const { digest, semver, tag } = asMap(spec.ref);
  const version = asText(semver) || asText(tag).replace(/^latest$/, '');
  return { chart: withScheme(ociChart(`${asText(spec.url)}${digest ? `@${asText(digest)}` : ''}`, version), spec) };
}

/** Adds one entry of `valuesFrom`. */
function addValuesFrom(release: Release, inventory: Inventory, object: ClusterObject, entry: JsonMap, index: number): void {
  const label = `${asText(entry.kind)} ${namespaceOf(object)}/${asText(entry.name)}`;
  const key = asText(entry.valuesKey) || 'values.yaml';
  const isSecret = entry.kind === 'Secret';
  const source = inventory.consume(label, object);
  const datum = source && dataOf(source).get(key);
  const { value = UNKNOWN, site = () => object.trace(['spec', 'valuesFrom', index]) } = datum ?? {};
  if (!datum && (source || !isSecret)) {
    if (entry.optional === true) return;
    release.gaps.push(source ? `${label} has no key ${key}.` : `It takes values from ${label}, which is not in what was read.`);
  } else if (value === UNKNOWN) release.unknowns.push(label);
  if (value === UNKNOWN && (!entry.targetPath || entry.optional === true)) return;

  const quoted = /^(["'])(.*)\1$/s.exec(value)?.[2];
  const flag = entry.literal === true ? '--set-literal' : quoted === undefined ? '--set' : '--set-string';
  const layer = entry.targetPath
    ? setLayer(release.layers, flag, `${asText(entry.targetPath)}=${flag === '--set-string' ? quoted : value}`, site)
    : textLayer(value, `The key ${key} of ${label}`, site);
  release.layers.push({ ...layer, isSecret: isSecret || layer.isSecret });
  release.secrets.push(
    ...(source?.secrets ?? []),
    ...(isSecret ? textsIn(entry.targetPath ? (quoted ?? value) : layer.values) : []),
  );
  release.unknowns.push(...(source?.unknowns ?? []));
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

export function helmRelease(sources: Sources, inventory: Inventory, object: ClusterObject): Release {
  const spec = specOf(object);
  const release = newRelease({
    name: releaseName(object),
    namespace: asText(spec.targetNamespace) || namespaceOf(object),
    cluster: clusterOf(object) ?? '',
    site: object.trace([]),
    valuesKey: 'spec.values',
    postRenderers: postRenderersOf(spec),
    secrets: [...(object.secrets ?? [])],
    unknowns: [...(object.unknowns ?? [])],
    runsTests: getIn(spec, ['test', 'enable']) === true,
    skipsSchema: getIn(spec, ['install', 'disableSchemaValidation']) === true,
    isSubstituted: object.isSubstituted,
    ...chartOf(sources, object),
  });
  for (const [index, entry] of asMaps(spec.valuesFrom).entries()) {
    try {
      addValuesFrom(release, inventory, object, entry, index);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      release.gaps.push(error.message);
    }
  }
  release.layers.push({ values: asMap(spec.values), trace: below(object.trace, 'spec', 'values') });
  return release;
}
