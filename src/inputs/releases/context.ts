import { readFileSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../../base/paths.js';
import type { Kustomize } from '../../helm/kustomize.js';
import type { Helm } from '../../helm/process.js';
import type { Checkout } from './tree.js';

/** What every reader works with. */
export interface Context {
  helm: Helm;
  kustomize: Kustomize;
  checkout: Checkout;
  own: OwnUrls;
}

/** The last two steps of a URL, which its SSH and HTTPS forms share. */
const repositoryName = (url: string): string =>
  url
    .toLowerCase()
    .replace(/(?:\.git)?\/*$/, '')
    .split(/[/:]/)
    .slice(-2)
    .join('/');

/**
 * The URLs by which this checkout is known. A source is this checkout if its path is here, but every repository has a
 * root: for that path alone, the URL decides.
 */
export class OwnUrls {
  private readonly names = new Set<string>();

  constructor(root: string) {
    const config = path.join(root, '.git', 'config');
    const text = statOf(config)?.isFile() ? readFileSync(config, 'utf8') : '';
    for (const [, url = ''] of text.matchAll(/^\s*url\s*=\s*(\S+)/gm)) this.add(url);
  }

  add(url: string): void {
    if (url) this.names.add(repositoryName(url));
  }

  /** Whether a path of the repository at `url` may be looked for in this checkout. */
  covers(url: string, inside: string): boolean {
    return inside !== '.' || !url || !this.names.size || this.names.has(repositoryName(url));
  }
}

export const withoutLogin = (url: string): string => url.replace(/(?<=:\/\/)[^/@]*@/, '');
