import type { Settings } from '../config/settings.js';

/** A name that we assumed, as the installer gave none, and another to try in its place. */
export interface Assumption {
  what: string;
  flag: string;
  other: { releaseName: string } | { namespace: string };
}

export function assumptionsOf({ isReleaseNameGiven, isNamespaceGiven }: Settings): Assumption[] {
  return [
    ...(isReleaseNameGiven ? [] : [{ what: "the release's name", flag: '--release-name', other: { releaseName: 'another' } }]),
    ...(isNamespaceGiven ? [] : [{ what: 'the namespace', flag: '--namespace', other: { namespace: 'elsewhere' } }]),
  ];
}

/** Why `what` is not printed. */
export const needing = (what: string, assumptions: Assumption[]): string =>
  `${what} depends on ${assumptions.map((each) => each.what).join(' and ')}. Give ${assumptions.map(({ flag }) => flag).join(' and ')} to have it printed.`;
