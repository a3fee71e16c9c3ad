import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asMap, asMaps, asText } from '../../base/json.js';
import type { ReaderContext } from '../context.js';
import { readFolder } from '../folders.js';
import type { Inventory } from '../inventory.js';
import { presentComponents } from '../kustomize/build.js';
import { attempt, found, labelOf, namespaceOf, specOf, together, type ClusterObject, type Discovered } from '../objects.js';
import { placementOf, type Placement, type Unread } from '../release.js';
import { below } from '../sites.js';
import { resolveIn } from '../tree.js';
import { substituted, variablesOf } from './post-build.js';
import { BOOTSTRAP, sourceRefOf, type SourceRef, type Sources } from './sources.js';

export const sourceOf = (kustomization: ClusterObject): SourceRef =>
  sourceRefOf(asMap(specOf(kustomization).sourceRef), kustomization);

export const folderOf = (kustomization: ClusterObject): string =>
  path.posix.join('.', asText(specOf(kustomization).path)).replace(/\/$/, '');

/** The cluster that a Kustomization or HelmRelease is applied to. A kubeconfig's name holds only in its namespace. */
export function appliedTo(object: ClusterObject): Placement {
  const { secretRef, configMapRef } = asMap(specOf(object).kubeConfig);
  const { name, key } = asMap(secretRef ?? configMapRef);
  const destination = [namespaceOf(object), asText(name), /^value(?:\.yaml)?$/.test(asText(key)) ? '' : asText(key)]
    .filter(Boolean)
    .join('/');
  return name ? { cluster: asText(name), destination } : placementOf(object);
}

const describe = (kustomization: ClusterObject) => (): Omit<Unread, 'reason'> => ({
  subject: labelOf(kustomization),
  site: kustomization.trace([]),
  namespace: asText(specOf(kustomization).targetNamespace) || undefined,
});

/** What a Kustomization builds, before its variables are substituted. */
export function buildKustomization(context: ReaderContext, sources: Sources, kustomization: ClusterObject): Promise<Discovered> {
  return attempt(describe(kustomization), async () => {
    const spec = specOf(kustomization);
    const written = resolveIn('.', asText(spec.path));
    const { tree, root } = await sources.folderOf(sourceOf(kustomization), written, kustomization);
    const folder = resolveIn(root, written);
    if (tree.kindOf(folder) !== 'folder')
      throw new InputError(`Its path ${tree.nameOf(folder)} is not a folder.\nCorrect the path.`);
    const { targetNamespace: namespace, namePrefix, nameSuffix, patches, images } = spec;
    const body = {
      namespace,
      namePrefix,
      nameSuffix,
      patches,
      images,
      components: presentComponents(tree, folder, spec),
      patchesStrategicMerge: asMaps(spec.patchesStrategicMerge).map((patch) => JSON.stringify(patch)),
      patchesJson6902: asMaps(spec.patchesJson6902).map(({ target, patch }) => ({ target, patch: JSON.stringify(patch) })),
    };
    return readFolder(context, tree, folder, { body, trace: below(kustomization.trace, 'spec') });
  });
}

/** What it applies. Its variables may come from what it builds itself, once that is in the cluster. */
export async function applyKustomization(
  inventory: Inventory,
  kustomization: ClusterObject,
  built: Discovered,
): Promise<Discovered> {
  const variables = variablesOf(
    kustomization,
    (label, asker) => inventory.consume(label, asker) ?? built.objects.find((object) => labelOf(object) === label),
  );
  const placement = appliedTo(kustomization);
  const applied = built.objects.map((object) =>
    attempt(describe(kustomization), () => {
      const result = variables ? substituted(object, variables, kustomization.secrets ?? []) : object;
      return found({ objects: [{ ...result, ...placement }] });
    }),
  );
  return together([{ ...built, objects: [] }, ...(await Promise.all(applied))]);
}

/** The source and the Kustomization that the Flux Operator makes for a FluxInstance's `sync`. */
export function syncObjects({ repositories }: ReaderContext, instance: ClusterObject): ClusterObject[] {
  const { kind, url, ref, path: folder, name = BOOTSTRAP } = asMap(specOf(instance).sync);
  if (!kind) return [];
  if (kind === 'GitRepository') repositories.declareOwn(asText(url));
  const bodies = [
    {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind,
      spec: { url, ref: kind === 'GitRepository' ? { name: ref } : { tag: ref } },
    },
    { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization', spec: { path: folder, sourceRef: { kind, name } } },
  ];
  const metadata = { ...asMap(instance.body.metadata), name };
  return bodies.map((body) => ({
    ...instance,
    body: { ...body, metadata },
    isRendered: true,
    trace: () => instance.trace(['spec', 'sync']),
  }));
}
