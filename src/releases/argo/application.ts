import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, getIn, mapStrings, mergeValues, type JsonMap, type Path } from '../../base/json.js';
import { capabilitiesIn, localChart, ociChart, repositoryChart, unknownChart } from '../charts.js';
import { treeToApply, type ReaderContext } from '../context.js';
import { isChartFolder, readFile } from '../folders.js';
import { build, presentComponents } from '../kustomize/build.js';
import { kustomizationIn } from '../kustomize/stage.js';
import {
  attempt,
  found,
  kindOf,
  labelOf,
  nameOf,
  together,
  tracedDocuments,
  type ClusterObject,
  type Discovered,
} from '../objects.js';
import { messageOf, type ChartSource, type Unread } from '../release.js';
import { below, wholeFile } from '../sites.js';
import { looseMatcher, pathsBelow, relativeIn, resolveIn, type Tree } from '../tree.js';
import { targetOf } from './destinations.js';
import { helmSource } from './helm.js';
import { gitSourceOf, withEnvironment, withoutZeros, writtenSources, type ApplicationSource } from './source.js';

const TOOLS = ['helm', 'kustomize', 'directory'];

/** Argo CD drops a tool's block that sets nothing, so that block does not choose the tool. */
function withoutEmptyTools(body: JsonMap): JsonMap {
  const set = withoutZeros(body);
  return Object.fromEntries(Object.entries(body).filter(([key]) => !TOOLS.includes(key) || set[key]));
}

/** With the settings of the `.argocd-source` files in its folder. */
function withOverrides(source: ApplicationSource, tree: Tree, folder: string): ApplicationSource {
  return ['.argocd-source.yaml', `.argocd-source-${nameOf(source.application)}.yaml`]
    .map((name) => path.posix.join(folder, name))
    .flatMap((file) => (tree.kindOf(file) === 'file' ? tracedDocuments(tree.read(file)) : []))
    .reduce<ApplicationSource>(
      (under, { body, trace }) => ({
        ...under,
        body: mergeValues(under.body, body),
        trace: (at) => (at.length && getIn(body, at) !== undefined ? trace : under.trace)(at),
      }),
      { ...source, place: { tree, folder } },
    );
}

async function readDirectory(tree: Tree, folder: string, settings: JsonMap): Promise<Discovered> {
  const [isIncluded, isExcluded] = [looseMatcher(asText(settings.include) || '*'), looseMatcher(asText(settings.exclude))];
  const files = pathsBelow(tree, folder, () => settings.recurse === true).filter((file) => {
    const relative = relativeIn(folder, file);
    const isManifest = settings.disableExtensionFilter === true || /\.(?:ya?ml|json|jsonnet)$/.test(file);
    return isManifest && tree.kindOf(file) === 'file' && isIncluded(relative) && !isExcluded(relative);
  });
  const unread = files
    .filter((file) => file.endsWith('.jsonnet'))
    .map((file) => ({ subject: tree.nameOf(file), reason: 'Jsonnet is not evaluated.', site: wholeFile(tree.read(file)) }));
  const isApplied = (text: string): boolean =>
    ['apiVersion', 'kind'].some((key) => text.includes(key)) && !text.includes('+argocd:skip-file-rendering');
  const plain = files.filter((file) => !file.endsWith('.jsonnet'));
  return together([...(await Promise.all(plain.map((file) => readFile(tree, file, 'helm', isApplied)))), found({ unread })]);
}

/** `NAME=NEW:TAG@DIGEST`, of which only one name is needed. */
function imageEdit(written: string): JsonMap {
  const [, name, newName, newTag, digest] = /^(?:([^=]+)=)?(.+?)(?::([^:/@]+))?(?:@(.+))?$/.exec(written) ?? [];
  return { name: name ?? newName, newName, newTag, digest };
}

/** What a source's `kustomize` block changes in the kustomization. */
function kustomizeEdits(source: ApplicationSource, tree: Tree, folder: string): JsonMap {
  const settings = asMap(source.body.kustomize);
  const { namespace, namePrefix, nameSuffix, patches, commonLabels, labelWithoutSelector, labelIncludeTemplates } = settings;
  const expanded = (text: string): string => withEnvironment(source, text);
  const labels = commonLabels && {
    pairs: mapStrings(commonLabels, expanded),
    includeSelectors: !labelWithoutSelector,
    includeTemplates: labelIncludeTemplates,
  };
  return {
    namespace,
    namePrefix,
    nameSuffix,
    patches,
    labels: labels ? [labels] : [],
    images: asList(settings.images).map((image) => imageEdit(expanded(asText(image)))),
    replicas: asMaps(settings.replicas).map(({ name, count }) => ({ name, count: Number(count) })),
    components: presentComponents(tree, folder, settings),
  };
}

/** The chart of a source that is not in git. */
function publishedChart({ repoURL, chart, targetRevision }: JsonMap): ChartSource | undefined {
  const [url, name, version] = [asText(repoURL), asText(chart), asText(targetRevision).replace(/^HEAD$/, '')];
  if (url.startsWith('oci://') && (!name || path.posix.basename(url) === name))
    return version.startsWith('sha256:') ? ociChart(`${url}@${version}`, '') : ociChart(url, version);
  return name ? repositoryChart(url, name, version) : undefined;
}

async function readSource(context: ReaderContext, written: ApplicationSource): Promise<Discovered> {
  const { application } = written;
  if (!written.body.repoURL)
    throw new InputError('It has no source with a repoURL.\nIf it is a patch, start from its kustomization.');
  const release = async (source: ApplicationSource, chart: ChartSource): Promise<Discovered> =>
    found({ releases: [await helmSource(context, source, chart)] });
  const published = publishedChart(written.body);
  if (published) return release(written, published);
  if (written.body.ref && !written.body.path) return found();

  const folder = resolveIn('.', asText(written.body.path));
  let tree: Tree;
  try {
    tree = await treeToApply(context, gitSourceOf(written.body), folder, application);
  } catch (error) {
    if (written.body.helm) return release(written, unknownChart(folder, '', messageOf(error)));
    throw error;
  }
  if (tree.kindOf(folder) !== 'folder')
    throw new InputError(`Its path ${tree.nameOf(folder)} is not a folder.\nCorrect the path.`);
  const source = withOverrides(written, tree, folder);
  const [tool, second] = TOOLS.filter((key) => source.body[key]);
  if (second) throw new InputError(`Its source has both ${tool} and ${second}, which Argo CD refuses.\nKeep one of them.`);
  const kustomization = tool && tool !== 'kustomize' ? undefined : kustomizationIn(tree, folder);
  if (kustomization) {
    const edits = { body: kustomizeEdits(source, tree, folder), trace: below(source.trace, 'kustomize') };
    const built = await build(context, tree, kustomization, edits, capabilitiesIn(asMap(source.body.kustomize)));
    return { ...built, releases: built.releases.map((inner) => ({ ...inner, runsTests: false })) };
  }
  if (tool === 'kustomize') throw new InputError(`${tree.nameOf(folder)} has no kustomization.yaml.\nCorrect the path.`);
  if (tool ? tool === 'helm' : isChartFolder(tree, folder)) return release(source, localChart(tree, folder));
  return readDirectory(tree, folder, asMap(source.body.directory));
}

/** The releases and manifests of an Application's sources. */
export async function readApplication(context: ReaderContext, application: ClusterObject): Promise<Discovered> {
  const { namespace, ...placement } = targetOf(application);
  const sources = writtenSources(application);
  const describe = (at: Path): Omit<Unread, 'reason'> => ({
    subject: `${kindOf(application)} ${nameOf(application)}`,
    site: application.trace(at),
    namespace: namespace || undefined,
  });
  const read = sources.map(async ({ body, at }, index): Promise<Discovered> => {
    const source = { application, body: withoutEmptyTools(body), trace: below(application.trace, ...at) };
    const { objects, releases, unread } = await attempt(
      () => describe(at),
      () => readSource(context, source),
    );
    // Most plugins only wrap Helm or kustomize, so what those would make is checked all the same.
    const reason = 'It is made by a config management plugin, and plugins are not run; its folder was read as if it had none.';
    const rank = sources.length > 1 ? { application: labelOf(application), index } : undefined;
    const placed = { ...placement, rank, ...(namespace && { defaultNamespace: namespace }) };
    return {
      objects: objects.map((object) => ({ ...object, ...placed })),
      releases: releases.map((release) => ({ ...release, ...placed })),
      unread: [
        ...unread.map((each) => ({ ...each, namespace: each.namespace ?? (namespace || undefined) })),
        ...(body.plugin ? [{ ...describe(at), reason }] : []),
      ],
    };
  });
  return together(await Promise.all(read));
}
