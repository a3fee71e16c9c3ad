import type { Helm } from '../tools/helm.js';
import type { Kustomize } from '../tools/kustomize.js';
import type { ReleaseCharts } from './chart-loader.js';
import type { ClusterObject } from './objects.js';
import type { GitSource, Repositories } from './repositories.js';
import type { Checkout } from './tree.js';

/** What every reader works with. */
export interface ReaderContext {
  helm: Helm;
  kustomize: Kustomize;
  checkout: Checkout;
  repositories: Repositories;
  charts: ReleaseCharts;
  /** The folders of manifests that the user named, as paths in the checkout. */
  entries: string[];
}

/** The files from which `asker` applies a folder. Manifests that the user has named are read as they are now, at any revision. */
export function treeToApply(context: ReaderContext, source: GitSource, folder: string, asker: ClusterObject): Promise<Checkout> {
  return context.repositories.treeOf(context.entries.includes(folder) ? { ...source, revision: '' } : source, folder, asker);
}
