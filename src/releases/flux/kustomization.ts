import path from 'node:path';
import { InputError } from '../../base/errors.js';
import { asList, asMap, asMaps, asText, getIn } from '../../base/json.js';
import type { Context } from '../context.js';
import { readFolder } from '../folders.js';
import type { Inventory } from '../inventory.js';
import { attempt, found, labelOf, specOf, together, type ClusterObject, type Found } from '../objects.js';
import type { Unread } from '../release.js';
import { below } from '../sites.js';
import { resolveIn } from '../tree.js';
import { sourceRoot } from './artifacts.js';
import { substituted, variablesOf } from './post-build.js';
import { sourceRefOf, type SourceRef, type Sources } from './sources.js';

export const sourceOf = (kustomization: ClusterObject): SourceRef =>
  sourceRefOf(asMap(specOf(kustomization).sourceRef), kustomization);

export const folderOf = (kustomization: ClusterObject): string =>
  path.posix.join('.', asText(specOf(kustomization).path)).replace(/\/$/, '');

/** The cluster that a Kustomization or HelmRelease is applied to. */
export function clusterOf(object: ClusterObject): string | undefined {
  const { secretRef, configMapRef } = asMap(specOf(object).kubeConfig);
  return asText(getIn(secretRef ?? configMapRef, ['name'])) || object.cluster;
}

const describe = (kustomization: ClusterObject) => (): Omit<Unread, 'reason'> => ({
  subject: labelOf(kustomization),
  site: kustomization.trace([]),
  namespace: asText(specOf(kustomization).targetNamespace) || undefined,
});

/** What a Kustomization builds, before its variables are substituted. */
export function buildKustomization(context: Context, sources: Sources, kustomization: ClusterObject): Promise<Found> {
  return attempt(describe(kustomization), () => {
    const spec = specOf(kustomization);
    const written = resolveIn('.', asText(spec.path));
    const folder = resolveIn(sourceRoot(context.checkout, sourceOf(kustomization).kind, written, kustomization), written);
    const tree = sources.treeOf(sourceOf(kustomization), folder, kustomization);
    if (tree.kindOf(folder) !== 'folder') throw new InputError(`Its path ${tree.nameOf(folder)} is not a folder. Correct it.`);
    const components = asList(spec.components).map(asText);
    return readFolder(context, tree, folder, {
      body: {
        namespace: asText(spec.targetNamespace),
        namePrefix: asText(spec.namePrefix),
        nameSuffix: asText(spec.nameSuffix),
        patches: asMaps(spec.patches),
        components: components.filter((component) => !spec.ignoreMissingComponents || tree.kindOf(resolveIn(folder, component))),
      },
      trace: below(kustomization.trace, 'spec'),
    });
  });
}

/** What it applies. Its variables may come from what it builds itself, once that is in the cluster. */
export async function applyKustomization(inventory: Inventory, kustomization: ClusterObject, built: Found): Promise<Found> {
  const variables = variablesOf(
    kustomization,
    (label, asker) => inventory.consume(label, asker) ?? built.objects.find((object) => labelOf(object) === label),
  );
  const cluster = clusterOf(kustomization);
  const applied = built.objects.map((object) =>
    attempt(describe(kustomization), () => {
      const result = variables ? substituted(object, variables, kustomization.secrets ?? []) : object;
      return found({ objects: [{ ...result, cluster }] });
    }),
  );
  return together([{ ...built, objects: [] }, ...(await Promise.all(applied))]);
}

/** The Kustomization that the Flux Operator makes for a FluxInstance's `sync`. */
export function syncKustomization({ own }: Context, instance: ClusterObject): ClusterObject[] {
  const { kind, url, path: folder, name = 'flux-system' } = asMap(specOf(instance).sync);
  if (!kind) return [];
  own.add(asText(url));
  const body = {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { ...asMap(instance.body.metadata), name },
    spec: { path: folder, sourceRef: { kind, name } },
  };
  return [{ ...instance, body, trace: () => instance.trace(['spec', 'sync']) }];
}
