import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, isMap } from '../../base/json.js';
import { withoutUrlLogins } from '../../base/secret-syntax.js';
import { textOf } from '../../base/text-file.js';
import { capabilitiesIn } from '../charts.js';
import type { ReaderContext } from '../context.js';
import { fileLayer, setLayer, textLayer } from '../layers.js';
import { nameOf } from '../objects.js';
import { newRelease, orGap, UNKNOWN, type ChartSource, type Release } from '../release.js';
import { below, wholeFile } from '../sites.js';
import { pathsMatching, resolveIn, type Tree } from '../tree.js';
import { targetOf } from './destinations.js';
import { gitSourceOf, withEnvironment, writtenSources, type ApplicationSource } from './source.js';

/** A path in git or, without a tree, in a chart that is yet to be downloaded. */
interface Located {
  tree?: Tree;
  inside: string;
}

/** A file that `valueFiles` or `fileParameters` names: one beside the chart, or one of a `$ref` source. */
async function locate({ repositories }: ReaderContext, source: ApplicationSource, written: string): Promise<Located> {
  const { application, place } = source;
  const [first = ''] = written.split('/');
  const referenced = writtenSources(application).find(({ body }) => body.ref && first === `$${asText(body.ref)}`)?.body;
  const name = withEnvironment(source, referenced ? written.slice(first.length) : written);
  if (/^\w+:\/\//.test(name))
    throw new InputError(`The values file ${withoutUrlLogins(name)} is not fetched.\nCopy it into the repository.`);
  if (!referenced && /^\$(?!ARGOCD_)[\w-]+$/.test(first))
    throw new InputError(`No source has the ref ${first.slice(1)}, which ${written} needs.\nCorrect the Application.`);
  if (!referenced && !place) return { inside: name };
  const inside = resolveIn(place?.folder ?? '.', name);
  return { inside, tree: referenced ? await repositories.treeOf(gitSourceOf(referenced), inside, application) : place?.tree };
}

const isPattern = (inside: string): boolean => /[*?[]/.test(inside);

/** Each file counts once: where it is named, or else at the first pattern that matches it. */
async function addValuesFiles(context: ReaderContext, source: ApplicationSource, release: Release): Promise<void> {
  const { valueFiles, ignoreMissingValueFiles } = asMap(source.body.helm);
  const mayBeMissing = ignoreMissingValueFiles === true;
  const listed: (Located & { written: string; isSecret: boolean })[] = [];
  for (const written of asList(valueFiles).map(asText)) {
    // helm-secrets gives its files a scheme of their own.
    const name = written.replace(/^secrets(?:\+[\w-]+)?:\/\/(?:.*\?)?/, '');
    await orGap(release, async () =>
      listed.push({ ...(await locate(context, source, name)), written: name, isSecret: name !== written }),
    );
  }
  const named = new Set(listed.map(({ tree, inside }) => tree?.nameOf(inside)));
  const taken = new Set<string>();
  for (const { tree, inside, written, isSecret } of listed) {
    if (!tree) (release.chartFiles ??= []).push({ name: inside, mayBeMissing, above: release.layers.length });
    else
      await orGap(release, () => {
        const files = (isPattern(inside) ? pathsMatching(tree, inside) : [inside]).filter((file) => tree.kindOf(file) === 'file');
        if (!files.length && !mayBeMissing)
          throw new InputError(`The values file ${written} does not exist.\nCorrect the Application.`);
        for (const file of files) {
          const name = tree.nameOf(file);
          if (taken.has(name) || (file !== inside && named.has(name))) continue;
          taken.add(name);
          release.layers.push({ ...fileLayer(tree.read(file)), isSecret });
        }
      });
  }
}

function addParameters(source: ApplicationSource, { layers, unknowns }: Release): void {
  const parameters = [...asMaps(asMap(source.body.helm).parameters).entries()];
  // Helm takes each --set-string after every --set.
  parameters.sort(([, a], [, b]) => Number(a.forceString === true) - Number(b.forceString === true));
  for (const [index, { name, value, forceString }] of parameters) {
    const text = withEnvironment(source, String(value ?? ''));
    if (text.includes(UNKNOWN) && !String(value).includes(UNKNOWN)) unknowns.push('$ARGOCD_APP_REVISION');
    // Argo CD escapes commas, unless the value is a list.
    const argument = `${asText(name)}=${/^\{.*\}$/s.test(text) ? text : text.replace(/(?<!\\),/g, '\\,')}`;
    const flag = forceString === true ? '--set-string' : '--set';
    layers.push(setLayer(layers, flag, argument, () => source.trace(['helm', 'parameters', index, 'value'])));
  }
}

/** The release of a source that is a chart. */
export async function helmSource(context: ReaderContext, source: ApplicationSource, chart: ChartSource): Promise<Release> {
  const { application } = source;
  const helm = asMap(source.body.helm);
  const trace = below(source.trace, 'helm');
  const { namespace, ...placement } = targetOf(application);
  const release = newRelease({
    name: asText(helm.releaseName) || nameOf(application),
    namespace: asText(helm.namespace) || namespace || 'default',
    defaultNamespace: namespace || undefined,
    ...placement,
    site: application.trace([]),
    valuesKey: helm.values && !helm.valuesObject ? 'helm.values' : 'helm.valuesObject',
    chart,
    ...capabilitiesIn(helm),
    skipsSchema: helm.skipSchemaValidation === true,
    secrets: [...(application.secrets ?? [])],
    unknowns: [...(application.unknowns ?? [])],
  });
  const { layers } = release;
  await addValuesFiles(context, source, release);
  if (isMap(helm.valuesObject)) layers.push({ values: helm.valuesObject, trace: below(trace, 'valuesObject') });
  else if (helm.values)
    await orGap(release, () => layers.push(textLayer(asText(helm.values), 'Its helm.values', () => trace(['values']))));
  addParameters(source, release);
  for (const parameter of asMaps(helm.fileParameters)) {
    await orGap(release, async () => {
      const { tree, inside } = await locate(context, source, asText(parameter.path));
      if (!tree) throw new InputError(`Its fileParameters name ${inside} inside a published chart, which is not read.`);
      const file = tree.read(inside);
      layers.push(setLayer(layers, '--set-literal', `${asText(parameter.name)}=${textOf(file)}`, () => wholeFile(file)));
    });
  }
  return release;
}
