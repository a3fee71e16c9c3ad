import type { Settings } from '../config/settings.js';

/** A name that we assumed, as the installer gave none, and another to try in its place. */
export interface Assumption {
  flag: string;
  other: { releaseName: string } | { namespace: string };
}

export function assumptionsOf({ isReleaseNameGiven, isNamespaceGiven }: Settings): Assumption[] {
  return [
    ...(isReleaseNameGiven ? [] : [{ flag: '--release-name', other: { releaseName: 'another' } }]),
    ...(isNamespaceGiven ? [] : [{ flag: '--namespace', other: { namespace: 'elsewhere' } }]),
  ];
}

/** Why `what` is not printed. */
export const needing = (what: string, assumptions: Assumption[]): string =>
  `${what} depends on where and under which name you install the chart. Give ${assumptions.map(({ flag }) => flag).join(' and ')} to have it printed.`;
