import compare from 'semver/functions/compare.js';
import parse from 'semver/functions/parse.js';
import { allowsVersion } from '../template/functions.js';

/** A registry's tags cannot hold `+`, so Helm writes `_` there. */
const bare = (version: string): string =>
  version
    .trim()
    .replace(/^=?\s*v?/, '')
    .replace('_', '+');

/** Whether a range names one version, whose content then never changes. */
export const isExact = (range: string): boolean => /^\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/.test(bare(range));

/** Whether Helm would take this version for the range. As there, no range means any release, but no pre-release. */
export function meetsRange(range: string, version: string): boolean {
  if (bare(range) === bare(version)) return true;
  const isPrerelease = Boolean(parse(bare(version))?.prerelease.length);
  if (isPrerelease && (isExact(range) || !/\d-\w/.test(range))) return false;
  return allowsVersion(range || '*', version);
}

export function newest<T extends { version: string }>(candidates: T[]): T | undefined {
  const order = ({ version }: T): string => parse(bare(version))?.version ?? '0.0.0';
  return candidates.toSorted((a, b) => compare(order(b), order(a)))[0];
}
