import path from 'node:path';
import { asList, asText, type JsonMap } from '../base/json.js';
import type { Capabilities, ChartSource } from './release.js';
import type { Tree } from './tree.js';

/** The chart that a repository has under `name`. Argo CD and Helmfile write an OCI registry without its scheme. */
export function repositoryChart(repository: string, name: string, version: string): ChartSource {
  const isOci = !/^(?!oci:)[a-z][a-z\d+.-]*:\/\//i.test(repository);
  const url = isOci ? `oci://${repository.replace(/^oci:\/\/|\/+$/g, '')}/${name}` : repository;
  return { kind: 'remote', name: path.posix.basename(name), version, url };
}

/** A chart that a URL names whole, with or without a tag or digest. */
export function ociChart(reference: string, version: string): ChartSource {
  const [, url = reference, tag, digest] = /^(.*\/[^/:@]+)(?::([^/@]+))?(?:@(.+))?$/.exec(reference.replace(/\/+$/, '')) ?? [];
  return { kind: 'remote', name: path.posix.basename(url), version: version || tag || '', url, digest };
}

export const unknownChart = (name: string, version: string, reason: string): ChartSource => ({
  kind: 'unknown',
  name: path.posix.basename(name),
  version,
  reason,
});

/** The chart in a folder or archive of a source. */
export function localChart(tree: Tree, inside: string): ChartSource {
  const marker = tree.kindOf(inside) === 'file' ? inside : path.posix.join(inside, 'Chart.yaml');
  if (tree.kindOf(marker) !== 'file')
    return unknownChart(inside, '', `There is no chart at ${tree.nameOf(inside)}.\nCorrect the path.`);
  const [checkout, file] = tree.originOf(marker);
  const disk = checkout.diskPath(marker === inside ? file : path.posix.dirname(file));
  return { kind: 'local', name: path.posix.basename(inside), version: '', path: disk, checkout };
}

/** Argo CD, Helmfile and kustomize use the same keys. */
export function capabilitiesIn({ kubeVersion, apiVersions }: JsonMap): Capabilities {
  return { kubeVersion: asText(kubeVersion) || undefined, apiVersions: asList(apiVersions).map(asText) };
}
