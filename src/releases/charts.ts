import path from 'node:path';
import { asList, asText, type JsonMap } from '../base/json.js';
import type { ChartSource, Release } from './release.js';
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

/** The chart in a folder or archive of a source. */
export function localChart(tree: Tree, inside: string): ChartSource {
  const name = path.posix.basename(inside);
  const marker = tree.kindOf(inside) === 'file' ? inside : path.posix.join(inside, 'Chart.yaml');
  const disk = tree.kindOf(marker) === 'file' && tree.read(marker).disk;
  if (!disk) return { kind: 'unknown', name, version: '', reason: `This checkout has no chart at ${tree.nameOf(inside)}.` };
  return { kind: 'local', name, version: '', path: marker === inside ? disk : path.dirname(disk) };
}

/** What a release tells its chart of the cluster. Argo CD, Helmfile and kustomize use the same keys. */
export function capabilitiesIn({ kubeVersion, apiVersions }: JsonMap): Pick<Release, 'kubeVersion' | 'apiVersions'> {
  return { kubeVersion: asText(kubeVersion) || undefined, apiVersions: asList(apiVersions).map(asText) };
}
