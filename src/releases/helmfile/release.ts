import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, isMap, type JsonMap } from '../../base/json.js';
import { withoutUrlLogins } from '../../base/secret-syntax.js';
import { capabilitiesIn, localChart, ociChart, repositoryChart, unknownChart } from '../charts.js';
import type { ReaderContext } from '../context.js';
import { isChartFolder, readFolder } from '../folders.js';
import { rebuilder } from '../kustomize/build.js';
import { Stage } from '../kustomize/stage.js';
import { mergedValues } from '../layers.js';
import { documentsIn, found, type Discovered } from '../objects.js';
import { messageOf, newRelease, orGap, placementOf, type ChartSource, type Release } from '../release.js';
import { resolveIn, type Checkout } from '../tree.js';
import { writtenEntry, type BuiltEntry } from './entry.js';
import { addValues, POST_RENDERER } from './values.js';

/** As go-getter writes a folder of a repository: `git::https://host/repository@folder?ref=v1`. */
const IN_GIT = /^git::(?<url>.+?)@(?<folder>[^@?]*)(?:\?(?<query>.*))?$/;

const localPath = (checkout: Checkout, { folder }: BuiltEntry, chart: string): string =>
  path.isAbsolute(chart) ? resolveIn('.', checkout.inside(chart)) : resolveIn(folder, chart);

/** Of a release, or of one of its `dependencies`. */
async function chartOf({ checkout, repositories }: ReaderContext, built: BuiltEntry, written: JsonMap): Promise<ChartSource> {
  const [chart, version] = [asText(written.chart), asText(written.version)];
  if (chart.startsWith('oci://')) return ociChart(chart, version);
  const { url, folder = '', query } = IN_GIT.exec(chart)?.groups ?? {};
  if (url) {
    const source = { url, revision: new URLSearchParams(query).get('ref') ?? '' };
    return repositories.treeOf(source, resolveIn('.', folder)).then(
      (tree) => localChart(tree, resolveIn('.', folder)),
      (error: unknown) => unknownChart(folder, '', messageOf(error)),
    );
  }
  if (chart.includes('://')) {
    const [, name = '', inName = version] = /([^/]*?)(?:-(v?\d+\.\d+\.\d+.*))?(?:\.tgz)?$/.exec(withoutUrlLogins(chart)) ?? [];
    return unknownChart(name, inName, `${withoutUrlLogins(chart)} is not fetched.\nPut the chart in a folder of --charts-from.`);
  }
  const [prefix, ...rest] = chart.split('/');
  const repository = rest.length ? built.repositories.find(({ name }) => name === prefix) : undefined;
  if (repository) {
    const source = repositoryChart(asText(repository.url), rest.join('/'), version);
    return source.kind === 'remote' ? { ...source, plainHttp: repository.plainHttp === true } : source;
  }
  const inside = localPath(checkout, built, chart);
  if (checkout.kindOf(inside) || /^[./]/.test(chart) || rest.length !== 1) return localChart(checkout, inside);
  return { kind: 'remote', name: rest.join(), version, url: `@${prefix}` };
}

/** The patches or transformers under a key, each inline or in a file. `helmfile build` embeds no such file. */
function documentsUnder(checkout: Checkout, { entry, folder }: BuiltEntry, key: string): JsonMap[] {
  return asList(entry[key]).flatMap((item) => {
    if (isMap(item)) return [item];
    if (asText(item).endsWith('.gotmpl'))
      throw new InputError(`${asText(item)} is a template that only Helmfile can fill.\nWrite it into the release's ${key}.`);
    return asMaps(documentsIn(checkout.read(resolveIn(folder, asText(item)))));
  });
}

function patchesOf(checkout: Checkout, built: BuiltEntry): JsonMap[] {
  const merges = documentsUnder(checkout, built, 'strategicMergePatches').map((patch): JsonMap => ({
    target: { kind: patch.kind, name: asMap(patch.metadata).name },
    patch,
  }));
  return [...merges, ...documentsUnder(checkout, built, 'jsonPatches')].map(({ target, patch }) => ({
    target,
    patch: JSON.stringify(patch),
  }));
}

const transformersOf = (checkout: Checkout, built: BuiltEntry): string[] =>
  documentsUnder(checkout, built, 'transformers').map((settings) => JSON.stringify(settings));

/** Helmfile also installs a folder of manifests, or a kustomization, whose settings the values then are. */
async function readFolderAsChart(
  context: ReaderContext,
  built: BuiltEntry,
  release: Release,
  folder: string,
): Promise<Discovered> {
  const { checkout } = context;
  const template = checkout.list(folder).find((name) => name.endsWith('.gotmpl'));
  const [gap = template && `${template} is a template that only Helmfile can fill.`] = release.gaps;
  if (gap || release.chart.added?.length) throw new InputError(gap ?? 'Dependencies of a folder that is no chart are not read.');
  const { namespace, namePrefix, nameSuffix, images } = mergedValues(release.layers);
  const body = {
    namespace,
    namePrefix,
    nameSuffix,
    images,
    patches: patchesOf(checkout, built),
    transformers: transformersOf(checkout, built),
  };
  const read = await readFolder(context, checkout, folder, { body, trace: () => release.site });
  const placed = { ...placementOf(built), defaultNamespace: release.defaultNamespace ?? built.namespace };
  return {
    ...read,
    objects: read.objects.map((object) => ({ ...object, ...placed })),
    releases: read.releases.map((inner) => ({ ...inner, ...placed })),
  };
}

export async function readRelease(context: ReaderContext, built: BuiltEntry): Promise<Discovered> {
  const { checkout } = context;
  const { entry, state, folder, namespace } = built;
  const settings = { ...state, ...asMap(state.helmDefaults), ...entry };
  const written = writtenEntry(checkout, built);
  const added = asMaps(entry.dependencies).map(async (each) => ({
    alias: asText(each.alias),
    chart: await chartOf(context, built, each),
  }));
  const release = newRelease({
    name: asText(entry.name),
    namespace,
    defaultNamespace: asText(entry.forceNamespace) || undefined,
    ...placementOf(built),
    site: written.site ?? built.built([]),
    valuesKey: 'values',
    chart: { ...(await chartOf(context, built, entry)), added: await Promise.all(added) },
    ...capabilitiesIn(settings),
    skipsSchema: settings.skipSchemaValidation === true,
    unknowns: asList(entry.secrets).length ? ['its secrets files'] : [],
    gaps: settings.postRenderer ? [POST_RENDERER] : [],
  });
  await addValues(checkout, built, written, release);

  const inside =
    release.chart.kind === 'unknown' && !asText(entry.chart).includes(':') && localPath(checkout, built, asText(entry.chart));
  if (inside && checkout.kindOf(inside) === 'folder' && !isChartFolder(checkout, inside))
    return readFolderAsChart(context, built, release, inside);
  await orGap(release, () => {
    const [patches, transformers] = [patchesOf(checkout, built), transformersOf(checkout, built)];
    if (patches.length) release.postRenderers.push({ patches });
    const stage = new Stage(checkout, { folder, body: { helmCharts: [{}], transformers }, trace: () => release.site });
    if (transformers.length && stage.charts[0]) release.rebuild = rebuilder(context, stage, stage.charts[0]);
  });
  return found({ releases: [release] });
}
