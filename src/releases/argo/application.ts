import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, getIn, isMap, mergeValues, type JsonMap, type Path } from '../../base/json.js';
import { textOf } from '../../base/text-file.js';
import { capabilitiesIn, localChart, ociChart, repositoryChart } from '../charts.js';
import { withoutLogin, type Context } from '../context.js';
import { isChartFolder, readFiles } from '../folders.js';
import { build } from '../kustomize/build.js';
import { kustomizationIn } from '../kustomize/stage.js';
import { fileLayer, setLayer, textLayer } from '../layers.js';
import { attempt, found, kindOf, nameOf, specOf, together, tracedDocuments, type ClusterObject, type Found } from '../objects.js';
import { newRelease, type ChartSource, type Release, type Unread } from '../release.js';
import { below, wholeFile, type Trace } from '../sites.js';
import { globOf, isGlob, pathsBelow, pathsMatching, resolveIn, type Tree } from '../tree.js';

export const IN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' };

interface Source {
  body: JsonMap;
  trace: Trace;
  /** Its path, if this checkout has it. */
  folder?: string;
}

function destinationOf(application: ClusterObject): { namespace: string; cluster: string } {
  const { namespace, name, server } = asMap(specOf(application).destination);
  const cluster = asText(name) || asText(server).replace(/(?:\.cluster\.local)?(?::443)?\/?$/, '');
  return { namespace: asText(namespace), cluster: Object.values(IN_CLUSTER).includes(cluster) ? '' : cluster };
}

/** With the settings of the `.argocd-source` files in its folder. */
function withOverrides(tree: Tree, source: Source, application: string): Source {
  const files = ['.argocd-source.yaml', `.argocd-source-${application}.yaml`].map((name) =>
    path.posix.join(source.folder ?? '', name),
  );
  return files
    .flatMap((file) => (source.folder && tree.kindOf(file) === 'file' ? tracedDocuments(tree.read(file)) : []))
    .reduce<Source>(
      (under, { body, trace }) => ({
        ...under,
        body: mergeValues(under.body, body),
        trace: (at) => (at.length && getIn(body, at) !== undefined ? trace : under.trace)(at),
      }),
      source,
    );
}

/** Adds a file of `valueFiles`: one of the chart's, one beside it, or one of a `$ref` source. */
function addValuesFile(tree: Tree, release: Release, { body, folder }: Source, written: string): void {
  const mayBeMissing = getIn(body, ['helm', 'ignoreMissingValueFiles']) === true;
  // helm-secrets gives its files a scheme of their own.
  const name = written.replace(/^secrets(?:\+[\w-]+)?:\/\/(?:.*\?)?/, '');
  if (/^\w+:\/\//.test(name)) throw new InputError(`The values file ${withoutLogin(name).replace(/\?.*/, '')} is not fetched.`);
  const fromRoot = name.replace(/^\$[\w-]+(?=\/)/, '');
  if (fromRoot === name && !folder) {
    release.chartFiles = { names: [...(release.chartFiles?.names ?? []), name], mayBeMissing };
    return;
  }
  const inside = resolveIn(folder ?? '.', fromRoot);
  const files =
    !tree.kindOf(inside) && isGlob(inside) ? pathsMatching(tree, inside) : [inside].filter((file) => tree.kindOf(file));
  if (!files.length && !mayBeMissing) throw new InputError(`The values file ${written} is not in this checkout.`);
  release.layers.push(...files.map((file) => ({ ...fileLayer(tree.read(file)), isSecret: name !== written })));
}

function helmSource(tree: Tree, application: ClusterObject, source: Source, chart: ChartSource): Release {
  const helm = asMap(source.body.helm);
  const trace = below(source.trace, 'helm');
  const { namespace, cluster } = destinationOf(application);
  const release = newRelease({
    name: asText(helm.releaseName) || nameOf(application),
    namespace: asText(helm.namespace) || namespace || 'default',
    cluster,
    site: application.trace([]),
    valuesKey: helm.values && !helm.valuesObject ? 'helm.values' : 'helm.valuesObject',
    chart,
    ...capabilitiesIn(helm),
    skipsSchema: helm.skipSchemaValidation === true,
    secrets: [...(application.secrets ?? [])],
    unknowns: [...(application.unknowns ?? [])],
  });
  const { layers } = release;
  const add = (step: () => unknown): void => {
    try {
      step();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      release.gaps.push(error.message);
    }
  };
  for (const name of asList(helm.valueFiles)) add(() => addValuesFile(tree, release, source, asText(name)));
  if (isMap(helm.valuesObject)) layers.push({ values: helm.valuesObject, trace: below(trace, 'valuesObject') });
  else if (helm.values) add(() => layers.push(textLayer(asText(helm.values), 'Its helm.values', () => trace(['values']))));
  for (const [index, { name, value, forceString }] of asMaps(helm.parameters).entries()) {
    const text = String(value ?? '');
    // Argo CD escapes commas, unless the value is a list.
    const argument = `${asText(name)}=${/^\{.*\}$/s.test(text) ? text : text.replace(/(?<!\\),/g, '\\,')}`;
    layers.push(
      setLayer(layers, forceString === true ? '--set-string' : '--set', argument, () => trace(['parameters', index, 'value'])),
    );
  }
  for (const parameter of asMaps(helm.fileParameters)) {
    add(() => {
      const file = tree.read(resolveIn(source.folder ?? '.', asText(parameter.path).replace(/^\$[\w-]+(?=\/)/, '')));
      layers.push(setLayer(layers, '--set-literal', `${asText(parameter.name)}=${textOf(file)}`, () => wholeFile(file)));
    });
  }
  return release;
}

function readDirectory(tree: Tree, folder: string, { recurse, include, exclude }: JsonMap): Promise<Found> {
  // In Argo CD's patterns a star crosses folders.
  const matches = (pattern: string, file: string): boolean =>
    globOf(pattern.replaceAll('/', '\0')).match(path.posix.relative(`/${folder}`, `/${file}`).replaceAll('/', '\0'));
  const files = pathsBelow(tree, folder, () => recurse === true)
    .filter((file) => /\.(?:ya?ml|json|jsonnet)$/.test(file) && tree.kindOf(file) === 'file')
    .filter((file) => (!include || matches(asText(include), file)) && !(exclude && matches(asText(exclude), file)));
  const jsonnet = files.filter((file) => file.endsWith('.jsonnet'));
  const unread = jsonnet.map((file) => ({
    subject: tree.nameOf(file),
    reason: 'Jsonnet is not evaluated.',
    site: wholeFile(tree.read(file)),
  }));
  const plain = files.filter((file) => !jsonnet.includes(file) && !tree.read(file).data.includes('+argocd:skip-file-rendering'));
  return readFiles(tree, plain).then((read) => together([read, found({ unread })]));
}

async function readSource(context: Context, application: ClusterObject, written: JsonMap, at: Path): Promise<Found> {
  const { checkout, own } = context;
  const [url, revision] = [asText(written.repoURL), asText(written.targetRevision).replace(/^HEAD$/, '')];
  const inside = resolveIn('.', asText(written.path));
  const isRemote = Boolean(written.chart) || url.startsWith('oci://');
  if (!isRemote && written.ref && !written.path) return found();
  const isHere = !isRemote && checkout.kindOf(inside) === 'folder' && own.covers(url, inside, application);
  const plain = { body: written, trace: below(application.trace, ...at), folder: isHere ? inside : undefined };
  const source = withOverrides(checkout, plain, nameOf(application));
  const { body } = source;
  const release = (chart: ChartSource): Found => found({ releases: [helmSource(checkout, application, source, chart)] });

  if (isRemote) return release(body.chart ? repositoryChart(url, asText(body.chart), revision) : ociChart(url, revision));
  if (!isHere) {
    const reason = `The path ${inside} of ${withoutLogin(url)} is not in this checkout, and other repositories are not fetched.`;
    if (body.helm) return release({ kind: 'unknown', name: path.posix.basename(inside), version: '', reason });
    throw new InputError(reason);
  }
  const { namespace, cluster } = destinationOf(application);
  const kustomization = body.helm || body.directory ? undefined : kustomizationIn(checkout, inside);
  if (!kustomization && (body.helm || (!body.directory && isChartFolder(checkout, inside))))
    return release(localChart(checkout, inside));

  const settings = asMap(body.kustomize);
  const edits = {
    namespace: asText(settings.namespace),
    namePrefix: asText(settings.namePrefix),
    nameSuffix: asText(settings.nameSuffix),
    patches: asMaps(settings.patches),
    components: asList(settings.components).map(asText),
  };
  const read = kustomization
    ? await build(
        context,
        checkout,
        kustomization,
        { body: edits, trace: below(source.trace, 'kustomize') },
        namespace || undefined,
      )
    : await readDirectory(checkout, inside, asMap(body.directory));
  return {
    objects: read.objects.map((object) => ({ ...object, defaultNamespace: namespace, cluster })),
    releases: read.releases.map((inner) => ({ ...inner, cluster })),
    unread: read.unread.map((unread) => ({ ...unread, namespace: unread.namespace ?? (namespace || undefined) })),
  };
}

/** The releases and manifests of an Application's sources. */
export async function readApplication(context: Context, application: ClusterObject): Promise<Found> {
  const spec = specOf(application);
  const several = asMaps(spec.sources).map((source, index) => ({ source, at: ['spec', 'sources', index] }));
  const sources = several.length ? several : [{ source: asMap(spec.source), at: ['spec', 'source'] }];
  const describe = (at: Path): Omit<Unread, 'reason'> => ({
    subject: `${kindOf(application)} ${nameOf(application)}`,
    site: application.trace(at),
    namespace: destinationOf(application).namespace || undefined,
  });
  const read = sources.map(({ source, at }) =>
    attempt(
      () => describe(at),
      () => {
        if (!source.repoURL)
          throw new InputError('It has no source with a repoURL. If it is a patch, start from its kustomization.');
        return readSource(context, application, source, at);
      },
    ),
  );
  // Most plugins only wrap Helm or kustomize, so what those would make is checked all the same.
  const reason = 'It is made by a config management plugin, and plugins are not run. Its folder is read as if it had none.';
  const unread = sources.filter(({ source }) => source.plugin).map(({ at }) => ({ ...describe(at), reason }));
  return together([...(await Promise.all(read)), found({ unread })]);
}
