import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isInside, statOf } from '../base/paths.js';
import type { Helm } from '../tools/helm.js';
import type { Kustomize } from '../tools/kustomize.js';
import type { ClusterObject } from './objects.js';
import type { Checkout } from './tree.js';

/** What every reader works with. */
export interface Context {
  helm: Helm;
  kustomize: Kustomize;
  checkout: Checkout;
  own: OwnUrls;
}

/** The last step of a URL, which its SSH and HTTPS forms, its forks and its mirrors share. */
const repositoryName = (url: string): string => path.posix.basename(url.toLowerCase().replaceAll(':', '/'), '.git');

/**
 * The URLs by which this checkout is known. A source is this checkout if its path is here. But every repository has a
 * root, and many a `kubernetes` folder: for a path that holds the file which names it, the URL decides.
 */
export class OwnUrls {
  private readonly names = new Set<string>();

  constructor(private readonly root: string) {
    const config = path.join(root, '.git', 'config');
    const text = statOf(config)?.isFile() ? readFileSync(config, 'utf8') : '';
    for (const [, url = ''] of text.matchAll(/^\s*url\s*=\s*(\S+)/gm)) this.add(url);
  }

  add(url: string): void {
    if (url) this.names.add(repositoryName(url));
  }

  /** Whether a path that is in this checkout is the one that `asker` means in the repository at `url`. */
  covers(url: string, inside: string, asker: ClusterObject): boolean {
    if (!url || this.names.has(repositoryName(url))) return true;
    const isAround = inside === '.' || isInside(path.join(this.root, inside), asker.trace([]).file.disk ?? this.root);
    if (isAround && this.names.size) return false;
    this.add(url);
    return true;
  }
}

export const withoutLogin = (url: string): string => url.replace(/(?<=:\/\/)[^/@]*@/, '');
